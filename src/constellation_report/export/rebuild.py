"""A project without its data and without a trace of where it lay, for others to rebuild."""

import os
import posixpath
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import pandas as pd
import yaml

from constellation_report.analyses.registry import ANALYSES
from constellation_report.building.plan import Plan
from constellation_report.formats.tsv import tsv_chunks
from constellation_report.project.folder import read_markdown
from constellation_report.project.lookup import Lookup
from constellation_report.project.places import PROJECT_SETTINGS, is_provided, real
from constellation_report.project.settings_file import read_settings_file

INPUT_LIST = "inputs.tsv"


def rebuild_files(plan: Plan, journal: str | None) -> dict[str, bytes]:
    """The settings, the Markdown, and a list of the inputs with their places and checksums.

    Settings are written afresh from their values, since comments are not meant for the public.
    """
    root, places = plan.folder.root, _Places(plan.folder.root)
    lookups = [*plan.folder.comparisons(), plan.folder]
    sources = sorted(file.relative_to(root).as_posix() for file in plan.folder.read)
    texts = [name for name in sources if name.lower().endswith(".md")]
    groups = [part.sample_paths for one in plan.comparisons for part in one.parts]
    hidden = {real(path) for group in groups for path in group if plan.anonymous}
    settings = {}
    for name in (name for name in sources if name not in texts):
        folder = (root / name).parent
        readers = [lookup for lookup in lookups if folder in (root, lookup.own)]
        settings[name] = _portable_settings(root / name, readers, places, hidden)
    if journal:
        _set_journal(settings, journal)
    return {
        **{name: read_markdown(root / name).encode() for name in texts},
        **{name: file.read_bytes() for name, file in plan.attachments.items()},
        **{name: _dump(values) for name, values in settings.items()},
        INPUT_LIST: _input_list(plan, groups, places),
    }


class _Places:
    """Where each input belongs in the copy. One from outside the project moves into `data`."""

    def __init__(self, root: Path) -> None:
        self.moved = {_absolute(root): PurePosixPath()}

    def of(self, path: Path) -> str:
        path = _absolute(path)
        for folder in (path, *path.parents):
            if folder in self.moved:
                return str(self.moved[folder] / path.relative_to(folder).as_posix())
        # A folder each: namesakes stay apart, and no file is found by its name by accident.
        fresh = PurePosixPath("data", f"outside-{len(self.moved)}")
        self.moved[path] = fresh if path.is_dir() else fresh / path.name
        return str(self.moved[path])


def _absolute(path: Path) -> Path:
    """Links are not followed: in the copy, the file itself takes a link's place."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _portable_settings(
    path: Path, lookups: Sequence[Lookup], places: _Places, hidden: Collection[Path]
) -> dict[str, Any]:
    """Without any setting that names one of the `hidden` files."""

    def named(value: str) -> Path | None:
        return next(filter(None, (lookup.named(value) for lookup in lookups)), None)

    def portable(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: portable(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(portable, value))
        if value is None or not _leaves_its_folder(value):
            return value
        if found := named(value):
            return places.of(found)
        # A default that every comparison replaces or, with no folder in it, a name such as `A:B`.
        unused = PureWindowsPath(value)
        return unused.name if len(unused.parts) > 2 else value

    def is_secret(value: Any) -> bool:
        if isinstance(value, Mapping | list):
            return any(map(is_secret, value.values() if isinstance(value, Mapping) else value))
        return bool(hidden and value and (found := named(value)) and real(found) in hidden)

    file = read_settings_file(path)
    values = dict(file.values)
    # A section with nothing in it still switches its analysis on.
    for name in (analysis.name for analysis in ANALYSES if (analysis.name,) in file.lines):
        if (section := values.get(name, {})) is not None:
            values[name] = {k: portable(v) for k, v in section.items() if not is_secret(v)}
    return values


def _leaves_its_folder(text: str) -> bool:
    path = PureWindowsPath(text.strip())  # It takes either slash.
    return len(path.parts) > 1 and bool(path.anchor or ".." in path.parts or text.strip()[0] == "~")


def _set_journal(settings: dict[str, dict[str, Any]], journal: str) -> None:
    for values in settings.values():
        values.pop("journal", None)
    name = next((n for n in settings if n.lower().startswith("project.")), PROJECT_SETTINGS)
    settings.setdefault(name, {})["journal"] = journal


class _TextDumper(yaml.SafeDumper):
    """Settings are read as text, so `20` and `no` need no quotes."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        is_text = kind is yaml.ScalarNode and not tag.endswith((":null", ":merge"))
        return self.DEFAULT_SCALAR_TAG if is_text else tag


_TextDumper.add_representer(
    type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "~")
)


def _dump(values: Mapping[str, Any]) -> bytes:
    return yaml.dump(values, Dumper=_TextDumper, sort_keys=False, allow_unicode=True).encode()


def _input_list(plan: Plan, sample_groups: Sequence[Sequence[Path]], places: _Places) -> bytes:
    """The files of single samples go by their folder alone, as some may have been left out."""
    unnamed: dict[Path, str] = {}
    for group in filter(None, sample_groups):
        folder = Path(os.path.commonpath([_absolute(path).parent for path in group]))
        unnamed |= dict.fromkeys(group, posixpath.normpath(f"{places.of(folder)}/*"))

    def place(path: Path) -> str:
        if is_provided(path):
            return f"{'msigdb' if path.parent.name == 'msigdb' else 'built-in'}:{path.name}"
        return unnamed.get(path) or places.of(path)

    rows = {(place(path), sha) for one in plan.comparisons for path, sha in one.checksums.items()}
    return b"".join(tsv_chunks(pd.DataFrame(sorted(rows), columns=["file", "sha256"])))
