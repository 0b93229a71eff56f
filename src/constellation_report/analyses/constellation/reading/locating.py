"""Which files a constellation is made from."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import escape
from itertools import islice, takewhile
from pathlib import Path, PurePath

from constellation_report.analyses.constellation.settings import (
    DATA_SETTINGS,
    ConstellationSettings,
)
from constellation_report.analyses.interface import Files
from constellation_report.errors import InputError, Problems
from constellation_report.formats.lines import format_suffix
from constellation_report.inputs.named_sets import SET_FILES, locate_sets
from constellation_report.notices import examples
from constellation_report.project.lookup import TABLE_SUFFIXES, Lookup, any_name, patterns


def _named(stem: str, *suffixes: str) -> tuple[str, ...]:
    """Also `expression.tpm.tsv`."""
    return (*patterns(stem, suffixes), *patterns(f"{stem}.*", suffixes))


def _expression(stem: str) -> tuple[str, ...]:
    """A table, a file of cells, or a folder."""
    return (stem, *_named(stem, "gct", "h5ad", "h5", *TABLE_SUFFIXES))


_NF_CORE = ("*.merged.gene_counts_length_scaled.tsv",), ("*.merged.gene_counts.tsv",)
# The first of these that has a match gives the data.
_DATA: Sequence[Mapping[str, Sequence[str]]] = (
    {"expression": _expression("expression"), "scores": _named("scores", "gct", *TABLE_SUFFIXES)},
    {"matrix": any_name("gct")},
    {"expression": _expression("counts")},
    {"ranked": _named("ranked", "rnk", *TABLE_SUFFIXES)},
    {"ranked": any_name("rnk")},
    *({"expression": wanted} for wanted in _NF_CORE),
)
_PHENOTYPE = (*any_name("cls"), *_named("samples", *TABLE_SUFFIXES))
_OTHER_SHEETS = tuple(
    each
    for stem in ("sample*sheet", "metadata", "coldata")
    for each in patterns(stem, TABLE_SUFFIXES)
)
_SELECTION_ENDINGS = tuple(f".{suffix}" for suffix in (*TABLE_SUFFIXES, "xls", "grp", "gz"))

# In a folder of samples, too, the first kind that has a match is used.
_CELL_FILES = (("*.h5ad",), ("*matrix.h5", "*matrices_h5.h5"), ("*matrix.mtx",), ("*.h5",))
_TRANSCRIPT_FILES = ("*quant.sf", "*abundance.tsv", "*.sf")
_SAMPLE_FILES = (
    *_NF_CORE,
    ("*.genes.results",),
    ("*.isoforms.results",),
    ("*quant.sf",),
    ("*abundance.tsv",),
    ("*.sf",),
    ("*readspergene.out.tab",),
    ("*t_data.ctab",),
    ("*abund*.tab", "*abund*.txt", "*abund*.tsv"),
    patterns("*", ("tab", "count", "counts", "htseq", "out", "featurecounts", *TABLE_SUFFIXES)),
    ("*.gtf",),
)
_GENES_OF_TRANSCRIPTS = (patterns("*tx2gene*", TABLE_SUFFIXES), ("t2g.*",), ("*.gtf",))
_NOT_A_SAMPLE = re.compile(
    r"summary|readme|manifest|md5|tx2gene|^t2g\.|^samples?(heet|_sheet)?\.|metadata"
    r"|log(\.final|\.progress)?\.out|sj\.out|^ambig_info|^flendist|abundance\.h5|molecule_info"
)
_TOOL_ENDING = re.compile(
    r"([._-]?ReadsPerGene|[._-](out|c?tab|genes?|isoforms|results|quant|sf|abund(ance)?s?|t_data"
    r"|counts?|htseq|featurecounts|salmon|kallisto|rsem|star|stringtie|txt|tsv|csv|xlsx|gz|h5(ad)?"
    r"|gtf|transcripts|rna_seq|augmented"
    r"|mtx|matrix|(filtered|raw)_(feature|gene)_bc))+$",
    re.IGNORECASE,
)
_RAW = re.compile(r"raw_(feature|gene)_bc|/raw/[^/]*$")
_DEEPEST = 5
_MOST_FOLDERS = 50_000

TRIGGERS = tuple(pattern for roles in _DATA for wanted in roles.values() for pattern in wanted)
COMPANIONS = (*_PHENOTYPE, *SET_FILES)
SAMPLE_ROLES = ("sample_files", "cell_files")
"""These have a file, or several, for each sample."""
DATA_ROLES = ("expression", "scores", "matrix", "ranked", "annotated", *SAMPLE_ROLES)
"""`matrix` is a lone GCT file, whose rows tell what it holds. `annotated` is an AnnData file."""

Finder = Callable[[Lookup, ConstellationSettings], Files]


class Located(dict[str, tuple[Path, ...]]):
    """The files by role. A role that cannot be filled has none, and its error waits in `missing`.

    Loading raises those errors with the problems of the other files, so that all show at once.
    """

    missing: Sequence[InputError] = ()

    @staticmethod
    def missing_from(files: Files) -> Sequence[InputError]:
        return files.missing if isinstance(files, Located) else ()


def locate(lookup: Lookup, settings: ConstellationSettings) -> Located:
    files, problems = Located(), Problems()

    def add(role: str, find: Finder) -> None:
        found: Files = {role: ()}
        with problems.gather():
            found = find(lookup, settings)
        files.update(found)

    add("matrix", _data)
    has_own_sheet = "annotated" in files and not settings.phenotype
    if "ranked" not in files and not (has_own_sheet and not lookup.find_all(_PHENOTYPE)):
        add("phenotype", _phenotype)
    add("gene_sets", _gene_sets)
    add("gene_map", _gene_map)
    add("select", _selection)
    if not any(files.get(role) for role in DATA_ROLES):
        # With no data, nothing can be matched.
        problems.raise_any()
    files.missing = problems.errors
    return files


def locate_for_ranked(lookup: Lookup, settings: ConstellationSettings) -> Files:
    """What another analysis's genes are tested against. Built-in sets must be asked for."""
    if not (settings.gene_sets or lookup.find_all(SET_FILES)):
        return {}
    found = (find(lookup, settings) for find in (_gene_sets, _gene_map, _selection))
    return {role: paths for files in found for role, paths in files.items()}


