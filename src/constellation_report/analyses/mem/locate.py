"""Finding the files of a cell analysis, without reading them."""

from collections.abc import Sequence
from pathlib import Path

from constellation_report.analyses.interface import Files
from constellation_report.analyses.mem.settings import MemSettings
from constellation_report.errors import InputError
from constellation_report.project.lookup import TABLE_SUFFIXES, Lookup, patterns

MOST_BYTES = 32 * 2**30
_USUAL_PACKING = 4
_SUFFIXES = (*TABLE_SUFFIXES, "fcs", "lmd", "h5ad")
_OTHER_DATA = ("mqd", "xls", "ods", "tab", "rds", "parquet")
NAMES = ("cells", *patterns("cells", _SUFFIXES))
_LABELS = ("labels", "clusters", "populations")


def files_for(cells: Path, lookup: Lookup, settings: MemSettings) -> Files:
    """The files by role. A folder's are `samples` if they may be named so, else `populations`."""
    paths = _inside(cells, lookup) if cells.is_dir() else (cells,)
    if (size := unpacked_bytes(paths)) > MOST_BYTES:
        raise InputError(
            f"the cells take {size / 2**30:,.0f} GB, and the limit is {MOST_BYTES // 2**30} GB.",
            "Take a random sample of the cells, which gives nearly the same scores.",
            path=cells,
        )
    files = files_beside(cells, lookup, settings)
    pooled = files.keys() & {"labels", "phenotype"} or settings.population or settings.sample
    role = "cells" if not cells.is_dir() else "samples" if pooled else "populations"
    return {role: paths, **files}


def files_beside(cells: Path | None, lookup: Lookup, settings: MemSettings) -> Files:
    """The labels, the sample sheet and the tables of new names, as far as there are any."""
    files = {"labels": _labels(cells, lookup, settings), "phenotype": _sheet(lookup, settings)}
    for kind, names in settings.rename:
        if isinstance(names, str):
            files[f"names of {kind}"] = (lookup.resolve(names, setting=f"rename.{kind}"),)
    return {role: found for role, found in files.items() if found}


def unpacked_bytes(paths: Sequence[Path]) -> int:
    """An estimate. A file that cannot be read is named when its turn comes."""
    sizes = ((path.stat().st_size, path.suffix.lower()) for path in paths if path.is_file())
    return sum(size * (_USUAL_PACKING if suffix == ".gz" else 1) for size, suffix in sizes)


def _inside(folder: Path, lookup: Lookup) -> tuple[Path, ...]:
    for unread in lookup.inside(folder, patterns("*", _OTHER_DATA)):
        raise InputError(
            "this format is not read, and the scores would lack its cells.",
            "Export it as FCS or CSV, or move it out of the folder.",
            path=unread,
        )
    if found := lookup.inside(folder, patterns("*", _SUFFIXES)):
        return tuple(found)
    raise InputError(
        "the folder holds no file of cells.",
        "Put one CSV, TSV or FCS file for each sample or population in it.",
        path=folder,
    )


def _labels(cells: Path | None, lookup: Lookup, settings: MemSettings) -> tuple[Path, ...]:
    """A file of labels for a file of cells, and a folder of them for a folder."""
    if settings.label_file:
        return (lookup.resolve(settings.label_file, setting="population"),)
    name = settings.population
    if not cells or not cells.is_dir():
        wanted = [pattern for stem in _LABELS for pattern in patterns(stem, TABLE_SUFFIXES)]
        found = [] if name else lookup.find_all(wanted)
        return tuple(found) if len(found) == 1 and found != [cells] else ()
    folders = [lookup.named(name)] if name else lookup.find_all(_LABELS)
    folder = next((each for each in folders if each and each.is_dir() and each != cells), None)
    return tuple(lookup.inside(folder, patterns("*", TABLE_SUFFIXES))) if folder else ()


def _sheet(lookup: Lookup, settings: MemSettings) -> tuple[Path, ...]:
    if settings.phenotype:
        return (lookup.resolve(settings.phenotype, setting="phenotype"),)
    wanted = patterns("samples", TABLE_SUFFIXES)
    # Where several could be meant and nothing asks for one, they are another analysis's.
    if not settings.asks_for_comparison and len(lookup.find_all(wanted)) > 1:
        return ()
    return tuple(filter(None, [lookup.find(wanted, setting="phenotype")]))
