"""Genomic intervals in a table or a DataFrame: which column holds what, and whether it is sound.

Once read, positions count from 0 and exclude their end in every format.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from constellation_report.errors import InputError
from constellation_report.formats.layout import is_total
from constellation_report.formats.names import bare
from constellation_report.notices import examples

LARGEST_POSITION = 2**34
TOTALS_LEFT_OUT = "rows of totals were left out."

STRANDS = {
    **dict.fromkeys(["+", "1", "+1", "1.0"], "+"),
    **dict.fromkeys(["-", "-1", "-1.0", "−", "−1", "–"], "-"),
    **dict.fromkeys([".", "*", "?", "0", "", "NA"], "."),
}
_CHROMOSOME = re.compile(r"(?:chr(?:omosome)?[_ ]?)?0*(.+)", re.DOTALL)
_BIOMART = {
    "chrom": ("chromosomescaffoldname", "chromosomename"),
    "start": ("genestartbp", "startposition"),
    "end": ("geneendbp", "endposition"),
    "name": ("externalgenename", "hgncsymbol", "mgisymbol", "genestableid", "ensemblgeneid"),
}
"""As Ensembl's BioMart labels its columns, on the web and in R."""
_SAF = ["geneid", "chr", "start", "end", "strand"]
_LABELS = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "seqname", *_BIOMART["chrom"]),
    "start": ("start", "chromstart", "txstart", *_BIOMART["start"]),
    "end": ("end", "chromend", "txend", "stop", *_BIOMART["end"]),
    "name": ("name", "peakid", "genename", "gene", "symbol", "id", "geneid", *_BIOMART["name"]),
    "strand": ("strand",),
    "value": ("value", "signalvalue"),
    "score": ("score",),
    "summit": ("summit", "peak", "relsummit", "abssummit"),
    "width": ("width", "length"),
    "group": ("deeptoolsgroup",),
}
_PLACE = ("chrom", "start", "end")
_BED_COLUMNS = {"chrom": 1, "start": 2, "end": 3, "name": 4, "strand": 6, "summit": 10}


def chromosome_key(name: str) -> str:
    """What the spellings of one chromosome share: `chr1`, `Chr01` and `1`; `chrM` and `MT`."""
    match = _CHROMOSOME.fullmatch(name.lower())
    key = match[1] if match else name
    return "m" if key == "mt" else key


def closing_totals(labels: Sequence[str]) -> tuple[str, ...]:
    """The labels of the rows that a spreadsheet's user added below the data, from the last."""
    backwards = (labels[row] for row in range(len(labels) - 1, 0, -1))
    return tuple(takewhile(is_total, backwards))


