"""Reading targets, and giving each a name."""

from pathlib import Path

import pandas as pd

from constellation_report.analyses.signal.model import MOST_TARGETS
from constellation_report.analyses.signal.settings import GroupColumn, SignalSettings
from constellation_report.errors import InputError
from constellation_report.formats.bed import BedFile, genomic_suffix, open_bed
from constellation_report.formats.gtf import read_gtf
from constellation_report.formats.interval_columns import has_blocks
from constellation_report.formats.intervals import checked_strands
from constellation_report.notices import Notice, count

_SUMMIT_COLUMN = 10


def read_targets(path: Path, settings: SignalSettings) -> tuple[pd.DataFrame, list[Notice]]:
    """The columns that `Matrices.targets` describes, one row a target in the file's order."""
    group = settings.groups.column if isinstance(settings.groups, GroupColumn) else None
    if genomic_suffix(path) in ("gtf", "gff", "gff3"):
        targets, notices = _from_gtf(path, settings.feature, group), []
    else:
        bed = open_bed(path)
        targets, notices = _from_bed(bed, group, settings.anchor == "summit"), bed.notices
    limit_targets(len(targets), path)
    return named(targets), notices


def named(targets: pd.DataFrame) -> pd.DataFrame:
    """The targets with a strand each, and their place as the name of any that has none."""
    targets = targets.reset_index(drop=True)
    defaults = {"name": "", "strand": "."}
    targets = targets.assign(**{key: defaults[key] for key in defaults if key not in targets})
    bare = targets[targets["name"].isin(["", "."])]
    places = zip(bare["chrom"], bare["start"], bare["end"], strict=True)
    targets.loc[bare.index, "name"] = [f"{chrom}:{start}-{end}" for chrom, start, end in places]
    return targets.astype({"chrom": str})


def target_notices(targets: pd.DataFrame) -> list[Notice]:
    notices = []
    repeated = targets["name"][targets["name"].duplicated()].unique()
    if len(repeated):
        text = f"{count(len(repeated), 'name')} of targets recurred; every target has its own row."
        notices.append(Notice(text, tuple(repeated)))
    if "strand" in targets and 0 < (unknown := targets["strand"] == ".").sum() < len(targets):
        text = f"{count(unknown.sum(), 'target')} with no strand counted as on the plus strand."
        notices.append(Notice(text, tuple(targets["name"][unknown])))
    return notices


def limit_targets(size: int, path: Path | str) -> None:
    if size > MOST_TARGETS:
        raise InputError(
            f"there are more targets than the limit of {MOST_TARGETS:,}.",
            "Check that this is the file of targets and not the signal, or keep the strongest.",
            path=path,
        )


def _from_gtf(path: Path, feature: str, group: str | None) -> pd.DataFrame:
    name, alias = ("gene_name", "gene_id") if feature == "gene" else ("transcript_id", "gene_name")
    found = read_gtf(path, feature, [name, alias, *filter(None, [group])])
    targets = found[["chrom", "start", "end", "strand"]].assign(
        name=found[name].where(found[name] != "", found[alias]), alias=found[alias]
    )
    if group is None:
        return targets
    if (found[group] == "").all():
        raise InputError(
            f"no {feature} in {path.name} has the attribute {group}.",
            "For a GTF file, name an attribute: {column: gene_type}.",
            setting="groups",
        )
    return targets.assign(group=found[group])


def _from_bed(bed: BedFile, group: str | None, summits: bool) -> pd.DataFrame:
    path = bed.table.path
    columns = {
        "name": _name_column(bed),
        "strand": _strand_column(bed),
        "group": group and _group_column(bed, group),
    }
    text = {key: column for key, column in columns.items() if column}
    batches: list[pd.DataFrame] = []
    summit = summits and _summit_column(bed)
    for batch in bed.batches(text=text, numbers={"summit": summit} if summit else {}):
        batches.append(batch.astype({"chrom": str}))
        limit_targets(sum(map(len, batches)), path)
    targets = pd.concat(batches)
    if "name" in targets:
        _refuse_strands_in_names(targets, path)
    if "strand" in targets:
        targets["strand"] = checked_strands(targets["strand"], path, targets.index.to_numpy())
    return targets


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


def _summit_column(bed: BedFile) -> int | None:
    if column := bed.columns.find("summit"):
        return column
    cells = bed.table.top[0].cells[bed.table.margin + bed.columns.as_in_bed(0) :]
    return None if has_blocks(cells) else bed.columns.as_in_bed(_SUMMIT_COLUMN)


def _name_column(bed: BedFile) -> int | None:
    columns = bed.columns
    if column := columns.find("name"):
        return column
    if 1 not in columns.place and not bed.table.is_numeric(0):
        return 1
    taken = (bed.value_column, _strand_column(bed), columns.find("width"), columns.find("score"))
    column = columns.as_in_bed(4)
    return None if bed.width < column or column in taken else column


def _strand_column(bed: BedFile) -> int | None:
    """Column 6 by the format; but a strand that is plainly elsewhere must not go unread."""
    if column := bed.columns.find("strand"):
        return column
    for column in map(bed.columns.as_in_bed, (6, 5, 4)):
        cells = set(bed.table.preview(column - 1))
        if cells & {"+", "-"} and cells <= {"+", "-", ".", "*", ""}:
            return column
    plain = len(bed.columns.header) < 3 and bed.value_column != 4
    return 6 if bed.width >= 6 and plain else None


def _group_column(bed: BedFile, group: str) -> int:
    column = int(group) if group.isdecimal() else bed.columns.labelled(group)
    if not column or column > bed.width:
        raise InputError(
            f"{bed.table.path.name} has no column {group}.",
            f"Give a column's number, from 1 to {bed.width}.",
            setting="groups",
        )
    return column
