import json

import pytest

from logwitness.evaluation.intervals import of_count, of_share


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


@pytest.mark.slow
def test_the_jury_halves_wrong_containments_and_misses_no_more(cli):
    alone, jury = (scores(cli, "--scenario", "lookalikes", "--seed", 300, *flag) for flag in ([], ["--swarm"]))
    assert 2 * jury["wrong_containments"] <= alone["wrong_containments"] > 0 and jury["missed"] <= alone["missed"]
