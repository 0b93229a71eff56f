"""The comparisons that the setting `compare` makes from one with many classes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from typing import Any

from constellation_report.analyses.interface import Analysis
from constellation_report.building.comparison import Comparison, Part
from constellation_report.building.settings import Compare
from constellation_report.errors import InputError
from constellation_report.formats.names import unused
from constellation_report.notices import examples
from constellation_report.project.lookup import folded
from constellation_report.project.settings import overlaid, validated

MOST_CONTRASTS = 1000
_LONGEST_NAME_BYTES = 60


@dataclass(frozen=True)
class Contrast:
    name: str
    target: str
    reference: str | None
    """None for all other classes."""

    @property
    def title(self) -> str:
        return f"{self.target} against {self.reference or 'the rest'}"


def has_classes(analysis: Analysis[Any, Any]) -> bool:
    return "target" in analysis.settings.model_fields


def expand(whole: Comparison, compare: Compare, *, prefixed: bool) -> list[Comparison]:
    """A comparison for each contrast, its name and title led by the whole's if `prefixed`."""
    part = next(part for part in whole.parts if has_classes(part.analysis))
    with whole.placing(part):
        classes = part.analysis.classes(part.files, part.settings)
        found = _contrasts(compare, classes, getattr(part.settings, "reference", ()))
    return [
        replace(
            whole,
            name=f"{whole.name}-{contrast.name}" if prefixed else contrast.name,
            title=f"{whole.title}: {contrast.title}" if prefixed else contrast.title,
            parts=tuple(_aimed(one, contrast) if one is part else one for one in whole.parts),
        )
        for contrast in found
    ]


def _aimed(part: Part, contrast: Contrast) -> Part:
    chosen = {"target": contrast.target, "reference": contrast.reference}
    model = type(part.settings)
    values = overlaid(model, part.settings.model_dump(exclude_unset=True), chosen)
    return replace(part, settings=validated(model, values))


def _contrasts(
    compare: Compare, classes: Sequence[str], reference: Sequence[str]
) -> list[Contrast]:
    """`classes` has the controls last, so that in a pair the earlier class is the target."""
    if len(classes) < 2:
        raise InputError(
            "it needs two classes or more.",
            "Use it with a phenotype that has classes.",
            setting="compare",
        )
    total = comb(len(classes), 2) if compare == "all-pairs" else len(classes)
    if total > MOST_CONTRASTS:
        raise InputError(
            f"{len(classes):,} classes give {total:,} comparisons, over {MOST_CONTRASTS:,}.",
            "Check that the setting column names the classes.",
            setting="compare",
        )
    names = _folder_names(classes)
    return [
        Contrast(f"{names[target]}-vs-{'rest' if other is None else names[other]}", target, other)
        for target, other in _pairs(compare, classes, reference)
    ]


def _pairs(
    compare: Compare, classes: Sequence[str], reference: Sequence[str]
) -> Sequence[tuple[str, str | None]]:
    if compare == "each-against-rest":
        return [(name, None) for name in classes]
    if compare == "all-pairs":
        return list(combinations(classes, 2))
    matches = [name for name in classes if name in reference] or [
        name for name in classes if folded(name) in map(folded, reference)
    ]
    if len(matches) != 1 or len(reference) != 1:
        raise InputError(
            f"{compare} needs the setting reference to name one class.",
            f"The classes are {examples(classes, 20)}.",
            setting="compare",
        )
    return [(name, matches[0]) for name in classes if name != matches[0]]


def _folder_names(classes: Sequence[str]) -> dict[str, str]:
    """A distinct name for each class that every file system takes."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for label in sorted(classes):
        plain = re.sub(r"[^\w+-]+", "-", label).strip("-") or "class"
        plain = plain.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
        names[label] = unused(plain, "{}-{}", lambda each: folded(each) in taken)
        taken.add(folded(names[label]))
    return names
