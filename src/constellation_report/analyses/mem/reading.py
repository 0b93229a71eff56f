"""Reading the files of cells, whatever their formats."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from constellation_report.analyses.interface import Files
from constellation_report.analyses.mem.gathering import Gathering
from constellation_report.analyses.mem.inputs import match_inputs
from constellation_report.analyses.mem.model import MemInputs
from constellation_report.analyses.mem.settings import MemSettings
from constellation_report.errors import InputError, Problems, naming_file
from constellation_report.formats.cell_frames import read_h5ad
from constellation_report.formats.cell_table import CellTable
from constellation_report.formats.events import as_name
from constellation_report.formats.fcs import read_fcs
from constellation_report.formats.table import open_table
from constellation_report.formats.text import format_suffix, read_lines, reading

MOST_BYTES = 32 * 2**30
# Beyond this much text, values are kept to 7 digits, as cytometers record them, in half the memory.
_FULL_PRECISION_BYTES = 128 * 2**20
_USUAL_PACKING = 4
_MOST_PROBLEMS = 5


def read_inputs(files: Files, settings: MemSettings) -> MemInputs:
    ((role, paths),) = files.items()
    gathering, problems = Gathering(settings, grouped=role == "populations"), Problems()
    with naming_file(paths[0].parent if gathering.grouped else paths[0]):
        dtype = _precision(paths)
        for path in paths:
            with problems.gather(), naming_file(path):
                _add_file(gathering, path, dtype)
            if len(problems.errors) >= _MOST_PROBLEMS:
                break
        problems.raise_any()
        return match_inputs(gathering)


def _precision(paths: Sequence[Path]) -> type[np.floating]:
    size = 0
    for path in paths:
        with reading(path):
            size += path.stat().st_size * (_USUAL_PACKING if path.suffix.lower() == ".gz" else 1)
    if size > MOST_BYTES:
        raise InputError(
            f"the cells take {size / 2**30:,.0f} GB, and the limit is {MOST_BYTES // 2**30} GB.",
            "Take a random sample of the cells, which gives nearly the same scores.",
        )
    return np.float32 if size > _FULL_PRECISION_BYTES else np.float64


def _add_file(gathering: Gathering, path: Path, dtype: type[np.floating]) -> None:
    name = as_name(Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem)
    match format_suffix(path):
        case "fcs":
            gathering.add(read_fcs(path), name)
        case "h5ad":
            gathering.add(read_h5ad(path, gathering.settings.layer), name)
        case "csv" | "tsv" | "txt" if gathering.grouped and _is_one_line(path):
            gathering.add_empty(name)
        case _:
            gathering.add(CellTable(open_table(path), dtype), name)


def _is_one_line(path: Path) -> bool:
    """An empty gate is exported as a header alone."""
    return len(list(islice(read_lines(path), 2))) == 1
