"""From a signal's intervals to its matrix.

The intervals near the targets are placed on one axis that runs through every chromosome. Each
chromosome that has targets is a lane of the axis. Where intervals belong to named targets, each
name has a lane of its own on its chromosome, so that it sees no other's intervals.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.analyses.signal.placing import LANE, Lanes, Placement
from constellation_report.analyses.signal.result import LARGEST_VALUE, Signal
from constellation_report.analyses.signal.sources import (
    MOST_CATEGORIES,
    Source,
    category_column,
    finish,
    unnamed_values,
)
from constellation_report.errors import InputError
from constellation_report.formats import bigwig
from constellation_report.formats.bed import METHYLATION_KINDS, PEAK_KINDS, BedFile, open_bed
from constellation_report.formats.bigwig import BigWig, Cuts
from constellation_report.formats.intervals import chromosome_key
from constellation_report.formats.lines import format_suffix
from constellation_report.formats.wiggle import is_wiggle, read_wiggle
from constellation_report.notices import Notice, count, examples, notice_of
from constellation_report.stats.natural_order import in_natural_order
from constellation_report.stats.windows import Intervals, Positions, SpanIndex, Spans, window_values

_SAMPLED_TARGETS = 100
_SAMPLED_BASES = 20_000
_NO_INTERVALS = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


@dataclass
class Tally:
    """What reading a signal found, for the notices and messages."""

    chromosomes: dict[str, int | None] = field(default_factory=dict)
    """Every chromosome that the signal has, and its length if the format gives one."""
    valueless: int = 0
    baseless: int = 0
    strays: int = 0
    """Intervals that name no target on their chromosome."""
    stray_names: list[str] = field(default_factory=list)

    def usable(self, starts: Positions, ends: Positions, *numbers: NDArray) -> NDArray[np.bool_]:
        valued, wide = (np.abs(numbers) <= LARGEST_VALUE).all(axis=0), starts < ends
        self.valueless += int(np.count_nonzero(~valued))
        self.baseless += int(np.count_nonzero(~wide))
        return valued & wide


@dataclass(frozen=True)
class Track:
    offsets: Positions
    """Where each target's lane begins."""
    within: Callable[[Spans, Positions], Intervals]
    """Every interval that touches the spans, and perhaps others, given the windows' edges there."""
    tally: Tally
    categories: tuple[str, ...] = ()
    has_values: bool = True


def bigwig_track(file: BigWig, placement: Placement, *, exact: bool) -> Track:
    """Reads stretches only as they are asked for, so the file must stay open.

    Unless `exact`, the intervals are not the file's own, but give each base the same value.
    """
    lanes, tally = Lanes(placement.targets), Tally({**file.lengths})
    chromosomes = _names_by_lane([*file.lengths], lanes, set(placement.targets["chrom"].unique()))

    def read(name: str, start: int, end: int, cuts: Cuts) -> Iterator[Intervals]:
        return file.records(name, start, end) if exact else file.runs(name, start, end, cuts)

    def parts(spans: Spans, edges: Positions) -> Iterator[Intervals]:
        in_order = cache(partial(np.sort, edges, axis=None))

        def cuts(offset: int, start: int, end: int) -> Positions:
            first, last = np.searchsorted(in_order(), [offset + start, offset + end])
            return in_order()[first:last] - (offset + start)

        for start, end in zip(spans.starts.tolist(), spans.ends.tolist(), strict=True):
            lane = round(start / LANE)
            offset = lane * LANE
            own = partial(cuts, offset)
            for name in chromosomes.get(lane, ()):
                for starts, ends, values in read(name, start - offset, end - offset, own):
                    yield starts + offset, ends + offset, values

    def within(spans: Spans, edges: Positions) -> Intervals:
        intervals = _joined([_NO_INTERVALS, *parts(spans, edges)])
        return _taken(intervals, tally.usable(*intervals))

    return Track(lanes.offsets, within, tally)


