"""Populations that are given beside the cells, cells in no population, and tables of new names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.analyses.mem.channels import is_population
from constellation_report.errors import InputError, naming_file
from constellation_report.formats.cells import CellSource, CellTable, Channel, as_name, as_names
from constellation_report.formats.numbers import is_number, parse_number
from constellation_report.formats.table import open_table
from constellation_report.notices import examples
from constellation_report.stats.rows import Floats

# How numpy's savetxt writes every number.
_SCIENTIFIC = re.compile(r"-?\d\.\d+e[+-]\d\d")
_MAY_COUNT_FROM_ONE = re.compile("flow.?som|meta.?cluster(?!ing)|(?<!h)dbscan", re.IGNORECASE)
# Over the variance within the other clusters.
_WIDE, _CLOSE = 1.4, 1.2


@dataclass(frozen=True)
class Labels:
    """One population for each cell, from a file or from a Python caller."""

    given: Path | pd.Series
    asked_for: bool = True
    """If not, they serve only where the cells have no column of populations."""

    def of(self, source: CellSource, cells: int) -> pd.Series:
        """As categories, under their heading."""
        if isinstance(self.given, Path):
            with naming_file(self.given):
                return _one_each(_read_labels(self.given, source, cells), cells)
        return _one_each(self.given, cells)


def _one_each(names: pd.Series, cells: int) -> pd.Series:
    if len(names) != cells:
        raise InputError(
            f"there are {len(names):,} names for {cells:,} cells.",
            "Give one name for each cell, in the cells' order.",
            setting="population",
        )
    return names


def _read_labels(path: Path, source: CellSource, cells: int) -> pd.Series:
    """A column of labels, alone or after the cells' names or numbers, with a header or without."""
    table = open_table(path, header=False)
    if table.delimiter == " " and len(set(firsts := table.preview(0))) < len(firsts):
        table = open_table(path, header=False, delimiter="\t")  # Labels such as `CD4 T`.
    columns, _ = CellTable(table).read(range(len(table.columns)), [])
    # Titles may stand above the header, which is then the last of the rows too many.
    spare = len(columns[0]) - cells
    titles = spare - 1 if 1 < spare <= len(table.top) and _named(table.top[spare - 1].cells) else 0
    top = table.top[titles]
    # R's write.table gives the column of row names no cell in the header.
    header = [*[""] * len(columns), *top.cells[: top.extent]][-len(columns) :]
    likely = _named(header)
    if len(likely) != 1 and len(columns) > 2:
        raise InputError(
            f"it is unclear which of its columns holds the populations: {examples(header)}.",
            "Keep only that column, and the cells' names if it has them.",
        )
    labels = columns[likely[-1] if likely else -1][titles:]
    headed = _is_heading(labels, spare - titles, bool(likely))
    rewritten = [as_name(float(n)) if _SCIENTIFIC.fullmatch(n) else n for n in labels.categories]
    labels = as_names(labels.rename_categories(rewritten)[headed:])
    keys = pd.Index(np.asarray(columns[0][titles + headed :], object))
    if len(columns) > 1 and keys.is_unique:
        if all(map(is_number, map(str, keys[:100]))):
            labels = _by_number(labels, keys, header[0] if headed else "", source)
        else:
            labels = _by_name(labels, keys, source)
    return pd.Series(labels, name=header[likely[-1] if likely else -1])


def _named(header: Sequence[str]) -> list[int]:
    return [place for place, name in enumerate(header) if is_population(Channel(name))]


def _is_heading(labels: pd.Categorical, spare: int, is_named: bool) -> bool:
    """Whether the first is no label, given how many more rows there are than cells."""
    first = labels[0]
    if pd.isna(first) or is_number(first):
        return spare == 1 and (pd.isna(first) or first == "0")  # pandas calls a bare column 0.
    among_numbers = all(is_number(name) for name in labels.categories if name != first)
    return bool((labels == first).sum() == 1) and (is_named or spare > 0 or among_numbers)


