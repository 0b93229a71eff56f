"""Data carried inside a page, compressed, and unpacked by `core/blobs.js` when needed."""

import base64
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import orjson
from deflate import zlib_compress
from numpy.typing import NDArray

from constellation_report.analyses.section import Section, Table
from constellation_report.formats.tsv import tsv_chunks

_ARRAY_TYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")
_MATRIX_BYTES = 3_300_000
"""Compressed, for all the matrices of a section."""
_BLOB_BYTES = 6_800_000
"""Compressed, for all that a page carries. With its scripts, in base 64, that makes 10 MB."""
_ALWAYS_EXACT_CELLS = 20_000
_MOST_EXACT_CELLS = 1_500_000
_FINE_STEPS, _COARSE_STEPS = 4094, 254
_BYTES_PER_FINE_CELL = 1.6

Tsv = Callable[[Table], bytes]


def compress(data: bytes) -> bytes:
    """In zlib's format. libdeflate packs tables tighter than zlib does, and sooner."""
    return bytes(zlib_compress(data))


class Payload:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def blobs(self) -> list[str]:
        return list(self._numbers)

    def add_base64(self, text: str) -> int:
        """The number by which the page asks for it. What is added twice is carried once."""
        return self._numbers.setdefault(text, len(self._numbers))

    def add_compressed(self, compressed: bytes) -> int:
        return self.add_base64(base64.b64encode(compressed).decode())

    def add_json(self, value: object) -> int:
        """Each numpy array in `value` becomes a blob of its own, and a reference to it."""
        return self.add_compressed(compress(orjson.dumps(value, default=self._encode)))

    def _encode(self, value: object) -> Any:
        if isinstance(value, np.ndarray):
            return self._add_array(value)
        if isinstance(value, np.generic):
            return value.item()
        raise TypeError(f"a page cannot carry a {type(value).__name__}")

    def _add_array(self, array: NDArray[Any]) -> dict[str, object]:
        if array.dtype.name not in _ARRAY_TYPES:
            raise TypeError(f"a page cannot carry an array of {array.dtype}")
        # The first bytes of all values, then the second bytes: like bytes compress better together.
        little = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1)
        planes = little.view(np.uint8).reshape(-1, array.itemsize).T
        blob = self.add_compressed(compress(planes.tobytes()))
        return {"blob": blob, "type": array.dtype.name, "shape": array.shape}


@cache
def packed_script(script: str) -> str:
    return base64.b64encode(compress(script.encode())).decode()


def formatted(table: Table) -> bytes:
    return b"".join(tsv_chunks(table.frame))


def pack_section(section: Section, tsv: Tsv, payload: Payload) -> int:
    """The number of the blob that `core/page.js` starts a section from."""
    drawn = section.charts() if section.charts else {}
    charts = {name: _pack_chart(chart.to_dict(), payload) for name, chart in drawn.items()}
    data = payload.add_json(dict(section.data))
    tables = _pack_tables(section.tables, tsv, payload)
    return payload.add_json({"data": data, "charts": charts, "tables": tables})


def _pack_chart(spec: dict[str, Any], payload: Payload) -> int:
    def packed(row: Mapping[str, Any]) -> Mapping[str, Any]:
        if not isinstance(row.get("url"), str):
            return row
        return {**row, "url": "", "picture": payload.add_base64(row["url"].partition(",")[2])}

    datasets = {name: list(map(packed, rows)) for name, rows in spec["datasets"].items()}
    return payload.add_json({**spec, "datasets": datasets})


def _pack_tables(tables: Sequence[Table], tsv: Tsv, payload: Payload) -> list[dict[str, Any]]:
    """A matrix goes in exactly if it fits, else rounded, else not at all; the page says which.

    It is rounded further where the rest of the page leaves it little room.
    """
    room: float = _MATRIX_BYTES
    packed = []
    for table in tables:
        cells = table.frame.size if table.matrix else 0
        form: dict[str, Any] = {"form": "absent"}
        exact = _exact(table, tsv(table)) if cells <= _MOST_EXACT_CELLS else None
        left = min(room, _BLOB_BYTES - 0.75 * sum(map(len, payload.blobs)))
        if exact and (cells <= _ALWAYS_EXACT_CELLS or len(exact) <= left):
            form = {"form": "exact", "blob": payload.add_compressed(exact)}
            room -= len(exact) if table.matrix else 0
        elif (needed := cells * _BYTES_PER_FINE_CELL) <= room:
            steps = _FINE_STEPS if needed <= left else _COARSE_STEPS
            blob = payload.add_json(_rounded(table, steps))
            form = {"form": "rounded", "blob": blob, "steps": steps}
            room -= needed
        packed.append({**_describe(table), **form})
    return packed


def _describe(table: Table) -> dict[str, Any]:
    return {
        "name": table.name,
        "title": table.title,
        "rows": len(table.frame),
        "meanings": dict(table.columns),
        "titles": dict(table.titles),
        "brief": table.brief,
        "bounds": dict(table.bounds),
        "matrix": table.matrix,
        "numeric": [dtype.kind in "iuf" for dtype in table.frame.dtypes],
    }


def _exact(table: Table, text: bytes) -> bytes | None:
    """Its TSV, compressed; None where the first rows show that a matrix is far too large."""
    if table.matrix and len(text) > _MATRIX_BYTES:
        trial = compress(text[: len(text) // 20])
        if 20 * len(trial) > 1.2 * _MATRIX_BYTES:
            return None
    return compress(text)


def _rounded(table: Table, steps: int) -> dict[str, Any]:
    """Each value as a step of its row's range, counted from 1; 0 is a missing value."""
    values = table.frame.iloc[:, 1:].to_numpy(np.float64)
    values = np.where(np.isfinite(values), values, np.nan)
    low = np.nan_to_num(np.fmin.reduce(values, axis=1))
    step = (np.nan_to_num(np.fmax.reduce(values, axis=1)) - low) / steps
    levels = np.rint((values - low[:, None]) / np.where(step > 0, step, 1)[:, None]) + 1
    return {
        "columns": [str(column) for column in table.frame.columns],
        "names": table.frame.iloc[:, 0].astype(str).tolist(),
        "low": low,
        "step": step,
        "levels": np.nan_to_num(levels).astype(np.min_scalar_type(steps + 1)),
    }
