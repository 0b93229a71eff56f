"""The `signal` section of the settings files."""

import math
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from constellation_report.project.section_settings import SectionSettings, as_list

LONGEST_EXTENSION = 100_000_000
MOST_WINDOWS = 5_000
MOST_GROUPS = 30
MOST_SIGNALS = 48
ORDERS = ("enriched", "euclidean", "closeness")

_BASES = re.compile(r"(\d{1,12}(?:\.\d*)?(?:e\d)?) ?(bp?|kbp?|k|mbp?)?")
_UNITS = {"b": 1, "k": 1_000, "m": 1_000_000}


def _words(**synonyms: str) -> BeforeValidator:
    """Reads a word in any letter case, and by the other names that people know it by."""

    def validate(value: Any) -> Any:
        word = str(value).strip().lower()
        return synonyms.get(word.replace(".", "_"), word)

    return BeforeValidator(validate)


def _bases(value: Any) -> int:
    found = _BASES.fullmatch(re.sub(r"[,_](?=\d{3}\b)", "", str(value).strip().lower()))
    # 5.000 is five thousand in much of the world.
    if found and (found[2] or not re.fullmatch(r"\d+\.000", found[1])):
        bases = round(float(found[1]) * _UNITS[(found[2] or "b")[0]], 6)
        if bases.is_integer() and bases <= LONGEST_EXTENSION:
            return int(bases)
    raise ValueError(f"it must be a number of bases from 0 to {LONGEST_EXTENSION:,}, such as 5000")


def _extension(value: Any) -> tuple[int, int]:
    sides = list(value) if isinstance(value, list | tuple) else [value]
    if len(sides) not in (1, 2):
        raise ValueError("it must be one length, or [upstream, downstream]")
    return _bases(sides[0]), _bases(sides[-1])


def _background(value: Any) -> Any:
    if str(value).strip().lower() in ("nan", ".nan", "na", "missing"):
        return "nan"
    try:
        if abs(float(value)) < 1e30:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError("it must be a number, or nan for missing")


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if not 0 < pair[1] - pair[0] < math.inf:
        raise ValueError("it must be [low, high], with the lower number first")
    return pair


def _files(value: Any) -> Any:
    """One file, a list of files, or a mapping of names to files: all as the mapping."""
    if isinstance(value, list | tuple):
        named = {PurePath(str(file).removesuffix(".gz")).stem: file for file in value}
        if len(named) < len(value):
            raise ValueError("two files have the same name; write NAME: FILE for each")
        value = named
    entries = value if isinstance(value, Mapping) else {"": value}
    return {
        name: entry if isinstance(entry, Mapping | SignalFile) else {"file": entry}
        for name, entry in entries.items()
    }


def _groups(value: Any) -> Any:
    if isinstance(value, GroupColumn):
        return value
    if isinstance(value, Mapping) and set(value) == {"column"}:
        return GroupColumn(column=str(value["column"]))
    if str(value).isdecimal() and 1 <= int(value) <= MOST_GROUPS:
        return int(value)
    raise ValueError(f"it must be a number from 1 to {MOST_GROUPS} for k-means, or {{column: 7}}")


Column = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=40)]
Anchor = Literal["start", "end", "center", "summit", "body"]
Color = Literal["red", "blue", "green", "purple", "orange", "diverging"]
Linkage = Literal["complete", "average", "single", "weighted", "ward", "centroid", "median"]


class SignalOptions(SectionSettings):
    """What may differ between the signals of one heatmap."""

    mean_mode: Annotated[Literal["w0", "absolute", "weighted", "coverage"], _words()] = "w0"
    value_column: Column | None = None
    mapping_column: Column | None = None
    background: Annotated[float | Literal["nan"], BeforeValidator(_background)] | None = None
    keep: Annotated[tuple[Share, Share], AfterValidator(_rising)] = (0, 1)
    smooth: bool = False
    color: Annotated[Color, _words()] | None = None
    color_range: Annotated[tuple[float, float], AfterValidator(_rising)] | None = None

    @property
    def fill(self) -> float:
        """The value of a window with no signal. Smoothing bridges the gaps between measurements."""
        if self.background is not None:
            return float(self.background)
        return math.nan if self.smooth and self.mean_mode in ("absolute", "weighted") else 0.0


class SignalFile(SignalOptions):
    file: str


class GroupColumn(SectionSettings):
    column: str
    """A number from 1, the name in a header line, or a GTF attribute."""


SignalFiles = Annotated[
    dict[str, SignalFile], BeforeValidator(_files), Field(min_length=1, max_length=MOST_SIGNALS)
]


class SignalSettings(SignalOptions):
    alternatives: ClassVar[tuple[tuple[str, ...], ...]] = (("signal", "matrix"),)

    signal: SignalFiles | None = None
    matrix: SignalFiles | None = None
    targets: str | None = None
    feature: Annotated[Literal["gene", "transcript"], _words()] = "gene"
    anchor: Annotated[Anchor, _words(tss="start", tes="end", centre="center")] = "start"
    anchor_labels: (
        Annotated[
            tuple[Label, ...],
            BeforeValidator(as_list),
            Field(min_length=1, max_length=2),
        ]
        | None
    ) = None
    extend: Annotated[tuple[int, int], BeforeValidator(_extension)] = (5000, 5000)
    window: Annotated[int, BeforeValidator(_bases), Field(ge=1)] | None = None
    target_ratio: Annotated[float, Field(gt=0, le=1)] | None = None
    body_windows: Annotated[int, Field(ge=1, le=MOST_WINDOWS)] | None = None
    same_scale: bool = False
    order: str = "enriched"
    order_by: str | None = None
    linkage: Annotated[Linkage, _words(mcquitty="weighted", ward_d2="ward")] = "complete"
    groups: Annotated[int | GroupColumn, BeforeValidator(_groups)] | None = None

    @property
    def named_order(self) -> str | None:
        """The order, unless the setting names a file."""
        word = self.order.strip().lower()
        return word if word in ORDERS else None

    def options_for(self, name: str) -> SignalOptions:
        """The options of one signal: its own where it has them, else the section's."""
        own = (self.signal or self.matrix or {}).get(name)
        chosen = {
            key: getattr(own if own and key in own.model_fields_set else self, key)
            for key in SignalOptions.model_fields
        }
        return SignalOptions.model_construct(**chosen)
