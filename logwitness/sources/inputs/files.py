"""From what a user typed to the log files that it names."""

import glob
import os
import re
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Self

from logwitness.errors import InputError
from logwitness.sources.inputs.contents import Found, examine
from logwitness.sources.inputs.encodings import known_encoding
from logwitness.sources.inputs.logfile import LogFile, Problem, describe
from logwitness.sources.inputs.names import service_of, stream_of
from logwitness.sources.inputs.spool import Spool

__all__ = ["STDIN", "Discovery", "LogFile", "Problem", "discover", "rediscover"]

STDIN = "<stdin>"
_WILDCARD = re.compile(r"[*?\[]")
_PIPE_BYTES = 1 << 20


@dataclass
class Discovery:
    """The files found and the ones that could not be used. Spooled files can be read until this is closed."""

    files: list[LogFile] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    spool: Spool = field(default_factory=Spool, repr=False, compare=False)

    def close(self) -> None:
        self.spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def discover(specs: Sequence[str], *, stdin: IO[bytes] | None = None, encoding: str | None = None) -> Discovery:
    """Expand files, folders, globs, archives, `-`, `journal:[UNIT]` and `k8s:NAMESPACE[/POD or selector]`.

    A spec that gives no usable file raises InputError. A file that is named twice is kept once.
    """
    encoding = known_encoding(encoding)
    with ExitStack() as on_failure:
        discovery = on_failure.enter_context(Discovery())
        files: dict[str, LogFile] = {}
        for spec in dict.fromkeys(specs):
            found = list(_expand(spec, discovery.spool, stdin, encoding))
            problems = [item for item in found if isinstance(item, Problem)]
            if len(problems) == len(found):
                raise InputError(_nothing_usable(spec, problems))
            discovery.problems += [problem for problem in problems if problem not in discovery.problems]
            for file in found:
                if isinstance(file, LogFile):
                    files.setdefault(file.path if file.extent else os.path.realpath(file.path), file)
        discovery.files = list(files.values())
        on_failure.pop_all()
    return discovery


def rediscover(path: str, encoding: str | None = None) -> Discovery:
    """Find one cited path again, inside archives too. Live sources are never asked: their lines have moved on."""
    if path == STDIN or (path.startswith(("journal:", "k8s:")) and not os.path.lexists(path)):
        raise InputError(f"{path}: it was read from a stream, so it cannot be read again")
    if Path(path).is_dir() or not (os.path.lexists(path) or "!/" in path):
        raise InputError(f"{path}: no such file")
    return discover(["./-" if path == "-" else path], encoding=encoding)


def _expand(spec: str, spool: Spool, stdin: IO[bytes] | None, encoding: str) -> Iterator[Found]:
    if spec == "-":
        yield from _piped(STDIN, stdin or sys.stdin.buffer, spool, encoding)
    elif os.path.lexists(spec):
        yield from _path(spec, "", spool, encoding, set())
    elif spec.startswith("journal:"):
        from logwitness.sources.inputs.journal import collect as collect_journal

        yield from collect_journal(spec.removeprefix("journal:"), spool)
    elif spec.startswith("k8s:"):
        from logwitness.sources.inputs.kubernetes.pods import collect as collect_pods

        yield from collect_pods(spec.removeprefix("k8s:"), spool)
    elif archive := next((spec[: m.start()] for m in re.finditer("!/", spec) if Path(spec[: m.start()]).is_file()), ""):
        yield from examine(_on_disk(archive, Path(archive).name), spool, spec, encoding)
    elif spec.startswith("~") and (expanded := os.path.expanduser(spec)) != spec:  # noqa: PTH111
        yield from _expand(expanded, spool, stdin, encoding)
    elif wildcard := _WILDCARD.search(spec):
        root = spec[: spec.rfind("/", 0, wildcard.start()) + 1]
        seen: set[tuple[int, int]] = set()
        for match in _matches(root, spec.removeprefix(root)):
            yield from _path(match, match.removeprefix(root), spool, encoding, seen)
    else:
        raise InputError(f"{spec or repr(spec)}: no such file or folder")


def _matches(root: str, pattern: str) -> list[str]:
    if "**" in pattern:  # Unlike glob.glob, Path.glob does not follow links, and so loops, under "**".
        pattern = re.sub(r"\*\*+(?=[^/*])", "**/*", pattern)
        return sorted(root + str(path.relative_to(root)) for path in Path(root).glob(pattern))
    return sorted(glob.glob(glob.escape(root) + pattern))  # noqa: PTH207


def _path(path: str, place: str, spool: Spool, encoding: str, folders: set[tuple[int, int]]) -> Iterator[Found]:
    """Everything at or under a path. `place` is where it lies under the given root, and empty for the root itself."""
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            if (status.st_dev, status.st_ino) in folders:
                if Path(path).is_symlink():
                    yield Problem(path, "a link to a folder that is already being read; not followed")
                return
            folders.add((status.st_dev, status.st_ino))
            # Links go last, so that a file is cited by its real name.
            for entry in sorted(os.scandir(path), key=lambda entry: (entry.is_symlink(), entry.name)):
                if not entry.name.startswith("."):
                    yield from _path(entry.path, f"{place}/{entry.name}".lstrip("/"), spool, encoding, folders)
        elif stat.S_ISREG(status.st_mode):
            yield from examine(_on_disk(path, place or Path(path).name), spool, encoding=encoding)
        elif stat.S_ISFIFO(status.st_mode) and not place:  # The shell's <(command).
            with Path(path).open("rb") as pipe:
                yield from _piped(path, pipe, spool, encoding)
        else:
            yield Problem(path, "not a regular file")
    except OSError as error:
        yield Problem(path, f"cannot be read: {describe(error)}")


def _on_disk(path: str, place: str) -> LogFile:
    status = Path(path).stat()
    return LogFile(path, stream_of(place), service_of(Path(path).as_posix()), status.st_size, modified=status.st_mtime)


def _piped(path: str, pipe: IO[bytes], spool: Spool, encoding: str) -> Iterator[Found]:
    extent = spool.add(iter(partial(pipe.read, _PIPE_BYTES), b""))
    if not extent.length:
        raise InputError(f"{path}: nothing was piped in")
    file = LogFile(path, "stdin", "stdin", extent.length, recheckable=False, modified=time.time())
    yield from examine(replace(file, extent=extent), spool, encoding=encoding)


def _nothing_usable(spec: str, problems: list[Problem]) -> str:
    if not problems:
        return f"{spec}: the folder holds no files" if Path(spec).is_dir() else f"{spec}: no file matches"
    first = f"{problems[0].path}: {problems[0].reason}"
    if problems[0].path in (spec, STDIN):
        return first
    more = f", and {len(problems) - 1} more" if len(problems) > 1 else ""
    return f"{spec}: no readable log file ({first}{more})"
