"""From a study's files to matched inputs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.analyses.mem.channels import unknown_name
from constellation_report.analyses.mem.labelling import is_no_cluster
from constellation_report.analyses.mem.result import CellPreparation, Embedding
from constellation_report.analyses.mem.rna import (
    are_unnormalised,
    depth_doubts,
    detections,
    marker_genes,
)
from constellation_report.analyses.mem.settings import MemSettings
from constellation_report.analyses.mem.sources import (
    UNUSED,
    CellOrigin,
    CellPart,
    ReadingOrder,
    read_part,
)
from constellation_report.analyses.mem.study import CellStudy, Sampling, find_samples
from constellation_report.analyses.mem.transform import (
    MarkerSurvey,
    TransformEvidence,
    choose_transform,
    require_one_scale,
)
from constellation_report.errors import InputError, Problems, naming_file
from constellation_report.formats.names import without_zero_decimals
from constellation_report.inputs.design import Design
from constellation_report.inputs.samples import shown_names
from constellation_report.notices import Notice, count, examples, notice_of
from constellation_report.runtime.workers import Workers
from constellation_report.stats.natural_order import in_natural_order
from constellation_report.stats.pooled_quantiles import Pieces, arcsinh

MOST_POPULATIONS = 1_000
MOST_SCORES = 100_000
MOST_MEDIANS = 2_000_000
LARGEST_VALUE = 1e30
FEW_CELLS = 10
_MOST_CODES = 100
_MOST_PROBLEMS = 5
_SOME_CELLS = 3_000
_LEAST_OF_EACH = 30


@dataclass(frozen=True)
class Grouping:
    """The cells' populations, or their samples."""

    names: tuple[str, ...]
    """In natural order."""
    codes: NDArray[np.uint16]
    """Each cell's place in `names`."""
    sizes: NDArray[np.intp]

    @classmethod
    def of(cls, pieces: Sequence[pd.Categorical], renamed: Mapping[str, str]) -> "Grouping":
        shown = [[renamed.get(name, name) for name in piece.categories] for piece in pieces]
        names = pd.Index(in_natural_order({name for own in shown for name in own}), object)
        places = (names.get_indexer(own).astype(np.uint16) for own in shown)
        codes = np.concatenate([p[piece.codes] for p, piece in zip(places, pieces, strict=True)])
        return cls(tuple(names), codes, np.bincount(codes))


@dataclass(frozen=True)
class MemInputs:
    values: Mapping[str, Pieces]
    """By marker."""
    populations: Grouping
    zero_in_doubt: bool
    """Whether a population 0 may be the cells that a clustering passed over."""
    samples: Grouping | None
    design: Design | None
    """Of those samples, in their order."""
    embedding: Embedding | None
    preparation: CellPreparation
    settings: MemSettings
    """With the columns and the reference's names as they were matched."""
    notices: tuple[Notice, ...]

    def published(self, anonymize: bool) -> "MemInputs":
        """With the samples under the names that a report may show."""
        if not self.samples:
            return self
        names = shown_names(self.samples.names, anonymize=anonymize)
        samples = replace(self.samples, names=tuple(names[name] for name in self.samples.names))
        design = self.design and self.design.shown_as(names, anonymize=anonymize)
        return replace(self, samples=samples, design=design)

    @property
    def findings(self) -> list[str]:
        groups, preparation = self.populations, self.preparation
        sizes = (f"{name} ({n:,})" for name, n in zip(groups.names, groups.sizes, strict=True))
        return [
            f"{count(len(groups.codes), 'cell')} in {count(len(groups.names), 'population')}: "
            + examples(sizes, 12),
            f"{count(len(self.values), 'marker')}: {examples(self.values, 50)}",
            f"Transform: {preparation.transform}",
            *["Compensated with the spillover matrix in the file"] * preparation.compensated,
            f"Each population is compared with {self.settings.reference_in_words}",
            *(self.design.findings if self.design else ()),
        ]


