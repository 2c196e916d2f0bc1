"""An API, a scheduler and two workers that build instances together. Each fault is a bug in the code of one."""

from dataclasses import replace

from lab.servers.clients import http
from lab.servers.model import Aside, Fault, Service, Stack, app
from lab.servers.steps import burst, edit, pause, revert

PARTS = ("api", "scheduler", "volume", "compute")
STUCK = ("new instances sit in BUILD forever", "server create times out", "builds never finish")


def bug(name: str, service: str, old: str, new: str, shown_by: str, withhold: bool = False) -> Fault:
    """`shown_by` matches the faulty service's own lines that give the bug away."""
    source = f"/srv/fleet/{service}.py"
    return Fault(
        f"{service}-{name}",
        service,
        "crash",
        [edit(source, old, new)],
        cause={service: shown_by},
        recover=[revert(source)],
        withhold=[service] if withhold else [],
    )


def skip(service: str, step: str, shown_by: str, withhold: bool = False) -> Fault:
    return bug(f"skips-{step.replace('_', '-')}", service, f" {step},", "", shown_by, withhold)


def hang(service: str, step: str, withhold: bool = False) -> Fault:
    """The last that is heard of each job is the start of the step."""
    head = f"def {step}(job: dict) -> None:\n"
    stall = f"{head}    __import__('time').sleep(300)\n"
    fault = bug(f"hangs-in-{step.replace('_', '-')}", service, head, stall, f"Step {step} started", withhold)
    return replace(fault, recover=(), complaints=STUCK)


def chore(service: str, name: str, shown_by: str, times: int = 1, failure: bool = False) -> Aside:
    return Aside(
        name, [f"redis-cli rpush chores:{service} {f'{name} ' * times}", pause(2)], {service: shown_by}, failure
    )


FAULTS = (
    bug("key-error", "api", "FLAVORS[name]", "FLAVORS[name.title()]", "KeyError"),
    bug("type-error", "api", "random.getrandbits(32)", "random.getrandbits('32')", "TypeError"),
    bug("attribute-error", "scheduler", "FREE_RAM_MB.items()", "FREE_RAM_MB.iteritems()", "AttributeError", True),
    bug("index-error", "scheduler", 'random.choice(job.pop("hosts"))', 'job.pop("hosts")[len(job)]', "IndexError"),
    bug("name-error", "volume", "str(uuid.uuid4())", "str(uuid4())", "NameError", True),
    bug("divides-by-zero", "volume", "random.randrange(1, 60)", "60 // len(job.get('luns', []))", "ZeroDivisionError"),
    bug("value-error", "compute", "int(lun)", "int(portal)", "ValueError", True),
    bug("fails-sometimes", "compute", "random.randrange(4)", "[0, 1][random.randrange(4)]", "IndexError"),
    bug("negative-disk", "api", "= FLAVORS[name]", "= *FLAVORS[name][:2], -1", "disk_gb=-1"),
    bug("ram-in-bytes", "api", "= FLAVORS[name]", "= 2, FLAVORS[name][1] << 20, 40", r"ram_mb=\d{9}"),
    bug("no-image", "api", "IMAGES[random.choice(list(IMAGES))]", "IMAGES.get(job['id'])", "Resolved image to None"),
    bug(
        "no-host", "scheduler", 'random.choice(job.pop("hosts"))', 'job.pop("hosts").sort()', "Selected host None", True
    ),
    bug("empty-pool", "scheduler", '["ssd-a", "ssd-b"]', '[""]', "storage pool ''"),
    bug(
        "filter-inverted", "scheduler", 'free >= job["ram_mb"]', 'free < job["vcpus"]', "returned 0 host|No valid host"
    ),
    bug("bad-target", "volume", "{random.randrange(1, 60)}", "{job.get('lun')}", "target=.*/None", True),
    bug(
        "bad-address",
        "compute",
        "random.randrange(2, 250)",
        "random.randrange(2, 250) << 8",
        r"address 10\.20\.\d\.\d{3}|not appear to be",
    ),
    skip("api", "reserve_quota", "quota reservation None", True),
    skip("volume", "copy_image", "bootable=False", True),
    skip("volume", "export_volume", "target=None"),
    hang("scheduler", "pick_host"),
    hang("volume", "copy_image", True),
    hang("compute", "attach_volume", True),
    hang("compute", "allocate_port"),
)

STACK = Stack(
    name="fleet",
    part="open",
    packages="redis-server python3-redis",
    hosts=("ctl-01", "controller"),
    files={
        **{f"/srv/fleet/{name}.py": app(f"fleet/{name}.py") for name in (*PARTS, "runtime", "server")},
        "/srv/images/debian-12.qcow2": "",
        "/srv/images/alpine-3.20.qcow2": "",
    },
    services=[
        Service("queue", "redis-server --bind 127.0.0.1 --save ''", 6379),
        *(Service(name, f"python3 /srv/fleet/runtime.py {name}", output=f"fleet-{name}.log") for name in PARTS[1:]),
        Service("api", "python3 /srv/fleet/server.py", 8774, "fleet-api.log"),
    ],
    logs={f"fleet-{name}.log": "fleet" for name in PARTS},
    requests=[http(8774, "POST /v2/servers")],
    requests_per_second=0.5,
    nuisances=[http(8774, "GET /v2/keypairs/default"), http(8774, "GET /v2/servers/detail")],
    noise={"": "is deprecated|cmp-07|archive-hdd|power states|Keypair default|status: 404"},
    symptom={"": "ERROR|status: 5|returned 0 host"},
    recovery={},
    faults=FAULTS,
    decoys=[
        Aside("expired-token", [burst(http(8774, "GET /v2/admin/hosts"), 9)], {"api": "legacy-cmdb|status: 401"}),
        chore("scheduler", "push_metrics", "Error during periodic", 3),
        chore("volume", "audit_snapshots", "Error during periodic", 2, failure=True),
        chore("compute", "prune_console_logs", "Error during periodic", 4),
    ],
    changes=[
        chore("api", "reload_policy", "Policy file"),
        chore("compute", "reload_drivers", "Configuration reloaded"),
    ],
    aliases={
        "api": "api 8774",
        "scheduler": "scheduler placement",
        "volume": "volume storage",
        "compute": "compute hypervisor",
    },
    subjects=("instance builds", "the control plane", "provisioning"),
    complaints=("creating instances fails", "nobody can launch a vm", "new servers don't come up"),
)