def lone_counts(lookup: Lookup, settings: ConstellationSettings) -> Path | None:
    """The data, if it is a table that only the name `counts.*` makes ours."""
    with suppress(InputError):
        paths = next(iter(_data(lookup, settings).values()))
        if not settings.expression and _fits(paths[0], _named("counts", *TABLE_SUFFIXES)):
            return paths[0]
    return None


def has_only_counts(lookup: Lookup, settings: ConstellationSettings) -> bool:
    """With no sheet, `counts.*` may as well count the cells in clusters, or the reads in peaks."""
    own = set(lookup.inside(lookup.own, (*TRIGGERS, *COMPANIONS)))
    counts = lookup.inside(lookup.own, ("counts", *_named("counts", *TABLE_SUFFIXES)))
    has_sheet = settings.phenotype or lookup.find_all((*_PHENOTYPE, *_OTHER_SHEETS))
    return own == set(counts) and not has_sheet


def names_a_file(entry: str) -> bool:
    """Whether an entry of the setting `select` is a file, and not the names of sets."""
    return entry.strip().lower().endswith(_SELECTION_ENDINGS)


def sample_names(paths: Sequence[PurePath]) -> list[str]:
    """What tells the samples' files apart, without the endings that tools add."""
    # The folders above them all say nothing, and must not: the project may lie anywhere.
    levels = zip(*(path.parts[:-1] for path in paths), strict=False)
    above = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    parts = [[_TOOL_ENDING.sub("", part) for part in path.parts[above:] or [""]] for path in paths]
    common = set(parts[0]).intersection(*parts)
    own = [list(dict.fromkeys(part for part in each if part not in common)) for each in parts]
    for kept in range(1, _DEEPEST + 1):
        if len(set(names := ["_".join(each[-kept:]) for each in own])) == len(paths):
            break
    return [name or each[0] for name, each in zip(names, parts, strict=True)]


def _data(lookup: Lookup, settings: ConstellationSettings) -> Files:
    for role in DATA_SETTINGS:
        if name := getattr(settings, role):
            return _expanded(lookup, settings, role, lookup.resolve(name, setting=role))
    for folders in ((lookup.own,), lookup.shared):
        for roles in _DATA:
            if "ranked" in roles and folders != lookup.shared and _has_samples(lookup):
                continue
            found = [
                (role, path)
                for role, wanted in roles.items()
                for folder in folders
                for path in lookup.inside(folder, wanted)
            ]
            found = [each for each in found if not each[1].is_dir()] or found
            if len(found) > 1:
                raise InputError(
                    f"{len(found)} files could be the data: {examples(path for _, path in found)}.",
                    "Keep one of them, or name one in the setting expression, scores or ranked.",
                    path=lookup.own,
                )
            if found:
                return _expanded(lookup, settings, *found[0])
    example = "counts.csv, counts.h5ad, expression.csv, scores.csv, ranked.csv or a GCT file"
    raise _missing(lookup, "expression or scores", example, "expression")


def _has_samples(lookup: Lookup) -> bool:
    """A sheet of the comparison's own asks for the shared samples, before any ranked list."""
    data = [
        name for roles in _DATA if "ranked" not in roles for each in roles.values() for name in each
    ]
    shared = (lookup.inside(folder, data) for folder in lookup.shared)
    return bool(lookup.inside(lookup.own, _PHENOTYPE)) and any(shared)