def table_track(batches: Iterable[pd.DataFrame], placement: Placement) -> Track:
    """From frames of `chrom start end`, and any of `value`, `reads`, `category` and `target`."""
    rest, tally, targets = iter(batches), Tally(), placement.targets
    first = next(rest)
    lanes = _NamedLanes(targets, first["target"], tally) if "target" in first else Lanes(targets)
    reach = Spans.merge(*(side + lanes.offsets for side in placement.reach))
    seen: dict[str, int] = {}
    numbered = (_numbered(batch, seen) for batch in chain([first], rest))
    starts, ends, values, *reads = _joined(
        [_near(batch, lanes, reach, tally) for batch in numbered]
    )
    if categories := tuple(in_natural_order(seen)):
        values = (pd.Index(categories).get_indexer([*seen]) + 1.0)[values.astype(np.intp)]
    intervals, index = (starts, ends, values, *reads), SpanIndex(starts, ends)

    def within(spans: Spans, _: Positions) -> Intervals:
        return _taken(intervals, index.touching(spans))

    return Track(lanes.offsets, within, tally, categories, has_values="value" in first)


def _numbered(batch: pd.DataFrame, seen: dict[str, int]) -> pd.DataFrame:
    """With each category's number as the value, counted in the order of their appearance."""
    if "category" not in batch:
        return batch
    codes, names = pd.factorize(batch["category"])
    numbers = np.array([seen.setdefault(name, len(seen)) for name in names])
    if len(seen) > MOST_CATEGORIES:
        cause = f"there are over {MOST_CATEGORIES} categories: {examples(seen, 3)}."
        raise InputError(cause, "Name the column of states or values.", setting="value_column")
    return batch.assign(value=numbers[codes])


class _NamedLanes(Lanes):
    def __init__(self, targets: pd.DataFrame, entries: pd.Series, tally: Tally) -> None:
        super().__init__(targets)
        pairs = pd.MultiIndex.from_arrays([self.of_targets, _labels_used(targets, entries)])
        lanes, self._pairs = pairs.factorize()
        self.of_targets, self._tally = lanes.astype(np.int64), tally

    def of_intervals(self, intervals: pd.DataFrame) -> Positions:
        names, tally = intervals["target"], self._tally
        wanted = pd.MultiIndex.from_arrays([super().of_intervals(intervals), names])
        lanes = self._pairs.get_indexer(wanted).astype(np.int64)
        tally.strays += int(np.count_nonzero(lanes < 0))
        tally.stray_names = tally.stray_names or names[lanes < 0].unique()[:20].tolist()
        return lanes


def _names_by_lane(names: list[str], lanes: Lanes, own: set[str]) -> dict[int, list[str]]:
    """hg19 has both chrM and chrMT, which are different sequences: the targets' spelling wins."""
    found = defaultdict(list)
    for name, lane in zip(names, lanes.of_chromosomes(names).tolist(), strict=True):
        found[lane].append(name)
    return {lane: [n for n in alike if n in own] or alike for lane, alike in found.items()}


def _labels_used(targets: pd.DataFrame, entries: pd.Series) -> pd.Series:
    """What the intervals call the targets: their names, their other ids, or their row numbers."""
    known = [targets[key] for key in ("name", "alias") if key in targets]
    labels = max(known, key=lambda labels: entries.isin(labels).sum())
    if entries.isin(labels).any() or not entries.str.isdecimal().all():
        return labels
    return pd.Series(np.arange(1, len(targets) + 1)).astype(str)


def _near(batch: pd.DataFrame, lanes: Lanes, reach: Spans, tally: Tally) -> Intervals:
    tally.chromosomes |= dict.fromkeys(batch["chrom"].array.categories)
    offsets = lanes.of_intervals(batch) * LANE
    values = batch["value"].to_numpy(np.float64) if "value" in batch else np.ones(len(batch))
    reads = [batch["reads"].to_numpy(np.float64)] if "reads" in batch else []
    intervals = (*(batch[side].to_numpy() + offsets for side in ("start", "end")), values, *reads)
    return _taken(intervals, tally.usable(*intervals) & reach.touch(*intervals[:2]))


def _taken(intervals: Intervals, rows: NDArray) -> Intervals:
    return tuple(column[rows] for column in intervals)


def _joined(parts: list[Intervals]) -> Intervals:
    return tuple(np.concatenate(columns) for columns in zip(*parts, strict=True))


def file_signal(placement: Placement, source: Source) -> tuple[Signal, list[Notice]]:
    path, options = Path(source.origin), source.options
    is_bigwig = format_suffix(path) in bigwig.SUFFIXES
    if not (is_bigwig or is_wiggle(path)):
        return _bed_signal(placement, source, open_bed(path))
    if options.mapping_column or options.mean_mode == "categorical":
        setting = "mapping_column" if options.mapping_column else "mean_mode"
        cause = f"{path.name} is a track of numbers, which names no target or category."
        raise InputError(cause, "Set it only for a BED signal.", setting=setting)
    if not is_bigwig:
        return table_signal(placement, source, read_wiggle(path))
    with bigwig.open_bigwig(path) as opened:
        source = _judged(source, bigwig_track(opened, placement, exact=True), placement)
        # Only the plain mean counts intervals; the other modes need just the value of each base.
        track = bigwig_track(opened, placement, exact=source.options.mean_mode == "absolute")
        return _track_signal(source, track, placement)


