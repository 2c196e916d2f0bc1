import json

import pytest

from logwitness.evaluation.episodes import play_restarts
from logwitness.evaluation.intervals import of_count, of_share
from logwitness.simulation.scenarios import recurring
from logwitness.simulation.world import World


def scores(cli, *flags):
    status, out, err = cli("evaluate", "--format", "json", "--no-llm", *flags)
    assert status == 0, err
    return json.loads(out)


def test_intervals_match_the_textbook():
    assert of_share(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert of_count(0) == (0.0, 3.8)


def test_a_small_run_with_its_plot(cli, tmp_path, home):
    result = scores(cli, "--episodes", 2, "--max-incidents", 3, "--plot", tmp_path / "plot.png")
    assert (result["incidents"], result["success_rate"], result["false_alarms"], result["repeated_alerts"]) == (
        6,
        1.0,
        0,
        0,
    )
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG") and not (home / "ledger.sqlite").exists()


def test_nothing_is_done_on_a_normal_day(cli):
    result = scores(cli, "--scenario", "normal", "--episodes", 3)
    assert result["needless_actions"] == 0 and result["simulated_seconds"] >= 1800


@pytest.mark.parametrize(("family", "cured"), [("jvm-heap", True), ("shared-volume-full", False)])
def test_the_baseline_restarts_whatever_logged_the_error(family, cured):
    episode = play_restarts(world := World(recurring(family, 1), 0))
    (fault,) = episode.faults
    assert fault.actions[0] == f"restart_service {world.faults[0].family.service}"
    assert (fault.recovered, fault.curable, episode.harmful_actions == 0) == (cured,) * 3 and not fault.handed_over


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--swarm"]], ids=["alone", "jury"])
def test_with_the_dossier_most_look_alikes_are_spared_and_most_attacks_stopped(cli, flags):
    result = scores(cli, "--scenario", "lookalikes", "--seed", 300, "--episodes", 4, *flags)
    assert 2 * result["wrong_containments"] < result["lookalikes"] and result["success_rate"] > 0.8