def read_inputs(study: CellStudy, workers: Workers) -> MemInputs:
    inputs = _read(study, workers)
    with naming_file(study.source):
        if not _zero_is_unassigned(inputs):
            return inputs
    del inputs  # The cells may not fit in memory twice.
    return _read(replace(study, order=replace(study.order, zero_unassigned=True)), workers)


def _zero_is_unassigned(inputs: MemInputs) -> bool:
    """Whether population 0 is in doubt, and looks like no cluster."""
    populations, cofactors = inputs.populations, inputs.preparation.transform.cofactors
    names = list(map(without_zero_decimals, populations.names))
    if not inputs.zero_in_doubt or "0" not in names or len(names) < 3:
        return False
    rows = _some_of_each(populations)
    cells = [arcsinh(np.concatenate(own)[rows], cofactors[m]) for m, own in inputs.values.items()]
    return is_no_cluster(np.column_stack(cells), populations.codes[rows], names.index("0"))


def _read(study: CellStudy, workers: Workers) -> MemInputs:
    settings, renaming = study.order.settings, study.order.renaming
    with naming_file(study.source):
        _require_distinct(study.origins)
        sampling, design, notices = _design(study)
        order, origins, wanted = _wanted(study, sampling, design)
        parts, chosen_from = _read_all(order, origins, workers)
        empty = sorted(wanted - {part.name for part in parts})
        text = f"Left out for holding no cells: {count(len(empty), 'file')}."
        notices += notice_of(text, empty, private=True)
        populations = _populations(parts, renaming["populations"])
        samples = Grouping.of([part.samples for part in parts], {}) if sampling else None
        if sampling and samples and design:
            design = sampling.design(tuple(design.samples.difference(samples.names))) or design
            design = design.subset(design.samples.get_indexer(samples.names))
            notices += design.notices
        if not settings.markers:
            parts = _without_descriptions(parts, by_sample=bool(sampling))
        data, surveys = _evidence(parts, settings)
        _require_within_limits(populations, len(data.surveys), samples if design else None)
        problems = Problems()
        with problems.gather():
            transform, doubts = choose_transform(data, parts[0].cofactors)
        with problems.gather():
            reference = _reference(settings, populations.names, renaming["populations"])
        problems.raise_any()
        proportions = data.is_log_rna and transform.cofactor is None
        unguarded = data.is_rna and (not proportions or are_unnormalised(data.samples.values()))
        if design and samples and unguarded:
            totals = [part.totals for part in parts if part.totals is not None]
            found = detections(data.values.values(), totals * (len(totals) == len(parts)))
            doubts += depth_doubts(found, populations.codes, samples.codes, design, settings.layer)
    former, unknown = _former_names(study.order, parts)
    compensated = any(part.compensation.applied for part in parts)
    candidates = chosen_from or len(data.values)
    sample = next(iter(order.describing), None)
    used = {"population": parts[0].column, "sample": sample, "reference": reference}
    unnamed = sum(each.unnamed_cells for each in (*parts, sampling) if each)
    notices += [*unknown, *_doubtful(parts, populations, surveys)]
    if unnamed:
        text = f"Left out for having no population or sample: {count(unnamed, 'cell')}."
        notices.append(Notice(text))
    return MemInputs(
        data.values,
        populations,
        all(part.zero_in_doubt for part in parts),
        samples,
        design,
        _embedding(parts, populations),
        CellPreparation(transform, compensated, data.is_rna, proportions, candidates, former),
        settings.model_copy(update=used),
        (*_merged(notices), *doubts),
    )


def _require_distinct(origins: Sequence[CellOrigin]) -> None:
    if not origins:
        raise InputError("there are no cells.", "Give a table with a row for each cell.")
    if repeated := [name for name, n in Counter(each.name for each in origins).items() if n > 1]:
        raise InputError(
            f"more than one file holds the cells of {examples(repeated)}.",
            "Keep one file for each sample or population.",
        )