def _bed_signal(placement: Placement, source: Source, bed: BedFile) -> tuple[Signal, list[Notice]]:
    options, notices = source.options, []
    mapping = options.mapping_column
    text = {"target": mapping} if mapping else {}
    value = options.value_column or (bed.value_column if bed.value_column != mapping else None)
    if not (value or mapping) and options.mean_mode == "auto":
        value = unnamed_values(bed)
    if bed.kind in METHYLATION_KINDS and value == bed.value_column and not mapping:
        source, batches = source.read_as("sites", surely=True, mode="pooled"), bed.methylation()
    elif column := category_column(bed, options):
        batches = bed.covered(text=text | {"category": column}, numbers={})
    else:
        batches = bed.covered(text=text, numbers={"value": value} if value else {})
        notices = [] if value or mapping else _unused_values(bed)
    source = replace(source, is_peaks=bed.kind in PEAK_KINDS)
    signal, found = table_signal(placement, source, batches)
    return signal, [*source.own(bed.notices + notices), *found]


def table_signal(
    placement: Placement, source: Source, batches: Iterable[pd.DataFrame]
) -> tuple[Signal, list[Notice]]:
    track = table_track(batches, placement)
    if not track.has_values:
        source = source.read_as("categories" if track.categories else "regions")
    return _track_signal(_judged(source, track, placement), track, placement)


