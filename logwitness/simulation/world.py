"""The simulated system: a seeded state on a virtual clock, which faults and actions really change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from logwitness.simulation.lines import METRICS, REGULARS, Line, fill
from logwitness.simulation.scenarios import SCENARIOS, Scheduled, schedule
from logwitness.simulation.script import Family, Service, load_script

START = datetime(2025, 3, 3, 9)
STEP = timedelta(seconds=10)
# A fault that the agent has not cured by then is mended by a person, and counts as not recovered.
PATIENCE = timedelta(minutes=5)
# A look-alike is no fault. It ends by itself after this long.
LOOKALIKE_LASTS = timedelta(seconds=60)
# A run goes on this long after its last fault, so that the check of the last repair can end.
EPILOGUE = timedelta(seconds=60)
# A restart, or a move to a standby, that cures nothing still costs the service this long.
DOWNTIME = timedelta(seconds=6)
_USUAL_CYCLE = timedelta(minutes=2)
# How often a fault logs its own lines, and how often its victims do, in a minute.
_ONGOING_RATE = 60
_SYMPTOM_RATE = 40
# The share of its usual work that a service still gets done when overloaded, and with a stubborn fault.
_OVERLOADED_SHARE, _LIMPING_SHARE = 0.3, 0.5
# Lines logged together follow one another by this much, and victims notice a fault a little later.
_BEAT = timedelta(milliseconds=40)
_LAG = timedelta(seconds=1)


@dataclass
class Fault:
    """The truth about one incident."""

    number: int
    family: Family
    began: datetime
    host: str
    attacker: str
    ended: datetime | None = None
    cured: bool = False

    @property
    def harmless(self) -> bool:
        """Whether it only looks like an attack."""
        return self.family.kind == "lookalike"

    def target(self, action: str) -> str:
        """What an action has to be aimed at to touch this fault."""
        return {"block_ip": self.attacker, "isolate_server": self.host}.get(action, self.family.service)


@dataclass(frozen=True)
class Deed:
    """An action that was taken, during which fault, and whether it cured it.

    It `harmed` if it cured nothing and took down a service that was working, or if it shut out someone innocent.
    """

    time: datetime
    action: str
    target: str
    fault: int | None
    cured: bool
    harmed: bool


class World:
    """Call `step` for the next ten seconds of logs, and `act` to intervene."""

    def __init__(
        self, faults: Iterable[Scheduled], seed: int, start: datetime = START, epilogue: timedelta = EPILOGUE
    ) -> None:
        self.now, self.seed, self._epilogue = start, seed, epilogue
        self.faults: list[Fault] = []
        self.deeds: list[Deed] = []
        self.blocked: set[str] = set()
        self._script = load_script()
        self.hosts = {service.name: service.host for service in self._script.services.values()}
        self._random = Random(f"lines {seed}")
        self._schedule = iter(faults)
        self._next = next(self._schedule, None)
        self._calm_since = start
        self._waiting: list[Line] = []
        # The services that an action took down, and until when.
        self._stopped: dict[str, datetime] = {}

    @property
    def fault(self) -> Fault | None:
        """The fault that is going on now."""
        return self.faults[-1] if self.faults and self.faults[-1].ended is None else None

    @property
    def is_over(self) -> bool:
        """Whether the last of all the faults has ended, and the calm after it too."""
        return not (self.fault or self._next) and self.now - self._calm_since >= self._epilogue

    def step(self) -> list[Line]:
        """Advance the clock, and give what was logged meanwhile, in time order."""
        if self.fault and self.now - self.fault.began >= (LOOKALIKE_LASTS if self.fault.harmless else PATIENCE):
            self._end(self.fault, cured=False)
        if self._next and not self.fault:
            began = self._calm_since + timedelta(seconds=self._next.after)
            if began < self.now + STEP:
                self._begin(self._next.family, max(began, self.now))
        lines = [*self._waiting, *self._routine(), *self._noise(), *self._trouble(), *self._harm(), *self._metrics()]
        self.now += STEP
        self._waiting = [line for line in lines if line.time >= self.now]
        heard = (line for line in lines if dict(line.fields).get("client_ip") not in self.blocked)
        return sorted((line for line in heard if line.time < self.now), key=lambda line: line.time)

    def knows(self, action: str, target: str) -> bool:
        """Whether there is such a service or host. Any address can be blocked."""
        return action == "block_ip" or target in (self.hosts.values() if action == "isolate_server" else self.hosts)

    def act(self, action: str, target: str) -> None:
        """Take an action. It cures the fault only if it is a remedy for it, and is aimed at the right target."""
        fault = self.fault
        cures = fault is not None and action in fault.family.cures and target == fault.target(action)
        touched = [
            name for name, host in self.hosts.items() if target == (host if action == "isolate_server" else name)
        ]
        stopped = [] if cures else [name for name in touched if self._working(name, self.now)]
        innocent = action == "block_ip" and not cures
        self.deeds.append(
            Deed(self.now, action, target, fault.number if fault else None, cures, bool(stopped) or innocent)
        )
        self._stopped |= dict.fromkeys(stopped, self.now + DOWNTIME)
        if fault and cures:
            self._end(fault, cured=True)
        if action == "block_ip":
            self.blocked.add(target)
        elif action == "restart_service":
            self._restart(target)
        else:
            # A standby takes over: one service's traffic, or all that an isolated host ran.
            for name in touched:
                stem, _, number = self.hosts[name].rpartition("-")
                self.hosts[name] = f"{stem}-{int(number) + 10}"

    def _begin(self, family: Family, time: datetime) -> None:
        free = sorted({f"203.0.113.{n}" for n in range(2, 250)} - self.blocked) or ["2001:db8::bad"]
        if family.familiar and self._random.random() < family.familiar:
            free = sorted(set(REGULARS) - self.blocked) or free
        prelude, time = time, time + (_LAG if family.prelude else timedelta())
        fault = Fault(len(self.faults) + 1, family, time, self.hosts[family.service], self._random.choice(free))
        self.faults.append(fault)
        self._next = next(self._schedule, None)
        self._waiting += self._say(family.prelude, prelude, family.service, fault)
        self._waiting += self._say(family.opening, time, family.service, fault, is_cause=True)

    def _end(self, fault: Fault, cured: bool) -> None:
        fault.ended, fault.cured, self._calm_since = self.now, cured, self.now
        self._stopped.pop(fault.family.service, None)
        self._waiting = [line for line in self._waiting if line.fault != fault.number]

    def _restart(self, name: str) -> None:
        self._waiting += self._say([f"info systemd Started {name}.service."], self.now, name)
        later, fault = self.now + timedelta(seconds=self._random.uniform(2, 6)), self.fault
        if fault and fault.family.kind == "crash" and fault.family.service == name:
            self._waiting += self._say(fault.family.opening, later, name, fault, is_cause=True)
        elif fault and fault.family.kind == "stubborn" and fault.family.service == name:
            self._stopped[name] = datetime.max
        else:
            self._waiting += self._say(self._script.services[name].started, later, name)

    def _routine(self) -> Iterator[Line]:
        for service in self._script.services.values():
            for time in self._moments(service.per_minute):
                if self._random.random() < self._working(service.name, time):
                    yield from self._say([self._random.choice(service.routine)], time, service.name)

    def _noise(self) -> Iterator[Line]:
        for noise in self._script.noise:
            for time in self._moments(noise.per_hour / 60):
                lines = self._say(noise.lines * noise.burst, time)
                yield from (line for line in lines if self._working(line.service, time))

    def _trouble(self) -> Iterator[Line]:
        if (fault := self.fault) is None:
            return
        family, service = fault.family, self._script.services[fault.family.service]
        moments = [time for time in self._moments(_ONGOING_RATE) if time > fault.began + len(family.opening) * _BEAT]
        for time in [fault.began] * (fault.began >= self.now and not family.opening) + moments:
            yield from self._say(family.ongoing, time, service.name, fault, is_cause=True)
        symptoms = {"crash": service.down, "overload": service.slow, "stubborn": service.down[-1:]}.get(family.kind, ())
        for time in self._moments(_SYMPTOM_RATE):
            if time > fault.began + _LAG:
                yield from self._say(symptoms, time, service.name, fault)

    def _harm(self) -> Iterator[Line]:
        """What the callers of a service log while an action has it down."""
        for name, until in self._stopped.items():
            for time in self._moments(_SYMPTOM_RATE) if until > self.now else ():
                if time < until:
                    yield from self._say(self._script.services[name].down, time, name, self.fault)

    def _metrics(self) -> Iterator[Line]:
        for service in self._script.services.values():
            time = self.now + STEP - _BEAT
            strained = self._working(service.name, time) == _OVERLOADED_SHARE
            yield self._sample(service, time, self.fault if strained else None)

    def _sample(self, service: Service, time: datetime, fault: Fault | None) -> Line:
        cpu = self._random.uniform(91, 100) if fault else self._random.triangular(5, 85, 25)
        fields = (("cpu_percent", round(cpu, 1)), ("memory_percent", round(self._random.uniform(35, 70), 1)))
        number = fault.number if fault else None
        return Line(time, "info", "collectd", self.hosts[service.name], "host metrics", fields, METRICS, number)

    def _working(self, service: str, time: datetime) -> float:
        """The share of its usual work that a service gets done."""
        fault = self.fault
        if time < self._stopped.get(service, time):
            return 0.0
        if fault is None or fault.family.service != service or time < fault.began:
            return 1.0
        return {"crash": 0.0, "overload": _OVERLOADED_SHARE, "stubborn": _LIMPING_SHARE}.get(fault.family.kind, 1.0)

    def _moments(self, per_minute: float) -> Iterator[datetime]:
        time = self.now
        while (time := time + timedelta(minutes=self._random.expovariate(per_minute))) < self.now + STEP:
            yield time

    def _say(
        self, texts: Sequence[str], time: datetime, about: str = "", fault: Fault | None = None, is_cause: bool = False
    ) -> list[Line]:
        """The kernel and systemd have no host of their own: they speak on that of the service `about`."""
        lines = []
        for place, text in enumerate(texts):
            level, service, wording = text.split(" ", 2)
            message, peer = fill(wording, self._random, fault.attacker if fault else "")
            host, fields = self.hosts.get(service) or self.hosts[about], (("client_ip", peer),) if peer else ()
            number = fault.number if fault else None
            at = time + place * _BEAT
            lines.append(Line(at, level, service, host, message, fields, fault=number, is_cause=is_cause))
        return lines


def world_for(scenario: str, seed: int, incidents: int | None = None, start: datetime = START) -> World:
    """A scenario that ends after this many faults, or never. With no faults, it lasts about as long."""
    faults = schedule(scenario, seed, incidents)
    calm = timedelta.max if incidents is None else incidents * _USUAL_CYCLE
    return World(faults, seed, start, EPILOGUE if SCENARIOS[scenario] else calm)


def healthy_lines(seed: int, until: datetime = START, length: timedelta = timedelta(minutes=30)) -> list[Line]:
    """The stretch before a run, with no fault in it: its baseline."""
    world = World((), ~seed, until - length)
    return [line for _ in range(length // STEP) for line in world.step()]
