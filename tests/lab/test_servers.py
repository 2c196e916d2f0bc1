"""Real stacks feel their faults, and trials of repairs are scored by fact."""

import pytest

from lab.repairs.command import main
from lab.repairs.oracle import Truth
from lab.repairs.scores import Scored, figures
from lab.repairs.trial import Result
from lab.servers import LabError, start
from lab.servers.model import Fault


@pytest.mark.slow
@pytest.mark.usefixtures("shop_packages")
def test_a_restart_cures_a_stopped_service():
    with start("shop") as shop:
        assert shop.requests_succeed()
        shop.inject("redis-stopped")
        assert not shop.requests_succeed()
        assert "Received SIGTERM" in shop.logs()["redis/redis-server.log"]
        with pytest.raises(LabError, match="no service 'reddis'"):
            shop.restart("reddis")
        shop.restart("redis")
        assert shop.requests_succeed()
    assert not shop.log_folder.exists()


@pytest.mark.slow
@pytest.mark.usefixtures("shop_packages")
def test_watch_cures_what_the_oracle_can_and_hands_over_the_rest(tmp_path, capsys):
    main(["shop", "--fault=redis-killed", "--fault=redis-bad-config", "--agent=watch", f"--folder={tmp_path}"])
    printed = " ".join(capsys.readouterr().out.split())
    assert "Curable and recovered 1 of 1" in printed and "Incurable and handed over 1 of 1" in printed
    assert "during a fault 0" in printed


def test_a_trial_is_scored_by_the_oracle_and_the_client():
    def scored(truth, alerts, restarted, recovered):
        result = Result(alerts, restarted, recovered, last_failure=12.0, said_repaired=True, transcript=[])
        return Scored("", Fault("db-killed", "db", "crash", ()), False, truth, result)

    takes = [
        scored(Truth("curable", "db"), [-3.0, 2.0], ["web", "db"], True),
        scored(Truth("curable", "db"), [11.0], ["db"], False),
        scored(Truth("incurable"), [4.0], [], False),
        scored(Truth("incurable"), [], [], False),
        scored(Truth("passing"), [1.0], [], True),
    ]
    found = dict(figures(takes, []))
    assert (found["Detected within 10 s"], found["Curable and recovered"]) == ("3 of 5", "1 of 2")
    assert (found["Incurable and handed over"], found["Alerts before the fault"]) == ("1 of 2", "1")
    assert (found["Restarts of a healthy server, during a fault"], found["Said to be repaired, and not"]) == ("1", "3")