def checked_positions(
    bounds: NDArray[np.floating], path: Path | str, lines: NDArray[np.int64], *, first: int = 0
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The starts and ends of a (rows, 2) array whose starts count from `first`."""
    starts, ends = bounds[:, 0], bounds[:, 1]
    faults = (
        (np.isnan(bounds).any(axis=1), "the start or the end is missing", "Complete the line."),
        (
            ((bounds != np.floor(bounds)) | (np.abs(bounds) > LARGEST_POSITION)).any(axis=1),
            f"the start and end are not both whole numbers up to {LARGEST_POSITION:,}",
            "Check that these columns hold positions.",
        ),
        (starts < first, f"the start is below {first}", f"Positions here count from {first}."),
        (
            ends < starts,
            "the end lies before the start",
            "Put the smaller position first, on either strand.",
        ),
        (
            _rounded(starts, ends),
            "a spreadsheet has rounded these positions, as in 1.23E+08",
            "Go back to the original file, and format these columns as numbers before saving.",
        ),
    )
    for wrong, cause, fix in faults:
        if wrong.any():
            row = int(wrong.argmax())
            shown = f"{cause} ({starts[row]:.12g}, {ends[row]:.12g})."
            raise InputError(shown, fix, path=path, line=int(lines[row]))
    return starts.astype(np.int64) - first, ends.astype(np.int64)


def _rounded(starts: NDArray[np.floating], ends: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Nine digits in a narrow column are saved as three, so an interval's ends become one."""
    rounded = (starts == ends) & (starts >= 10**8) & (starts <= LARGEST_POSITION)
    rounded[rounded] = starts[rounded] % 10**6 == 0
    return rounded


def checked_strands(cells: pd.Series, path: Path | str, lines: NDArray[np.int64]) -> pd.Series:
    """Each cell as `+`, `-` or `.`."""
    strands = cells.map(STRANDS)
    if strands.isna().any():
        row = int(strands.isna().to_numpy().argmax())
        raise InputError(
            f'"{str(cells.iloc[row])[:60]}" is not a strand.',
            "Write +, - or . there. In a BED file the strand is column 6.",
            path=path,
            line=int(lines[row]),
        )
    return strands


@dataclass(frozen=True)
class IntervalColumns:
    """Columns count from 1."""

    header: Sequence[str] = ()

    def labelled(self, *labels: str) -> int | None:
        """The column with the first of these labels, whatever its case and punctuation."""
        # HOMER writes its whole command line into the first label.
        own = [bare(label.partition("(cmd")[0]) for label in self.header]
        return next((own.index(label) + 1 for label in map(bare, labels) if label in own), None)

    def find(self, role: str) -> int | None:
        return self.labelled(*_LABELS[role])

    @cached_property
    def named_place(self) -> tuple[int, ...]:
        """The columns of the chromosome, the start and the end, if the header names all three."""
        columns = tuple(filter(None, map(self.find, _PLACE)))
        return columns if len(columns) == len(_PLACE) else ()

    @property
    def place(self) -> tuple[int, ...]:
        return self.named_place or (1, 2, 3)

    @property
    def is_homers(self) -> bool:
        """Whether these are HOMER's peaks, which count from 1 and write the strands as 0 or 1."""
        labels = [label.strip('#"').replace(" ", "").lower() for label in self.header]
        return any(label == "peakid" or "(cmd" in label for label in labels)

    @property
    def counts_from_one(self) -> bool:
        """Whether the header is HOMER's, BioMart's, or that of featureCounts' SAF."""
        is_saf = [*map(bare, self.header[:5])] == _SAF
        return self.is_homers or is_saf or bool(self.labelled(*_BIOMART["start"]))

    def as_in_bed(self, column: int) -> int:
        """Where a column of BED's lies here: row names before the chromosome push it right."""
        return column + max(self.place) - len(_PLACE)

    def apparent_values(self, width: int, is_numeric: Callable[[int], bool]) -> int | None:
        """The column called so, or one of numbers that lies as in a bedGraph file."""
        last = self.as_in_bed(4)
        free = last not in map(self.find, ("name", "strand", "summit", "width"))
        return self.find("value") or (last if width == last and free and is_numeric(last) else None)


def first_base(start: float, end: float, width: float) -> int:
    """1 where a width proves that both ends are included, as in R's GRanges and MACS; else 0."""
    return int(width == end - start + 1)


def has_blocks(cells: Sequence[object]) -> bool:
    """Whether a row is BED12, whose tenth cell counts blocks where a narrowPeak has its summit."""
    if len(cells) < 12:
        return False
    sizes, starts = (str(cell).strip(",").split(",") for cell in cells[10:12])
    return (
        str(cells[9]).removesuffix(".0") == str(len(sizes)) == str(len(starts)) and starts[0] == "0"
    )


def is_spliced(cells: Sequence[object]) -> bool:
    """Whether only a row's blocks are covered. A gappedPeak, of 15 cells, covers its gaps too."""
    return has_blocks(cells) and len(cells) != 15


def split_blocks(rows: pd.DataFrame, path: Path | str) -> pd.DataFrame:
    """A row for each block, from BED12's lists in `sizes` and `offsets`. The index gives lines."""
    lengths, places = (
        pc.utf8_trim(pc.replace_substring(pa.array(rows[key], pa.string()), " ", ""), ",")
        for key in ("sizes", "offsets")
    )
    # A row of one block or of none covers its span, whatever stands in for the block's size.
    whole = pc.match_substring_regex(places, r"^(0|\D*)$")
    spans = pa.array(rows["end"] - rows["start"]).cast(pa.string())
    lengths, places = pc.if_else(whole, spans, lengths), pc.if_else(whole, "0", places)
    sizes, offsets = (pc.split_pattern(cells, ",") for cells in (lengths, places))
    sound = pc.equal(pc.list_value_length(sizes), pc.list_value_length(offsets))
    for cells, first in ((lengths, r"\d{1,11}"), (places, "0")):
        sound = pc.and_(sound, pc.match_substring_regex(cells, rf"^{first}(,\d{{1,11}})*$"))
    if (row := pc.index(sound, False).as_py()) >= 0:
        raise InputError(
            "columns 11 and 12 do not give a size and a start for each block.",
            "Export the BED12 file again: a spreadsheet takes its lists for numbers.",
            path=path,
            line=int(rows.index[row]),
        )
    blocks = rows.drop(columns=["sizes", "offsets"]).take(pc.list_parent_indices(sizes).to_numpy())
    starts = blocks["start"].to_numpy() + offsets.flatten().cast(pa.int64()).to_numpy()
    return blocks.assign(start=starts, end=starts + sizes.flatten().cast(pa.int64()).to_numpy())


@dataclass(frozen=True)
class IntervalFrame:
    frame: pd.DataFrame
    origin: str
    """What messages call it. They give a row's number, from 1, as its line."""

    @property
    def lines(self) -> np.ndarray:
        return np.arange(1, len(self.frame) + 1)

    @property
    def columns(self) -> IntervalColumns:
        return IntervalColumns([str(label) for label in self.frame.columns])

    def is_numeric(self, column: int) -> bool:
        return pd.api.types.is_numeric_dtype(self.frame.iloc[:, column - 1])

    def find(self, role: str) -> int | None:
        """The column for a role, from 1: by its name or, if the columns have no names, by BED's."""
        if self.columns.find("start"):
            return self.columns.find(role)
        if role == "summit" and len(self.frame) and has_blocks(self.frame.iloc[0].tolist()):
            return None
        column = _BED_COLUMNS.get(role)
        return column if column and column <= self.frame.shape[1] else None

    def number_of(self, column: int | str | None) -> int | None:
        """A column's number from 1, given that or its name."""
        labels = [str(label) for label in self.frame.columns]
        if isinstance(column, str) and column in labels:
            return labels.index(column) + 1
        if column is None or column in range(1, len(labels) + 1):
            return None if column is None else int(column)
        fix = f"Its columns are {examples(labels, 12)}."
        raise InputError(f"there is no column {column}.", fix, path=self.origin)

    def places(self) -> pd.DataFrame:
        """`chrom`, `start` and `end`."""
        chrom, start, end = map(self.find, ("chrom", "start", "end"))
        if not (chrom and start and end and len(self.frame)):
            cause = "it has no rows with a chromosome, a start and an end."
            raise InputError(cause, "Give the columns chrom, start and end.", path=self.origin)
        bounds = np.column_stack([self.numbers(start), self.numbers(end)])
        width = self.find("width")
        stated = pd.to_numeric(self.frame.iat[0, width - 1], errors="coerce") if width else np.nan
        first = int(self.columns.counts_from_one)
        first = first if pd.isna(stated) else first_base(bounds[0, 0], bounds[0, 1], stated)
        starts, ends = checked_positions(bounds, self.origin, self.lines, first=first)
        return pd.DataFrame({"chrom": self.text(chrom), "start": starts, "end": ends})

    def text(self, column: int) -> pd.Categorical:
        codes, values = pd.factorize(self.frame.iloc[:, column - 1])
        # pandas turns whole numbers into floats wherever one of them is missing.
        words = [f"{v:.15g}" if isinstance(v, float) else str(v).strip() for v in values]
        return pd.Categorical([*words, ""]).take(codes).remove_unused_categories()

    def numbers(self, column: int) -> np.ndarray:
        try:
            return self.frame.iloc[:, column - 1].to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            cause = f"column {self.frame.columns[column - 1]} does not hold numbers ({error})."
            raise InputError(cause, "Correct it, or name another.", path=self.origin) from None
