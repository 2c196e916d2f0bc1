"""One episode: the truth, which stays here, and the state of play."""

import json
from collections import Counter
from collections.abc import Collection

from logwitness.errors import InputError
from logwitness.simulation.excerpts import Families, Planted, excerpt_for
from logwitness.triage import grading
from logwitness.triage.tasks import LogEntry, Move, Sight, Task

MOST_A_STEP = 1.0


class Episode:
    """A move that is refused raises `InputError`, and changes nothing."""

    def __init__(self, task: Task, seed: int, families: Families = "all") -> None:
        self.task, self.steps, self.earned, self.done = task, 0, 0.0, False
        self._excerpt = excerpt_for(task.lines, task.incidents, seed, families)
        self._classified: dict[int, str] = {}
        self._answered: set[tuple[str, Planted]] = set()
        self._tries: Counter[str] = Counter()
        self._recommended: set[frozenset[str]] = set()
        self._result: str | None = None

    @property
    def score(self) -> float:
        """The share of the reward that could be had."""
        each = sum(reward for action, reward in grading.INCIDENT_REWARDS.items() if action in self.task.pays)
        possible = sum(grading.LINE_REWARDS[line.truth] for line in self._excerpt.lines) + each * self.task.incidents
        return round(self.earned / (possible + grading.REPORT_REWARD * ("submit_report" in self.task.pays)), 4)

    def sight(self) -> Sight:
        entries = [
            LogEntry(
                timestamp=f"{line.time.isoformat(timespec='milliseconds')}Z",
                source=line.service,
                level=line.level.upper(),
                message=line.message,
                metadata={"host": line.host, **dict(line.fields)},
            )
            for line in self._excerpt.lines
        ]
        return Sight(
            log_entries=entries,
            task_description=self.task.description,
            time_window=f"{entries[0].timestamp}/{entries[-1].timestamp}",
            remaining_steps=0 if self.done else self.task.steps - self.steps,
            previous_action_result=self._result,
            incident_context={
                "task": self.task.name,
                "classified": sorted(self._classified),
                "actions": dict(self._tries),
            },
        )

    def play(self, move: Move) -> float:
        """Make a move, and return its reward."""
        if self.done:
            raise InputError("the episode is over: reset to begin another")
        for index in (*(move.target_log_indices or ()), *(move.correlated_indices or ())):
            if not 0 <= index < self.task.lines:
                raise InputError(f"there is no log entry {index}: indices run from 0 to {self.task.lines - 1}")
        self._tries[move.action_type] += 1
        worth, note = self._grade(move) if move.action_type in self.task.pays else (0.0, "it is no part of this task")
        reward = round(min(MOST_A_STEP, worth), 4)
        self.steps, self.earned = self.steps + 1, self.earned + reward
        self.done = move.action_type == "submit_report" or self.steps == self.task.steps
        note = f"a step earns at most {MOST_A_STEP:g}" if worth > MOST_A_STEP + 1e-9 else note
        self._result = f"{move.action_type} earned {reward:g}" + (f": {note}" if note else "")
        return reward

    def _grade(self, move: Move) -> tuple[float, str]:
        incidents, kind = self._excerpt.incidents, move.action_type
        if kind == "classify_log":
            return self._classify(move.target_log_indices or (), str(move.classification))
        if kind == "submit_report":
            text = move.report if isinstance(move.report, str) else json.dumps(move.report, default=str)
            return grading.report_reward(text, incidents), ""
        # One try to spare, so that a false alarm does not cost a true incident its answer.
        if self._tries[kind] > len(incidents) + 1:
            return 0.0, "it has been tried too often"
        open_ones = [incident for incident in incidents if (kind, incident) not in self._answered]
        indices = (move.target_log_indices if kind == "assign_severity" else move.correlated_indices) or ()
        if kind == "recommend_action":
            shares = {one: grading.keyword_share(move.recommendation or "", one.story.keywords) for one in open_ones}
            incident = max((one for one in shares if shares[one]), key=shares.__getitem__, default=None)
            share = shares[incident] if incident and self._is_new(move.recommendation or "") else 0.0
        elif incident := grading.pointed_at(indices, open_ones):
            typed = move.incident_type == incident.story.incident_type and grading.covers(indices, incident)
            share = float(typed) if kind == "detect_incident" else grading.f1(indices, incident)
        if incident is None:
            return 0.0, ""
        self._answered.add((kind, incident))
        if move.severity and kind == "assign_severity":
            return grading.severity_reward(move.severity, incident), ""
        return grading.INCIDENT_REWARDS[kind] * share, ""

    def _is_new(self, recommendation: str) -> bool:
        words = frozenset(recommendation.lower().split())
        new = words not in self._recommended
        self._recommended.add(words)
        return new

    def _classify(self, indices: Collection[int], label: str) -> tuple[float, str]:
        fresh = [index for index in dict.fromkeys(indices) if index not in self._classified]
        self._classified |= dict.fromkeys(fresh, label)
        right = [line.truth for index in fresh if (line := self._excerpt.lines[index]).truth == label]
        note = "a line's first answer stands" if len(fresh) < len({*indices}) else ""
        return sum(grading.LINE_REWARDS[truth] for truth in right), note
