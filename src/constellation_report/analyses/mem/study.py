"""What is known before the markers are read: the cells' files, their samples and the design."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from constellation_report.analyses.interface import Files
from constellation_report.analyses.mem import channels as naming
from constellation_report.analyses.mem.labelling import Labels, read_renaming
from constellation_report.analyses.mem.locate import unpacked_bytes
from constellation_report.analyses.mem.settings import MemSettings
from constellation_report.analyses.mem.sources import (
    CellOrigin,
    ReadingOrder,
    file_name,
    origins_in,
)
from constellation_report.errors import InputError, Problems, naming_file
from constellation_report.formats.cells import CellSource, as_names
from constellation_report.formats.cls import Cls
from constellation_report.inputs import designing
from constellation_report.inputs.classes import in_order
from constellation_report.inputs.design import Design
from constellation_report.inputs.pools import (
    design_columns,
    named_like_donors,
    pools_of,
    tidy_column,
)
from constellation_report.inputs.sample_sheet import Sheet, named_samples, read_sheet
from constellation_report.inputs.samples import Samples, by_own_words, loosest, shared_names
from constellation_report.notices import Notice, count, examples
from constellation_report.stats.natural_order import in_natural_order

MOST_SAMPLES = 5_000
# Beyond this much text, values are kept to 7 digits, as cytometers record them, in half the memory.
_FULL_PRECISION_BYTES = 128 * 2**20


@dataclass(frozen=True)
class CellStudy:
    origins: Sequence[CellOrigin]
    order: ReadingOrder
    source: Path | str
    """What messages call the cells."""
    sheet: Cls | Sheet | None = None

    @classmethod
    def of(
        cls, origins: Sequence[CellOrigin], source: Path | str, files: Files, settings: MemSettings
    ) -> "CellStudy":
        """These cells, with the labels, the sheet and the new names among the files."""
        if not origins:
            raise InputError(
                "there are no cells.", "Give a table with a row for each cell.", path=source
            )
        if repeated := [name for name, n in Counter(o.name for o in origins).items() if n > 1]:
            raise InputError(
                f"more than one file holds the cells of {examples(repeated)}.",
                "Keep one file for each sample or population.",
                path=source,
            )
        if "labels" in files:
            origins = _with_labels(origins, files["labels"], source, bool(settings.population))
        names = {
            kind: read_renaming(files[f"names of {kind}"][0]) if isinstance(given, str) else given
            for kind, given in settings.rename
        }
        alone = "cells" in files
        either = len(origins) > 1 if alone else settings.sample
        order = ReadingOrder(
            settings, "either" if either else "column" if alone else "origin", names
        )
        sheet = read_sheet(files["phenotype"][0]) if "phenotype" in files else None
        return cls(origins, order, source, sheet)

    @cached_property
    def filled(self) -> Sequence[CellOrigin]:
        """The origins that hold cells. Of one alone, reading says what is wrong."""
        return [each for each in self.origins if len(self.origins) == 1 or not each.is_empty]

    def columns(self, names: Mapping[str, str]) -> tuple[pd.DataFrame, list[int]]:
        """All cells' columns, each given with its setting, and how many cells each origin has."""
        found = []
        for origin in self.filled:
            with naming_file(origin.path or self.source):
                source = origin.open(self.order.settings.layer)
                places = [
                    naming.named(source.channels, [name], key)[0][0] for name, key in names.items()
                ]
                found.append(source.read(places, [])[0])
        joined = map(union_categoricals, zip(*found, strict=True))
        return pd.DataFrame(dict(zip(names, joined, strict=True))), [len(own[0]) for own in found]


@dataclass(frozen=True)
class Sampling:
    """Which samples the cells are from, and what describes them."""

    samples: Samples
    sheet: Cls | Sheet | None
    settings: MemSettings
    """For that sheet."""
    columns: Sequence[str] = ()
    """The cells' columns that name or describe the samples; none if each origin is a sample."""
    of_cells: Mapping[str, pd.Categorical] = field(default_factory=dict)
    """By those columns, the samples of each filled origin's cells."""
    unnamed_cells: int = 0

    def design(self, measured: Sequence[str] = ()) -> Design | None:
        """Given the samples that proved to have cells, it is of those and in their order."""
        if not self.sheet:
            return None
        design = designing.design_of(self.sheet, self.samples, self.settings)
        if not measured:
            return design
        samples = replace(self.samples, unmeasured=tuple(design.samples.difference(measured)))
        design = designing.design_of(self.sheet, samples, self.settings)
        return design.subset(design.samples.get_indexer(measured))


