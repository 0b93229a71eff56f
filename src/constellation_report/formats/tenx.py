"""Cell Ranger's counts: `matrix.mtx` beside its features and barcodes, or one `.h5` file."""

from functools import partial
from pathlib import Path

import pandas as pd
from scipy.sparse import csr_array

from constellation_report.errors import InputError
from constellation_report.formats.h5ad import (
    Annotated,
    Layer,
    Tile,
    open_hdf5,
    sparse_tiles,
    texts,
)
from constellation_report.formats.table import open_table

MOST_ENTRIES = 300_000_000
"""A `matrix.mtx` is read whole, at about 30 bytes a count."""
_FEATURE_COLUMNS = ("gene_id", "gene_name", "feature_types")


def read_matrix_market(matrix: Path, features: Path, barcodes: Path) -> Annotated:
    from scipy.io import mminfo

    genes, cells = (open_table(path, header=False).frame() for path in (features, barcodes))
    genes = genes.iloc[:, :3].set_axis(_FEATURE_COLUMNS[: genes.shape[1]], axis=1)
    try:
        rows, columns, entries, *_ = mminfo(matrix)
    except (ValueError, OSError, EOFError):
        raise _damaged(matrix) from None
    if (rows, columns) != (len(genes), len(cells)):
        raise InputError(
            f"it has {rows:,} rows and {columns:,} columns, but {features.name} lists "
            f"{len(genes):,} genes and {barcodes.name} {len(cells):,} cells.",
            "Give the three files of one run, as Cell Ranger wrote them.",
            path=matrix,
        )
    if entries > MOST_ENTRIES:
        raise InputError(
            f"it holds {entries:,} counts, and the limit is {MOST_ENTRIES:,}.",
            "Give the same data as an .h5 or .h5ad file, which is read in parts.",
            path=matrix,
        )
    tile = Tile(slice(None), slice(None), partial(_read_entries, matrix))
    layer = Layer(genes.set_index("gene_id"), [tile])
    return Annotated(matrix, pd.DataFrame(index=pd.Index(cells.iloc[:, 0])), {"X": layer})


def read_h5(path: Path) -> Annotated:
    with open_hdf5(path) as file:
        if "matrix" in file:
            group = file["matrix"]
            stored = [group["features"][name] for name in ("id", "name", "feature_type")]
        else:
            # Before version 3, the group was named for the genome.
            (group,) = file.values()
            stored = [group["genes"], group["gene_names"]]
        genes = pd.DataFrame(dict(zip(_FEATURE_COLUMNS, map(texts, stored), strict=False)))
        cells = pd.DataFrame(index=pd.Index(texts(group["barcodes"])))
        if len(group["indptr"]) != len(cells) + 1:
            raise ValueError("The matrix and its barcodes differ in size.")
        tiles = sparse_tiles(path, group, len(genes), by_cell=True)
    return Annotated(path, cells, {"X": Layer(genes.set_index("gene_id"), tiles)})


def _read_entries(path: Path) -> csr_array:
    from scipy.io import mmread

    try:
        return csr_array(mmread(path, spmatrix=False).T)
    except (ValueError, OSError, EOFError, OverflowError):
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(
        "this Matrix Market file is cut short or damaged.", "Download or copy it again.", path=path
    )
