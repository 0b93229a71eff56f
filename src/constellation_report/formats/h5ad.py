"""AnnData, as an `.h5ad` file or an object, whose matrices are read a tile at a time.

The layout on disk is that of https://anndata.readthedocs.io/en/stable/fileformat-prose.html, or the
record arrays of files from before 2020.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csc_array, csr_array, issparse

from constellation_report.errors import InputError
from constellation_report.formats.lines import reading

if TYPE_CHECKING:
    import h5py

MOST_CELLS = 20_000_000
MOST_FEATURES = 1_000_000
VALUES_IN_TILE = 4_000_000

Values: TypeAlias = np.ndarray | csr_array | csc_array


@dataclass(frozen=True)
class Tile:
    """A part of a (cells, features) matrix. It opens its own file, so any worker can read it."""

    cells: slice
    features: slice
    read: Callable[[], Values]


@dataclass(frozen=True)
class Layer:
    features: pd.DataFrame
    """What is known of each gene or channel, indexed by its name."""
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Annotated:
    """Cells, or samples, with their annotations and one or more matrices of measurements."""

    source: Path | str
    cells: pd.DataFrame
    """Indexed by name. Columns keep their kind: numbers, categories or text."""
    layers: Mapping[str, Layer]
    """`X`, `raw` and the named layers, as far as there are any."""
    embeddings: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The first two coordinates of each cell in `X_umap` and the like."""

    def dense(self, layer: str, dtype: type = float) -> np.ndarray:
        """The whole (cells, features) matrix."""
        values: np.ndarray = np.empty((len(self.cells), len(self.layers[layer].features)), dtype)
        for tile in self.layers[layer].tiles:
            values[tile.cells, tile.features] = dense(tile.read())
        return values


def dense(values: Values) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def is_anndata(data: object) -> bool:
    return all(hasattr(data, name) for name in ("obs", "var", "layers"))


def from_anndata(data: Any, source: str) -> Annotated:
    """An AnnData object, in memory or backed by a file."""
    named = {name: (matrix, data.var) for name, matrix in data.layers.items() if name}
    if data.X is not None:
        named["X"] = data.X, data.var
    if data.raw is not None:
        named["raw"] = data.raw.X, data.raw.var
    layers = {name: Layer(var, tiles_in_memory(matrix)) for name, (matrix, var) in named.items()}
    arrays = {name: each for name, each in data.obsm.items() if isinstance(each, np.ndarray)}
    return Annotated(source, data.obs.rename(index=str), layers, _embeddings(arrays))


