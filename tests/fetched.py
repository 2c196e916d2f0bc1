"""What the tests of stores share."""

from dataclasses import replace

from store_mocks import Record

from logwitness.analysis.fetching import Fetcher
from logwitness.analysis.scan.logset import ScanOptions
from logwitness.config import load_settings
from logwitness.sources.inputs.logfile import open_bytes


def fetch(query, **settings):
    """Each line's service and text, the problems, and the notes."""
    fetcher, lines = Fetcher(replace(load_settings(), **settings)), []
    with fetcher.find([query], ScanOptions()) as found:
        for file in found.files:
            with open_bytes(file) as stream:
                lines += [(file.service, line.decode().partition(" » ")[2][:-1]) for line in stream]
    return lines, [problem.reason for problem in found.problems], fetcher.notes


def crowd(ago, count=12_000):
    """By default more than a page of any store. They share a few milliseconds, and some differ only in their id."""
    return [Record(ago(60 - n // (count // 7) / 1000), ("web", "db")[n % 2], f"served {n // 4}") for n in range(count)]
