"""The targets: reading them from annotations and peak files, and the order that a user gives."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from constellation_report.analyses.signal.result import MOST_TARGETS, OwnOrder
from constellation_report.analyses.signal.settings import (
    MOST_GROUPS,
    GroupColumn,
    OrderColumn,
    SignalSettings,
)
from constellation_report.errors import InputError
from constellation_report.formats.bed import PEAK_KINDS, BedFile, genomic_suffix, open_bed
from constellation_report.formats.gtf import read_gtf
from constellation_report.formats.intervals import STRANDS, checked_strands
from constellation_report.formats.names import bare
from constellation_report.formats.numbers import parse_column
from constellation_report.formats.table import open_table
from constellation_report.inputs.sample_sheet import choose
from constellation_report.notices import Notice, count, examples, notice_of
from constellation_report.stats.rows import Floats, Indices

_STANDARD_COLUMNS = {"name": 4, "score": 5, "strand": 6, "signalvalue": 7, "pvalue": 8, "qvalue": 9}
_VERSION = r"^(ENS[A-Z]*\d+)\.\d+$"
_SETTING_OF = {"group": "groups", "key": "order"}
_PEAK_NAME = r"(?i)peak[_-]?\d+[a-z]?$|^(?:interval|region|merged)[_-]?\w*\d|^chr\w+[:_-]\d+"


def read_targets(
    paths: Mapping[str, Path], settings: SignalSettings
) -> tuple[pd.DataFrame, list[Notice]]:
    """The columns that `Matrices.targets` describes, from a file for each group, in their order."""
    wanted = {}
    if isinstance(settings.groups, GroupColumn):
        wanted["group"] = settings.groups.column
    if isinstance(settings.order, OrderColumn) and not settings.order.file:
        wanted["key"] = settings.order.column
    parts, notices = [], []
    for path in paths.values():
        if genomic_suffix(path) in ("gtf", "gff", "gff3"):
            parts.append(named(_from_genes(path, settings.feature, wanted)))
        else:
            bed = open_bed(path)
            targets = _from_bed(bed, wanted, settings.anchor == "summit")
            parts.append(named(targets, peaks=bed.kind in PEAK_KINDS))
            notices += bed.notices
        limit_targets(sum(map(len, parts)), path)
    targets = pd.concat(parts, ignore_index=True)
    if len(paths) > 1 and "group" not in wanted:
        targets["group"] = _in_turn(np.repeat([*paths], [len(part) for part in parts]))
    return targets.fillna({"alias": ""}), notices


def named(targets: pd.DataFrame, *, peaks: bool = False) -> pd.DataFrame:
    """The targets with a name and a strand each, and the `anchor` that suits each."""
    targets = targets.reset_index(drop=True)
    defaults = {"name": "", "strand": "."}
    targets = targets.assign(**{key: defaults[key] for key in defaults if key not in targets})
    unnamed = targets[targets["name"].isin(["", "."])]
    places = zip(unnamed["chrom"], unnamed["start"], unnamed["end"], strict=True)
    targets.loc[unnamed.index, "name"] = [f"{chrom}:{start}-{end}" for chrom, start, end in places]
    # HOMER, and the pipelines that merge peaks, put every peak on the plus strand.
    peaks = peaks or (
        (targets["strand"] == "+").all()
        and not len(unnamed)
        and targets["name"].str.contains(_PEAK_NAME).all()
    )
    anchors = np.where((targets["strand"] == ".") | peaks, "center", "start")
    if "summit" in targets:
        within = targets["summit"].between(0, targets["end"] - targets["start"])
        anchors = np.where(within, "summit", anchors)
    return targets.astype({"chrom": str}).assign(anchor=anchors)


def target_notices(targets: pd.DataFrame) -> list[Notice]:
    names = targets["name"]
    repeated = names[names.duplicated()].unique()
    text = f"{count(len(repeated), 'name')} of targets recurred; every target has its own row."
    notices = notice_of(text, repeated)
    if "strand" in targets and not (unknown := targets["strand"] == ".").all():
        text = f"{count(unknown.sum(), 'target')} with no strand counted as on the plus strand."
        notices += notice_of(text, names[unknown])
    return notices


def limit_targets(size: int, path: Path | str) -> None:
    if size > MOST_TARGETS:
        raise InputError(
            f"there are more targets than the limit of {MOST_TARGETS:,}.",
            "Check that this is the file of targets and not the signal, or keep the strongest.",
            path=path,
        )


def _from_genes(path: Path, feature: str, wanted: Mapping[str, str]) -> pd.DataFrame:
    name, alias = ("gene_name", "gene_id") if feature == "gene" else ("transcript_id", "gene_name")
    found = read_gtf(path, feature, [name, alias, *wanted.values()])
    targets = found[["chrom", "start", "end", "strand"]].assign(
        name=found[name].where(found[name] != "", found[alias]), alias=found[alias]
    )
    for role, attribute in wanted.items():
        if (found[attribute] == "").all():
            raise InputError(
                f"no {feature} in {path.name} has the attribute {attribute}.",
                "For a GTF or GFF3 file, name an attribute: {column: gene_type}.",
                setting=_SETTING_OF[role],
            )
        targets[role] = found[attribute]
    return targets


def _from_bed(bed: BedFile, wanted: Mapping[str, str], summits: bool) -> pd.DataFrame:
    path, strand = bed.table.path, _strand_column(bed)
    name = _name_column(bed, strand)
    columns = {
        "name": name,
        "strand": strand,
        "group": bed.columns.find("group"),
        **{role: _column(bed, label, _SETTING_OF[role]) for role, label in wanted.items()},
    }
    rows = _all_columns(bed)
    targets = rows[["chrom", "start", "end"]].assign(
        **{role: rows[column] for role, column in columns.items() if column in rows}
    )
    if "name" in targets:
        _refuse_strands_in_names(targets, path)
    if "strand" in targets:
        cells = targets["strand"].replace({"0": "+", "1": "-"} if bed.kind == "homer" else {})
        targets["strand"] = checked_strands(cells, path, targets.index.to_numpy())
    if (offsets := bed.summits(rows, promised=summits)) is not None:
        targets["summit"] = offsets
    if "group" not in wanted:
        labels = targets.pop("group") if "group" in targets else bed.sections(rows.index.to_numpy())
        if labels is not None and 1 < len(set(labels)) <= MOST_GROUPS:
            targets["group"] = _in_turn(labels)
    return targets.assign(rest=_rest(bed, rows, targets, name, strand))


def _all_columns(bed: BedFile) -> pd.DataFrame:
    """`chrom start end`, and then the text of every other column under its number."""
    others = {str(n): n for n in range(1, bed.width + 1) if n not in bed.columns.place}
    batches: list[pd.DataFrame] = []
    for batch in bed.batches(text=others, numbers={}):
        batches.append(batch.astype({"chrom": str}))
        limit_targets(sum(map(len, batches)), bed.table.path)
    rows = pd.concat(batches).rename(columns=others)
    rows[bed.columns.place[0]] = rows["chrom"]
    return rows


def _rest(
    bed: BedFile, rows: pd.DataFrame, targets: pd.DataFrame, name: int | None, strand: int | None
) -> list[str]:
    """The columns after the place. Those of a table in another order follow BED's own six."""
    others = [n for n in range(1, bed.width + 1) if n not in bed.columns.place]
    cells = [rows[n] for n in others]
    is_bed = bed.columns.place == (1, 2, 3) and not bed.first_base
    if not is_bed or name not in (4, None) or strand not in (6, None):
        six = targets.reindex(columns=["name", "score", "strand"]).assign(score="0").fillna(".")
        cells = [*(six[key] for key in six), *(rows[n] for n in others if n not in (name, strand))]
    return ["\t".join(line) for line in zip(*cells, strict=True)] or [""] * len(rows)