def study_in(files: Files, settings: MemSettings) -> CellStudy:
    paths = files.get("cells") or files.get("samples") or files["populations"]
    alone, problems, origins = "cells" in files, Problems(), []
    dtype = np.float32 if unpacked_bytes(paths) > _FULL_PRECISION_BYTES else np.float64
    for path in paths:
        with problems.gather():
            origins += [replace(origin, dtype=dtype) for origin in origins_in(path, alone=alone)]
    problems.raise_any()
    return CellStudy.of(origins, paths[0] if alone else paths[0].parent, files, settings)


def _with_labels(
    origins: Sequence[CellOrigin], paths: Sequence[Path], source: Path | str, asked: bool
) -> list[CellOrigin]:
    if len(origins) == len(paths) == 1:
        return [replace(origins[0], labels=Labels(paths[0], asked))]
    by_name = {file_name(path).casefold(): Labels(path, asked) for path in paths}
    lacking = [origin.name for origin in origins if origin.name.casefold() not in by_name]
    if lacking and (asked or len(lacking) < len(origins)):
        raise InputError(
            f"there is no file of labels for {examples(lacking)}.",
            "Give a folder with a file of labels for each file of cells, under the same name.",
            path=source,
        )
    return [replace(origin, labels=by_name.get(origin.name.casefold())) for origin in origins]


def narrowed(study: CellStudy) -> tuple[CellStudy, Sampling | None, list[Notice]]:
    """The study less the samples outside its comparison, and its samples if any are known."""
    order, sampling = study.order, find_samples(study)
    if not sampling:
        return study, None, []
    try:
        design = sampling.design()
    except InputError as error:
        if order.settings.asks_for_comparison or order.settings.sample or not sampling.columns:
            raise
        # The sheet may be another analysis's, and nothing asked for this comparison.
        text = "The sample sheet names the cells' samples, but gives no comparison of them."
        return study, None, [Notice(text, (str(error),), private=True)]
    kept = design.samples if design else sampling.samples.names
    if sampling.columns:
        own = {name: samples.set_categories(kept) for name, samples in sampling.of_cells.items()}
        origins = [replace(origin, samples=own.get(origin.name)) for origin in study.origins]
        order = replace(order, describing=sampling.columns)
    else:
        origins = [origin for origin in study.origins if origin.name in kept]
        order = replace(order, populations="column")
    return replace(study, origins=origins, order=order), sampling, []


def classes_in(study: CellStudy) -> Sequence[str]:
    found = find_samples(study)
    if not found or not found.sheet:
        return ()
    return designing.classes_of(found.sheet, found.samples, found.settings)


def values_in(study: CellStudy, column: str) -> Sequence[str]:
    """The values of a column of the sheet, or of the cells, in the samples that `where` keeps."""
    found = find_samples(study)
    if not found or not found.sheet:
        return ()
    if found.sheet is study.sheet:
        return designing.values_of(found.sheet, found.samples, found.settings, column)
    values = tidy_column(study.columns({column: "for_each"})[0][column])
    return in_order(
        values[np.concatenate([own.notna() for own in found.of_cells.values()])].unique()
    )


def find_samples(study: CellStudy) -> Sampling | None:
    """The samples, if the settings or the sheet tell of any."""
    settings, listed = study.order.settings, named_samples(study.sheet)
    asked = settings.asks_for_comparison
    if not (asked or settings.sample or listed) or not (origins := study.filled):
        return None
    with naming_file(origins[0].path or study.source):
        first, names = origins[0].open(settings.layer), [origin.name for origin in study.origins]
        # Files 1, 2 and 3 with no populations inside are populations, whatever a sheet holds.
        pooled = bool(asked or settings.population or origins[0].labels)
        pooled = pooled or any(map(naming.is_population, first.channels))
        if pooled and not settings.sample and _in_sheet(names, listed) > 1:
            return Sampling(_samples(study, names), study.sheet, settings)
        column = settings.sample or _sample_column(first, listed, settings)
    if column:
        return _by_column(study, column, listed)
    if asked:
        raise _no_samples(study, listed)
    return None


