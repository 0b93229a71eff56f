"""Which genes of which organism a list of ids names, by the tables in the package.

A gene is known here by its symbol in its organism's table.
`scripts/gene_data.py` derives the tables.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from constellation_report.formats.names import is_row_numbers
from constellation_report.inputs.organisms import HUMAN, WITH_TABLES, Organism

IdKind = Literal["symbol", "entrez", "ensembl", "uniprot"]

_FORMS: dict[IdKind, re.Pattern[str]] = {
    "entrez": re.compile(r"\d+"),
    "ensembl": re.compile(r"ENS[A-Z]*G\d+|FBgn\d+|WBGene\d+|Y[A-P][LR]\d{3}[CW](-[A-Z])?"),
    "uniprot": re.compile(r"[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2}"),
}
_JUDGED = 2000
"""This many ids, spread over a list, settle its kind and organism."""
_FEWEST_KNOWN = {"symbol": 0.2, "entrez": 0.5, "ensembl": 0.05, "uniprot": 0.2}
"""Tables of other organisms hold only genes with orthologs, and any number may be an Entrez id."""
_AS_GOOD = 0.97
_SPELLED_AS_HUMAN = ("rhesus", "pig", "cow", "dog", "chicken")
_FEWEST_OWN_SYMBOLS = 3


@dataclass(frozen=True)
class Identified:
    organism: Organism
    kind: IdKind
    genes: Mapping[str, str]
    """The gene of each id that has one."""


def identify(
    ids: Iterable[str], expected: Organism = HUMAN, lead: float = _AS_GOOD
) -> Identified | None:
    """None if too few are known. `expected` wins if it knows `lead` of what the best one knows."""
    distinct = sorted(set(ids) - {""})
    judged = distinct[:: len(distinct) // _JUDGED + 1]
    kind = id_kind(judged)
    if not judged or (kind == "entrez" and is_row_numbers("", [*filter(str.isdecimal, distinct)])):
        return None
    # Symbols that have lost their capitals would otherwise look like a frog's.
    caseless = kind == "symbol" and sum(map(str.islower, judged)) > 0.9 * len(judged)
    hits, sample = {}, pa.array(judged, pa.string())
    for organism in (HUMAN,) if kind == "uniprot" else dict.fromkeys((expected, *WITH_TABLES)):
        if organism in WITH_TABLES:
            hits[organism] = _hits(sample, organism, kind, caseless)
            if hits[organism] >= _AS_GOOD * len(judged):
                break
    most = max(hits.values())
    organism = next(o for o, n in hits.items() if n >= most * (lead if o == expected else _AS_GOOD))
    # A whole annotation, pseudogenes and all, has few that are known but most of the table.
    covers_table = most * len(distinct) / len(judged) > 0.7 * len(_ids(organism, kind))
    if most < max(_FEWEST_KNOWN[kind] * len(judged), 1) and not covers_table:
        return None
    genes = _genes_of(distinct, organism, kind, caseless)
    if (organism, kind) == (HUMAN, "symbol") and (other := _owner_of_the_rest(distinct, genes)):
        organism, genes = other, _genes_of(distinct, other, kind, caseless)
    return Identified(organism, kind, genes)


def _hits(ids: pa.Array, organism: Organism, kind: IdKind, caseless: bool = False) -> int:
    known = _ids(organism, kind)
    return pc.is_in(pc.utf8_lower(known) if caseless else known, ids).true_count


def _genes_of(
    ids: Sequence[str], organism: Organism, kind: IdKind, caseless: bool
) -> dict[str, str]:
    """The gene of each of these distinct ids that the organism's table knows."""
    asked, known = pa.array(ids, pa.string()), _ids(organism, kind)
    places = pc.index_in(asked, known)
    if caseless:
        places = pc.coalesce(places, pc.index_in(asked, pc.utf8_lower(known)))
    found = _owners(organism, kind).take(places).to_pylist()
    genes = {name: gene for name, gene in zip(ids, found, strict=True) if gene}
    return genes | _renamed(ids, genes, organism, caseless) if kind == "symbol" else genes


