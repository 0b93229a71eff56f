"""BED and its relatives: bedGraph, the tables of peak callers, and methylation calls."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.errors import InputError
from constellation_report.formats.intervals import (
    TOTALS_LEFT_OUT,
    IntervalColumns,
    checked_positions,
    closing_totals,
    first_base,
    has_blocks,
    is_spliced,
    split_blocks,
)
from constellation_report.formats.layout import Row
from constellation_report.formats.lines import format_suffix, read_blocks
from constellation_report.formats.numbers import is_number, parse_column, parse_number
from constellation_report.formats.table import Batch, TableFile, open_table
from constellation_report.notices import Notice, notice_of

PEAK_KINDS = ("narrowpeak", "broadpeak", "gappedpeak", "seacr", "homer")
METHYLATION_KINDS = ("cov", "cytosines", "bedmethyl")

_VALUE_COLUMNS = {
    **dict.fromkeys(("bedgraph", "bdg", "bg", "cov"), 4),
    **dict.fromkeys(("narrowpeak", "broadpeak"), 7),
    "bedmethyl": 11,
    "gappedpeak": 13,
}
_SUFFIXES = ("bed", *_VALUE_COLUMNS, "gtf", "gff", "gff3", "wig")
_MODKIT_FIELDS = 18
_ROWS_TO_JUDGE = 50
_REGION = re.compile(r".+:(\d+)-(\d+)")
_INTERVAL = re.compile(r"chr\w+[\s,;]+\d+$|[\w.]+(?:[\s,;]+\d+\b){2}", re.IGNORECASE)
_SPACED_INTERVAL = re.compile(r"\S+ +\d+ +\d+ ")
_NOT_DATA = ("track", "browser")
_TRACK = r"[\" ]*track\s"
_SETTING = re.compile(r"""\b(\w+)=("[^"]*"|'[^']*'|\S*)""")