def _by_number(
    labels: pd.Categorical, keys: pd.Index, heading: str, source: CellSource
) -> pd.Categorical:
    """In the cells' order, where both files number the cells under one heading.

    Unheaded numbers that rise are the file's own rows, which R counts from 1 and pandas from 0.
    """
    numbers = pd.to_numeric(keys, errors="coerce")
    if not heading and numbers.is_monotonic_increasing:
        return labels
    places = [place for place, channel in enumerate(source.channels) if channel.name == heading]
    for own in source.read(places[:1], [])[0] if places else ():
        rows = numbers.get_indexer(pd.to_numeric(np.asarray(own, object), errors="coerce"))
        if len(own.categories) == len(own) and (rows >= 0).any():
            return labels.take(rows, allow_fill=True)
    if not numbers.is_monotonic_increasing and np.ptp(numbers) == len(numbers) - 1:
        raise InputError(
            "its row numbers are out of order, so it may have been sorted apart from the cells.",
            "Sort it by them. If the cells are in this order too, keep only the column of labels.",
        )
    return labels


def _by_name(labels: pd.Categorical, index: pd.Index, source: CellSource) -> pd.Categorical:
    """In the cells' order, where both files name the cells."""
    texts = [place for place, channel in enumerate(source.channels) if channel.kind == "text"]
    for names in source.read(texts, [])[0] if texts else ():
        if len(names.categories) < len(names):
            continue
        if ((rows := index.get_indexer(np.asarray(names, object))) >= 0).any():
            return labels.take(rows, allow_fill=True)
        raise InputError(
            f"it names cells such as {index[0]}, and the data's are named like {names[0]}.",
            "Give the cells the same names in both files, or keep only the column of labels.",
        )
    return labels


def as_code(label: str) -> str:
    """A label that is a number in its plainest spelling: `-1` for -1.0, and `0` for 0E+00."""
    return as_name(parse_number(label.replace(",", "."))) if is_number(label) else label


def may_count_from_one(heading: str) -> bool:
    """In R, these programs give 0 to the cells that they pass over. In Python, 0 is a cluster."""
    return bool(_MAY_COUNT_FROM_ONE.search(heading))


def is_no_cluster(cells: Floats, codes: NDArray[np.integer], code: int) -> bool:
    """Whether those of the (cells, markers) with this code are a mixture of the other clusters.

    They then lie far from their own centre, but as close to another as that cluster's own cells do.
    A real cluster that is wide is close to no other, and one beside another is not wide.
    """
    cells = np.where(np.isfinite(cells), cells, np.nan)
    centres, own = pd.DataFrame(cells).groupby(codes).mean(), codes == code
    from_own = np.nansum((cells - centres.loc[codes].to_numpy()) ** 2, axis=1)
    from_others = [np.nansum((cells[own] - c) ** 2, axis=1) for c in centres.drop(code).to_numpy()]
    usual, nearest = from_own[~own].mean(), np.min(from_others, axis=0).mean()
    return bool(from_own[own].mean() > _WIDE * usual and nearest < _CLOSE * usual)


def read_renaming(path: Path) -> dict[str, str]:
    """The old names in a table's first column and the new ones in its second, a header included."""
    frame = open_table(path, header=False).frame()
    if frame.shape[1] > 2 and frame.iloc[0, 0] == "":  # R's and pandas' row numbers.
        frame = frame.iloc[:, 1:]
    if frame.shape[1] < 2:
        raise InputError("it has one column.", "Give the old names, then the new ones.", path=path)
    names: dict[str, str] = {}
    for line, old, new in frame.iloc[:, :2].map(as_name).itertuples():
        if old and new and names.setdefault(old, new) != new:
            raise InputError(f"{old} has two new names.", "Keep one.", path=path, line=line)
    return names
