import runpy
from pathlib import Path

import pytest
import rigs

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize(
    ("mode", "printed"),
    [
        ("react", "abnormal/syslog:"),
        ("rag", "CrashLoopBackOff"),
        ("multi", "lack of memory"),
        ("single", "saw no logs"),
    ],
)
def test_each_mode_has_an_example_that_runs(mode, printed, monkeypatch, capsys):
    monkeypatch.setenv("LOGWITNESS_LOCAL_THREADS", "1")
    monkeypatch.setattr("sys.argv", [mode, *([f"local:{rigs.gguf()}"] if mode == "single" else [])])
    runpy.run_path(str(EXAMPLES / f"{mode}.py"))
    assert printed in capsys.readouterr().out