def _judged(source: Source, track: Track, placement: Placement) -> Source:
    """With its kind settled, if need be by its intervals at some of the targets."""
    if source.options.mean_mode == "pooled" and source.kind != "sites":
        cause = f"{Path(source.origin).name} does not give each site's number of reads."
        raise InputError(cause, "Use absolute for the plain mean.", setting="mean_mode")
    if source.kind:
        return source
    if source.options.mean_mode in ("w0", "coverage"):
        return source.read_as("track")
    # In the order of the axis, so that the order of the targets' file does not matter.
    starts, ends = (np.sort(side + track.offsets) for side in placement.reach)
    step = -(-len(starts) // _SAMPLED_TARGETS)
    middles = (starts + ends)[::step] // 2
    near = (
        np.maximum(starts[::step], middles - _SAMPLED_BASES),
        np.minimum(ends[::step], middles + _SAMPLED_BASES),
    )
    return source.read_by(track.within(Spans.merge(*near), np.empty(0, np.int64)))


def _track_signal(
    source: Source, track: Track, placement: Placement
) -> tuple[Signal, list[Notice]]:
    values = np.empty((len(placement.targets), len(placement.windows)))
    touched, outside = np.empty(len(values), bool), np.zeros(values.shape, bool)
    lengths, found = _chromosome_lengths(source, track.tally, placement)
    for rows in placement.pieces(track.offsets):
        offsets = track.offsets[rows]
        spans = Spans.merge(*(side[rows] + offsets for side in placement.reach))
        bounds = np.stack(placement.bounds(rows))
        if source.stops_at_ends:
            bounds = bounds.clip(0, lengths[rows, None])
            outside[rows] = bounds[0] == bounds[1]
        bounds += offsets[:, None]
        means = window_values(track.within(spans, bounds), *bounds, source.options.mean_mode)
        untouched = np.isnan(means) | outside[rows]
        touched[rows] = ~untouched.all(axis=1)
        values[rows] = np.where(untouched, source.options.fill, means)
    if not touched.any():
        raise _no_overlap(source.origin, track.tally, placement)
    absent, unmet = _unmet(source, track.tally, placement, lengths, touched)
    if source.has_gaps:
        values[absent] = np.nan
    masked = outside if placement.masked is None else outside | placement.masked
    signal, notices = finish(source, values, placement.targets["name"], masked)
    found = [*_dropped(track.tally), *found, *unmet]
    notices = [Notice(f"{source.title}: {n.text}", n.items) for n in found] + notices
    return replace(signal, categories=track.categories), notices


def _unused_values(bed: BedFile) -> list[Notice]:
    column = bed.columns.apparent_values(bed.width, bed.is_numeric) or bed.columns.find("score")
    if not column:
        return []
    text = (
        f"a BED file counts presence; to use the numbers in column {column}, "
        f"set value_column: {column}."
    )
    return [Notice(f"{bed.table.path.name}: {text}")]


def _dropped(tally: Tally) -> list[Notice]:
    reasons = (
        (tally.valueless, "with a missing or infinite value", ()),
        (tally.baseless, "of length zero", ()),
        (tally.strays, "that named no target on their chromosome", tuple(tally.stray_names)),
    )
    return [
        Notice(f"left out {count(size, 'interval')} {reason}.", items)
        for size, reason, items in reasons
        if size
    ]


def _chromosome_lengths(
    source: Source, tally: Tally, placement: Placement
) -> tuple[Positions, list[Notice]]:
    """That of each target's chromosome, or the length of a lane if the signal does not say."""
    spelled = {chromosome_key(name): name for name in tally.chromosomes}
    places, own = pd.factorize(placement.targets["chrom"])
    partners = [n if n in tally.chromosomes else spelled.get(chromosome_key(n)) for n in own]
    lengths = np.array([tally.chromosomes.get(partner or "") or LANE for partner in partners])
    loose = (f"{a} as {b}" for a, b in zip(own, partners, strict=True) if b not in (a, None))
    beyond = placement.targets["start"].to_numpy() >= lengths[places]
    if 2 * beyond.sum() > np.count_nonzero(lengths[places] < LANE):
        raise InputError(
            f"{beyond.sum():,} of {count(len(beyond), 'target')} lie beyond its chromosomes' ends.",
            "The targets are probably from another assembly (genome build), as hg19 is to hg38. "
            "Use the same one for both, or lift the targets over.",
            path=source.origin,
        )
    return lengths[places], notice_of("matched chromosomes that are spelled differently.", loose)


def _unmet(
    source: Source,
    tally: Tally,
    placement: Placement,
    lengths: Positions,
    touched: NDArray[np.bool_],
) -> tuple[NDArray[np.bool_], list[Notice]]:
    """Which targets lie on a chromosome with no signal, and an account of all that did not meet."""
    places, own = pd.factorize(placement.targets["chrom"])
    known = {*map(chromosome_key, tally.chromosomes)}
    absent = np.array([chromosome_key(name) not in known for name in own])[places]
    beyond = placement.targets["start"].to_numpy() >= lengths
    outside = ~beyond & ((placement.reach[0] < 0) | (placement.reach[1] > lengths))
    outcome = "counted as missing" if source.has_gaps else "got the background throughout"
    overhang = "counted as missing" if source.stops_at_ends else "got the background"
    notices = []
    for rows, text in (
        (absent, f"lay on a chromosome with no signal, and {outcome}"),
        (beyond, f"lay past a chromosome's end, as in another assembly, and {outcome}"),
        (outside, f"had windows past a chromosome's end, which {overhang}"),
    ):
        names = placement.targets["name"][rows]
        notices += notice_of(f"{count(len(names), 'target')} {text}.", names)
    if bare := int(np.count_nonzero(~touched & ~absent & ~beyond)):
        notices.append(Notice(f"{count(bare, 'target')} had no signal in any window."))
    return absent | beyond, notices


def _no_overlap(origin: Path | str, tally: Tally, placement: Placement) -> InputError:
    own = placement.targets["chrom"].unique()
    cause = "no interval overlaps any target's windows"
    if not {*map(chromosome_key, own)} & {*map(chromosome_key, tally.chromosomes)}:
        theirs = examples(tally.chromosomes) or "(none)"
        cause += f": it has the chromosomes {theirs}, and the targets {examples(own)}"
        fix = "Name the chromosomes alike in both files."
    elif tally.strays:
        cause += f": its intervals name {examples(tally.stray_names, 3)}"
        fix = f"Check mapping_column: targets are called {examples(placement.targets['name'], 3)}."
    elif tally.baseless:
        cause += f": {count(tally.baseless, 'interval')} had the same start and end"
        fix = "A BED start counts from 0, so one base has a start 1 below its end."
    elif tally.valueless:
        cause += f": {count(tally.valueless, 'interval')} had no value"
        fix = "Check which column holds the values."
    else:
        fix = "Check that the signal and the targets share a genome build (assembly)."
    return InputError(f"{cause}.", fix, path=origin)
