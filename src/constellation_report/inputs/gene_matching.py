"""Matching the genes of a table or a ranked list to those of a collection of gene sets."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from constellation_report.errors import InputError
from constellation_report.formats.gtf import read_gtf
from constellation_report.formats.lines import format_suffix
from constellation_report.formats.matrix import can_name_rows
from constellation_report.formats.names import bare, is_row_numbers
from constellation_report.formats.numbers import mostly_numbers
from constellation_report.formats.table import open_table
from constellation_report.inputs.arguments import text_table, wrong_type
from constellation_report.inputs.gene_ids import (
    damage_notices,
    id_parts,
    likely_cause,
    plain_ids,
    restored_dates,
)
from constellation_report.inputs.gene_sets import Collection, GeneSets
from constellation_report.inputs.gene_tables import Identified, id_kind, identify, orthologs
from constellation_report.inputs.organisms import HUMAN, Organism, find_organism
from constellation_report.notices import Notice, count, examples, notice_of

FEWEST_MATCHED = 0.1
"""Of the data's genes or the collection's, whichever are fewer."""

_STATED_ORGANISM_LEAD = 0.6
_ENOUGH_TO_TELL = 15
_NAMES_IDS = re.compile(r".*(entrez.*|geneid|ncbi(gene)?(id)?)|id|gene")
_KINDS = {
    "symbol": "symbols",
    "entrez": "Entrez ids",
    "ensembl": "Ensembl ids",
    "uniprot": "UniProt ids",
}


@dataclass(frozen=True)
class GeneMap:
    source: Path | str
    table: pd.DataFrame
    """Text. One column has the data's ids and another the sets'; a header is just one more row."""

    def ids(self) -> set[str]:
        return set(plain_ids(self.table.to_numpy().ravel()))


@dataclass(frozen=True)
class GeneMatch:
    names: list[str]
    """Each row's gene as `gene_sets` names it. Names may repeat, or be empty."""
    symbols: list[str]
    """What to show for each row."""
    gene_sets: GeneSets
    """The collection in the data's organism and names."""
    organism: Organism | None = None
    method: str = ""
    """For a report's methods: how the package's tables were used, if they were."""
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class _Rows:
    """The data's rows, as far as the package's tables know them."""

    organism: Organism
    kind: str
    genes: list[str | None]
    symbols: list[str]


@dataclass(frozen=True)
class _SetFile:
    """Each file of sets is taken on its own, since one may be of mouse genes and one of human."""

    chosen: np.ndarray
    """Which of the collection's sets are from this file."""
    genes: list[str]
    known: Identified | None


def read_gene_map(path: Path) -> GeneMap:
    if format_suffix(path) in ("gtf", "gff", "gff3"):
        wanted = ["transcript_id", "gene_id", "gene_name"]
        return GeneMap(path, read_gtf(path, "transcript", wanted[1:])[wanted])
    return GeneMap(path, open_table(path, header=False).frame())


def as_gene_map(gene_map: Any) -> GeneMap | None:
    """A Python caller's gene map."""
    if gene_map is None:
        return None
    if isinstance(gene_map, str | os.PathLike):
        return read_gene_map(Path(gene_map))
    if isinstance(gene_map, Mapping | pd.Series):
        gene_map = pd.DataFrame(list(gene_map.items()))
    if not isinstance(gene_map, pd.DataFrame) or gene_map.empty:
        raise wrong_type(gene_map, "gene_map", "a mapping from the data's ids to the sets' ids")
    return GeneMap("gene_map", text_table(gene_map))


def count_genes(names: Iterable[str], gene_sets: GeneSets, gene_map: GeneMap | None = None) -> int:
    """About how many of these names are genes."""
    ids = plain_ids(names)
    listed = {gene.casefold() for gene in (*gene_sets.genes, *(gene_map.ids() if gene_map else ()))}
    columns = [ids, *id_parts(ids)]
    most = max(len(listed.intersection(map(str.casefold, cells))) for cells in columns)
    if most >= max(_ENOUGH_TO_TELL, FEWEST_MATCHED * min(len(ids), len(listed))):
        return most
    return max(most, *(len(found.genes) if found else 0 for found in map(identify, columns)))