def _design(study: CellStudy) -> tuple[Sampling | None, Design | None, list[Notice]]:
    """The samples if any are known, and their comparison if a sheet gives one."""
    sampling = find_samples(study)
    try:
        return sampling, sampling and sampling.design(), []
    except InputError as error:
        settings = study.order.settings
        if settings.asks_for_comparison or settings.sample or not (sampling and sampling.columns):
            raise
        # The sheet may be another analysis's, and nothing asked for this comparison.
        text = "The sample sheet names the cells' samples, but gives no comparison of them."
        return None, None, [Notice(text, (str(error),), private=True)]


def _wanted(
    study: CellStudy, sampling: Sampling | None, design: Design | None
) -> tuple[ReadingOrder, Sequence[CellOrigin], set[str]]:
    """What to read, from where, and the wanted origins: other samples are left out."""
    order, origins, names = study.order, study.filled, {origin.name for origin in study.origins}
    if not sampling:
        return order, origins, names
    kept = design.samples if design else sampling.samples.names
    if not sampling.columns:
        origins = [origin for origin in origins if origin.name in kept]
        return replace(order, populations="column"), origins, set(kept)
    pairs = zip(origins, sampling.of_cells, strict=True)
    origins = [replace(origin, samples=own.set_categories(kept)) for origin, own in pairs]
    return replace(order, describing=sampling.columns), origins, names


def _read_all(
    order: ReadingOrder, origins: Sequence[CellOrigin], workers: Workers
) -> tuple[list[CellPart], int]:
    """The parts that hold cells, and how many genes their markers were chosen from, or 0."""
    chosen_from = 0
    parts = _read_each(order, origins, workers)
    # Of too many genes, the first reading gives only the sums by which the markers are chosen.
    if parts and parts[0].gene_sums:
        genes, chosen_from = _chosen_genes(parts, order.renaming["populations"])
        order = replace(order, genes=genes)
        parts = _read_each(order, origins, workers)
    # Files that are too dim to tell were compensated in place, if the bright ones were.
    verdicts = {part.compensation.shows_spillover for part in parts}
    unsure = {p.name for p in parts if p.compensation.applied}
    if False in verdicts and True not in verdicts and unsure:
        order = replace(order, compensated=True)
        again = _read_each(order, [each for each in origins if each.name in unsure], workers)
        by_name = {part.name: part for part in again}
        parts = [by_name.get(part.name, part) for part in parts]
    return parts, chosen_from


def _read_each(
    order: ReadingOrder, origins: Sequence[CellOrigin], workers: Workers
) -> list[CellPart]:
    problems, parts = Problems(), []
    # One file's values would only travel there and back.
    pool = workers if len(origins) > 1 else workers.here
    for part, errors in pool.map(partial(_attempt, order), origins, "Reading cells"):
        problems.errors += errors
        parts += [part] if part and len(part.populations) else []
        if len(problems.errors) >= _MOST_PROBLEMS:
            break
    problems.raise_any()
    return parts


def _attempt(order: ReadingOrder, origin: CellOrigin) -> tuple[CellPart | None, list[InputError]]:
    problems = Problems()
    with problems.gather(), naming_file(origin.path or "cells"):
        return read_part(order, origin), []
    return None, problems.errors


