"""A real stack starts, feels a fault, and is cured by a restart."""

import pytest

from lab.servers import LabError, stacks, start
from lab.servers.packages import require


@pytest.mark.slow
def test_a_restart_cures_a_stopped_service():
    try:
        require(stacks.named("shop"))
    except LabError as lacking:
        pytest.skip(str(lacking))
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