def _owner_of_the_rest(ids: Sequence[str], human: Mapping[str, str]) -> Organism | None:
    """Nine in ten of a pig's symbols are human ones too. Those that no human gene has tell."""
    rest = pa.array([name for name in ids if name not in human], pa.string())
    if len(rest) < _FEWEST_OWN_SYMBOLS or any(name.startswith("HLA-") for name in human):
        return None
    rest = rest.filter(pc.invert(pc.is_in(rest, _ids(HUMAN, "former"))))
    others = (each for each in WITH_TABLES if each.name in _SPELLED_AS_HUMAN)
    own = {each: _hits(rest, each, "symbol") for each in others}
    best = max(own, key=own.__getitem__)
    # The tables lack most unnamed genes. A mouse's symbols in capitals fit a few by chance.
    named = sum(not name.startswith(("ENS", "LOC")) for name in rest.to_pylist())
    return best if own[best] >= max(_FEWEST_OWN_SYMBOLS, named / 10) else None


def orthologs(genes: Iterable[str], source: Organism, target: Organism) -> dict[str, Sequence[str]]:
    """Each gene's counterparts in another organism, by way of their human orthologs."""
    if source == target:
        return {gene: (gene,) for gene in genes}
    if source == HUMAN:
        return {gene: _by_id(target, "human").get(gene, ()) for gene in genes}
    human = _grouped(_owners(source, "human"), _ids(source, "human"))
    onward = orthologs(_ids(source, "human").to_pylist(), HUMAN, target)
    return {gene: sorted({g for h in human.get(gene, ()) for g in onward[h]}) for gene in genes}


def _renamed(
    ids: Sequence[str], genes: Mapping[str, str], organism: Organism, caseless: bool
) -> dict[str, str]:
    """Unknown symbols that are another name of just one gene which the list lacks.

    Only human genes have their former symbols here. Other vertebrates' follow those, letter case
    aside.
    """
    if organism.name in ("fly", "worm", "yeast"):
        return {}
    unknown = [name for name in ids if name not in genes]
    spelled = [name.upper() if caseless or organism != HUMAN else name for name in unknown]
    asked = pa.array(spelled, pa.string())
    is_asked = pc.is_in(_ids(HUMAN, "former"), asked)
    human = _grouped(*(column(HUMAN, "former").filter(is_asked) for column in (_ids, _owners)))
    if organism != HUMAN:
        human |= {
            name: [name]
            for name in asked.filter(pc.is_in(asked, _ids(HUMAN, "symbol"))).to_pylist()
        }
    own = orthologs({gene for found in human.values() for gene in found}, HUMAN, organism)
    options = {
        name: {gene for found in human[key] for gene in own[found]}
        for name, key in zip(unknown, spelled, strict=True)
        if key in human
    }
    renamed: dict[str, str] = {}
    # SEPT2 is also a name of SEPTIN6, which SEPT6 claims in the first round.
    for _ in range(2):
        taken = {*genes.values(), *renamed.values()}
        free = {name: found - taken for name, found in options.items() if name not in renamed}
        sole = {name: min(found) for name, found in free.items() if len(found) == 1}
        claims = Counter(sole.values())
        renamed |= {name: gene for name, gene in sole.items() if claims[gene] == 1}
    return renamed


def id_kind(ids: Sequence[str]) -> IdKind:
    """By their form alone. Whatever is no other kind may be symbols."""
    for kind, form in _FORMS.items():
        if 2 * sum(form.fullmatch(name) is not None for name in ids) > len(ids):
            return kind
    return "symbol"


@cache
def _column(organism: Organism, name: str) -> pa.Array:
    with pq.ParquetFile(organism.table) as file:
        return file.read([name], use_threads=False)[name].combine_chunks()


def _ids(organism: Organism, column: str) -> pa.Array:
    values = _column(organism, column)
    return values if column == "symbol" else values.flatten()


def _owners(organism: Organism, column: str) -> pa.Array:
    """The gene of each of `_ids`."""
    symbols = _column(organism, "symbol")
    if column == "symbol":
        return symbols
    return symbols.take(_column(organism, column).value_parent_indices())


@cache
def _by_id(organism: Organism, column: str) -> Mapping[str, Sequence[str]]:
    return _grouped(_ids(organism, column), _owners(organism, column))


def _grouped(keys: pa.Array, values: pa.Array) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in zip(keys.to_pylist(), values.to_pylist(), strict=True):
        groups[key].append(value)
    return dict(groups)
