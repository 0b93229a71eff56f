"""Any delimited or XLSX table, as people save it.

`open_table` looks at the top of the file. The caller then says which columns it wants as text and
which as numbers, and takes them whole or in batches.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray
from pyarrow import compute, csv

from constellation_report.errors import InputError
from constellation_report.formats import xlsx
from constellation_report.formats.layout import (
    COMMENT_MARKS,
    Row,
    find_delimiter,
    find_header,
    split_rows,
    starts_with_units,
    words_over_numbers,
)
from constellation_report.formats.lines import Block, empty_file, estimate_lines, read_blocks
from constellation_report.formats.numbers import (
    MISSING,
    decimal_mark,
    mostly_numbers,
    not_a_number,
    parse_number,
)
from constellation_report.formats.tsv import unguarded
from constellation_report.notices import Notice, count, examples

MOST_COLUMNS = 200_000
MOST_NUMBERS = 500_000_000
MOST_WORDS = 100_000_000
"""The limits on a table that is read whole."""
_TOP_LINES = 1000
_FEWEST_TOP_LINES = 5
_TOP_CELLS = 5000
_COLUMNS_A_BLOCK = 2500
_MOST_BLOCKS_JOINED = 8


@dataclass(frozen=True)
class Batch:
    """Some consecutive rows, with the columns in the order that they were asked for."""

    lines: NDArray[np.int64]
    """Each row's line in the file."""
    text: tuple[pa.ChunkedArray, ...]
    """Stripped and never null: an empty cell is an empty string."""
    numbers: NDArray[np.floating]
    """(rows, columns), NaN where missing."""