def _in_turn(labels: Any) -> pd.Categorical:
    """Groups that keep the order in which they first appear."""
    return pd.Categorical(labels, pd.unique(np.asarray(labels, object)), ordered=True)


def _refuse_strands_in_names(targets: pd.DataFrame, path: Path) -> None:
    """BED allows spaces between some cells and tabs between others, but a name may hold spaces."""
    unstranded = (
        targets["name"][targets["strand"] == ""] if "strand" in targets else targets["name"]
    )
    merged = unstranded[unstranded.str.match(r"\S+ +[\d.]+ +[+-](?: |$)")]
    if len(merged):
        raise InputError(
            f'"{merged.iloc[0][:60]}" looks like a name, a score and a strand in one cell.',
            "Put tabs between all the cells of a line.",
            path=path,
            line=merged.index[0],
        )


def _name_column(bed: BedFile, strand: int | None) -> int | None:
    columns = bed.columns
    if column := columns.find("name"):
        return column
    if 1 not in columns.place and not bed.is_numeric(1):
        return 1
    column = columns.as_in_bed(4)
    taken = (bed.value_column, strand, *map(columns.find, ("width", "score", "group")))
    if bed.width < column or column in taken:
        return None
    if not bed.is_numeric(column) or (strand and not columns.header):
        return column
    # Entrez ids are names, but a peak's read count is not.
    cells = bed.table.preview(column - 1)
    are_ids = all(map(str.isdecimal, cells)) and (strand or len(set(cells)) == len(cells))
    return column if are_ids and bed.kind != "seacr" else None


