"""Results, distances and figures, kept so that a new title computes and draws nothing again.

They are pickles that may name samples. So they lie in a folder of the user's cache that nobody else
can open, and never in a project or a site, which may be a stranger's or be published.
"""

import os
import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkstemp
from typing import Any, TypeVar

from constellation_report.project.places import real
from constellation_report.resources import cache_folder
from constellation_report.runtime.program import digest

R = TypeVar("R")

MOST_BYTES = 2 * 2**30
MOST_DAYS_UNUSED = 30


@dataclass(frozen=True)
class ResultCache:
    """With no folder, it keeps nothing. Losing it costs time and changes no result."""

    folder: Path | None = None
    scope: str = ""
    """Of the program and the project's folder: a copy that is built as a check must compute."""
    since: float = 0
    """What was kept before this time is not used."""

    @classmethod
    def open(cls, program: str, root: Path, site: Path, *, reuse: bool) -> "ResultCache":
        folder = real(cache_folder() / "results")
        with suppress(OSError):
            if not any(folder.is_relative_to(real(place)) for place in (root, site)):
                folder.mkdir(0o700, parents=True, exist_ok=True)
                if _is_private(folder, folder.stat()):
                    since = 0 if reuse else time.time()
                    return cls(folder, digest(program, str(real(root))), since)
        return cls()

    def get(self, key: str) -> Any | None:
        if self.folder is None:
            return None
        file = self.folder / digest(self.scope, key)
        # A damaged pickle can fail with any exception.
        with suppress(Exception), file.open("rb") as stream:
            status = os.fstat(stream.fileno())
            if _is_private(file, status) and status.st_mtime > self.since:
                result = pickle.load(stream)
                file.touch()
                return result
        return None

    def put(self, key: str, result: Any) -> None:
        if self.folder is None:
            return
        # Only this user can open the draft. One that a killed build leaves is trimmed in time.
        with suppress(OSError):
            handle, draft = mkstemp(dir=self.folder)
            try:
                with os.fdopen(handle, "wb") as stream:
                    pickle.dump(result, stream, pickle.HIGHEST_PROTOCOL)
                Path(draft).replace(self.folder / digest(self.scope, key))
            finally:
                Path(draft).unlink(missing_ok=True)

    def kept(self, key: str, compute: Callable[[], R]) -> R:
        if (result := self.get(key)) is None:
            self.put(key, result := compute())
        return result

    def trim(self) -> None:
        """Keep the most recently used results that fit."""
        files = []
        for file in self.folder.glob("[!.]*") if self.folder else ():
            with suppress(OSError):  # Another build may be trimming too.
                files.append((file.stat(), file))
        room, oldest = MOST_BYTES, time.time() - MOST_DAYS_UNUSED * 86_400
        for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
            if status.st_size <= room and status.st_mtime > oldest:
                room -= status.st_size
            else:
                with suppress(OSError):
                    file.unlink()


def _is_private(path: Path, status: os.stat_result) -> bool:
    if not hasattr(os, "getuid"):  # Windows closes a user's home to the other users.
        return path.is_relative_to(real(Path.home()))
    return status.st_uid == os.getuid() and not status.st_mode & 0o077