@dataclass(frozen=True)
class TableFile:
    path: Path
    columns: tuple[str, ...]
    """The header's names, which may repeat or be empty; with no header, `1`, `2` and so on."""
    top: tuple[Row, ...]
    """The first rows of data, at least one."""
    above: tuple[Row, ...]
    """The titles and comments above the header."""
    ignored: tuple[str, ...]
    """With no header, the comments and other skipped lines near the top, as they stand."""
    header_line: int | None
    delimiter: str
    decimal: str
    margin: int = 0
    """How many empty columns lie to the left of the table."""
    ignore: tuple[str, ...] = ()
    workbook: Sequence[Block] | None = None
    notices: tuple[Notice, ...] = ()

    def preview(self, column: int) -> list[str]:
        """A column's first cells."""
        return [row.cell(self.margin + column) for row in self.top]

    def is_numeric(self, column: int, share: float = 0.5) -> bool:
        """Whether this share of a column's first cells, gaps aside, are numbers."""
        self._require_one_header()
        return mostly_numbers(self.preview(column), share)

    def fewest_rows(self) -> int:
        """Half of what the file's size suggests, so that one far past a limit is refused unread."""
        return 0 if self.workbook else estimate_lines(self.path) // 2

    def frame(self) -> pd.DataFrame:
        """Every cell as text, with line numbers as the index."""
        batch = self.read(text=range(len(self.columns)))
        cells = np.column_stack([column.to_numpy() for column in batch.text])
        return pd.DataFrame(cells, index=batch.lines, columns=list(self.columns), dtype=object)

    def read(
        self, *, text: Sequence[int] = (), numbers: Sequence[int] = (), dtype: DTypeLike = float
    ) -> Batch:
        """All rows of the columns at these positions."""
        batches, rows, fewest = [], 0, self.fewest_rows()
        self.limit_size(fewest * len(numbers), fewest * len(text))
        for batch in self.batches(text=text, numbers=numbers, dtype=dtype):
            batches.append(batch)
            rows += len(batch.lines)
            self.limit_size(rows * len(numbers), rows * len(text))
        return Batch(
            np.concatenate([batch.lines for batch in batches]),
            tuple(
                pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
                for parts in zip(*(batch.text for batch in batches), strict=True)
            ),
            np.concatenate([batch.numbers for batch in batches]),
        )

    def batches(
        self, *, text: Sequence[int] = (), numbers: Sequence[int] = (), dtype: DTypeLike = float
    ) -> Iterator[Batch]:
        """The columns at these positions, for 8 to 64 MB of the file at a time."""
        if numbers:
            self._require_one_header()
        # Arrow's cost for each column of a block is repaid only by a few hundred rows.
        joined = min(1 + len(self.columns) // _COLUMNS_A_BLOCK, _MOST_BLOCKS_JOINED)
        # From here on, columns are counted from the file's edge.
        text, numbers = ([self.margin + column for column in each] for each in (text, numbers))
        for whole in self.workbook or _joined(read_blocks(self.path), joined):
            block = _from_line(whole, self.top[0].line)
            batch = _parse_regular(self, block, text, numbers)
            batch = batch or _parse_irregular(self, block, text, numbers)
            if len(batch.lines):
                with np.errstate(over="ignore"):
                    values = batch.numbers.astype(dtype, copy=False)
                yield replace(batch, numbers=values)

    def limit_size(self, numbers: int, words: int = 0) -> None:
        for size, most, what in (
            (numbers, MOST_NUMBERS, "numbers"),
            (words, MOST_WORDS, "cells of text"),
        ):
            if size > most:
                raise InputError(
                    f"it holds more than the limit of {most:,} {what}.",
                    "Keep only the rows and columns that the analysis needs.",
                    path=self.path,
                )

    def is_remark(self, line: str) -> bool:
        """Whether a line among the data is no row. One of full width may name a sample `#1`."""
        if self.header_line is None:
            return _is_ignored(line, self.ignore)
        return line.startswith(COMMENT_MARKS) and (
            line.count(self.delimiter) + 1 < len(self.columns)
            or self.delimiter not in line.rstrip(self.delimiter + " ")
        )

    def _require_one_header(self) -> None:
        if len(words := self._second_header) > 1:
            raise InputError(
                f"the header seems to have a second row: this line has {examples(words, 3)} where "
                "the rows below have numbers.",
                "Keep one row, with a name for each column. Groups belong in a sample sheet.",
                path=self.path,
                line=self.top[0].line,
            )

    @cached_property
    def _second_header(self) -> list[str]:
        return [] if self.header_line is None else words_over_numbers(self.top)


def open_table(
    path: Path,
    *,
    header: bool | int = True,
    ignore: tuple[str, ...] = (),
    skip: int = 0,
    delimiter: str | None = None,
) -> TableFile:
    """Find a table's layout.

    `header` is True to look for it, False if there is none, or the number of rows above it.
    With no header, rows may differ in length, and lines that start with `#` or with a word of
    `ignore` are skipped. `skip` rows just below the header are not data.
    """
    workbook, notices = xlsx.read_workbook(path) if xlsx.is_workbook(path) else (None, ())
    written, first = _top_lines(read_blocks(path) if workbook is None else workbook, skip)
    lines = ["" if header is False and _is_ignored(line, ignore) else line for line in written]
    delimiter = delimiter or find_delimiter(lines[:_TOP_LINES])
    rows = _top_rows(path, lines, first, delimiter, skip)
    place, names = _header(rows, header)
    top = tuple(rows[place + 1 + skip :])
    margin = _margin(rows[max(place, 0) :])
    cells = islice((cell for row in top for cell in row.cells[1:][:50]), _TOP_CELLS)
    table = TableFile(
        path=path,
        columns=tuple(names[margin:]),
        top=top,
        above=tuple(rows[: max(place, 0)]),
        ignored=tuple(line for line, kept in zip(written, lines, strict=True) if line != kept),
        header_line=rows[place].line if place >= 0 else None,
        delimiter=delimiter,
        # A workbook's numbers come with decimal points, as those of a comma-separated file do.
        decimal=decimal_mark(cells, "," if workbook else delimiter),
        margin=margin,
        ignore=ignore,
        workbook=workbook,
        notices=notices,
    )
    top = tuple(row for row in top if not table.is_remark(lines[row.line - first]))
    if not top:
        raise InputError("there are no rows below the header.", "Export it again.", path=path)
    if header is True and starts_with_units(top):
        units = Notice(f"Line {top[0].line} of {path.name} was taken for units, and left out.")
        return replace(table, top=top[1:], notices=(*notices, units))
    return replace(table, top=top)


def _joined(blocks: Iterator[Block], number: int) -> Iterator[Block]:
    while some := list(islice(blocks, number)):
        yield Block(b"".join(block.data for block in some), some[0].line)


def _is_ignored(line: str, words: tuple[str, ...]) -> bool:
    start = line.lstrip('" \t')
    return start.startswith(("#", *words)) and (start[0] == "#" or start.split()[0] in words)


def _top_lines(blocks: Iterable[Block], skip: int) -> tuple[list[str], int]:
    """The first lines, and the number of the first. Very long ones take more than a block."""
    lines: list[str] = []
    first = 0
    for block in islice(blocks, _MOST_BLOCKS_JOINED):
        first = first or block.line
        some = block.lines(skip + _TOP_LINES)
        # A top that is mostly remarks and blank lines, such as a genome's contigs, may be long.
        if sum(bool(line) and not line.startswith(COMMENT_MARKS) for line in some) < len(some) / 2:
            some = block.lines(skip + 50 * _TOP_LINES)
        lines += some
        if len(lines) >= skip + _FEWEST_TOP_LINES:
            break
    return lines, first


def _top_rows(path: Path, lines: Sequence[str], first: int, delimiter: str, skip: int) -> list[Row]:
    rows, cells, plain = [], 0, 0
    for row in split_rows(path, lines, first, delimiter):
        if len(row.cells) > MOST_COLUMNS:
            raise InputError(
                f"{len(row.cells):,} columns, and the limit is {MOST_COLUMNS:,}.",
                "Check that this is the right file.",
                path=path,
                line=row.line,
            )
        rows.append(row)
        cells += len(row.cells)
        plain += not row.is_comment
        is_wide = cells > 20 * _TOP_CELLS
        if len(rows) >= skip + _TOP_LINES or (is_wide and plain >= skip + 100):
            break
    if not rows:
        raise empty_file(path)
    return rows


def _header(rows: Sequence[Row], header: bool | int) -> tuple[int, list[str]]:
    """The header's place among the rows, -1 if there is none, and the columns' names."""
    if header is True:
        return find_header(rows)
    if header is False:
        return -1, [str(n + 1) for n in range(max(row.extent for row in rows))]
    row = rows[min(header, len(rows) - 1)]
    return header, row.cells[: row.extent]


def _margin(rows: Sequence[Row]) -> int:
    return min(next(n for n, cell in enumerate(row.cells) if cell) for row in rows)


def _from_line(block: Block, line: int) -> Block:
    skipped = line - block.line
    if skipped <= 0:
        return block
    parts = block.data.split(b"\n", skipped)
    return Block(parts[skipped] if len(parts) > skipped else b"", line)


def _without_remarks(table: TableFile, block: Block) -> tuple[bytes, NDArray[np.int64]]:
    """A block without its blank lines and remarks, and the numbers of the lines that stay."""
    codes = np.frombuffer(block.data, np.uint8)
    bounds = np.concatenate([[0], np.flatnonzero(codes == ord("\n")) + 1])
    openers = "".join(
        ['\t "', *COMMENT_MARKS, table.delimiter, *(word[0] for word in table.ignore)]
    )
    keep = np.diff(bounds) > 1
    for n in np.flatnonzero(np.isin(codes[bounds[:-1]], list(openers.encode()))):
        line = block.data[bounds[n] : bounds[n + 1] - 1].decode()
        keep[n] = bool(line.strip(f'\t "{table.delimiter}')) and not table.is_remark(line)
    data = block.data if keep.all() else codes[np.repeat(keep, np.diff(bounds))].tobytes()
    return data, block.line + np.flatnonzero(keep)


def _parse_regular(
    table: TableFile, block: Block, text: Sequence[int], numbers: Sequence[int]
) -> Batch | None:
    """Arrow's fast reading, or None unless each line is one full row with plain numbers."""
    data, lines = _without_remarks(table, block)
    if (b'"' in data and f'{table.delimiter} "'.encode() in data) or set(text) & set(numbers):
        return None
    if table.delimiter == " " and (b"  " in data or b"\n " in data or data.startswith(b" ")):
        return None
    named = table.margin + len(table.columns)
    width = max(named, len(table.top[0].cells))
    types = {
        **{str(n): pa.null() for n in (*range(table.margin), *range(named, width))},
        **{str(n): pa.string() for n in text},
        **{str(n): pa.float64() for n in numbers},
    }
    with suppress(pa.ArrowInvalid):
        parsed = csv.read_csv(
            _arrows_own(data),
            csv.ReadOptions(
                column_names=[str(n) for n in range(width)],
                block_size=_piece_size(data, len(lines)),
            ),
            csv.ParseOptions(delimiter=table.delimiter),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                include_columns=list(types),
                null_values=sorted(MISSING),
                decimal_point=table.decimal,
            ),
        )
        if parsed.num_rows == len(lines):
            return _from_arrow(parsed, lines, text, numbers)
    return None


