"""The sets to map, when the user or another tool has chosen them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from constellation_report.analyses.constellation.reading.locating import names_a_file
from constellation_report.errors import InputError
from constellation_report.formats.lines import read_lines
from constellation_report.formats.names import bare, caseless, grouped
from constellation_report.formats.numbers import is_number, not_a_number, parse_column
from constellation_report.formats.table import open_table
from constellation_report.notices import Notice, count, examples, notice_of, suggestion

# GSEA and GSEApy; fgsea; clusterProfiler; GSEApy's Enrichr; our own ranking; then general names.
_FDR_COLUMNS = (
    *("fdrqval", "padj", "padjust", "adjustedpvalue", "nmifdr"),
    *("fdr", "adjpval", "qvalue", "qvalues", "qval"),
)
_NAME_COLUMNS = frozenset(("name", "pathway", "id", "description", "term", "geneset"))


@dataclass(frozen=True)
class Choice:
    source: Path | str | None
    """None for names that stand in the settings."""
    contents: pd.DataFrame | Sequence[str]
    """Another tool's results as text, or names, which may be joined by commas or line breaks."""


def read_choices(paths: Sequence[Path], entries: Sequence[str]) -> list[Choice]:
    names = [entry for entry in entries if not names_a_file(entry)]
    choices = [Choice(path, _read_selection(path)) for path in paths]
    return [*choices, Choice(None, names)] if names else choices


def _read_selection(path: Path) -> pd.DataFrame | list[str]:
    """A table of results as text, if the file has a column of FDRs, and otherwise its lines."""
    table = open_table(path, header=False)
    headers = [row for row in table.top[:20] if _fdr_column(row.cells) is not None]
    if headers:
        # GSEA writes a report with only a header for a direction in which it found nothing.
        return [] if headers[0] is table.top[-1] else open_table(path).frame()
    if table.workbook:
        return [cell for cell in table.frame().to_numpy().ravel() if cell]
    return [line.strip() for _, line in read_lines(path) if not line.startswith("#")]


def _fdr_column(columns: Sequence[str]) -> int | None:
    keys = [bare(name) for name in columns]
    return next((keys.index(key) for key in _FDR_COLUMNS if key in keys), None)


class _SetFinder:
    """Finds sets by name, allowing for what other tools do to names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = set(names)
        self._loose = [(key, grouped(names, key)) for key in (caseless, bare)]
        self._by_file = grouped(names, lambda name: re.sub(r" \([^()]*\)( #\d+)?$", "", name))

    def find(self, name: str) -> list[str]:
        if name in self._exact:
            return [name]
        if name in self._by_file:
            return self._by_file[name]
        for key, groups in self._loose:
            if key(name) and len(found := groups.get(key(name), [])) == 1:
                return found
        # GSEApy puts the collection's name and two underscores before each term.
        return self.find(name.rpartition("__")[2]) if "__" in name else []

    def split(self, text: str) -> list[str]:
        """The names in a piece of text. A name that holds a comma stays whole."""
        lines = [line.strip(' \t,;"') for line in text.splitlines()]
        parts = (
            part.strip(' "')
            for line in lines
            for part in ([line] if self.find(line) else re.split(r"[,;\t]", line))
        )
        return [part for part in parts if part]


def select_sets(
    choices: Sequence[Choice], known: Sequence[str], cut: float
) -> tuple[tuple[str, ...], list[Notice]]:
    finder = _SetFinder(known)
    wanted = [name for choice in choices for name in _wanted(choice, finder, cut)]
    found = {name: finder.find(name) for name in wanted}
    selected = tuple(dict.fromkeys(name for names in found.values() for name in names))
    if not selected:
        raise _nothing_selected(choices, wanted, known, cut)
    unknown = [name for name, names in found.items() if not names]
    loose = [f"{n} as {to[0]}" for n, to in found.items() if to and to[0] != n]
    return selected, [
        *notice_of(
            f"Selected, but not among the gene sets: {count(len(unknown), 'name')}.", unknown
        ),
        *notice_of(f"Selected under another spelling: {count(len(loose), 'set')}.", loose),
    ]


def _wanted(choice: Choice, finder: _SetFinder, cut: float) -> list[str]:
    if isinstance(choice.contents, pd.DataFrame):
        passing = _fdrs(choice.contents, choice.source) <= cut
        return list(_names_in(choice.contents, finder)[passing.to_numpy()])
    names = [name for text in choice.contents for name in finder.split(text)]
    if sum(is_number(name) and not finder.find(name) for name in names) > len(names) / 5:
        raise _no_fdr_column(choice.source)
    return names


def _names_in(results: pd.DataFrame, finder: _SetFinder) -> np.ndarray:
    """The column that names the most sets. If they are numbered, so do ranks and row numbers."""
    columns = results.to_numpy().T[:100]
    hits = [sum(bool(finder.find(cell)) for cell in cells[:500]) for cells in columns]
    usual = [
        n for n, found in enumerate(hits) if found and bare(results.columns[n]) in _NAME_COLUMNS
    ]
    return columns[max(usual or range(len(hits)), key=hits.__getitem__)]


def _fdrs(results: pd.DataFrame, source: Path | str | None) -> pd.Series:
    column = _fdr_column(results.columns)
    if column is None:
        raise _no_fdr_column(source)
    cells = results.iloc[:, column]
    # GSEA writes --- where it has no value; people write <0.001.
    values = parse_column(cell.lstrip("< ").replace("---", "") for cell in cells)
    if None in values:
        row = values.index(None)
        place = f"column {results.columns[column]}"
        raise not_a_number(cells.iloc[row], place, source, int(results.index[row]))
    return pd.Series(values, dtype=float)


def _no_fdr_column(source: Path | str | None) -> InputError:
    return InputError(
        "it has numbers, but no column of FDRs to cut at.",
        "Keep the tool's own column (FDR q-val, padj or p.adjust), or give only the sets' names.",
        path=source,
        setting="select",
    )


def _nothing_selected(
    choices: Sequence[Choice], wanted: Sequence[str], known: Sequence[str], cut: float
) -> InputError:
    source = choices[0].source
    if wanted:
        return InputError(
            f"none of the selected names ({examples(wanted, 3)}) is among the gene sets "
            f"({examples(known, 3)}).",
            suggestion(wanted[0][:200], known, "Select from the gene sets of this comparison."),
            path=source,
            setting="select",
        )
    tables = [choice for choice in choices if isinstance(choice.contents, pd.DataFrame)]
    smallest = pd.Series([_fdrs(t.contents, t.source).min() for t in tables], dtype=float).min()
    if pd.isna(smallest):
        return InputError("it names no gene set.", "Name some.", path=source, setting="select")
    return InputError(
        f"no gene set has an FDR of {cut:g} or less; the smallest is {smallest:.3g}.",
        "Raise the setting select_fdr, or remove select to map the best of all sets.",
        path=source,
    )