def _by_column(study: CellStudy, donor: str, listed: Sequence[str]) -> Sampling:
    """Unless a sheet describes the samples, the cells' own columns may."""
    settings, sheet = study.order.settings, study.sheet
    used = donor, settings.column, settings.block, *settings.covariates, *settings.where
    own = dict.fromkeys(filter(None, (*used, *settings.interaction)), "column") | {donor: "sample"}
    table, sizes = study.columns(own if settings.column and not sheet else {donor: "sample"})
    names, unnamed = table[donor].array, int(table[donor].isna().sum())
    samples = _samples(study, names.categories)
    is_described = sheet and (settings.phenotype or shared_names(list(samples.names), listed))
    if settings.column and not is_described:
        table = study.columns(own)[0] if sheet else table
        texts, settings = design_columns(table, donor, settings, study.source)
        pools = pools_of(texts, donor, settings, study.source)
        if pools.names.empty:
            raise InputError(
                f"no cell has both a {donor} and a {settings.column}.",
                "Fill in these columns, or name others.",
                setting="column",
            )
        names, sheet = as_names(pools.names).take(pools.of_row, allow_fill=True), pools.sheet
        samples = _samples(study, names.categories)
    elif settings.asks_for_comparison and not sheet:
        raise InputError(
            "nothing says which condition each sample is in.",
            "Add a sample sheet, or name the cells' column of conditions here.",
            setting="column",
        )
    spans = zip(study.filled, pairwise(np.cumsum([0, *sizes])), strict=True)
    of_cells = {origin.name: names[start:end] for origin, (start, end) in spans}
    return Sampling(samples, sheet, settings, list(table), of_cells, unnamed)


def _in_sheet(names: Sequence[str], listed: Sequence[str]) -> int:
    """How many are listed, whole or without the words that an export added to them all."""
    words = by_own_words(names)
    inside = {words.get(loosest(name)) for name in listed}
    return len(names) if inside >= set(names) else shared_names(names, listed)


def _sample_column(source: CellSource, listed: Sequence[str], settings: MemSettings) -> str | None:
    """Of the columns named like samples, that with the most in the sheet, or else the surest.

    A sample has one condition, but a donor may have several: the column of pairs comes last.
    """
    places = [place for place, channel in enumerate(source.channels) if naming.is_sample(channel)]
    found = source.read(places, [])[0] if places and listed else []
    known = [shared_names(list(names.categories), listed) for names in found]
    names = [source.channels[place].name for place in places]
    if any(known):
        return names[np.argmax(known)]
    names = [name for name in names if name != settings.block] or names
    ranked = named_like_donors(names)
    # A file may hold several samples, or a sample several files.
    names = ranked[:1] if len(ranked) == len(names) else names
    return names[0] if settings.asks_for_comparison and len(names) == 1 else None


def _samples(study: CellStudy, names: Collection[str]) -> Samples:
    if len(names) > MOST_SAMPLES:
        raise InputError(
            f"there are {count(len(names), 'sample')}, and the limit is {MOST_SAMPLES:,}.",
            "Name a column of samples, not of measurements or cell names.",
            setting="sample",
        )
    return Samples(study.source, pd.Index(in_natural_order(set(names)), object))


def _no_samples(study: CellStudy, listed: Sequence[str]) -> InputError:
    names = examples((origin.name for origin in study.origins), 3)
    unlisted = f" The sheet does not name the files, such as {names}."
    return InputError(
        "conditions are to be compared, but nothing says which sample each cell is from."
        + unlisted * bool(listed and len(study.origins) > 1),
        "Name the column of samples here. Or put a file for each sample in a folder named cells, "
        "and list their names in a sample sheet.",
        setting="sample",
    )