def _arrows_own(data: bytes) -> pa.Buffer:
    """A copy, because Arrow's threads let go of their input after the reading has returned.

    To let go of Python's bytes they need its lock, and asking for that at exit aborts the process.
    """
    copy = pa.allocate_buffer(len(data))
    memoryview(copy).cast("B")[:] = data
    return copy


def _piece_size(data: bytes, rows: int) -> int:
    """How many bytes each of Arrow's threads takes: enough rows to repay its cost per column."""
    return min(len(data) + 1, max(2**20, 300 * len(data) // max(rows, 1)))


def _from_arrow(
    parsed: pa.Table, lines: NDArray[np.int64], text: Sequence[int], numbers: Sequence[int]
) -> Batch:
    values = np.empty((len(lines), 0))
    if numbers:
        pieces = parsed.select([str(column) for column in numbers]).to_batches()
        tensors = (piece.to_tensor(null_to_nan=True, row_major=False) for piece in pieces)
        values = np.concatenate([tensor.to_numpy() for tensor in tensors])
    return Batch(lines, tuple(_words(parsed[str(column)]) for column in text), values)


def _words(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = compute.utf8_trim_whitespace(cells)
    if compute.any(compute.starts_with(cells, "'")).as_py():
        return pa.chunked_array([list(map(unguarded, cells.to_pylist()))], pa.string())
    return cells


def _parse_irregular(
    table: TableFile, block: Block, text: Sequence[int], numbers: Sequence[int]
) -> Batch:
    """Cell by cell, which copes with more and can say exactly what is wrong."""
    lines = ["" if table.is_remark(line) else line for line in block.lines()]
    rows = list(split_rows(table.path, lines, block.line, table.delimiter))
    values = np.empty((len(rows), len(numbers)))
    needed = max(numbers, default=-1) + 1
    for place, row in enumerate(rows):
        _check_width(table, row, needed)
        values[place] = [_number(table, row, column) for column in numbers]
    words = tuple(
        pa.chunked_array([[row.cell(column) for row in rows]], pa.string()) for column in text
    )
    return Batch(np.array([row.line for row in rows], np.int64), words, values)


def _check_width(table: TableFile, row: Row, needed: int) -> None:
    named = table.margin + len(table.columns)
    too_long = table.header_line is not None and row.extent > named
    if too_long or len(row.cells) < needed:
        raise InputError(
            f"{count(row.extent - table.margin, 'cell')}, but the table has "
            f"{count(len(table.columns), 'column')}.",
            "Name every column in the header, and quote any cell that holds the delimiter."
            if too_long
            else "Complete or remove the line. If it is the last, the file may be cut short.",
            path=table.path,
            line=row.line,
        )


def _number(table: TableFile, row: Row, column: int) -> float:
    cell = row.cells[column]
    value = parse_number(cell, table.decimal)
    if value is None:
        name = table.columns[column - table.margin] or str(column - table.margin + 1)
        raise not_a_number(cell, f"column {name}", table.path, row.line)
    return value
