"""Recorded incidents: one archive for each stack of the lab, with a folder for each incident."""

import io
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from logwitness.corpus.incident import Incident, Label


def read_recorded(archive: Path) -> Iterator[Incident]:
    """The incidents of one archive."""
    folders: dict[str, dict[str, bytes]] = defaultdict(dict)
    with tarfile.open(archive) as members:
        for member in members:
            if contents := members.extractfile(member):
                name, _, path = member.name.partition("/")
                folders[name][path] = contents.read()
    for files in folders.values():
        yield Incident(Label.model_validate_json(files.pop("case.json")), files)


def write_recorded(archive: Path, incidents: Iterable[Incident]) -> None:
    """Pack incidents, with no owner or time of the recording machine."""
    with tarfile.open(archive, "w:xz") as members:
        for incident in incidents:
            files = {"case.json": incident.label.model_dump_json().encode(), **incident.files}
            for path, contents in sorted(files.items()):
                member = tarfile.TarInfo(f"{incident.label.name}/{path}")
                member.size = len(contents)
                members.addfile(member, io.BytesIO(contents))
