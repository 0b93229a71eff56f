"""A project's folders, and the settings and text that they hold."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from constellation_report.errors import InputError
from constellation_report.formats.lines import read_text
from constellation_report.notices import nearest
from constellation_report.project.lookup import Lookup, folded, only_one
from constellation_report.project.places import (
    COMPARISON_SETTINGS,
    COMPARISONS,
    PROJECT_SETTINGS,
    SHARED,
    require_within,
)
from constellation_report.project.settings_file import SettingsFile, read_settings_file
from constellation_report.project.survey import Survey

MOST_MARKDOWN_BYTES = 2**20
_YAML = ("*.yml", "*.yaml", "*.yml.txt", "*.yaml.txt")  # Notepad adds the .txt unseen.
_CODE_OR_COMMENT = re.compile(r"(```.*?```|`[^`\n]*`)|<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Folder(Lookup):
    """The project's own folder, or a comparison's."""

    root: Path = Path()
    read: set[Path] = field(default_factory=set, compare=False)
    """The settings and Markdown files read so far, in all of the project's folders."""

    @classmethod
    def of_project(cls, root: Path, survey: Survey) -> "Folder":
        alone = cls(root, root=root, survey=survey)
        return replace(alone, shared=tuple(alone.entry(name) or root / name for name in SHARED))

    @property
    def is_root(self) -> bool:
        return self.own == self.root

    def entry(self, name: str) -> Path | None:
        found = self.inside(self.own, [name])
        return only_one(found) if found else None

    def comparisons(self) -> list["Folder"]:
        parent = self.entry(COMPARISONS)
        entries = self.survey.entries(parent) if parent else []
        # A link that leads nowhere may be a comparison on a disk that is not mounted.
        return [replace(self, own=path) for path in entries if path.is_dir() or not path.exists()]

    def settings(self, name: str) -> SettingsFile:
        """The settings file of this name; an empty one if the folder has none."""
        stem = name.removesuffix(".yml")
        found = self.inside(self.own, [pattern.replace("*", stem) for pattern in _YAML])
        if not found:
            self._refuse_misnamed(name)
            return SettingsFile(self.own / name)
        return read_settings_file(self._admitted(only_one(found)))

    def markdown(self, name: str) -> str:
        found = self.entry(name)
        return read_markdown(self._admitted(found)) if found else ""

    def _admitted(self, file: Path) -> Path:
        require_within(file, (self.root, self.own))
        self.survey.checksum(file)
        self.read.add(file)
        return file

    def _refuse_misnamed(self, name: str) -> None:
        """Settings under a wrong name would be ignored, and the result silently wrong."""
        names = (PROJECT_SETTINGS, COMPARISON_SETTINGS)
        for file in self.inside(self.own, _YAML):
            stem = folded(file.name).partition(".")[0]
            meant = nearest(stem, ("project", "comparison", "settings"))
            if meant and not (self.is_root and (f"{stem}.yml" in names or meant == "settings")):
                raise InputError(
                    "settings under this name are not read.",
                    f"Rename it {f'{meant}.yml' if self.is_root else name}.",
                    path=file,
                )


def read_markdown(file: Path) -> str:
    """The text without its comments, which a preview hides and nobody means to publish."""
    return _CODE_OR_COMMENT.sub(r"\1", read_text(file, most_bytes=MOST_MARKDOWN_BYTES))
