"""Reading one file of cells: its populations, its samples and the chosen markers."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.analyses.mem import channels as naming
from constellation_report.analyses.mem.compensation import Compensation, compensate
from constellation_report.analyses.mem.labelling import Labels, may_count_from_one
from constellation_report.analyses.mem.rna import MOST_SCORED_WHOLE, Genes, unscaled
from constellation_report.analyses.mem.settings import Cofactor, MemSettings
from constellation_report.analyses.mem.transform import Instrument, MarkerSurvey
from constellation_report.errors import InputError
from constellation_report.formats.cells import (
    AnnotatedCells,
    CellFrame,
    CellSource,
    CellTable,
    Channel,
    as_name,
)
from constellation_report.formats.fcs import Fcs, open_fcs
from constellation_report.formats.h5ad import Annotated, read_h5ad
from constellation_report.formats.lines import format_suffix, read_lines
from constellation_report.formats.names import without_zero_decimals
from constellation_report.formats.table import open_table
from constellation_report.notices import Notice, notice_of
from constellation_report.stats.rows import Floats

MOST_MARKERS = 2_000
_MASS_CYTOMETERS = ("cytof", "dvssciences", "helios")
UNUSED = "These columns were not taken as markers."
_NOT_POOLED = (
    "Each file was taken as one population. To pool the files and group their cells by one of "
    "these columns, name it in the setting population."
)


@dataclass(frozen=True)
class CellOrigin:
    """A named set of cells that any worker can open."""

    name: str
    cells: Path | Fcs | Annotated | pd.DataFrame
    labels: Labels | None = None
    dtype: type[np.floating] = np.float64
    """For the numbers of a table."""
    samples: pd.Categorical | None = None
    """Each cell's, or missing for one that is left out. By default the origin is one sample."""

    @property
    def path(self) -> Path | None:
        cells = self.cells.path if isinstance(self.cells, Fcs) else self.cells
        return cells if isinstance(cells, Path) else None

    def open(self, layer: str | None) -> CellSource:
        cells = self.cells
        if isinstance(cells, Path) and format_suffix(cells) != "h5ad":
            return CellTable(open_table(cells), self.dtype)
        if isinstance(cells, Fcs):
            return cells
        if isinstance(cells, pd.DataFrame):
            return CellFrame(cells)
        data = read_h5ad(cells) if isinstance(cells, Path) else cells
        return AnnotatedCells.of(data, layer) if layer else unscaled(data)

    @property
    def is_empty(self) -> bool:
        """An empty gate is exported as a header alone."""
        if isinstance(self.cells, Path) and format_suffix(self.cells) in ("csv", "tsv", "txt"):
            return len(list(islice(read_lines(self.cells), 2))) == 1
        return isinstance(self.cells, Fcs) and not self.cells.events


def file_name(path: Path) -> str:
    return as_name(Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem)


def origins_in(path: Path, *, alone: bool) -> list[CellOrigin]:
    """The file or, if it has several data sets, each of them."""
    if format_suffix(path) not in ("fcs", "lmd"):
        return [CellOrigin(file_name(path), path)]
    sets = open_fcs(path)
    prefix = "" if alone and len(sets) > 1 else file_name(path)
    return [CellOrigin(as_name(f"{prefix} {fcs.name}"), fcs) for fcs in sets]


@dataclass(frozen=True)
class ReadingOrder:
    """What is wanted of every origin."""

    settings: MemSettings
    populations: Literal["column", "origin", "either"]
    """With no setting and no labels: a column, the origin's name, or a column if there is one."""
    renaming: Mapping[str, Mapping[str, str]]
    """Under `markers` and `populations`, each old name's new one."""
    describing: Sequence[str] = ()
    """The columns that give the samples and their conditions, and so are no markers."""
    genes: Sequence[str] = ()
    """Those that were chosen from too many, once all origins have been read."""
    compensated: bool = False
    """Whether other files have shown that the values are compensated already."""
    zero_unassigned: bool = False
    """Whether the cells of population 0 have shown that they are no cluster."""


