"""Writes the manual's lists of settings and functions from their own definitions.

    python -m scripts.reference

Each page keeps the text above its marker.
"""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import griffe
from pydantic.fields import FieldInfo

import constellation_report
from constellation_report.analyses.registry import ANALYSES
from constellation_report.building.settings import TopSettings
from constellation_report.inputs.design_settings import DesignSettings
from constellation_report.project.settings import SectionSettings

DOCS = Path(__file__).parents[1] / "docs"
MARKER = "<!-- scripts/reference.py writes the rest of this page. -->\n"
_SUBJECTS = {
    "constellation": "For gene sets in counts, expression, scores or a ranked list.",
    "signal": "For ChIP, ATAC and methylation tracks around genes or peaks.",
    "mem": "For cell populations, from cytometry or single-cell RNA.",
}


def pages() -> dict[Path, str]:
    """What each page should hold."""
    generated = {DOCS / "settings.md": _settings(), DOCS / "api.md": _functions()}
    heads = {path: path.read_text("utf-8").partition(MARKER)[0] + MARKER for path in generated}
    return {path: "\n\n".join([heads[path][:-1], *generated[path]]) + "\n" for path in generated}


def public_functions() -> dict[str, Any]:
    found = {name: getattr(constellation_report, name) for name in constellation_report.__all__}
    return {name: each for name, each in found.items() if inspect.isfunction(each)}


def _settings() -> Iterator[str]:
    shared = DesignSettings.model_fields
    yield from ("## The project", _settings_table(TopSettings.model_fields))
    yield "## What is compared"
    yield "These go in any analysis's section. [The sample sheet](sample-sheet.md) explains them."
    yield _settings_table(shared)
    for analysis in ANALYSES:
        fields = analysis.settings.model_fields.items()
        own = {n: f for n, f in fields if n not in shared or f.description != shared[n].description}
        # Inherited fields come first in a model, but what names the inputs should lead.
        declared = analysis.settings.__annotations__
        own = dict(sorted(own.items(), key=lambda item: item[0] not in declared))
        yield from (f"## `{analysis.name}`", _SUBJECTS[analysis.name], _settings_table(own))


def _settings_table(fields: Mapping[str, FieldInfo]) -> str:
    return _table(("Setting", "Default", "Meaning"), list(_setting_rows(fields, "")))


def _setting_rows(fields: Mapping[str, FieldInfo], prefix: str) -> Iterator[tuple[str, ...]]:
    for name, field in fields.items():
        if isinstance(field.default, SectionSettings):
            yield from _setting_rows(type(field.default).model_fields, f"{prefix}{name}.")
            continue
        meaning = field.description
        if not meaning:
            raise ValueError(f"the setting {prefix}{name} has no description")
        choices = [f"`{word}`" for word in _choices(field.annotation)]
        default = _as_yaml(field.default)
        if len(choices) > 1 and any(word not in meaning and word != default for word in choices):
            meaning += f" One of {', '.join(choices)}."
        yield f"`{prefix}{name}`", default, meaning


def _choices(annotation: Any) -> tuple[Any, ...]:
    kinds = [annotation, *(kind for kind in get_args(annotation) if kind is not type(None))]
    return next((get_args(kind) for kind in kinds[:2] if get_origin(kind) is Literal), ())


def _as_yaml(value: Any) -> str:
    if value in (None, "", (), {}):
        return ""
    if isinstance(value, tuple):
        return f"`[{', '.join(map(str, value))}]`"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _functions() -> Iterator[str]:
    for name, function in public_functions().items():
        parameters = inspect.signature(function).parameters
        yield f"## {name}"
        for section in griffe.Docstring(function.__doc__).parse("numpy", warnings=False):
            yield from _docstring_section(section, parameters)


def _docstring_section(section: Any, parameters: Mapping[str, inspect.Parameter]) -> Iterator[str]:
    match section.kind.value:
        case "text":
            yield section.value
        case "parameters" | "other parameters":
            meanings: dict[str, list[str]] = {}
            for each in section.value:
                default = getattr(parameters.get(each.name), "default", None)
                is_plain = isinstance(default, str | int | float)
                written = f"`{each.name}={default!r}`" if is_plain else f"`{each.name}`"
                meanings.setdefault(each.description, []).append(written)
            yield _table(("Parameter", "Meaning"), [(", ".join(v), k) for k, v in meanings.items()])
        case "returns" | "raises":
            for each in section.value:
                verb, kind = section.kind.value.title(), each.annotation or each.name
                yield f"**{verb}** `{kind}`. {each.description}"
        case "examples":
            for part, text in section.value:
                yield text if part.value == "text" else f"```pycon\n{text}\n```"
        case _:
            yield section.value.contents


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = (headings, ("---",) * len(headings), *rows)
    return "\n".join(f"| {' | '.join(' '.join(cell.split()) for cell in line)} |" for line in lines)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8", newline="\n")
