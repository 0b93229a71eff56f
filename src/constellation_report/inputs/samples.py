"""The data's samples: matching their names to a sample sheet's, and what a report calls them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path

import pandas as pd

from constellation_report.errors import InputError
from constellation_report.formats.matrix import Matrix
from constellation_report.formats.names import (
    caseless,
    grouped,
    pair_up,
    unused,
    without_zero_decimals,
)
from constellation_report.notices import examples

# A file's ending, with what STAR, TopHat, samtools and Picard put before it.
_FILE_ENDING = re.compile(
    r"(([._/]?Aligned)?([._/](sortedByCoord|out|sorted|sort|markdup|dedup|accepted_hits)){0,4}"
    r"\.(bam|sam|cram)|\.(fcs|lmd|cel|bw|bigwig|bedgraph|bg|bed|wig|cov|f(ast)?q|sf|h5|h5ad|idat"
    r"|csv|tsv|txt|tab|counts?|results))(\.gz)?$",
    re.IGNORECASE,
)
# WT/KO and p53+/+ are names, so a slash alone does not make a path.
_ROOTED = re.compile(r"(~\w*|\.\.?|[A-Za-z]:)?/+[^/]+/|(~\w*|\.\.?|[A-Za-z]:)/")
# What R's read.table makes of /home/..., ./..., ~/... and C:/...
_ROOTED_IN_R = re.compile(
    r"(X\.|\.\.|[A-Z]\.\.)[\w.]*\.(bam|sam|cram)$|X\.(home|Users|mnt|scratch|data|Volumes)\.\w+\."
)
_MOST_WORDS_KEPT = 3
_MOST_WORDS_SEARCHED = 12


@dataclass(frozen=True)
class Samples:
    source: Path | str
    names: pd.Index
    unmeasured: Sequence[str] = ()
    """Those of them that have no values."""
    annotations: Sequence[str] = ()
    """The data's columns that were not taken for samples."""

    @classmethod
    def of(cls, matrix: Matrix) -> "Samples":
        names = matrix.values.columns
        unmeasured = names[matrix.values.isna().to_numpy().all(axis=0)]
        return cls(matrix.source, names, tuple(unmeasured), tuple(matrix.annotations))


def _as_r_names(name: str) -> str:
    """What R's `make.names` leaves of a name, without the X that it puts before a digit."""
    return re.sub(r"^X(?=[\d._])", "", re.sub(r"[^\w.]", ".", name))


def _stem(name: str) -> str:
    """A file's name without its folders and ending. Any other name stays as it is."""
    slashed = name.replace("\\", "/")
    stem, is_file = _FILE_ENDING.subn("", slashed)
    return stem.rstrip("/").rpartition("/")[2] if is_file or _ROOTED.match(slashed) else name


@lru_cache(2**16)
def loosest(name: str) -> str:
    """Also without case, a file's folders and ending, and the zeros that spreadsheets drop."""
    dotted = _as_r_names(without_zero_decimals(_stem(name))).replace("_", ".")
    return re.sub(r"^0+(?=\d+$)", "", caseless(dotted))


def shared_names(names: Iterable[str], others: Iterable[str]) -> int:
    """How many samples two lists of names may have in common."""
    return len(set(map(loosest, names)).intersection(map(loosest, others)) - {""})


def by_own_words(names: Sequence[str]) -> dict[str, str]:
    """Each name under every run of its words, as `loosest` spells them, that no other name has."""
    holders = defaultdict(set)
    for name in names:
        words = loosest(name).split(".")[:_MOST_WORDS_SEARCHED]
        for first, last in combinations(range(len(words) + 1), 2):
            holders[".".join(words[first:last])].add(name)
    # A row number or a dose is part of many a name by chance.
    return {run: min(own) for run, own in holders.items() if len(own) == 1 and not run.isdigit()}


def pair_samples(samples: Samples, others: pd.Index, source: Path | str) -> dict[str, str]:
    """Each sample's name among those of a sheet, if it is there."""
    alike = pair_up(samples.names, others, (_as_r_names, caseless, loosest))
    # R turns both CD4+ and CD4- into CD4., but never the one into the other.
    pairs = {
        ours: theirs
        for ours, theirs in alike.items()
        if not any({a, b} == {"+", "-"} for a, b in zip(ours[::-1], theirs[::-1], strict=False))
    }
    extra = list(others.difference(list(pairs.values())))
    _refuse_ambiguous([name for name in samples.names if name not in pairs], extra, source)
    _refuse_annotations(samples, extra)
    return pairs


def _refuse_ambiguous(unmatched: Sequence[str], extra: Sequence[str], source: Path | str) -> None:
    theirs = grouped(extra, loosest)
    for key, ours in grouped(unmatched, loosest).items():
        if key in theirs:
            raise InputError(
                f"it cannot be told which of {examples(theirs[key])} is which of the data's "
                f"{examples(ours)}.",
                "Spell these samples exactly as the data does.",
                path=source,
            )


def _refuse_annotations(samples: Samples, extra: Sequence[str]) -> None:
    if lost := [name for name in extra if name in samples.annotations]:
        raise InputError(
            f"the phenotype lists {examples(lost)} among the samples, but here such a column is "
            "named like an annotation or holds words.",
            "Give the sample another name in both files, and numbers or empty cells as values.",
            path=samples.source,
        )


def shown_names(names: Iterable[str], *, anonymize: bool = False) -> dict[str, str]:
    """What a report calls each sample: never a path, and with `anonymize` only a number.

    The numbers sort as the names do, so that they change no result.
    """
    names = sorted(names)
    short = {name: _stem(name) for name in names if re.search(r"[/\\]", name)}
    short |= _last_words([name for name in names if _ROOTED_IN_R.match(name)])
    shown = {name: name for name in names if short.get(name, name) == name}
    taken = set(shown)
    for name in names:
        if name not in shown:
            shown[name] = unused(short[name] or "sample", "{} ({})", taken.__contains__)
            taken.add(shown[name])
    if not anonymize:
        return shown
    digits, in_order = len(str(len(names))), sorted(names, key=shown.__getitem__)
    return {name: f"sample_{n:0{digits}}" for n, name in enumerate(in_order, 1)}


def _last_words(paths: Sequence[str]) -> dict[str, str]:
    """Where dots have replaced slashes, the fewest last words that tell the samples apart."""
    words = {path: _FILE_ENDING.sub("", path).split(".") for path in paths}
    for kept in (*range(1, _MOST_WORDS_KEPT + 1), 1):
        ends = {path: ".".join(parts[-kept:]) for path, parts in words.items()}
        if len(set(ends.values())) == len(paths):
            break
    return ends