def _strand_column(bed: BedFile) -> int | None:
    """Column 6 by the format; but a strand that is plainly elsewhere must not go unread."""
    if column := bed.columns.find("strand"):
        return column
    cells = {n: set(bed.table.preview(n - 1)) for n in range(4, bed.width + 1)}
    stranded = [n for n in cells if cells[n] & {"+", "-"} and cells[n] <= {"+", "-", ".", "*", ""}]
    # Further right, a strand may be that of the nearest gene, unless column 6 is blank.
    for column in map(bed.columns.as_in_bed, (6, 5, 4, 7) if cells.get(6) == {""} else (6, 5, 4)):
        if column in stranded:
            return column
    if bed.width < 6 or len(bed.columns.header) > 2 or bed.value_column == 4 or bed.kind == "seacr":
        return None
    # SICER and annotated peaks keep other things there. Two words may be strands, so are refused.
    is_other = len(cells[6] - STRANDS.keys()) > (0 if bed.is_numeric(6) else 2)
    return None if is_other and not stranded and not cells[6] & {"+", "-"} else 6


def _column(bed: BedFile, label: str, setting: str) -> int:
    column = int(label) if label.isdecimal() else bed.columns.labelled(label)
    column = column or _STANDARD_COLUMNS.get(bare(label))
    if not column or column > bed.width or column in bed.columns.place[1:]:
        raise InputError(
            f"{bed.table.path.name} has no column {label} besides the positions.",
            f"Give a column's number, up to {bed.width}.",
            setting=setting,
        )
    return column


def listed_ranks(
    listed: Sequence[str], targets: pd.DataFrame, origin: Path | str
) -> tuple[Indices, list[Notice]]:
    """Each target's place in a list of names. Those that it omits come after all the rest."""
    names = pd.Index(listed).unique()
    ranks = _places(names, targets)
    if (ranks < 0).all():
        raise _names_no_target(names, targets, origin)
    omitted, unknown = targets["name"][ranks < 0], names.delete(np.unique(ranks[ranks >= 0]))
    title = Path(origin).name
    text = f"{title}: {count(len(omitted), 'target')} went unlisted, and came last."
    notices = notice_of(text, omitted)
    notices += notice_of(f"{title}: {count(len(unknown), 'name')} matched no target.", unknown)
    return np.where(ranks < 0, len(names), ranks), notices


