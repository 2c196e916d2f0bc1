"""What a remote caller may read: log sets, saved baselines, the allowed stores, and what is under the given folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from logwitness.analysis.inputs import SAMPLE_SETS, sample_folder
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan import baselines
from logwitness.config import Settings
from logwitness.errors import InputError
from logwitness.sources.inputs.stores.address import SCHEMES, is_address, read_address


class Roots:
    """A name becomes an allowed query or a path that exists, so none can be taken for a glob, stdin or a cluster."""

    def __init__(self, folders: Sequence[Path], settings: Settings, stores: Sequence[str] = ()) -> None:
        if unknown := [name for name in stores if not is_address(name)]:
            raise InputError(f"--store {safe(unknown[0])}: a store's name begins with {'://, '.join(SCHEMES)}://")
        self._stores = [read_address(name).timeless for name in stores]
        if missing := [folder for folder in folders if not folder.is_dir()]:
            raise InputError(f"--root {missing[0]}: no such folder")
        self._settings, self._sets = settings, (settings.data / "sources").resolve()
        own = [folder.resolve() for folder in (*folders, settings.data)]
        self._bases = [*own[:-1], self._sets, own[-1], own[-1].parent]
        self._folders = [*own, (settings.home / "sample").resolve()]

    def log_sets(self) -> list[str]:
        """The names that need no path."""
        named = (
            [path.name for path in self._sets.iterdir() if not path.name.startswith(".")] if self._sets.is_dir() else []
        )
        return [*sorted({*named, *SAMPLE_SETS}), *map(str, self._stores)]

    def baselines(self) -> list[str]:
        return baselines.names(self._settings.home)

    def healthy(self, name: str) -> str:
        """The healthy side, which may also be a saved baseline."""
        return name if name in self.baselines() and not os.path.lexists(name) else self.logs(name)

    def logs(self, name: str) -> str:
        """The real path of some logs. The refusal is the same whether or not something exists outside."""
        if is_address(name):
            if any(store.covers(asked := read_address(name)) for store in self._stores):
                return str(asked)
            raise InputError(f"{safe(name, 200)!r} is not within a query given with --store")
        try:
            places = [(base / name).resolve() for base in self._bases] if name.strip() else []
            path = next((place for place in places if self.holds(place) and place.exists()), None)
        except (OSError, ValueError, RuntimeError):
            path = None
        if path is None and name in SAMPLE_SETS:
            path = sample_folder(self._settings) / "sources" / name
        if path is None:
            raise InputError(f"{safe(name, 200)!r} is no log set, and nothing under a folder given with --root")
        self._check_links(path, set())
        return str(path)

    def holds(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self._folders)

    def _check_links(self, top: Path, seen: set[Path]) -> None:
        seen.add(top)
        for folder, subfolders, files in os.walk(top):
            for link in (path for name in (*subfolders, *files) if (path := Path(folder, name)).is_symlink()):
                if not self.holds(target := Path(os.path.realpath(link))):
                    raise InputError(f"{safe(str(link))} is a link that leads out of the folders given with --root")
                if target not in seen:
                    self._check_links(target, seen)
