"""Writing tables as TSV: 10 significant digits, and an empty cell where a value is missing."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from constellation_report.resources import SHARED

DIGITS = 10
_CELLS_PER_CHUNK = 200_000
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])
_LARGEST = np.finfo(np.float64).max
_NEEDS_QUOTES = re.compile(r'["\t\r\n]')

FORMULA = re.compile(SHARED["formula"])
"""Text that a spreadsheet would run, and that is therefore written after an apostrophe.

A sign before plain words or a number, as in `-ve`, `+/-` and `-1e-5`, starts no formula that can do
anything. Apostrophes that were there already get one more, so that reading gives the text back.
"""


def guarded(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """The text that a cell of our own tables stands for."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def tsv_chunks(frame: pd.DataFrame) -> Iterator[bytes]:
    """The header, then the rows in pieces of bounded size. The index is not written."""
    yield b"\t".join(map(_text_cell, frame.columns)) + b"\n"
    floats = [dtype.kind == "f" for dtype in frame.dtypes]
    runs = [list(run) for _, run in groupby(range(len(floats)), floats.__getitem__)]
    step = max(1, _CELLS_PER_CHUNK // len(floats))
    for start in range(0, len(frame), step):
        # Given both at once, pandas would copy the whole columns before it cut the rows.
        rows, parts = frame.iloc[start : start + step], []
        for run in runs:
            block = rows.iloc[:, run[0] : run[-1] + 1]
            if floats[run[0]]:
                parts.append(_number_rows(block.to_numpy(np.float64, na_value=np.nan)))
            else:
                parts.extend(_text_column(column) for _, column in block.items())
        yield b"\n".join(map(b"\t".join, zip(*parts, strict=True))) + b"\n"


def _text_column(column: pd.Series) -> list[bytes]:
    if column.dtype.kind in "iu" and not column.hasnans:
        return orjson.dumps(column.tolist())[1:-1].split(b",")
    texts = list(map(str, column.to_numpy(object, na_value="").tolist()))
    is_plain = not (_NEEDS_QUOTES.search("".join(texts)) or any(map(FORMULA.match, texts)))
    return list(map(str.encode if is_plain else _text_cell, texts))


def _text_cell(value: object) -> bytes:
    text = guarded(str(value))
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()


def _number_rows(values: NDArray[np.float64]) -> list[bytes]:
    """orjson prints the shortest digits that read back, many times faster than `%.10g`."""
    rounded = np.ascontiguousarray(_round_significant(values))
    # JSON has no infinity, and no rounded value has all the digits of the largest float.
    infinite = np.isinf(values).any()
    text = orjson.dumps(rounded.clip(-_LARGEST, _LARGEST), option=orjson.OPT_SERIALIZE_NUMPY)
    if infinite:
        text = text.replace(orjson.dumps(float(_LARGEST)), b"Inf")
    text = text.replace(b".0,", b",").replace(b".0]", b"]").replace(b"null", b"")
    return text[2:-2].replace(b",", b"\t").split(b"]\t[")


def _round_significant(values: NDArray[np.float64]) -> NDArray[np.float64]:
    ordinary = np.isfinite(values) & (values != 0)
    powers = DIGITS - 1 - np.floor(np.log10(np.abs(np.where(ordinary, values, 1)))).astype(np.intp)
    exact = (powers >= 0) & (powers < len(_EXACT_POWERS))
    scale = _EXACT_POWERS[np.where(exact, powers, 0)]
    rounded = np.rint(values * scale) / scale + 0.0  # Adding zero turns -0 into 0.
    rounded[~exact] = [float(f"{value:.{DIGITS}g}") for value in values[~exact]]
    return rounded