def match_genes(
    ids: Iterable[str],
    collection: Collection,
    *,
    source: Path | str,
    annotations: Mapping[str, Sequence[str]] | None = None,
    gene_map: GeneMap | None = None,
    organism: str = "human",
    as_written: bool = False,
) -> GeneMatch:
    """Match by the ids, by a part of them, or by a column beside them, whichever names genes.

    `organism` only settles ids that fit several. With `as_written`, as in GenePattern, ids that
    match by their spelling get no help from the package's tables.
    """
    own, sets, file = plain_ids(ids), collection.sets, Path(source).name
    listed, notices = set(sets.genes), list[Notice]()
    if gene_map:
        own, notices = _translated(own, listed, gene_map)
    columns = dict(_id_columns(own, {} if gene_map else annotations or {}))
    if not as_written:
        columns, sets, restored = _with_dates_restored(columns, sets)
        listed, notices = set(sets.genes), [*notices, *restored]
    spelled = (c for c in columns if _enough_match(_in_listed_case(columns[c], listed), listed))
    label = next(spelled, None)
    written = columns[label or ""]
    if label:
        notices.append(Notice(f"Genes were matched by {label} of {file}."))
    rows = None if as_written and label is not None else _identified(columns, label, organism)
    if rows:
        match = _by_tables(written, rows, replace(collection, sets=sets))
    else:
        match = _by_spelling(written, sets)
    if not _enough_match(match.names, set(match.gene_sets.genes)):
        raise _mismatch(source, written, sets.genes, collection.name)
    damaged = (*damage_notices(written, file), *damage_notices(list(sets.genes), "the gene sets"))
    return replace(match, notices=(*notices, *match.notices, *damaged))


def _id_columns(
    ids: list[str], annotations: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, list[str]]]:
    """Whatever may name the rows, by its description. Where it has a gap, the row's id stands."""
    parts = zip(
        ("the first part of each id", "the last part of each id"), id_parts(ids), strict=False
    )
    others = (
        (f"the column {heading}", plain_ids(cells))
        for heading, cells in annotations.items()
        # Most lengths and positions are also some gene's Entrez id.
        if can_name_rows(cells)
        and (_NAMES_IDS.fullmatch(bare(heading)) or not mostly_numbers(cells))
    )
    yield "", ids
    for label, cells in (*parts, *others):
        yield label, [_or(cell, own) for cell, own in zip(cells, ids, strict=True)]


def _with_dates_restored(
    columns: dict[str, list[str]], sets: GeneSets
) -> tuple[dict[str, list[str]], GeneSets, list[Notice]]:
    listed, everywhere = set(sets.genes), dict[str, str]()
    for label, cells in columns.items():
        if restored := restored_dates(cells, listed):
            columns = columns | {label: [restored.get(cell, cell) for cell in cells]}
            everywhere |= restored
    if restored := restored_dates(list(sets.genes), set().union(*columns.values())):
        sets = _in_other_names(sets, [(slice(None), {a: [b] for a, b in restored.items()})])
    pairs = tuple(f"{date} as {gene}" for date, gene in (everywhere | restored).items())
    text = f"Restored: {count(len(pairs), 'gene name')} that a spreadsheet had turned into a date."
    return columns, sets, notice_of(text, pairs)


def _by_spelling(ids: list[str], sets: GeneSets) -> GeneMatch:
    recased = _in_listed_case(ids, set(sets.genes))
    changed = sorted({f"{a} as {b}" for a, b in zip(ids, recased, strict=True) if a != b})
    text = f"Letter case was ignored to match {count(len(changed), 'gene')} to the gene sets."
    return GeneMatch(recased, recased, sets, notices=tuple(notice_of(text, changed)))


def _identified(columns: Mapping[str, list[str]], spelled: str | None, stated: str) -> _Rows | None:
    """Each row's gene by its surest id that is known, and the file's own symbol for it if any."""
    expected = find_organism(stated) or HUMAN
    options = {} if expected == HUMAN else {"lead": _STATED_ORGANISM_LEAD}
    found = [
        (cells, known)
        for cells in columns.values()
        if (known := identify(cells, expected, **options))
    ]
    if not found:
        return None
    # Symbols change and are shared between organisms, so numbered ids come first.
    found.sort(key=lambda each: each[1].kind == "symbol")
    organism, own = found[0][1].organism, columns[""]
    genes: list[str | None] = [None] * len(own)
    for cells, known in found:
        if known.organism == organism:
            genes = [gene or known.genes.get(cell) for gene, cell in zip(genes, cells, strict=True)]
    named = next((cells for cells, known in found if known.kind == "symbol"), None)
    if named is None and spelled is not None and id_kind(columns[spelled]) == "symbol":
        named = columns[spelled]
    if named is own:
        return _Rows(organism, found[0][1].kind, genes, own)
    symbols = [
        (name != written and name) or gene or written
        for name, gene, written in zip(named or own, genes, own, strict=True)
    ]
    return _Rows(organism, found[0][1].kind, genes, symbols)