@dataclass(frozen=True)
class BedFile:
    """A table of intervals. Its columns count from 1."""

    table: TableFile
    kind: str
    """The format that its cells show, or else its track line's type or its extension."""
    columns: IntervalColumns
    _totals: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        return len(self.table.columns)

    @property
    def notices(self) -> list[Notice]:
        """Complete once the batches have been read."""
        name = self.table.path.name
        notices = [*self.table.notices, *notice_of(f"{name}: {TOTALS_LEFT_OUT}", self._totals)]
        if len(codes := self._modifications) > 1:
            text = f"{name}: the modification {codes[0]} was used, and the others were left out."
            notices.append(Notice(text, tuple(codes[1:])))
        return notices

    @property
    def first_base(self) -> int:
        """What the file calls a chromosome's first base."""
        if self.kind == "cov":  # Bismark gives a cytosine's position twice, unless --zero_based.
            return int(self.table.preview(1)[0] == self.table.preview(2)[0] or _are_merged(self))
        if not (width := self.columns.find("width")):
            return int(self.columns.counts_from_one)
        cells = (self.table.preview(n - 1)[0] for n in (*self.columns.place[1:], width))
        return first_base(*(parse_number(cell) or np.nan for cell in cells))

    @property
    def value_column(self) -> int | None:
        """The column in which its format keeps a value. Plain BED has none."""
        if self.kind in _VALUE_COLUMNS:
            return self.columns.find("value") or self.columns.as_in_bed(_VALUE_COLUMNS[self.kind])
        if self.kind.startswith("bed") or self.kind in PEAK_KINDS:
            return None
        return self.columns.apparent_values(self.width, self.is_numeric)

    def is_numeric(self, column: int) -> bool:
        return self.table.is_numeric(column - 1)

    def batches(
        self, *, text: Mapping[str, int], numbers: Mapping[str, int]
    ) -> Iterator[pd.DataFrame]:
        """Frames of `chrom`, `start`, `end` and the named columns, indexed by line number."""
        chrom, start, end = self.columns.place
        text, numbers = {"chrom": chrom, **text}, {"start": start, "end": end, **numbers}
        self._require({**text, **numbers})
        first = self.first_base
        tracked = "value" in numbers and any(map(_is_track_line, self.table.ignored))
        tracks = TrackLines(self.table.path) if tracked and not self.table.workbook else None
        for batch in self.table.batches(
            text=[column - 1 for column in text.values()],
            numbers=[column - 1 for column in numbers.values()],
        ):
            words = [batch.text[0].dictionary_encode().to_pandas().array]
            words += [cells.to_numpy() for cells in batch.text[1:]]
            cells = dict(zip([*text, *numbers], [*words, *batch.numbers.T], strict=True))
            frame = pd.DataFrame(cells, index=batch.lines, copy=False)
            frame = self._without_totals(frame, labels=min(text, key=text.__getitem__))
            frame["start"], frame["end"] = checked_positions(
                frame[["start", "end"]].to_numpy(),
                self.table.path,
                frame.index.to_numpy(),
                first=first,
            )
            if tracks:
                tracks.require_apart(frame["chrom"])
            yield frame

    def covered(
        self, *, text: Mapping[str, int], numbers: Mapping[str, int]
    ) -> Iterator[pd.DataFrame]:
        """As `batches`, but a spliced read or transcript gives a row for each of its blocks."""
        if not _mostly(is_spliced, self.top):
            return self.batches(text=text, numbers=numbers)
        lists = {"sizes": self.columns.as_in_bed(11), "offsets": self.columns.as_in_bed(12)}
        batches = self.batches(text={**text, **lists}, numbers=numbers)
        return (split_blocks(batch, self.table.path) for batch in batches)

    def methylation(self) -> Iterator[pd.DataFrame]:
        """The sites of a Bismark or bedMethyl file that have `reads`; values are percentages."""
        if self.kind == "cytosines":
            yield from map(self._cpgs, self.table.batches(text=[0, 5], numbers=[1, 3, 4]))
            return
        if self.kind == "cov":
            for batch in self.batches(text={}, numbers={"value": 4, "yes": 5, "no": 6}):
                batch["reads"] = batch["yes"] + batch["no"]
                yield batch[batch["reads"] != 0]
            return
        # Early releases of modkit put spaces between the fields from the tenth on.
        spaced = self.width == 10
        text = {"code": 4, "rest": 10} if spaced else {"code": 4}
        for batch in self.batches(text=text, numbers={} if spaced else {"reads": 10, "value": 11}):
            if spaced:
                rest = batch["rest"].str.extract(r"(\S+) +(\S+)")
                batch[["reads", "value"]] = rest.apply(pd.to_numeric, errors="coerce")
            kept = batch["reads"] != 0
            if codes := self._modifications:
                kept &= batch["code"].str.partition(",")[0] == codes[0]
            yield batch[kept]

    def summits(self, rows: pd.DataFrame, *, promised: bool) -> pd.Series | None:
        """How far into each peak its summit lies, or -1, given the text of columns by number."""
        if self.kind == "seacr":
            highest = rows[6].str.extract(_REGION).astype(float)
            return ((highest[0] + highest[1]) // 2 - rows["start"]).fillna(-1)
        column = self.columns.find("summit")
        promised = self.kind == "narrowpeak" or (promised and not has_blocks(self.top[0]))
        if not column and (promised or _mostly(_is_narrow_peak, self.top)):
            column = self.columns.as_in_bed(10)
        if column not in rows:
            return None
        summits = pd.Series(parse_column(rows[column], self.table.delimiter), rows.index, float)
        is_position = column == self.columns.labelled("abssummit") or (
            (summits >= rows["start"]).all() and (summits > rows["end"] - rows["start"]).any()
        )
        return summits - self.first_base - rows["start"] if is_position else summits

    def sections(self, lines: NDArray[np.int64]) -> NDArray[np.object_] | None:
        """The group of the rows at these lines, where lines between the rows name groups.

        deepTools closes each group with `#NAME`, and UCSC opens each with `track name=NAME`.
        """
        if self.table.workbook:
            return None
        path = self.table.path
        tracks = _lines_like(path, _TRACK + ".*")
        if len(tracks) > 1 and min(tracks) < lines[0]:
            names = [_track_settings(line).get("name", "") for line in tracks.values()]
            return np.array(names, object)[np.searchsorted([*tracks], lines) - 1]
        closing = {n: t for n, t in _lines_like(path, r"#[^\t\n]+\t*$").items() if n > lines[0]}
        # A remark such as `# the next are new` names no group, and is never the last line.
        if closing and (max(closing) > lines[-1] or all(t[1] != " " for t in closing.values())):
            names = [*(text[1:].strip() for text in closing.values()), ""]
            return np.array(names, object)[np.searchsorted([*closing], lines)]
        return None

    @property
    def top(self) -> list[list[str]]:
        """The first rows, from the chromosome on."""
        return [
            _fields(row)[self.table.margin + self.columns.as_in_bed(0) :] for row in self.table.top
        ]

    def top_numbers(self, *columns: int) -> NDArray[np.float64]:
        """(columns, rows) of the first rows, with the chromosome as column 1. NaN for text."""
        return np.array([_numbers(cells, *columns) for cells in self.top]).T

    def _cpgs(self, batch: Batch) -> pd.DataFrame:
        """From Bismark's cytosine report, which lists every cytosine, with reads or without."""
        at, yes, no = batch.numbers.T
        start, end = checked_positions(
            np.column_stack([at, at]), self.table.path, batch.lines, first=1
        )
        chrom = batch.text[0].dictionary_encode().to_pandas()
        kept = (yes + no > 0) & (batch.text[1].to_numpy() == "CG")
        sites = pd.DataFrame({"chrom": chrom, "start": start, "end": end, "reads": yes + no})[kept]
        return sites.assign(value=100 * yes[kept] / sites["reads"])

    def _require(self, columns: Mapping[str, int]) -> None:
        for name, column in columns.items():
            if column > self.width:
                raise InputError(
                    f"the {name} should be in column {column}, but there are {self.width} columns.",
                    "Check the setting that names this column, and the file's extension.",
                    path=self.table.path,
                )

    @property
    def _modifications(self) -> list[str]:
        """The codes in a file from modkit, which has a line for each at a base. 5mC comes first."""
        if self.kind != "bedmethyl" or len(_fields(self.table.top[0])) < _MODKIT_FIELDS:
            return []
        codes = {cell.partition(",")[0] for cell in self.table.preview(3)}
        return sorted(codes, key=lambda code: (code != "m", code))

    def _without_totals(self, frame: pd.DataFrame, labels: str) -> pd.DataFrame:
        totals = closing_totals(frame[labels].array)
        self._totals.extend(totals)
        return frame[: -len(totals)].copy() if totals else frame


def open_bed(path: Path) -> BedFile:
    table = open_table(path, header=False, ignore=_NOT_DATA)
    # Commas within BED's colours and blocks can pass for the delimiter.
    if table.delimiter == "," and _SPACED_INTERVAL.match(table.top[-1].cells[0]):
        table = open_table(path, header=False, ignore=_NOT_DATA, delimiter=" ")
    titles, columns = _find_intervals(table)
    rows = table.top[titles:]
    if not rows:
        raise InputError(
            "no line starts with a chromosome, a start and an end.",
            "Give a BED, bedGraph or narrowPeak file, or name the columns chrom, start and end.",
            path=path,
            line=table.top[0].line,
        )
    _refuse_lost_intervals(table.top[:titles], path)
    width = max(3, max(row.extent for row in rows) - table.margin)
    numbered = tuple(str(column + 1) for column in range(width))
    track = _track_settings(next(filter(_is_track_line, table.ignored), ""))
    stated = track.get("type", "").lower() or genomic_suffix(path)
    stated = "bedgraph" if stated in ("wiggle_0", "wig") else stated
    bed = BedFile(replace(table, top=rows, columns=numbered), stated, columns)
    return replace(bed, kind=_evident_kind(bed) or stated)


def _evident_kind(bed: BedFile) -> str | None:
    """These formats are mostly saved as `.bed` or `.txt`."""
    if bed.columns.is_homers:
        return "homer"
    tests = {
        "seacr": _is_seacr,
        "cov": _is_bismark,
        "cytosines": _is_cytosine,
        "bedmethyl": _is_bedmethyl,
    }
    rows = bed.top if bed.columns.place == (1, 2, 3) else [[]]
    return next((kind for kind, fits in tests.items() if _mostly(fits, rows)), None)


def _mostly(fits: Callable[[Sequence[str]], bool], rows: Sequence[Sequence[str]]) -> bool:
    """A damaged line must get its message, and not change how the whole file is read."""
    judged = rows[:_ROWS_TO_JUDGE]
    return sum(map(fits, judged)) >= 0.8 * len(judged)


def _fields(row: Row) -> list[str]:
    cells = row.cells[: row.extent]
    return [*cells[:9], *cells[9].split()] if len(cells) == 10 else cells


def _numbers(cells: Sequence[str], *columns: int) -> list[float]:
    """NaN, which fails every comparison, where a column holds no number."""
    found = (parse_column(cells[n - 1 : n] or [""], "\t")[0] for n in columns)
    return [np.nan if number is None else number for number in found]


def _is_seacr(cells: Sequence[str]) -> bool:
    return len(cells) >= 6 and bool(_REGION.fullmatch(cells[5])) and is_number(cells[4])


def _is_bismark(cells: Sequence[str]) -> bool:
    start, end, percent, yes, no = _numbers(cells, 2, 3, 4, 5, 6)
    # MethylDackel writes the same columns, with the percentage rounded down.
    agree = abs(percent * (yes + no) - 100 * yes) <= yes + no
    # Tiles are written so too, but a table of regions may well have columns of zeros.
    return len(cells) == 6 and agree and (end - start <= 2 or yes > 0)


def _are_merged(bed: BedFile) -> bool:
    """Whether `157 158` is Bismark's merged CpG, counted from 1, and not a cytosine from 0.

    Only merged CpGs have every percentage written to six decimals, and no two start side by side.
    """
    start, end = bed.top_numbers(2, 3)
    padded = all(re.fullmatch(r"\d+[.,]\d{6}", cell) for cell in bed.table.preview(3))
    evident = padded and not (np.diff(start) == 1).any()
    return not (end - start > 1).any() and (evident or "merged_cpg" in bed.table.path.name.lower())


def _is_cytosine(cells: Sequence[str]) -> bool:
    return len(cells) == 7 and cells[2] in ("+", "-") and cells[5] in ("CG", "CHG", "CHH")


def _is_bedmethyl(cells: Sequence[str]) -> bool:
    start, end, thick, reads, percent = _numbers(cells, 2, 3, 7, 10, 11)
    measured = reads == 0 or 0 <= percent <= 100
    return end - start <= 2 and thick == start and measured and not has_blocks(cells)


def _is_narrow_peak(cells: Sequence[str]) -> bool:
    start, end, *scores, summit = _numbers(cells, 2, 3, 7, 8, 9, 10)
    is_thick = start <= scores[0] <= scores[1] <= end
    scored = not np.isnan(scores).any() and not is_thick
    return scored and -1 <= summit <= end - start and summit % 1 == 0 and not has_blocks(cells)


def genomic_suffix(path: Path) -> str:
    """`bed` for `Peaks.BED.gz`, and for `peaks.bed.txt` as browsers save it."""
    inner = format_suffix(Path(path.name.lower().removesuffix(".gz").removesuffix(".txt")))
    return inner if inner in _SUFFIXES else format_suffix(path)


def _find_intervals(table: TableFile) -> tuple[int, IntervalColumns]:
    """How many rows of titles and headers come first, and the columns that the last one names."""
    columns, margin = _commented_header(table), table.margin
    # HOMER's pos2bed.pl leaves the old header above rows that it has put in BED's order.
    middle = table.top[len(table.top) // 2]
    if not _has_place(middle, margin, columns) and _has_place(middle, margin, IntervalColumns()):
        columns = IntervalColumns()
    for titles, row in enumerate(table.top):
        # R's write.table gives the column of row names no cell in the header.
        if columns.named_place and row.extent - margin == len(columns.header) + 1:
            shifted = IntervalColumns(["", *columns.header])
            if _has_place(row, margin, shifted):
                return titles, shifted
        start, end = (row.cell(margin + n - 1) for n in columns.place[1:])
        is_whole = (start and end) or row.extent == middle.extent
        if is_whole and (is_number(start) or is_number(end)):
            return titles, columns
        # A title or a row of units does not displace a header.
        own = IntervalColumns(row.cells[margin : row.extent])
        columns = own if own.named_place or not columns.named_place else columns
    return len(table.top), columns


def _has_place(row: Row, margin: int, columns: IntervalColumns) -> bool:
    return all(is_number(row.cell(margin + n - 1)) for n in columns.place[1:])


def _refuse_lost_intervals(titles: Sequence[Row], path: Path) -> None:
    """An interval that is cut short or split differently must not pass for a title."""
    for row in titles:
        if _INTERVAL.match(" ".join(row.cells).strip()):
            raise InputError(
                "this interval is incomplete, or its cells are not separated like those below.",
                "Give each line a chromosome, a start and an end, with tabs between them.",
                path=path,
                line=row.line,
            )


def _commented_header(table: TableFile) -> IntervalColumns:
    """As deepTools, HOMER and UCSC's Table Browser write it: `#bin chrom chromStart`."""
    headers = (IntervalColumns(line.split(table.delimiter)) for line in table.ignored[:100])
    return next((columns for columns in headers if columns.named_place), IntervalColumns())


def _track_settings(line: str) -> dict[str, str]:
    # A spreadsheet that quotes a cell doubles the quotes within it.
    plain = line.replace('""', '"') if line.startswith('"') else line
    return {key: value.strip("\"',;") for key, value in _SETTING.findall(plain[:10_000])}


def _lines_like(path: Path, pattern: str) -> dict[int, str]:
    """The lines that start like this, by their numbers."""
    lines = {}
    for block in read_blocks(path):
        number, seen = block.line - 1, 0
        data = b"\n" + block.data
        for found in re.finditer(f"(?m)\n({pattern})".encode(), data):
            number += data.count(b"\n", seen, found.start(1))
            lines[number], seen = found[1].decode(), found.start(1)
    return lines


def _is_track_line(line: str) -> bool:
    return re.match(_TRACK, line) is not None


class TrackLines:
    """Refuses a file whose tracks would be averaged. One track a chromosome is one signal."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines = list(_lines_like(path, _TRACK))
        self._of_chromosome: dict[str, int] = {}

    def require_apart(self, chromosomes: pd.Series) -> None:
        """`chromosomes` are those of some intervals, by line number."""
        if len(self._lines) < 2:
            return
        tracks = np.searchsorted(self._lines, chromosomes.index) - 1
        pairs = pd.DataFrame({"chrom": chromosomes, "track": tracks}).drop_duplicates()
        for chrom, track in pairs.itertuples(index=False):
            if self._of_chromosome.setdefault(chrom, track) != track:
                raise InputError(
                    f"a second track with values on {chrom} starts here.",
                    "Give each track a file of its own, such as signal.plus.bedgraph.",
                    path=self._path,
                    line=self._lines[track],
                )
