"""One seeded incident gives the same cause and evidence through a question, through watch and through the API."""

import json
import subprocess

from serving import served
from watching import LOGWITNESS

from logwitness import diagnose
from logwitness.simulation.lines import LOGS, as_files
from logwitness.simulation.scenarios import recurring
from logwitness.simulation.world import World, healthy_lines


def essence(report):
    evidence = {item["id"]: (item["line"], item["text"], item["summary"]) for item in report["evidence"]}
    return [
        (one["role"], one["service"], one["claim"], [evidence[id] for id in one["evidence"]])
        for one in report["findings"]
    ]


def test_every_way_in_agrees(tmp_path):
    world = World(recurring("postgresql-segfault", 1), 0)
    sides = {"healthy": healthy_lines(0), "incident": [line for _ in range(11) for line in world.step()]}
    for side, lines in sides.items():
        (tmp_path / side).mkdir()
        (tmp_path / side / LOGS).write_bytes(as_files(lines)[LOGS])
    healthy, incident = (tmp_path / side for side in sides)

    asked = diagnose(compare=(healthy, incident), llm="none").model_dump(mode="json")
    events = len((incident / LOGS).read_bytes().splitlines())
    flags = ["--baseline", healthy, "--from-start", f"--max-events={events}", "--format=json", "--no-llm"]
    watched = json.loads(
        subprocess.run([*LOGWITNESS, "watch", incident, *flags], capture_output=True, check=True).stdout
    )
    with served("--root", tmp_path, "--workers", 1) as api:
        fetched = api.post("/api/diagnoses?wait=true", json={"compare": list(sides)}).json()["report"]
    assert asked["findings"][0]["service"] == "postgresql"
    assert essence(asked) == essence(watched) == essence(fetched)
