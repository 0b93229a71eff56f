"""Any delimited or XLSX table, as people save it.

`open_table` looks at the top of the file. The caller then says which columns it wants as text and
which as numbers, and takes them whole or in batches.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike

from constellation_report.errors import InputError
from constellation_report.formats import xlsx
from constellation_report.formats.batches import Batch, parse_block
from constellation_report.formats.layout import (
    COMMENT_MARKS,
    Row,
    find_delimiter,
    find_header,
    split_rows,
)
from constellation_report.formats.numbers import (
    decimal_mark,
    mostly_numbers,
)
from constellation_report.formats.text import Block, empty_file, read_blocks
from constellation_report.notices import Notice

MOST_COLUMNS = 200_000
MOST_NUMBERS = 500_000_000
MOST_WORDS = 100_000_000
"""The limits on a table that is read whole."""
_TOP_LINES = 1000
_TOP_CELLS = 5000
_COLUMNS_A_BLOCK = 2500
_MOST_BLOCKS_JOINED = 8


@dataclass(frozen=True)
class Table:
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
        return mostly_numbers(self.preview(column), share)

    def frame(self) -> pd.DataFrame:
        """Every cell as text, with line numbers as the index."""
        batch = self.read(text=range(len(self.columns)))
        cells = np.column_stack([column.to_numpy() for column in batch.text])
        return pd.DataFrame(cells, index=batch.lines, columns=list(self.columns), dtype=object)

    def read(
        self, *, text: Sequence[int] = (), numbers: Sequence[int] = (), dtype: DTypeLike = float
    ) -> Batch:
        """All rows of the columns at these positions."""
        batches, rows = [], 0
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
        # Arrow's cost for each column of a block is repaid only by a few hundred rows.
        joined = min(1 + len(self.columns) // _COLUMNS_A_BLOCK, _MOST_BLOCKS_JOINED)
        for block in self.workbook or _joined(read_blocks(self.path), joined):
            batch = parse_block(self, block, text, numbers)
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


def open_table(
    path: Path,
    *,
    header: bool | int = True,
    ignore: tuple[str, ...] = (),
    skip: int = 0,
    delimiter: str | None = None,
) -> Table:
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
    # A workbook's numbers come with decimal points, as those of a comma-separated file do.
    table = Table(
        path=path,
        columns=tuple(names[margin:]),
        top=top,
        above=tuple(rows[: max(place, 0)]),
        ignored=tuple(line for line, kept in zip(written, lines, strict=True) if line != kept),
        header_line=rows[place].line if place >= 0 else None,
        delimiter=delimiter,
        decimal=decimal_mark(cells, "," if workbook else delimiter),
        margin=margin,
        ignore=ignore,
        workbook=workbook,
        notices=notices,
    )
    top = tuple(row for row in top if not table.is_remark(lines[row.line - first]))
    if not top:
        raise InputError("there are no rows below the header.", "Export it again.", path=path)
    return replace(table, top=top)


def _joined(blocks: Iterator[Block], number: int) -> Iterator[Block]:
    while some := list(islice(blocks, number)):
        yield Block(b"".join(block.data for block in some), some[0].line)


def _is_ignored(line: str, words: tuple[str, ...]) -> bool:
    first = "".join(line.lstrip('" ').split(maxsplit=1)[:1])
    return first.startswith("#") or first in words


def _top_lines(blocks: Iterable[Block], skip: int) -> tuple[list[str], int]:
    block = next(iter(blocks), Block(b"", 1))
    return block.lines(skip + 50 * _TOP_LINES), block.line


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
