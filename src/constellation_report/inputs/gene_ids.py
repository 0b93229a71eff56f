"""What gene identifiers look like, and what goes wrong with them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date, timedelta
from itertools import islice

from constellation_report.notices import Notice, count, notice_of

# An Ensembl or RefSeq version, or the .0 that a number gains on its way through a data frame.
_DECORATED = re.compile(r"(ENS[A-Z]*[0-9]{6,}|[NX][MRP]_[0-9]+)\.[0-9]+|([0-9]+)\.0")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|mär|okt|dez)"
_DAMAGED = re.compile(
    rf"\d{{1,2}}[-/. ]+{_MONTH}[a-z]*\.?(?:[-/ ]\d{{2,4}})?|{_MONTH}t?[-/ ]\d{{1,2}}"
    r"|\d{4}-\d\d-\d\d(?:[ T][\d:]+)?|\d{1,2}[/.]\d{1,2}[/.]\d{2,4}|\d[.,]\d+E\+\d+",
    re.IGNORECASE,
)
_NAMED_DATE = re.compile(
    rf"(?:(\d\d?)[-/. ]+({_MONTH})[a-z]*\.?(?:[-/ ]\d{{2,4}})?"
    rf"|({_MONTH})t?[-/ ](\d\d?))",
    re.IGNORECASE,
)
_MONTHS = {"mar": 3, "mrz": 3, "mär": 3, "sep": 9, "dec": 12, "dez": 12}
_DATE_GENES = {
    **{(9, n): [(f"SEPTIN{n}", f"SEPT{n}")] for n in (*range(1, 13), 14)},
    **{(3, n): [(f"MARCHF{n}", f"MARCH{n}")] for n in range(3, 12)},
    **{(3, n): [(f"MARCHF{n}", f"MARCH{n}"), (f"MTARC{n}", f"MARC{n}")] for n in (1, 2)},
    (9, 15): [("SELENOF", "SEP15")],
    (12, 1): [("DELEC1", "DEC1")],
}
"""By month and day, the genes that a spreadsheet turns into that date, under all their names."""
# ENSG…|TP53, TP53|7157, ENSG…_TP53, TP53 (7157), and the gene- or gene: of a GFF3 file.
_JOINED = re.compile(
    r"([^|]*)\|([^|]*)(?:\|.*)?|(ENS[A-Z]*\d+(?:\.\d+)?)[_:;/ -]+(?!PAR_Y)(.+)|(.+?) ?\((.+)\)"
    r"|(.+?)[_:;](ENS[A-Z]*\d+(?:\.\d+)?)|gene[-:](.+)"
)
_TRANSCRIPT = re.compile(
    r"ENS[A-Z]*T\d|(rna-)?[NX][MR]_\d|FBtr\d|M?STRG\.\d+\.\d|AT\wG\d+\.\d|uc\d{3}[a-z]|TRINITY.*_i\d"
)
_WORM_GENE = re.compile(r"[a-z]+-\d")
_DAY_NUMBER = re.compile(r"[34]\d{4}")
_KINDS = {
    "mouse Ensembl ids": r"ENSMUS[GT]\d+",
    "human Ensembl gene ids": r"ENSG\d+",
    "Ensembl ids": r"ENS[A-Z]*\d+",
    "Entrez ids": r"\d+",
    "RefSeq ids": r"[NX][MRP]_\d+",
    "probe ids": r".*_[as]t|ILMN_\d+|A_\d+_P\d+",
    "the names of gene sets": r"[A-Za-z]{2,}[_: ].{5,}",
    "human gene symbols": r"[A-Z][A-Z0-9-]+",
    "mouse or rat gene symbols": r"[A-Z][a-z0-9-]+",
}


def plain_ids(ids: Iterable[str]) -> list[str]:
    """The ids without version suffixes."""
    return [
        found[1] or found[2] if "." in name and (found := _DECORATED.fullmatch(name)) else name
        for name in ids
    ]


def are_transcripts(ids: Sequence[str]) -> bool:
    some = ids[:: 1 + len(ids) // 200]
    return 2 * sum(bool(_TRANSCRIPT.match(name)) for name in some) > len(some)


def id_parts(ids: Sequence[str]) -> list[list[str]]:
    """Where ids join two names, as `ID|SYMBOL` does: the first of each, and the second."""
    if not any(map(_JOINED.fullmatch, ids[:: len(ids) // 200 + 1])):
        return []
    found = zip(ids, map(_JOINED.fullmatch, ids), strict=True)
    parts = [
        [p for p in each.groups() if p is not None] if each else [name] for name, each in found
    ]
    if 20 * sum(names != [name] for names, name in zip(parts, ids, strict=True)) < len(ids):
        return []
    return [plain_ids(names[end].strip() for names in parts) for end in (0, -1)]


def restored_dates(ids: Sequence[str], others: Collection[str]) -> dict[str, str]:
    """The gene behind each name that a spreadsheet made a date, where only one fits.

    It is spelled as among `others`, if it is there.
    """
    damaged = _damaged(ids)
    if not damaged:
        return {}
    present = Counter(map(str.upper, ids))
    symbols = sum(not name.isdigit() for name in ids) - len(damaged)
    is_upper = 2 * sum(map(str.isupper, ids)) >= symbols
    restored = {}
    for name, readings in _dates(damaged).items():
        genes = [gene for reading in readings for gene in _DATE_GENES.get(reading, ())]
        genes = [gene for gene in genes if not any(map(present.__contains__, gene))]
        if len(genes) == 1:
            spellings = [each if is_upper else each.capitalize() for each in genes[0]]
            restored[name] = next((each for each in spellings if each in others), spellings[0])
    claims = Counter(restored.values())
    return {name: gene for name, gene in restored.items() if claims[gene] == 1}


def _dates(names: Sequence[str]) -> dict[str, set[tuple[int, int]]]:
    """Each name's readings as a month and the number in the gene's name."""
    readings, full = {}, defaultdict(list)
    for name in names:
        numbers = list(map(int, re.findall(r"\d+", name)))
        if found := _NAMED_DATE.fullmatch(name):
            month = _MONTHS.get((found[2] or found[3]).lower(), 0)
            readings[name] = {(month, numbers[0])}
        elif name.isdigit():
            day = date(1899, 12, 30) + timedelta(numbers[0])
            full[name].append((day.year, day.month, day.day))
        elif numbers[0] > 31 and len(numbers) >= 3:
            full[name].append((numbers[0], numbers[1], numbers[2]))
        elif len(numbers) == 3 and "E" not in name.upper():
            a, b, year = numbers
            full[name] += [(year, a, b)] if "/" in name else []
            full[name].append((year, b, a))
    # Some spreadsheets take SEPT2 for September 2002, and not for the 2nd of September.
    by_year = len({dates[0][0] for dates in full.values()}) > 1

    def reading(year: int, month: int, day: int) -> tuple[int, int]:
        return month, year % 100 if by_year else day

    orders = [{name: reading(*dates[order]) for name, dates in full.items()} for order in (0, -1)]
    fits = [sum(map(_DATE_GENES.__contains__, order.values())) for order in orders]
    best = [order for order, fit in zip(orders, fits, strict=True) if fit == max(fits)]
    return readings | {name: {order[name] for order in best} for name in full}


def _damaged(ids: Collection[str]) -> list[str]:
    # Among symbols, 45179 is a date as Excel stores it; among Entrez ids, it is a gene.
    symbols = 20 * sum(map(str.isdigit, ids)) < len(ids)
    return [
        name
        for name in dict.fromkeys(ids)
        if (symbols and name.isdigit() and _DAY_NUMBER.fullmatch(name))
        or (not name.isalnum() and _DAMAGED.fullmatch(name) and not _WORM_GENE.fullmatch(name))
    ]


def damage_notices(ids: Collection[str], where: str) -> list[Notice]:
    """Lists the names that a spreadsheet has turned into dates or numbers, if there are any."""
    damaged = _damaged(ids)
    text = (
        f"Damaged in {where}: {count(len(damaged), 'gene name')} that a spreadsheet seems to have "
        "turned into a date or a number. Restore the symbols, so that they can match."
    )
    return notice_of(text, damaged)


def likely_cause(ours: Iterable[str], theirs: Iterable[str]) -> str:
    """Why the data's ids do not match the gene sets', as a sentence."""
    our_kind, their_kind = _kind(ours), _kind(theirs)
    if our_kind and their_kind and our_kind != their_kind:
        return f"The data seems to have {our_kind}, and the sets {their_kind}."
    return "They may be of different species, or different kinds of id."


def _kind(ids: Iterable[str]) -> str | None:
    kinds = Counter(
        next((kind for kind, form in _KINDS.items() if re.fullmatch(form, name)), None)
        for name in islice(ids, 20_000)
    )
    return next((kind for kind, _ in kinds.most_common(1)), None)