def tiles_in_memory(matrix: Any) -> list[Tile]:
    cells, features = matrix.shape
    whole = slice(None)
    if getattr(matrix, "format", None) == "csc":
        spans = [(whole, part) for part in _even_spans(features, cells // 4)]
    else:
        spans = [(part, whole) for part in _even_spans(cells, features // 4)]
    return [Tile(*span, partial(_sliced, matrix, span)) for span in spans]


def read_h5ad(path: Path) -> Annotated:
    with open_hdf5(path) as file:
        if "obs" not in file or "var" not in file:
            raise InputError(
                "this HDF5 file is not AnnData.", "Save it with write_h5ad.", path=path
            )
        places = {"X": ("X", "var"), "raw": ("raw/X", "raw/var")}
        if "raw.X" in file:
            places["raw"] = "raw.X", "raw.var"
        places |= {name: (f"layers/{name}", "var") for name in file.get("layers", ())}
        cells = _frame(file["obs"], MOST_CELLS)
        layers = {
            name: _layer(path, file[matrix], len(cells), _frame(file[features], MOST_FEATURES))
            for name, (matrix, features) in places.items()
            if matrix in file and getattr(file[matrix], "shape", True)
        }
        if not layers or not len(cells):
            raise InputError("it holds no values.", "Save it again, with X.", path=path)
        return Annotated(path, cells, layers, _embeddings(file.get("obsm", {})))


@contextmanager
def open_hdf5(path: Path) -> Iterator["h5py.File"]:
    # Most builds read no such file, and need not wait for this library.
    import h5py

    with reading(path), path.open("rb"):
        pass
    try:
        # Locks fail on many clusters' disks, and where a notebook has the file open.
        with h5py.File(path, locking=False) as file:
            yield file
    except (OSError, KeyError, ValueError, IndexError, TypeError):
        raise InputError(
            "this is not a whole HDF5 file of the kind that its name says.",
            "Download it again, or save it with no compression other than gzip or lzf.",
            path=path,
        ) from None


def sparse_tiles(path: Path, group: "h5py.Group", width: int, *, by_cell: bool) -> list[Tile]:
    """Tiles of a group of `data`, `indices` and `indptr`, whose lines are `width` long."""
    starts = group["indptr"][:].astype(np.int64)
    cuts = starts.searchsorted(np.arange(VALUES_IN_TILE, starts[-1], VALUES_IN_TILE))
    whole, tiles = slice(None), []
    for first, last in pairwise(np.unique([0, *cuts, len(starts) - 1])):
        read = partial(_read_sparse, path, group.name, starts[first : last + 1], width, by_cell)
        lines = slice(int(first), int(last))
        tiles.append(Tile(lines, whole, read) if by_cell else Tile(whole, lines, read))
    return tiles


def texts(stored: Any) -> np.ndarray:
    return pa.array(stored[:]).cast(pa.string()).to_numpy(zero_copy_only=False)


def _is_group(node: Any) -> bool:
    return isinstance(node, Mapping)


def _layer(path: Path, node: Any, cells: int, features: pd.DataFrame) -> Layer:
    if not _is_group(node):
        shape = node.shape
        spans = _even_spans(cells, len(features))
        tiles = [Tile(s, slice(None), partial(_read_dense, path, node.name, s)) for s in spans]
    else:
        shape = tuple(node.attrs.get("shape", node.attrs.get("h5sparse_shape")))
        by_cell = "csr" in str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
        tiles = sparse_tiles(path, node, shape[by_cell], by_cell=by_cell)
    if shape != (cells, len(features)):
        raise ValueError("The matrix and its annotations differ in size.")
    return Layer(features, tiles)


def _even_spans(lines: int, width: int) -> list[slice]:
    step = max(VALUES_IN_TILE // max(width, 1), 1)
    return [slice(start, min(start + step, lines)) for start in range(0, lines, step)]


def _sliced(matrix: Any, span: tuple[slice, slice]) -> Values:
    part = matrix[span]
    return csr_array(part) if issparse(part) else np.asarray(part)


def _read_dense(path: Path, name: str, cells: slice) -> Values:
    with open_hdf5(path) as file:
        return file[name][cells]


def _read_sparse(path: Path, name: str, starts: np.ndarray, width: int, by_cell: bool) -> Values:
    with open_hdf5(path) as file:
        data, indices = (file[name][part][starts[0] : starts[-1]] for part in ("data", "indices"))
        # SciPy's loops trust these, and a damaged file would crash them.
        highest = indices.view(f"u{indices.itemsize}").max(initial=0)
        if (np.diff(starts) < 0).any() or highest >= width:
            raise ValueError("An index is out of range.")
        pointers = (starts - starts[0]).astype(np.int32)
        lines = csr_array((data, indices, pointers), (len(starts) - 1, width))
        return lines if by_cell else lines.T


def _frame(node: Any, most: int) -> pd.DataFrame:
    if not _is_group(node):
        index, *names = node.dtype.names
        _limit(node, len(node), most)
        known = node.file.get("uns", {})
        columns = {n: _column(node[n], known.get(f"{n}_categories")) for n in (index, *names)}
    else:
        index, names = node.attrs["_index"], list(node.attrs["column-order"])
        _limit(node, len(node.get(f"{index}/values", node[index])), most)
        known = node.get("__categories", {})
        columns = {n: _column(node[n], known.get(n)) for n in (index, *names)}
    labels = pd.Index(np.asarray(columns[index], object), object).astype(str)
    return pd.DataFrame({n: columns[n] for n in names if columns[n].ndim == 1}, labels)


def _limit(node: Any, rows: int, most: int) -> None:
    if rows > most:
        raise InputError(
            f"its {node.name.strip('/')} has {rows:,} rows, and the limit is {most:,}.",
            "Save only the cells and genes that the analysis needs.",
            path=node.file.filename,
        )


def _column(node: Any, categories: Any = None) -> Any:
    if _is_group(node):
        if "codes" in node:
            return _column(node["codes"], node["categories"])
        return np.where(node["mask"][:], None, _column(node["values"]))
    if categories is not None:
        return pd.Categorical.from_codes(node[:], _column(categories))
    return texts(node) if node.dtype.kind in "SO" else node[:]


def _embeddings(stored: Any) -> dict[str, np.ndarray]:
    names = stored if _is_group(stored) else stored.dtype.names
    arrays = {name: stored[name] for name in names if not _is_group(stored[name])}
    return {name: each[:, :2] for name, each in arrays.items() if _is_embedding(each)}


def _is_embedding(stored: Any) -> bool:
    return stored.ndim == 2 and stored.shape[1] in (2, 3) and stored.dtype.kind == "f"
