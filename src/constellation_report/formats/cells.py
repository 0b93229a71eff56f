"""Cells in a table, a DataFrame or an AnnData object, behind one interface that FCS shares."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from constellation_report.errors import InputError
from constellation_report.formats.h5ad import Annotated, Layer, Values, dense
from constellation_report.formats.numbers import MISSING
from constellation_report.formats.table import TableFile
from constellation_report.notices import Notice, examples

WIDEST_PANEL = 500
"""No panel of antibodies has more channels."""
WIDEST_SPARSE_PANEL = 60
"""Nor has any that is mostly zeros more than this."""
_ROWS_AT_ONCE = 2048

Kind = Literal["measurement", "gene", "annotation", "text"]
"""A gene is a measurement whatever its name. An annotation is a number set apart from those."""


@dataclass(frozen=True)
class Channel:
    """One column: the instrument's name for it and, where there is one, its stain."""

    detector: str
    stain: str = ""
    kind: Kind = "measurement"
    role: str = ""
    """What FCS 3.2's `$PnTYPE` says that it measures, in lower case, such as `side scatter`."""
    given: str = ""
    """The name that the user's settings give it."""

    @classmethod
    def from_header(cls, header: object, kind: Kind) -> "Channel":
        """A table's column, which FlowJo heads `Comp-PE-A :: CD4` and R `Comp.PE.A....CD4`."""
        detector, *stain = re.split(r"::|(?<=\w)\.{4}", as_name(header), maxsplit=1)
        return cls(detector.strip(), "".join(stain).strip(), kind)

    @property
    def name(self) -> str:
        return self.given or self.stain or self.detector


Columns = tuple[list[pd.Categorical], list[NDArray[np.floating]]]
"""The columns asked for as names, and those asked for as numbers."""
Piece = tuple[slice, NDArray[np.intp], Values]
"""Some cells, some of the channels asked for (by their places among them), and their values."""


class CellSource(Protocol):
    """Cells whose channels are known, and whose values are read only for those chosen."""

    @property
    def channels(self) -> Sequence[Channel]: ...

    @property
    def notices(self) -> Sequence[Notice]: ...

    def read(self, names: Sequence[int], numbers: Sequence[int]) -> Columns: ...


@runtime_checkable
class WideSource(CellSource, Protocol):
    """A source that may have more channels than fit in memory, as genes do."""

    def pieces(self, numbers: Sequence[int]) -> Iterator[Piece]: ...


class GrowingColumn:
    """Numbers that grow in place, where joining pieces would need their memory twice."""

    def __init__(self) -> None:
        self.values: NDArray[np.floating] = np.empty(0)
        self._buffer = bytearray()

    def append(self, more: NDArray[np.floating]) -> None:
        if not len(self.values):
            self.values = more
            return
        dtype = np.result_type(self.values, more)
        if not self._buffer or dtype != self.values.dtype:
            self._buffer = bytearray(self.values.astype(dtype).tobytes())
        del self.values  # A buffer cannot grow while an array looks into it.
        self._buffer += more.astype(dtype, copy=False).tobytes()
        self.values = np.frombuffer(self._buffer, dtype)


def as_names(values: ArrayLike) -> pd.Categorical:
    """Values as names, of which an empty one is missing."""
    codes, distinct = pd.factorize(pd.Series(values, copy=False))
    names = pd.Series([as_name(value) or None for value in np.asarray(distinct)], dtype=object)
    renumbered, categories = pd.factorize(names)
    return pd.Categorical.from_codes(np.append(renumbered, -1)[codes], categories.astype(object))


