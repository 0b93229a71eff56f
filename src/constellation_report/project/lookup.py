"""Finding a comparison's input files by name."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cache
from pathlib import Path

from constellation_report.errors import InputError
from constellation_report.notices import examples, suggestion
from constellation_report.project.survey import Survey

TABLE_SUFFIXES = ("tsv", "csv", "txt", "xlsx")


def patterns(stem: str, suffixes: Sequence[str]) -> tuple[str, ...]:
    """`patterns("cells", ["csv", "fcs"])` is `("cells.csv", "cells.fcs")`."""
    return tuple(f"{stem}.{suffix}" for suffix in suffixes)


def any_name(*suffixes: str) -> tuple[str, ...]:
    """Browsers and editors add `.txt` to the endings that they do not know."""
    return tuple(f"*.{suffix}{added}" for suffix in suffixes for added in ("", ".txt"))


def folded(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


@dataclass(frozen=True)
class Lookup:
    """Searches the comparison's own folder first, then the shared ones."""

    own: Path
    shared: tuple[Path, ...] = ()
    root: Path | None = None
    """The project's folder: the last place from which a path in a setting may start."""
    survey: Survey = field(default_factory=Survey, compare=False, repr=False)

    def inside(self, folder: Path, wanted: Sequence[str]) -> list[Path]:
        """The entries of a folder that fit any lower-case pattern, ignoring case and `.gz`."""
        fits = _any_of(*wanted).match
        return [folder / name for name in self.survey.names(folder) if fits(_plain(name))]

    def find_all(self, wanted: Sequence[str]) -> list[Path]:
        """The matches in the comparison's folder or, if it has none, in the shared folders."""
        return self.inside(self.own, wanted) or [
            path for folder in self.shared for path in self.inside(folder, wanted)
        ]

    def find(self, wanted: Sequence[str], *, setting: str) -> Path | None:
        """The one file for the role that `setting` could name, if there is any."""
        found = self.find_all(wanted)
        if len(found) > 1:
            raise InputError(
                f"{len(found)} files could be used: {examples(found)}.",
                f"Keep one of them, or name one in the setting {setting}.",
                path=self.own,
            )
        return found[0] if found else None

    def named(self, name: str) -> Path | None:
        """The file or folder that a setting names, if there is one."""
        written = Path(os.path.expanduser(name.strip().replace("\\", "/")))
        if not written.parts or "\0" in name:
            return None
        if written.is_absolute():
            exists = os.path.lexists(written)
            return written if exists else self._descend(Path(written.anchor), written.parts[1:])
        for folders in ((self.own,), self.shared, (self.root,) if self.root else ()):
            found = [path for folder in folders if (path := self._descend(folder, written.parts))]
            if found:
                return only_one(found)
        return None

    def resolve(self, name: str, *, setting: str) -> Path:
        """The file or folder that a setting names."""
        if found := self.named(name):
            return found
        folders = (self.own, *self.shared)
        known = (entry.name for folder in folders for entry in self.survey.entries(folder))
        fix = suggestion(name, known, f"Put it in {' or '.join(map(str, folders))}.")
        raise InputError(f"there is no file {name}.", fix, setting=setting)

    def _descend(self, folder: Path, parts: Sequence[str]) -> Path | None:
        for part in parts:
            names = [name.rstrip("/") for name in self.survey.names(folder)]
            # An exact name may be one that listings leave out, such as "..".
            found = (
                [name for name in names if name == part]
                or [name for name in names if folded(name) == folded(part)]
                or [name for name in names if _plain(name) == _plain(part)]
                or [part] * os.path.lexists(folder / part)
            )
            if not found:
                return None
            folder = only_one([folder / name for name in found])
        return folder


def only_one(found: Sequence[Path]) -> Path:
    """The only path that answers to a name."""
    distinct = {os.path.realpath(path) for path in found}
    if len(distinct) > 1:
        raise InputError(
            f"{len(found)} files could be meant: {examples(found)}.", "Keep one of them."
        )
    return found[0]


def _plain(name: str) -> str:
    return folded(name).rstrip("/").removesuffix(".gz")


@cache
def _any_of(*wanted: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, wanted)) or "(?!)")
