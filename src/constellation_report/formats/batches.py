"""The rows of a table, parsed a block of text at a time."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from constellation_report.errors import InputError
from constellation_report.formats.layout import COMMENT_MARKS, Row, split_rows
from constellation_report.formats.numbers import MISSING, not_a_number, parse_number
from constellation_report.formats.text import Block
from constellation_report.notices import count

if TYPE_CHECKING:
    from constellation_report.formats.table import Table


@dataclass(frozen=True)
class Batch:
    """Some consecutive rows, with the columns in the order that they were asked for."""

    lines: NDArray[np.int64]
    """Each row's line in the file."""
    text: tuple[pa.ChunkedArray, ...]
    """Stripped and never null: an empty cell is an empty string."""
    numbers: NDArray[np.floating]
    """(rows, columns), NaN where missing."""


def parse_block(table: Table, block: Block, text: Sequence[int], numbers: Sequence[int]) -> Batch:
    block = _from_line(block, table.top[0].line)
    regular = _parse_regular(table, block, text, numbers)
    return regular or _parse_irregular(table, block, text, numbers)


def _from_line(block: Block, line: int) -> Block:
    skipped = line - block.line
    if skipped <= 0:
        return block
    parts = block.data.split(b"\n", skipped)
    return Block(parts[skipped] if len(parts) > skipped else b"", line)


def _without_remarks(table: Table, block: Block) -> tuple[bytes, NDArray[np.int64]]:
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
    table: Table, block: Block, text: Sequence[int], numbers: Sequence[int]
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
        **{str(table.margin + n): pa.string() for n in text},
        **{str(table.margin + n): pa.float64() for n in numbers},
    }
    with suppress(pa.ArrowInvalid):
        parsed = csv.read_csv(
            pa.py_buffer(data),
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
            return _from_arrow(parsed, lines, table.margin, text, numbers)
    return None


def _piece_size(data: bytes, rows: int) -> int:
    """How many bytes each of Arrow's threads takes: enough rows to repay its cost per column."""
    return min(len(data) + 1, max(2**20, 300 * len(data) // max(rows, 1)))


def _from_arrow(
    parsed: pa.Table,
    lines: NDArray[np.int64],
    margin: int,
    text: Sequence[int],
    numbers: Sequence[int],
) -> Batch:
    values = np.empty((len(lines), 0))
    if numbers:
        pieces = parsed.select([str(margin + column) for column in numbers]).to_batches()
        tensors = (piece.to_tensor(null_to_nan=True, row_major=False) for piece in pieces)
        values = np.concatenate([tensor.to_numpy() for tensor in tensors])
    words = tuple(pc.utf8_trim_whitespace(parsed[str(margin + column)]) for column in text)
    return Batch(lines, words, values)


def _parse_irregular(
    table: Table, block: Block, text: Sequence[int], numbers: Sequence[int]
) -> Batch:
    """Cell by cell, which copes with more and can say exactly what is wrong."""
    lines = ["" if table.is_remark(line) else line for line in block.lines()]
    rows = list(split_rows(table.path, lines, block.line, table.delimiter))
    values = np.empty((len(rows), len(numbers)))
    needed = table.margin + max(numbers, default=-1) + 1
    for place, row in enumerate(rows):
        _check_width(table, row, needed)
        values[place] = [_number(table, row, column) for column in numbers]
    words = tuple(
        pa.chunked_array([[row.cell(table.margin + column) for row in rows]], pa.string())
        for column in text
    )
    return Batch(np.array([row.line for row in rows], np.int64), words, values)


def _check_width(table: Table, row: Row, needed: int) -> None:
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


def _number(table: Table, row: Row, column: int) -> float:
    cell = row.cells[table.margin + column]
    value = parse_number(cell, table.decimal)
    if value is None:
        name = table.columns[column] or str(column + 1)
        raise not_a_number(cell, f"column {name}", table.path, row.line)
    return value