@dataclass(frozen=True)
class CellPart:
    """What one origin gave, of the cells that are kept."""

    name: str
    populations: pd.Categorical
    """Under the names that the file gives them."""
    samples: pd.Categorical
    column: str | None
    """The column that named the populations."""
    zero_in_doubt: bool
    unnamed_cells: int
    unassigned: Counter[str]
    instrument: Instrument
    compensation: Compensation
    renamed: set[str]
    """The markers' old names that it has."""
    notices: list[Notice]
    values: dict[str, NDArray[np.floating]]
    surveys: dict[str, MarkerSurvey]
    cofactors: dict[str, Cofactor]
    """Those that the settings give."""
    embedding: tuple[str, NDArray[np.float32]] | None
    """Its kind, and (cells, 2) places."""
    totals: Floats | None
    """Each cell's total count, if its genes are scaled."""
    gene_sums: tuple[pd.DataFrame, pd.DataFrame] | None
    """In place of values, where there are too many genes to score: what `marker_genes` needs."""

    def describes_samples(self, marker: str) -> bool:
        """Whether it has one value in each sample, as a dose or an age has."""
        for rows in (slice(1000), slice(None)):
            values, codes = self.values[marker][rows], self.samples.codes[rows]
            one = np.empty(len(self.samples.categories), values.dtype)
            one[codes] = values
            if not np.array_equal(one[codes], values, equal_nan=True):
                return False
        return True


def read_part(order: ReadingOrder, origin: CellOrigin) -> CellPart:
    settings, compensation = order.settings, Compensation()
    source = origin.open(settings.layer)
    channels, renamed = naming.renamed(source.channels, order.renaming["markers"])
    if isinstance(source, Fcs):
        source, compensation = compensate(source, settings.compensate, done=order.compensated)
    column = _population(channels, order, origin)
    named = [] if column is None else [column]
    taken = {*named, *chain(*naming.find_channels(channels, order.describing))}
    usual = [n for n in naming.measured(channels, compensation.detectors) if n not in taken]
    markers, unused = naming.choose_markers(channels, usual, settings, taken)
    instrument = _instrument(source, [channels[place] for place in markers.values()])
    genes = None if instrument.mass or instrument.optical else Genes.of(source, usual)
    markers = {gene: markers[gene] for gene in order.genes} or markers
    to_choose = _are_to_be_chosen(markers, genes, settings)
    kind, coordinates = naming.embedding(channels) or ("", [])

    # Of genes that are yet to be chosen, one is read only if nothing else tells the cells' number.
    numbers = usual[: not named] if to_choose else [*markers.values(), *coordinates]
    found, columns = source.read(named, numbers)
    cells = len((found or columns)[0])
    own = pd.Categorical.from_codes(np.zeros(cells, np.int8), [origin.name])
    populations, heading = own, ""
    if column is not None:
        populations, heading = found[0], channels[column].name
    elif origin.labels:
        labels = origin.labels.of(source, cells)
        populations, heading = labels.array, str(labels.name)
    samples = own if origin.samples is None else origin.samples
    known = samples.notna() & populations.notna()
    unassigned, in_doubt = _unassigned(populations.categories, heading, channels, order)
    outside = known & populations.isin(unassigned)
    kept = known & ~outside
    rows = slice(None) if kept.all() else kept

    counted = genes and genes.counted and settings.cofactor == "auto"
    factors = genes.factors(cells) if genes and counted else None
    totals = genes.totals() if genes and genes.scaled else None
    values, sums, embedding = {}, None, None
    if genes and to_choose:
        sums = genes.sums(markers, populations, kept, factors)
    else:
        values = {name: _normalised(columns.pop(0), factors)[rows] for name in markers}
        embedding = (kind, np.column_stack(columns).astype(np.float32)[rows]) if kind else None
    unpooled = (c.name for c in channels if populations is own and naming.is_population(c))
    return CellPart(
        name=origin.name,
        populations=_without_unused(populations[rows]),
        samples=_without_unused(samples[rows]),
        column=None if column is None else channels[column].name,
        zero_in_doubt=in_doubt,
        unnamed_cells=int(samples.notna().sum() - known.sum()),
        unassigned=+Counter(populations[outside].value_counts().to_dict()),
        instrument=replace(instrument, genes=bool(genes), normalised=bool(counted)),
        compensation=compensation,
        renamed=renamed,
        notices=[*source.notices, *notice_of(UNUSED, unused), *notice_of(_NOT_POOLED, unpooled)],
        values=values,
        surveys={name: MarkerSurvey.of(column) for name, column in values.items()},
        cofactors=_cofactors(channels, markers, settings),
        embedding=embedding,
        totals=None if totals is None else totals[rows],
        gene_sums=sums,
    )