def _set_files(collection: Collection, expected: Organism) -> Iterator[_SetFile]:
    sets = collection.sets
    for origin in np.unique(collection.origins):
        chosen = collection.origins == origin
        genes = list(sets.genes[np.unique(sets.members[chosen].indices)])
        yield _SetFile(chosen, genes, identify(genes, expected))


def _by_tables(written: list[str], rows: _Rows, collection: Collection) -> GeneMatch:
    """The sets under the data's own ids if both are `alike`, and otherwise under its symbols."""
    files = list(_set_files(collection, rows.organism))
    known = [file.known for file in files if file.known]
    foreign = sorted({each.organism.name for each in known} - {rows.organism.name})
    alike = not foreign and all(_enough_match(written, set(file.genes)) for file in files)
    names = written if alike else rows.symbols
    links = [(file.chosen, _links(file, written, names, rows, keep_ids=alike)) for file in files]
    matched = _in_other_names(collection.sets, links)
    shown = {n: gene for each in known if each.kind != "symbol" for n, gene in each.genes.items()}
    shown |= dict(zip(names, rows.symbols, strict=True))
    symbols = {gene: shown[gene] for gene in matched.genes if shown.get(gene, gene) != gene}
    method = f"Genes were recognised as {rows.organism.name} {_KINDS[rows.kind]}"
    if foreign:
        method += (
            f", and matched to the sets' {' and '.join(foreign)} genes through their orthologs "
            "(HCOP, as in babelgene 22.9)"
        )
    present = set(names)
    renamed = tuple(
        f"{gene} as {found[0]}"
        for file, (_, targets) in zip(files, links, strict=True)
        if file.known and (file.known.organism, file.known.kind) == (rows.organism, "symbol")
        for gene, found in targets.items()
        if found and found[0] != gene and found[0] in present
    )
    text = f"Matched under a former or newer symbol: {count(len(renamed), 'gene')} of the sets."
    notices = (*([] if alike else [Notice(f"{method}.")]), *notice_of(text, renamed))
    return GeneMatch(
        names, rows.symbols, replace(matched, symbols=symbols), rows.organism, f"{method}.", notices
    )


def _links(
    file: _SetFile, written: list[str], names: Sequence[str], rows: _Rows, *, keep_ids: bool
) -> dict[str, Sequence[str]]:
    """What each gene of the sets is called in the data, or would be if it were measured."""
    genes, known = file.genes, file.known
    by_spelling = dict(zip(_in_listed_case(written, set(genes)), names, strict=True))
    by_spelling |= dict(zip(names, names, strict=True))
    tabled = known.genes if known else {}
    is_foreign = known is not None and known.organism != rows.organism
    own = orthologs(tabled.values(), known.organism, rows.organism) if known else {}
    wanted = {gene for found in own.values() for gene in found}
    by_gene: dict[str | None, dict[str, None]] = {}
    for row_gene, name in zip(rows.genes, names, strict=True):
        if row_gene in wanted:
            by_gene.setdefault(row_gene, {})[name] = None
    links: dict[str, Sequence[str]] = {}
    for gene in genes:
        if is_foreign and gene in tabled:
            links[gene] = [name for each in own[tabled[gene]] for name in by_gene.get(each, [each])]
        elif gene in by_spelling:
            links[gene] = [by_spelling[gene]]
        elif gene in tabled:
            links[gene] = list(by_gene.get(tabled[gene], [gene if keep_ids else tabled[gene]]))
        elif is_foreign:
            links[gene] = []
    return links


def _in_other_names(
    sets: GeneSets, parts: Sequence[tuple[Any, Mapping[str, Sequence[str]]]]
) -> GeneSets:
    """For each choice of rows, the sets with these names in place of their genes' own."""
    if all(list(found) == [gene] for _, links in parts for gene, found in links.items()):
        return sets
    targets = [[links.get(gene, (gene,)) for gene in sets.genes] for _, links in parts]
    genes = pd.Index(sorted({name for part in targets for found in part for name in found}), object)
    pieces, rows = [], np.arange(len(sets.names))
    for (chosen, _), part in zip(parts, targets, strict=True):
        columns = genes.get_indexer([name for found in part for name in found])
        starts = np.cumsum([0, *map(len, part)])
        links = csr_array((np.ones(len(columns)), columns, starts), (len(part), len(genes)))
        pieces.append(sets.members[rows[chosen]] @ links)
    order = np.argsort(np.concatenate([rows[chosen] for chosen, _ in parts]))
    used = np.unique(np.concatenate([piece.indices for piece in pieces]))
    members = vstack(pieces, "csr")[order][:, used]
    members.sum_duplicates()
    members.data[:] = 1
    return replace(sets, genes=genes[used], members=members)