def own_order_of(
    targets: pd.DataFrame, settings: SignalSettings, path: Path | None
) -> tuple[OwnOrder | None, list[Notice]]:
    """The order by length, by a column, or by a list of names, if the settings ask for one."""
    order = settings.order
    if settings.named_order == "length":
        if "start" not in targets:
            raise needs_targets("lengths", "order")
        return _by_values("Length", (targets["end"] - targets["start"]).to_numpy(float)), []
    if not isinstance(order, OrderColumn):
        if path is None:
            return None, []
        # A header names no target, so it does no harm.
        names = open_table(path, header=False).read(text=[0]).text[0].to_pylist()
        ranks, notices = listed_ranks(names, targets, path)
        return OwnOrder(ranks), notices
    if path:
        title, values, notices = _table_column(targets, path, order.column)
    elif "key" in targets:
        title = f"Column {order.column}" if order.column.isdecimal() else order.column
        values, notices = _numbers(targets["key"].replace(".", ""), title, "\t"), []
    else:
        raise needs_targets("columns to order by", "order")
    return _by_values(title, values, rising=order.rising), notices


def needs_targets(what: str, setting: str) -> InputError:
    cause = f"a ready-made matrix has no {what}."
    return InputError(cause, "Add the file of targets that it was made from.", setting=setting)


def _by_values(title: str, values: Floats, *, rising: bool = False) -> OwnOrder:
    """Targets with no value come last."""
    ranks = np.argsort(np.argsort(values if rising else -values, kind="stable"))
    return OwnOrder(ranks, title, values, rising)


def _table_column(
    targets: pd.DataFrame, path: Path, label: str
) -> tuple[str, Floats, list[Notice]]:
    """A column's title, and its value for each target, in a table such as DESeq2's result."""
    table = open_table(path)
    cells, titles = table.frame().to_numpy().T, list(table.columns)
    if label.isdecimal() and label not in titles and 0 < int(label) <= len(titles):
        column = int(label) - 1
    else:
        column = titles.index(choose(label, titles, "column", path, "order"))
    naming = [n for n in range(len(titles)) if n != column and (n == 0 or not table.is_numeric(n))]
    rows = max((_places(cells[n], targets) for n in naming or [0]), key=lambda r: (r >= 0).sum())
    if (rows < 0).all():
        raise _names_no_target(cells[0], targets, path)
    values = np.append(_numbers(cells[column], titles[column], table.delimiter), np.nan)[rows]
    lacking = targets["name"][np.isnan(values)]
    text = f"{path.name}: {count(len(lacking), 'target')} had no value, and came last."
    return titles[column], values, notice_of(text, lacking)


def _numbers(cells: Iterable[str], title: str, delimiter: str) -> Floats:
    cells = list(cells)
    numbers = parse_column(cells, delimiter)
    if None in numbers:
        cause = f'"{cells[numbers.index(None)][:60]}" in {title} is not a number.'
        raise InputError(cause, "Name a column of numbers.", setting="order")
    return np.array(numbers, float)


def _places(listed: Iterable[str], targets: pd.DataFrame) -> Indices:
    """Where each target first stands in a list, by its name or else its id; -1 if nowhere."""

    def unversioned(names: Iterable[str]) -> pd.Series:
        return pd.Series(list(names), dtype=object).str.replace(_VERSION, r"\1", regex=True)

    first = unversioned(listed).drop_duplicates()
    known = (unversioned(targets[key]) for key in ("name", "alias") if key in targets)
    found = max((pd.Index(first).get_indexer(own) for own in known), key=lambda r: (r >= 0).sum())
    return np.append(first.index, -1)[found]


def _names_no_target(
    listed: Iterable[str], targets: pd.DataFrame, origin: Path | str
) -> InputError:
    return InputError(
        f"it names no target: it has {examples(listed, 3)}.",
        f"Name the targets as their own file does: {examples(targets['name'], 3)}.",
        path=origin,
    )