def _chosen_genes(
    parts: Sequence[CellPart], renamed: Mapping[str, str]
) -> tuple[tuple[str, ...], int]:
    """The genes that mark the populations, and how many all the parts have."""
    populations = _populations(parts, renamed)

    def pooled(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        every = pd.concat(frames, join="inner").rename(index=renamed)
        return every.groupby(level=0).sum().loc[list(populations.names)]

    sums, detected = map(pooled, zip(*(p.gene_sums for p in parts if p.gene_sums), strict=True))
    if sums.empty:
        raise InputError("the files share no genes.", "Name the genes alike in every file.")
    return tuple(marker_genes(sums, detected, populations.sizes)), sums.shape[1]


def _populations(parts: Sequence[CellPart], renamed: Mapping[str, str]) -> Grouping:
    found = {renamed.get(name, name) for part in parts for name in part.populations.categories}
    if not found:
        raise InputError("no cell has a population.", "Check that these are the right cells.")
    if len(found) > MOST_POPULATIONS:
        raise InputError(
            f"there are {len(found):,} populations, and the limit is {MOST_POPULATIONS:,}.",
            "Name a column of clusters, not of measurements or cell names.",
            setting="population",
        )
    return Grouping.of([part.populations for part in parts], renamed)


def _without_descriptions(parts: list[CellPart], *, by_sample: bool) -> list[CellPart]:
    """Less columns of codes among measurements, and those with one value in each sample."""
    shared = [name for name in parts[0].values if all(name in part.values for part in parts)]
    surveys = {name: MarkerSurvey.combined([p.surveys[name] for p in parts]) for name in shared}
    has_codes = (
        2 * sum(m.whole for m in surveys.values()) < len(shared) and not parts[0].instrument.raw
    )
    flat = tuple(
        name
        for name, m in surveys.items()
        if (has_codes and m.whole and 0 < m.most - m.least <= min(_MOST_CODES, m.cells / FEW_CELLS))
        or (by_sample and all(part.describes_samples(name) for part in parts))
    )
    if len(flat) in (0, len(shared)):
        return parts
    return [
        replace(
            part,
            surveys={name: survey for name, survey in part.surveys.items() if name not in flat},
            notices=[*part.notices, Notice(UNUSED, flat)],
        )
        for part in parts
    ]


def _evidence(
    parts: Sequence[CellPart], settings: MemSettings
) -> tuple[TransformEvidence, dict[str, MarkerSurvey]]:
    """The markers that have values, matched between the parts; and every marker's survey."""
    everywhere = set.intersection(*(set(part.surveys) for part in parts))
    for marker in (name for part in parts for name in part.surveys if name not in everywhere):
        lacking = [part.name for part in parts if marker not in part.surveys]
        raise InputError(
            f"the files have different markers: {marker} is not in {examples(lacking)}.",
            "List the markers that they share, or give the channels one name with rename.",
            setting="markers",
        )
    every = {
        name: MarkerSurvey.combined([p.surveys[name] for p in parts]) for name in parts[0].surveys
    }
    surveys = {name: survey for name, survey in every.items() if survey.cells}
    if not surveys:
        raise InputError("no marker has any value.", "Check that these are the right cells.")
    if absurd := [name for name, marker in surveys.items() if marker.reach > LARGEST_VALUE]:
        raise InputError(
            f"{examples(absurd)} has values beyond {LARGEST_VALUE:g}, which no instrument gives.",
            "The file may be damaged. Export it again.",
        )
    if not all(part.instrument.raw for part in parts):
        files = {part.name: list(part.surveys.values()) for part in parts}
        require_one_scale(files, guessing=settings.cofactor == "auto")
    values = {name: [part.values[name] for part in parts] for name in surveys}
    return TransformEvidence(values, surveys, parts[0].instrument), every


def _require_within_limits(populations: Grouping, markers: int, samples: Grouping | None) -> None:
    size = f"{len(populations.names):,} populations by {markers:,} markers"
    scores, each = len(populations.names) * markers, len(samples.names) if samples else 1
    if scores > MOST_SCORES:
        cause = f"{size} is over the limit of {MOST_SCORES:,} scores."
    elif scores * each > MOST_MEDIANS:
        cause = f"{size} by {each:,} samples is over the limit of {MOST_MEDIANS:,} medians."
    else:
        return
    raise InputError(cause, "List fewer markers.", setting="markers")


def _reference(
    settings: MemSettings, populations: Sequence[str], renamed: Mapping[str, str]
) -> str | tuple[str, ...]:
    if settings.reference == "auto" and len(populations) == 1:
        raise InputError(
            f"all cells belong to one population, {populations[0]}, so there are no others to "
            "compare it with.",
            "Set this to none to score it against zero, or add the other populations. If -1 is "
            "one, set unassigned to none.",
            setting="reference",
        )
    if isinstance(settings.reference, str):
        return settings.reference
    wanted = [
        name if name in populations else renamed.get(name, name) for name in settings.reference
    ]
    for name in wanted:
        if name not in populations:
            error = unknown_name("population", name, populations, "reference")
            error.fix += (
                " A class of samples goes in reference_class." * settings.asks_for_comparison
            )
            raise error
    return tuple(name for name in populations if name in wanted)


def _former_names(
    order: ReadingOrder, parts: Sequence[CellPart]
) -> tuple[dict[str, dict[str, list[str]]], list[Notice]]:
    """What the files call each marker and population, and notices of new names that met nothing."""
    found = {
        "markers": {name for part in parts for name in part.renamed},
        "populations": {name for part in parts for name in part.populations.categories},
    }
    former: dict[str, dict[str, list[str]]] = {kind: {} for kind in found}
    notices = []
    for kind, present in found.items():
        names = order.renaming[kind]
        for old in in_natural_order(present):
            former[kind].setdefault(names.get(old, old), []).append(old)
        # A table's first row may be its header.
        olds = list(names)[isinstance(getattr(order.settings.rename, kind), str) :]
        unknown = (name for name in olds if name not in present)
        notices += notice_of(f"These {kind} were to be renamed, but are not there.", unknown)
    return former, notices


def _some_of_each(populations: Grouping) -> NDArray[np.bool_]:
    """A few thousand cells, evenly from each population but enough to show the rare ones."""
    sizes, codes = populations.sizes, populations.codes
    least = min(_LEAST_OF_EACH, _SOME_CELLS / len(sizes))
    wanted = np.maximum(sizes * _SOME_CELLS / len(codes), least)
    return np.random.default_rng(0).random(len(codes), np.float32) < (wanted / sizes)[codes]


def _embedding(parts: Sequence[CellPart], populations: Grouping) -> Embedding | None:
    found = [part.embedding for part in parts if part.embedding]
    if len(found) < len(parts):
        return None
    places = np.concatenate([own for _, own in found])
    kept = _some_of_each(populations) & np.isfinite(places).all(axis=1)
    return Embedding(found[0][0], places[kept], populations.codes[kept]) if kept.any() else None


def _merged(notices: Iterable[Notice]) -> list[Notice]:
    """One notice for all the files that gave the same one."""
    items: dict[Notice, dict[str, None]] = {}
    for notice in notices:
        items.setdefault(replace(notice, items=()), {}).update(dict.fromkeys(notice.items))
    return [replace(notice, items=tuple(names)) for notice, names in items.items()]


def _doubtful(
    parts: Sequence[CellPart], populations: Grouping, markers: Mapping[str, MarkerSurvey]
) -> list[Notice]:
    rows, few = len(populations.codes), populations.sizes < FEW_CELLS
    whole = [name for name, m in markers.items() if m.whole and m.least < m.most]
    applied = any(part.compensation.applied for part in parts)
    unassigned = sum((part.unassigned for part in parts), Counter[str]())
    gaps = {name: rows - m.cells for name, m in markers.items() if 0 < m.cells < rows}
    return [
        *(notice for part in parts for notice in part.notices),
        *notice_of(
            "Some values were compensated already, so their spillover matrix was not applied "
            "again.",
            (part.name for part in parts if part.compensation.shows_spillover is False),
            private=True,
        ),
        *notice_of(
            "Some files have no spillover to undo, unlike the others.",
            (part.name for part in parts if applied and not part.compensation.detectors),
            private=True,
        ),
        *notice_of(
            "These markers hold only whole numbers, unlike the rest. Exclude any that are codes.",
            whole if 2 * len(whole) < len(markers) else (),
        ),
        *notice_of(
            f"These populations have under {FEW_CELLS} cells, so their scores are uncertain.",
            compress(populations.names, few),
        ),
        *notice_of(
            "Cells with these labels were left out as unassigned; see the setting unassigned.",
            (f"{name} ({count(cells, 'cell')})" for name, cells in unassigned.items()),
        ),
        *notice_of(
            "These markers have no values and were left out.",
            (name for name, marker in markers.items() if not marker.cells),
        ),
        *notice_of(
            "Missing and infinite values were left out, for each marker alone.",
            (f"{name} ({count(cells, 'cell')})" for name, cells in gaps.items()),
        ),
        *notice_of(
            "These markers have the same value in every cell.",
            (name for name, marker in markers.items() if marker.least == marker.most),
        ),
    ]