def _enough_match(ids: Iterable[str], listed: set[str]) -> bool:
    ours = set(ids)
    return len(ours & listed) >= max(1, FEWEST_MATCHED * min(len(ours), len(listed)))


def _in_listed_case(ids: list[str], listed: set[str]) -> list[str]:
    """The ids in the collection's letter case, if most that can match do so only that way."""
    exact = len(listed.intersection(ids))
    if 2 * exact >= min(len(ids), len(listed)):
        return ids
    theirs = _by_sole_spelling(listed)
    if sum(map(theirs.__contains__, map(str.casefold, ids))) <= exact:
        return ids
    pairs = {
        name: theirs[key]
        for key, name in _by_sole_spelling(set(ids)).items()
        if key in theirs and name not in listed
    }
    return [pairs.get(name, name) for name in ids] if len(pairs) > exact else ids


def _by_sole_spelling(names: set[str]) -> dict[str, str]:
    """Each name by its letters, unless another name differs from it only in their case."""
    keys = list(map(str.casefold, names))
    uses = Counter(keys)
    return {key: name for key, name in zip(keys, names, strict=True) if uses[key] == 1}


def _or(name: str, otherwise: str) -> str:
    return otherwise if name in ("", "NA", "na", "N/A", "nan", "-", "---", "?", ".") else name


def _translated(
    ids: list[str], listed: set[str], gene_map: GeneMap
) -> tuple[list[str], list[Notice]]:
    targets: dict[str, set[str]] = {}
    for ours, theirs in zip(*_map_columns(gene_map, set(ids), listed), strict=True):
        if _or(theirs, ""):
            targets.setdefault(ours, set()).add(theirs)
    name = Path(gene_map.source).name
    absent = [gene for gene in dict.fromkeys(ids) if gene not in targets]
    several = [gene for gene in dict.fromkeys(ids) if len(targets.get(gene, ())) > 1]
    unique = {gene: min(found) for gene, found in targets.items() if len(found) == 1}
    return [unique.get(gene, gene) for gene in ids], notice_of(
        f"Not in {name}, and kept as written: {count(len(absent), 'id')}.", absent
    ) + notice_of(
        f"Given several genes by {name}, so kept as written: {count(len(several), 'id')}.", several
    )


def _map_columns(gene_map: GeneMap, ids: set[str], listed: set[str]) -> tuple[list[str], list[str]]:
    """The map's column that is most like the data's ids, and the other most like the sets'."""
    columns = [plain_ids(cells) for cells in gene_map.table.to_numpy().T[:50]]
    if len(columns) > 2 and is_row_numbers(columns[0][0], columns[0][1:]):
        columns = columns[1:]
    ours = max(columns, key=lambda cells: len(ids.intersection(cells)), default=[])
    if len(columns) < 2 or ids.isdisjoint(ours):
        raise InputError(
            "it has only one column."
            if len(columns) == 1
            else f"it has none of the data's ids, such as {examples(sorted(ids)[:3])}.",
            "Give two columns: the data's id, then the gene sets' id.",
            path=gene_map.source,
        )
    folded = {gene.casefold() for gene in listed}
    others = [cells for cells in columns if cells is not ours]
    return ours, max(others, key=lambda cells: len(folded.intersection(map(str.casefold, cells))))


def _mismatch(
    source: Path | str, ids: Sequence[str], genes: pd.Index, sets_name: str
) -> InputError:
    ours, listed = dict.fromkeys(ids), set(genes)
    unmatched = [name for name in ours if name not in listed]
    unmeasured = [name for name in genes if name not in ours]
    matched = len(ours) - len(unmatched)
    return InputError(
        f"{f'only {matched:,}' if matched else 'none'} of its {count(len(ours), 'gene')} match the "
        f"{len(genes):,} in {sets_name}. It has names such as {examples(unmatched[:3])}, and the "
        f"sets have {examples(unmeasured[:3])}. {likely_cause(unmatched, unmeasured)}",
        "Use gene sets of the data's species and kind of id, or translate the ids with a table "
        "in the setting gene_map.",
        path=source,
    )
