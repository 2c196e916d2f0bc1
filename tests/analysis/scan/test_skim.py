"""Skimming must give the very profile that parsing every line gives."""

import json
import random
import uuid
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from logwitness.analysis.scan import batch, masks
from logwitness.analysis.scan.logset import Limits, ScanOptions, scan
from logwitness.analysis.scan.skim import deriving
from logwitness.analysis.scan.skim.blanking import blank
from logwitness.sources.reading import ReadOptions, parse

TRACE = ["Traceback (most recent call last):", '  File "/srv/db.py", line 3, in fetch', "shop.Missing: no such row"]


def oslo(time, rng):
    head = f"{time:%Y-%m-%d %H:%M:%S.%f}"[:-3] + " 2931"
    context = f"[req-{uuid.UUID(int=rng.getrandbits(128))} {rng.randbytes(16).hex()} - - -]"
    if rng.random() < 0.01:
        return [f"{head} ERROR nova.api {context} failed", *(f"{head} ERROR nova.api {line}" for line in TRACE)]
    if rng.random() < 0.01:
        return [f"{head} DEBUG nova.api {context} the answer was", "two lines long"]
    status, seconds = rng.choice([200, 200, 404, 503]), f"{rng.random() * 2:.4f}"
    messages = [
        f'"GET /v2 HTTP/1.1" status: {status} len: {rng.randrange(100, 999)} time: {seconds}',
        f"helper exited with code {rng.choice([0, 1, 2])} on eth{rng.randrange(2)}",
    ]
    return [f"{head} INFO nova.api {context} {rng.choice(messages)}"]


def pino(time, rng):
    fields = {"level": rng.choice([30, 40, 50]), "time": int(time.timestamp() * 1000), "msg": "served"}
    return [json.dumps(fields | {"responseTime": rng.randrange(1, 300), "status": rng.choice([200, 500])})]


def zap(time, rng):
    return [json.dumps({"level": "info", "ts": time.timestamp() + rng.random() / 1e6, "msg": "tick"})]


def cri(time, rng):
    head = f"{time:%Y-%m-%dT%H:%M:%S.%f}123Z"
    if rng.random() < 0.01:
        return [line for text in TRACE for line in (f"{head} stderr F {text}", f"{head} stdout F job 7 is done")]
    if rng.random() < 0.01:
        return [f"{head} stdout P a long ", f"{head} stderr F job 7 is done", f"{head} stdout F job 7 is done"]
    return [f"{head} {rng.choice(['stdout', 'stderr'])} F job {rng.randrange(1, 99)} is done"]


def syslog(time, rng):
    who = f"web-{rng.randrange(1, 3)} {rng.choice(['shop', 'worker-1', 'worker-2'])}[{rng.randrange(100, 999)}]"
    return [f"<{rng.choice([11, 14, 30])}>{time:%b %d %H:%M:%S} {who}: took {rng.randrange(1, 99)} ms"]


def access(time, rng):
    stamp = f"{time:%d/%b/%Y:%H:%M:%S} {rng.choices(['+0100', '+0200'], [300, 1])[0]}"
    return [f'10.1.1.{rng.randrange(1, 99)} - - [{stamp}] "GET /a HTTP/1.1" {rng.choice([200, 502])} 512 "-" "curl"\r']