def as_name(value: object) -> str:
    """Text as written, but for differences that cannot be seen. The number 3.0 is `3`."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", re.sub(r"\s", " ", str(value))).strip()


@dataclass(frozen=True)
class CellTable:
    table: TableFile
    dtype: type[np.floating] = np.float64

    @cached_property
    def channels(self) -> list[Channel]:
        return [
            Channel.from_header(name, "measurement" if self.table.is_numeric(place) else "text")
            for place, name in enumerate(self.table.columns)
        ]

    @property
    def notices(self) -> Sequence[Notice]:
        return self.table.notices

    def read(self, names: Sequence[int], numbers: Sequence[int]) -> Columns:
        chunks: list[list[pa.Array]] = [[] for _ in names]
        growing = [GrowingColumn() for _ in numbers]
        for batch in self.table.batches(text=names, numbers=numbers, dtype=self.dtype):
            for known, text in zip(chunks, batch.text, strict=True):
                known.extend(text.chunks)
            for column, values in zip(growing, batch.numbers.T, strict=True):
                column.append(values)
        encoded = (pa.chunked_array(known, pa.string()).dictionary_encode() for known in chunks)
        return [as_names(text.to_pandas()) for text in encoded], [c.values for c in growing]

    def pieces(self, numbers: Sequence[int]) -> Iterator[Piece]:
        end = 0
        for batch in self.table.batches(numbers=numbers):
            start, end = end, end + len(batch.numbers)
            yield slice(start, end), np.arange(len(numbers)), batch.numbers


@dataclass(frozen=True)
class CellFrame:
    frame: pd.DataFrame
    notices: tuple[Notice, ...] = ()

    @cached_property
    def channels(self) -> list[Channel]:
        return [Channel.from_header(name, _kind(column)) for name, column in self.frame.items()]

    def read(self, names: Sequence[int], numbers: Sequence[int]) -> Columns:
        values = [_numbers(self.frame.iloc[:, place]) for place in numbers]
        return [as_names(self.frame.iloc[:, place]) for place in names], _contiguous(values)

    def pieces(self, numbers: Sequence[int]) -> Iterator[Piece]:
        for start in range(0, len(self.frame), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            part = self.frame.iloc[rows, list(numbers)]
            if not all(map(pd.api.types.is_numeric_dtype, set(part.dtypes))):
                part = part.apply(_numbers)
            yield rows, np.arange(len(numbers)), part.to_numpy(float, na_value=np.nan)


@dataclass(frozen=True)
class AnnotatedCells:
    """The channels are a layer's variables, then the cells' names, annotations and embeddings."""

    layer: Layer
    others: CellFrame
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, data: Annotated, layer: str) -> "AnnotatedCells":
        if layer not in data.layers:
            fix = f"Choose from {examples(sorted(data.layers), 20)}." if data.layers else ""
            raise InputError(f"the data have no matrix {layer}.", fix, setting="layer")
        places = {
            f"{name.removeprefix('X_')}_{axis + 1}": points[:, axis]
            for name, points in data.embeddings.items()
            for axis in (0, 1)
        }
        others = data.cells.assign(**places).reset_index(names="", allow_duplicates=True)
        return cls(data.layers[layer], CellFrame(others))

    @cached_property
    def channels(self) -> list[Channel]:
        # readfcs and pytometry keep an FCS file's two names of a channel in these columns.
        variables = self.layer.features
        detectors = variables.get("channel", variables.index)
        # Genes that are indexed by id have their symbols in one of the others.
        named = [name for name in ("marker", "feature_name", "gene_symbols") if name in variables]
        stains = variables[named[0]] if named else variables.index.astype(str)
        kind: Kind = "gene" if len(variables) > WIDEST_PANEL else "measurement"
        return [
            *(
                Channel(str(detector), stain.strip() if isinstance(stain, str) else "", kind)
                for detector, stain in zip(detectors, stains, strict=True)
            ),
            *(
                replace(channel, kind="annotation") if channel.kind != "text" else channel
                for channel in self.others.channels
            ),
        ]

    def read(self, names: Sequence[int], numbers: Sequence[int]) -> Columns:
        size, frame = len(self.layer.features), self.others.frame
        measured = [place for place in (*names, *numbers) if place < size]
        values = np.zeros((len(measured), len(frame)), np.float32)
        for cells, places, part in self.pieces(measured) if measured else ():
            values = values.astype(np.result_type(values, part.dtype), copy=False)
            values[places, cells] = dense(part).T
        found = dict(zip(measured, values, strict=True))

        def column(place: int) -> pd.Series:
            return (
                pd.Series(found[place], copy=False) if place < size else frame.iloc[:, place - size]
            )

        return [as_names(column(n)) for n in names], [_numbers(column(n)) for n in numbers]

    def pieces(self, numbers: Sequence[int]) -> Iterator[Piece]:
        wanted = np.array(numbers)
        for tile in self.layer.tiles:
            first, end, _ = tile.features.indices(len(self.layer.features))
            if len(places := np.flatnonzero((first <= wanted) & (wanted < end))):
                own = wanted[places] - first
                is_whole = np.array_equal(own, np.arange(end - first))
                yield tile.cells, places, tile.read() if is_whole else tile.read()[:, own]


def _kind(column: pd.Series) -> Kind:
    """One stray word makes pandas keep a whole column of measurements as text."""
    found = pd.api.types.infer_dtype(column)
    if found in ("floating", "integer", "mixed-integer-float", "decimal"):
        return "measurement"
    if found not in ("string", "mixed", "mixed-integer"):
        return "text"
    first = pd.to_numeric(column.iloc[:_ROWS_AT_ONCE].dropna().astype(str), errors="coerce")
    fractions = (first.dropna() % 1 > 0).any()
    return "measurement" if fractions and first.notna().mean() > 0.5 else "text"


def _numbers(column: pd.Series) -> NDArray[np.floating]:
    if column.dtype in (np.float32, np.float64):
        return column.to_numpy()
    if not pd.api.types.is_numeric_dtype(column):
        written, column = column, pd.to_numeric(column.astype(object), errors="coerce")
        for row, cell in written[column.isna() & written.notna()].items():
            if str(cell).strip() not in MISSING:
                raise InputError(
                    f'"{str(cell)[:60]}" in row {row} of column {column.name} is not a number.',
                    "Correct it, or make it NaN if it is missing.",
                )
    return column.to_numpy(np.float64, na_value=np.nan)


def _contiguous(columns: list[NDArray[np.floating]]) -> list[NDArray[np.floating]]:
    """Columns of a row-major matrix, copied out in blocks that stay in the processor's cache."""
    results = [column if column.flags.contiguous else np.empty_like(column) for column in columns]
    strided = [(c, result) for c, result in zip(columns, results, strict=True) if c is not result]
    for start in range(0, len(columns[0]) if strided else 0, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for column, result in strided:
            result[rows] = column[rows]
    return results