def _expanded(lookup: Lookup, settings: ConstellationSettings, role: str, path: Path) -> Files:
    """The files that a folder of expression holds, and a file under the role of its format."""
    if role != "expression":
        return {role: (path,)}
    suffix = format_suffix(path)
    if suffix == "mtx":
        return {"cell_files": _run_files(lookup, path)}
    if not path.is_dir():
        return {{"h5ad": "annotated", "h5": "cell_files"}.get(suffix, role): (path,)}
    folders = list(islice(_folders(lookup, path, _DEEPEST), _MOST_FOLDERS))
    if cells := _filtered(lookup, folders):
        if len(cells) == 1:
            return _expanded(lookup, settings, role, cells[0])
        return {"cell_files": tuple(file for each in cells for file in _run_files(lookup, each))}
    found = _first_kind(lookup, folders, _SAMPLE_FILES)
    if not found:
        raise InputError(
            "this folder holds no file of counts.",
            "Give it a file or a folder for each sample, as salmon, kallisto, RSEM, StringTie, "
            "STAR, htseq-count, featureCounts or Cell Ranger wrote it.",
            path=path,
        )
    if len(found) == 1:
        return {role: (found[0],)}
    if settings.gene_map or not _fits(found[0], _TRANSCRIPT_FILES):
        return {"sample_files": tuple(found)}
    for wanted in _GENES_OF_TRANSCRIPTS:
        if maps := lookup.inside(path, wanted) or lookup.find_all(wanted):
            return {"sample_files": tuple(found), "gene_map": (maps[0],)}
    summed = _first_kind(lookup, folders, [("*quant.genes.sf",)])
    return {"sample_files": tuple(summed if len(summed) == len(found) else found)}


def _folders(lookup: Lookup, folder: Path, depth: int) -> Iterator[Path]:
    yield folder
    for entry in lookup.survey.entries(folder) if depth else ():
        if entry.is_dir():
            yield from _folders(lookup, entry, depth - 1)


def _first_kind(
    lookup: Lookup, folders: Sequence[Path], kinds: Sequence[Sequence[str]]
) -> list[Path]:
    for wanted in kinds:
        found = [path for folder in folders for path in lookup.inside(folder, wanted)]
        if found := [path for path in found if not _NOT_A_SAMPLE.search(path.name.lower())]:
            return found
    return []


def _fits(path: Path, wanted: Sequence[str]) -> bool:
    return any(fnmatchcase(path.name.lower().removesuffix(".gz"), each) for each in wanted)


def _filtered(lookup: Lookup, folders: Sequence[Path]) -> list[Path]:
    """Files of cells. Cell Ranger's raw matrices also hold the empty droplets."""
    for is_raw in (False, True):
        for wanted in _CELL_FILES:
            found = _first_kind(lookup, folders, [wanted])
            if found := [path for path in found if bool(_RAW.search(path.as_posix())) == is_raw]:
                return found
    return []


def _run_files(lookup: Lookup, matrix: Path) -> tuple[Path, ...]:
    """A `matrix.mtx` is followed by its features and its barcodes."""
    if format_suffix(matrix) != "mtx":
        return (matrix,)
    prefix = escape(matrix.name.lower().partition("matrix.mtx")[0])
    files = [matrix]
    for stems in (("features", "genes"), ("barcodes",)):
        if not (found := lookup.inside(matrix.parent, [f"{prefix}{stem}.tsv" for stem in stems])):
            raise InputError(
                f"there is no {stems[0]}.tsv beside it.",
                "Give the whole folder that Cell Ranger wrote.",
                path=matrix,
            )
        files.append(found[0])
    return tuple(files)


def _phenotype(lookup: Lookup, settings: ConstellationSettings) -> Files:
    if settings.phenotype:
        return {"phenotype": (lookup.resolve(settings.phenotype, setting="phenotype"),)}
    for wanted in (_PHENOTYPE, _OTHER_SHEETS):
        if found := lookup.find(wanted, setting="phenotype"):
            return {"phenotype": (found,)}
    raise _missing(lookup, "phenotype", "a CLS file or a sample sheet, samples.csv", "phenotype")


def _gene_sets(lookup: Lookup, settings: ConstellationSettings) -> Files:
    return {"gene_sets": locate_sets(lookup, settings.gene_sets)}


def _gene_map(lookup: Lookup, settings: ConstellationSettings) -> Files:
    name = settings.gene_map
    return {"gene_map": (lookup.resolve(name, setting="gene_map"),)} if name else {}


def _selection(lookup: Lookup, settings: ConstellationSettings) -> Files:
    found = [
        lookup.resolve(name, setting="select") for name in settings.select if names_a_file(name)
    ]
    return {"select": tuple(found)} if found else {}


def _missing(lookup: Lookup, what: str, example: str, setting: str) -> InputError:
    return InputError(
        f"no {what} found.",
        f"Add {example} to this folder, or name the file in the setting {setting}.",
        path=lookup.own,
    )