def _without_unused(names: pd.Categorical) -> pd.Categorical:
    """By counting, as pandas' own method sorts every cell. No name may be missing."""
    used = np.bincount(names.codes, minlength=len(names.categories)) > 0
    return names.set_categories(names.categories[used])


def _are_to_be_chosen(markers: Collection[str], genes: Genes | None, settings: MemSettings) -> bool:
    """Whether these are more genes than are scored. Too many of anything else are refused."""
    if genes and not settings.markers:
        return len(markers) > MOST_SCORED_WHOLE
    if len(markers) > MOST_MARKERS:
        raise InputError(
            f"{len(markers):,} columns would be markers, and the limit is {MOST_MARKERS:,}.",
            "List a panel of markers here. The table needs one row for each cell.",
            setting="markers",
        )
    return False


def _population(channels: Sequence[Channel], order: ReadingOrder, origin: CellOrigin) -> int | None:
    """The column of populations; None where they come from labels or from the origin's name."""
    wanted, labels = order.settings.population, origin.labels
    if labels and labels.asked_for:
        return None
    if not labels and not wanted and order.populations == "origin":
        return None
    column = naming.population_column(channels, wanted)
    if column is None and order.populations == "column" and not labels:
        raise naming.no_population(channels)
    return column


def _unassigned(
    names: Iterable[str], heading: str, channels: Sequence[Channel], order: ReadingOrder
) -> tuple[Collection[str], bool]:
    """The names of cells in no population, and whether a 0 may prove to be one of them."""
    settings = order.settings
    if settings.unassigned != "auto":
        return () if settings.unassigned == "none" else settings.unassigned, False
    # A name that other settings use is meant as a population.
    meant = map(without_zero_decimals, (*order.renaming["populations"], *settings.reference))
    codes = {"-1", "0"}.difference(meant)
    in_doubt = "0" in codes and may_count_from_one(heading)
    # Only FlowSOM for R saves each cell's place on its tree.
    if not (in_doubt and (order.zero_unassigned or any(c.name == "FlowSOM_x" for c in channels))):
        codes.discard("0")
    return [name for name in names if without_zero_decimals(name) in codes], in_doubt


def _normalised(counts: NDArray[np.floating], factors: Floats | None) -> NDArray[np.floating]:
    return counts if factors is None else np.log1p(np.maximum(counts, 0) * factors)


def _cofactors(
    channels: Sequence[Channel], markers: Mapping[str, int], settings: MemSettings
) -> dict[str, Cofactor]:
    given = settings.cofactor
    if not isinstance(given, dict):
        return {} if given == "auto" else dict.fromkeys(markers, given)
    found = zip(naming.named(channels, list(given), "cofactor"), given.values(), strict=True)
    by_place = {place: cofactor for places, cofactor in found for place in places}
    return {name: by_place[place] for name, place in markers.items() if place in by_place}


def _instrument(source: CellSource, markers: Sequence[Channel]) -> Instrument:
    channels, fcs = source.channels, source if isinstance(source, Fcs) else None
    cytometer = fcs.cytometer.lower() if fcs else ""
    return Instrument(
        fcs=bool(fcs),
        mass=any(model in cytometer for model in _MASS_CYTOMETERS)
        or 2 * sum(map(naming.is_metal, markers)) > len(markers),
        optical=any(naming.is_scatter(c) or naming.compensated_from(c) for c in channels),
        # A MACSQuant may store its intensities from 0 to 1000, where a dim sample stays below 16.
        raw=bool(fcs and fcs.digitised) or any(c.name.startswith("HDR-") for c in channels),
    )