def write(path, writer, count=6000, start=datetime(2026, 3, 2, 22, 30), step=2.0):
    rng, time, lines = random.Random(1), start, []
    for _ in range(count):
        time += timedelta(seconds=rng.uniform(-0.1, step))
        lines += writer(time, rng)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def compare(path, monkeypatch, **options):
    """Asserts that both ways agree, and returns the share of lines that were parsed when skimming."""
    parsed = []
    for module in (batch, deriving):
        monkeypatch.setattr(module, "parse", lambda blocks, *more: parsed.extend(blocks) or parse(blocks, *more))
    size = path.stat().st_size
    limits = {"batch_bytes": size * 2 // 5, "kept_bytes": 0, "page_bytes": 20_000, "skimmed_bytes": size}
    with (
        scan([str(path)], ScanOptions(limits=Limits(**limits), **options)) as whole,
        scan([str(path)], ScanOptions(limits=Limits(**limits, skim_bytes=0), **options)) as skimmed,
    ):
        assert skimmed.shapes.rows() == whole.shapes.rows()
        assert skimmed.timeline.sort(pl.all()).equals(whole.timeline.sort(pl.all()))
        assert skimmed.files == whole.files
        rarest = whole.shapes.sort("count")["shape"][:1].to_list()
        assert skimmed.records(shapes=rarest, limit=5).equals(whole.records(shapes=rarest, limit=5))
        return sum(block.lines for block in parsed) / whole.files[0].lines - 1


@pytest.mark.parametrize("writer", [oslo, pino, zap, cri, syslog, access])
def test_most_lines_are_not_parsed_and_the_profile_is_the_same(tmp_path, monkeypatch, writer):
    assert 0 < compare(write(tmp_path / "app.log", writer), monkeypatch) < 0.5


def test_a_window_keeps_the_first_example_inside_it(tmp_path, monkeypatch):
    window = {"since": datetime(2026, 3, 2, 23, 20), "until": datetime(2026, 3, 2, 23, 50)}
    assert 0 < compare(write(tmp_path / "app.log", oslo), monkeypatch, **window) < 0.5


def test_the_hour_that_repeats_when_summer_time_ends(tmp_path, monkeypatch):
    def local(time, rng):
        return oslo(time - timedelta(hours=time >= datetime(2026, 10, 25, 3)), rng)

    path = write(tmp_path / "app.log", local, start=datetime(2026, 10, 25, 2, 10))
    assert 0 < compare(path, monkeypatch, read=ReadOptions(timezone="Europe/Berlin")) < 0.5


@pytest.mark.parametrize("encoding", ["latin-1", None])
def test_bytes_that_are_not_utf8(tmp_path, monkeypatch, encoding):
    path = write(tmp_path / "app.log", syslog)
    path.write_bytes(path.read_text().replace("took", "a duré").encode("latin-1"))
    assert 0 < compare(path, monkeypatch, read=ReadOptions(encoding=encoding)) < 0.5


def test_impossible_dates_are_left_to_the_parser(tmp_path, monkeypatch):
    def garbled(time, rng):
        return [line.replace("03-02 23:", "13-02 23:").replace(":59.", ":69.") for line in oslo(time, rng)]

    compare(write(tmp_path / "app.log", garbled), monkeypatch)


def test_lines_that_all_differ_are_parsed_once(tmp_path, monkeypatch):
    def different(time, rng):
        return [f"{time:%Y-%m-%d %H:%M:%S} INFO {''.join(rng.choices('ghijklmnop', k=12))}"]

    assert compare(write(tmp_path / "app.log", different, 3000), monkeypatch) == 1


def blanked(text):
    return blank(np.frombuffer(text.encode(), np.uint8)).tobytes().decode().replace("\0", "~")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("req-0a1b2c3d-aaaa-4bbb-8ccc-0123456789ab f00dfeed1", "req-~~~~~~~~-~~~~-~~~~-~~~~-~~~~~~~~~~~~ ~~~~~~~~~"),
        ("10.0.2.15 T12:30:05Z fa:16:3e:bc", "~~.0.~.~~ T12:~~:~~Z fa:~~:~~:~~"),
        ("eth1 0 faded x_abcdef123", "eth1 0 faded x_abcdef123"),
    ],
)
def test_what_is_blanked(line, expected):
    assert blanked(line) == expected


PIECES = [
    "0",
    "7",
    "05",
    "412",
    "a",
    "fe",
    "x",
    "eth",
    "exit code ",
    "3f9c2d1a",
    "ab12",
    "0x",
    "ms",
    " ",
    " ",
    "-",
    "_",
    ".",
    ":",
]


def test_nothing_that_is_blanked_shows_in_a_pattern():
    rng = random.Random(0)
    pieces = [*PIECES, *(f"{uuid.UUID(int=rng.getrandbits(128))}{after}" for after in (" ", "-x", "_", "."))]
    lines = ["".join(rng.choices(pieces, k=12)) for _ in range(5000)]
    others = blanked("\n".join(lines)).replace("~", "8").split("\n")
    patterns = zip(lines, masks.mask(pl.Series(lines)), masks.mask(pl.Series(others)), strict=True)
    assert [each for each in patterns if each[1] != each[2]] == []
