from contextlib import ExitStack

import pytest

from logwitness.config import load_settings
from logwitness.domain.request import Request
from logwitness.graph.ahead import head_start


def lines_read_ahead(**inputs):
    with ExitStack() as resources:
        ahead = head_start(Request(**inputs), load_settings(), resources, None)
        return ahead and sum(file.lines for file in ahead.case.coverage.files)


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "app.log").write_text("2026-03-01 10:00:00 ERROR disk full\n")
    return tmp_path


def test_a_few_files_are_read_ahead_unless_the_route_reads_none(logs):
    assert lines_read_ahead(current_logs=(str(logs),)) == 1
    assert lines_read_ahead(current_logs=(str(logs),), mode="single") is None
    assert lines_read_ahead(current_logs=(str(logs),), domain="knowledge") is None


def test_what_may_be_large_is_left_to_the_graph(logs):
    assert lines_read_ahead(current_logs=("-",)) is None
    assert lines_read_ahead(current_logs=("docker://shop",)) is None
    with (logs / "large.log").open("wb") as large:
        large.truncate(40_000_000)
    assert lines_read_ahead(compare=(str(logs), str(logs / "app.log"))) is None
