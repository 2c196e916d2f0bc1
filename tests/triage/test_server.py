import json
import os
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
import rigs
from openenv.core.generic_client import GenericEnvClient
from watching import started

from logwitness.config import load_settings
from logwitness.triage.baselines import PlainModel
from logwitness.triage.episode import Episode
from logwitness.triage.playing import play
from logwitness.triage.tasks import TASKS

CLASSIFY = {"action_type": "classify_log", "target_log_indices": [0], "classification": "normal"}


@pytest.fixture(scope="module")
def url():
    with started("triage", "serve", "--port", 0, env=os.environ | {"MY_ENV_V4_TASK": "incident_detection"}) as (
        _,
        line,
    ):
        address = re.search(r"http://\S+/", line)[0].rstrip("/")
        assert httpx.get(f"{address}/health", timeout=60).is_success
        yield address


def test_an_episode_lasts_over_plain_http_with_no_id_or_cookie(url):
    assert len(httpx.post(f"{url}/reset").json()["observation"]["log_entries"]) == 20
    for bad, status in (({"action_type": "classify_log"}, 422), (CLASSIFY | {"target_log_indices": [20]}, 400)):
        assert httpx.post(f"{url}/step", json={"action": bad}).status_code == status
    assert httpx.post(f"{url}/step", json={"action": CLASSIFY}).json()["observation"]["remaining_steps"] == 24
    assert httpx.post(f"{url}/step", json={"action_type": "submit_report", "report": "none"}).json()["done"]
    assert httpx.get(f"{url}/state").json()["step_count"] == 2
    assert httpx.post(f"{url}/step", json=CLASSIFY).status_code == 400
    assert httpx.post(f"{url}/reset", json={"task": "chess"}).status_code == 400
    assert [task["max_steps"] for task in httpx.get(f"{url}/tasks").json()["tasks"]] == [15, 25, 35]


def test_concurrent_episodes_do_not_mix(url):
    with httpx.Client(base_url=url) as by_cookie:
        by_cookie.post("/reset", json={"task": "full_triage", "seed": 1})
        id = httpx.post(f"{url}/reset", json={"task": "log_classification", "seed": 1}).json()["episode_id"]
        for step in (1, 2):
            assert by_cookie.post("/step", json=CLASSIFY).json()["observation"]["remaining_steps"] == 35 - step
            named = httpx.post(f"{url}/step", json={"action": CLASSIFY, "episode_id": id})
            assert named.json()["observation"]["remaining_steps"] == 15 - step


def test_the_official_client_plays_a_whole_episode(url):
    with GenericEnvClient(base_url=url).sync() as one, GenericEnvClient(base_url=url).sync() as other:
        one.reset(task="log_classification", seed=4)
        other.reset(task="full_triage", seed=4)
        results = [one.step(CLASSIFY | {"target_log_indices": [step % 10]}) for step in range(15)]
        assert [result.done for result in results] == [False] * 14 + [True]
        assert sum(result.reward for result in results) > 0
        assert other.step(CLASSIFY).observation["remaining_steps"] == 34


def test_openenv_validates_it(url):
    done = subprocess.run(
        [Path(sys.executable).with_name("openenv"), "validate", "--url", url, "--json"], capture_output=True, text=True
    )
    assert done.returncode == 0 and json.loads(done.stdout)["passed"], done.stdout


@pytest.fixture
def model_server(monkeypatch):
    with rigs.llama_server() as address:
        monkeypatch.setenv("API_BASE_URL", address)
        monkeypatch.setenv("MODEL_NAME", "smollm2")
        yield


def test_the_llm_agent_makes_a_move_against_a_real_server(model_server):
    episode = Episode(replace(TASKS["log_classification"], steps=1), 0)
    with closing(PlainModel(load_settings())) as player:
        assert play(episode, player) is None
    assert episode.steps == 1


@pytest.mark.slow
def test_the_llm_agent_plays_a_whole_episode_against_a_real_server(cli, model_server):
    status, out, err = cli(
        "triage", "run", "--agent", "llm", "--task", "log_classification", "--episodes", 1, "--format", "json"
    )
    assert status == 0 and json.loads(out)["failures"] == [], err
