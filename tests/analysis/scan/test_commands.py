import io
import json

import pytest
from typer.testing import CliRunner

from logwitness.cli.progress import progress_bars
from logwitness.cli.templates import app
from logwitness.errors import InputError


def templates(*arguments, **options):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False, **options).stdout


def test_templates_as_json():
    log = (
        "2026-03-02 09:00:00 INFO session opened for user ann\n"
        "2026-03-02 09:00:01 ERROR disk 3 is full\n"
        "2026-03-02 09:00:02 INFO session opened for user bo\n"
    )
    assert json.loads(templates("-", "--format", "json", input=log)) == {
        "templates": [
            {"template": "session opened for user <*>", "count": 2, "lines": [1, 3]},
            {"template": "disk <*> is full", "count": 1, "lines": [2]},
        ]
    }


def test_templates_show_no_secret_and_no_escape():
    shown = templates("-", input="2026-03-02 09:00:00 INFO password=marmalade \x1b]2;title\x07 \x9b done\n")
    assert "done" in shown and not any(text in shown for text in ("marmalade", "\x1b", "\x07", "\x9b"))


def test_a_folder_has_templates_but_no_line_numbers(shop):
    assert "300  step <*> of the rollout" in templates(shop)
    with pytest.raises(InputError, match="4 files"):
        templates(shop, "--format", "json")


@pytest.mark.parametrize("terminal", [True, False])
def test_a_bar_is_drawn_only_on_a_terminal(monkeypatch, terminal):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bars(patience=0) as progress:
        progress("Reading [red]logs", 1, 4)
    assert ("Reading [red]logs" in stderr.getvalue() and "25%" in stderr.getvalue()) == terminal
