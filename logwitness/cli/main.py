"""Picks the command and turns its errors into one line. Asking a question needs no subcommand."""

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from logwitness.errors import LogwitnessError

# Each is a module of this folder with a Typer `app`, imported only when it is run.
COMMANDS = {
    "demo": "Diagnose the bundled sample incident.",
    "chat": "Keep the logs open, and ask follow-ups.",
    "show": "Print the lines of all files as one time line.",
    "diff": "List each template that is new, gone or changed.",
    "note": "Write an incident note for a ticket.",
    "feedback": "Say what a line was, for later answers.",
    "verify": "Check a saved report against its files again.",
    "watch": "Follow logs, diagnose each incident, and plan or make its repair.",
    "approve": "Carry out a plan that waits for a person.",
    "reject": "Turn down a plan that waits for a person.",
    "undo": "Revert an action that watch took.",
    "memory": "List, show or forget past incidents.",
    "evaluate": "Measure watch on simulated incidents.",
    "swarm": "Show, check or train the jury for risky actions.",
    "audit": "Check or list the jury's audit log.",
    "serve": "Serve the dashboard and the HTTP API.",
    "mcp": "Serve read-only tools to a coding agent.",
    "triage": "Serve or play the OpenEnv triage environment.",
    "templates": "List the kinds of message in some logs.",
    "baseline": "Save a healthy profile, so that it is read only once.",
    "index": "Index runbooks, papers and log sets for search by meaning.",
    "doctor": "Check each model, extra and index.",
    "convert": "Turn logs into training data for the fast path.",
    "train": "Prepare or train the fast path's classifier.",
}
BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Logs hold any character, and a bare locale or a pipe on Windows could not write them all.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    command = words.pop(0) if words and words[0] in COMMANDS else None
    status: list[int] = []
    if command in (None, "demo"):
        # A question is one short run that builds many objects and frees few; collecting would only slow it.
        gc.set_threshold(5_000_000, 50, 100)
        if arguments is None:
            atexit.register(_leave, status)
    try:
        app = import_module(f"logwitness.cli.{command or 'ask'}").app
        app(args=words, prog_name=f"logwitness {command}" if command else "logwitness")
    except SystemExit as ended:
        status += [ended.code] if isinstance(ended.code, int) else []
        raise
    except LogwitnessError as error:
        # A message may name a file, and a file's name is as untrusted as its lines.
        print("logwitness:", re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(error)), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        gc.freeze()  # Spares the interpreter a last walk over every object on its way out.


def _leave(status: list[int]) -> None:
    """End without freeing each object first. Threads have ended by now, and every later exit handler has run."""
    if status and sys.stdout and sys.stderr:
        with suppress(OSError):  # The usual way out then says what could not be written.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status[0])
