import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import zipfile

import pytest
import zstandard

from logwitness.errors import InputError
from logwitness.sources import limits
from logwitness.sources.inputs.files import discover
from logwitness.sources.reading import read_lines

LOG = b"2025-03-01 10:00:00 INFO first\n2025-03-01 10:00:01 ERROR second\n"
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lzma.compress,
    "zst": zstandard.compress,
}


def long_log(lines=12_000):
    numbers = random.Random(1)
    return b"".join(b"2025-03-01 10:00:00 INFO job %x\n" % numbers.getrandbits(64) for _ in range(lines))


def tar_of(members, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as tar:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zip_of(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, data in members.items():
            bundle.writestr(name, data)
    return buffer.getvalue()


def test_a_folder_is_listed_in_order_with_empty_files_and_without_hidden_ones(logs):
    for name in ("b.log", "a/x.log.1", "a/x.log", ".git/config"):
        logs.write(name, LOG)
    logs.write("silent.log", b"")
    with discover([str(logs.folder), str(logs.folder / "b.log")]) as found:
        assert [file.stream for file in found.files] == ["a/x.log", "a/x.log", "b.log", "silent.log"]
        assert found.files[1].path == f"{logs.folder}/a/x.log.1"


@pytest.mark.parametrize(("pattern", "streams"), [("*/*.log", ["a/x.log"]), ("**/*.log", ["a/x.log", "y.log"])])
def test_globs(logs, pattern, streams):
    for name in ("a/x.log", "y.log", "z.txt"):
        logs.write(name, LOG)
    assert [file.stream for file in discover([f"{logs.folder}/{pattern}"]).files] == streams


@pytest.mark.parametrize(
    ("content", "spec", "cause"),
    [
        (None, "gone.log", "no such file or folder"),
        (None, "", "the folder holds no files"),
        (None, "*.log", "no file matches"),
        (random.Random(1).randbytes(4000), "a.json", "a binary file"),
        (random.Random(1).randbytes(4000), "", "no readable log file .*a binary file"),
        (b"LPKSHHRH" + bytes(99), "a.json", "journalctl --file"),
        (LOG.decode().encode("utf-16-be"), "a.json", "UTF-16"),
        (b'{\n  "name": "shop"\n}\n', "a.json", "no log records"),
        (b"\x1f\x8bnot really", "a.json", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_spec_with_nothing_usable_is_refused_in_one_line(logs, content, spec, cause):
    if content:
        logs.write("a.json", content)
    with pytest.raises(InputError, match=cause) as refusal:
        discover([str(logs.folder / spec)])
    assert "\n" not in str(refusal.value)


def test_bad_entries_among_good_ones_are_problems(logs):
    logs.write("app.log", LOG)
    logs.write("core", b"\x7fELF" + bytes(99))
    (logs.folder / "loop").symlink_to(logs.folder)
    (logs.folder / "self").symlink_to("self")
    (logs.folder / "alias.log").symlink_to("app.log")
    os.mkfifo(logs.folder / "pipe")
    assert logs.read()["file"].to_list() == ["app.log"] * 2
    assert [problem.path.rpartition("/")[2] for problem in logs.problems] == ["core", "pipe", "loop", "self"]


@pytest.mark.parametrize("piped", [LOG, gzip.compress(LOG)], ids=["plain", "gzip"])
def test_stdin_can_be_read_during_the_run_but_not_after(piped):
    with discover(["-"], stdin=io.BytesIO(piped)) as found:
        [file] = found.files
        assert (file.path, file.recheckable) == ("<stdin>", False)
        assert read_lines(file, [(2, 2)]) == {2: "2025-03-01 10:00:01 ERROR second"}
    with pytest.raises(InputError, match="cannot be read again"):
        read_lines("<stdin>", [(1, 1)])


def test_empty_stdin_is_refused():
    with pytest.raises(InputError, match="nothing was piped in"):
        discover(["-"], stdin=io.BytesIO())


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_of_several_frames(logs, suffix):
    path = logs.write(f"app.log.{suffix}", COMPRESSORS[suffix](LOG) * 2)
    assert logs.read()["message"].to_list() == ["first", "second"] * 2
    assert read_lines(str(path), [(4, 9)]) == {4: "2025-03-01 10:00:01 ERROR second"}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_truncated_file_loses_only_its_end(logs, suffix):
    packed = COMPRESSORS[suffix](long_log())
    path = logs.write(f"app.log.{suffix}", packed[: len(packed) * 9 // 10])
    last = logs.read().row(-1, named=True)
    assert 6000 < last["line"] < 12_000
    assert "ends early" in logs.reasons
    assert read_lines(str(path), [(last["line"], last["line"])]) == {last["line"]: last["raw"]}


def test_a_citation_into_nested_archives_resolves_from_its_path_alone(logs):
    inner = tar_of({"./sos-2025/var/log/syslog.1.gz": gzip.compress(LOG), "./sos-2025/version": b"4\n"}, "w:xz")
    logs.write("case.zip", zip_of({"h1.tar.xz": inner, "__MACOSX/._h1": b"\0\1"}))
    cited = "case.zip!/h1.tar.xz!/sos-2025/var/log/syslog.1.gz"
    assert logs.read().filter(message="second")["file"].to_list() == [cited]
    assert logs.sources[cited].file.stream == "h1.tar/var/log/syslog"
    assert read_lines(f"{logs.folder}/{cited}", [(1, 1)]) == {1: "2025-03-01 10:00:00 INFO first"}
    with pytest.raises(InputError, match="no file matches"):
        read_lines(f"{logs.folder}/case.zip!/other.log", [(1, 1)])


def test_member_names_never_reach_the_disk(logs):
    logs.write("b.tar", tar_of({"../../outside.log": LOG}, "w"))
    assert set(logs.read()["file"]) == {"b.tar!/outside.log"}
    assert [path.name for path in logs.folder.parent.rglob("*.*")] == ["b.tar"]


def test_a_truncated_archive_keeps_its_earlier_members(logs):
    packed = tar_of({"a.log": LOG, "b.log": long_log(), "c.log": LOG})
    logs.write("b.tgz", packed[: len(packed) // 2])
    assert set(logs.read()["file"]) == {"b.tgz!/a.log", "b.tgz!/b.log"}
    assert "not read to its end" in logs.reasons


def test_archives_nested_too_deep_are_refused(logs):
    data = LOG
    for _ in range(limits.ARCHIVE_DEPTH + 1):
        data = zip_of({"x": data})
    with pytest.raises(InputError, match="nested over 4 deep"):
        logs.records(data)


def test_expansion_past_the_limit(logs, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR_BYTES", 1000)
    monkeypatch.setattr(limits, "EXPANSION", 10)
    logs.write("a.zip", zip_of({"a.log": LOG * 9000}))
    logs.write("b.log.gz", gzip.compress(LOG * 9000))
    assert 0 < logs.read().height < 9000
    assert logs.reasons.count("expands to over 10 times its size") == 2
