"""The MEM section of a report: its tables, its figures and what its page carries."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from constellation_report.analyses.mem import figures, text
from constellation_report.analyses.mem.result import CellDifferences, Mem
from constellation_report.analyses.section import Figure, Section, Table
from constellation_report.charts.chart import Chart
from constellation_report.charts.lettering import tick_label
from constellation_report.charts.palette import category
from constellation_report.charts.style import PHONE, Style, page_style
from constellation_report.charts.ticks import round_steps
from constellation_report.inputs.design_settings import DesignSettings
from constellation_report.stats import mem

_PAIRS = 10
_MOST_PANELS = 60
_COLUMNS = {
    "population": ("Population", "The population's name"),
    "cells": ("Cells", "How many cells it has"),
    "label": ("Label", "Its enriched (▲) and depleted (▼) markers, with their rounded MEM scores"),
    "merged": ("Merged into", "The group that it is merged into; its own name if it stands alone"),
    "merged_label": ("Group's label", "The label of that group, scored from its pooled cells"),
    "marker": ("Marker", "The marker's name"),
    "cofactor": (
        "Cofactor",
        "Values became arcsinh(x / cofactor); empty where they were left alone",
    ),
    "log2_odds_ratio": (
        "Change in share",
        "The log2 of the odds that a cell is of this population, in the target over the reference: "
        "1 is twice the odds. For a measure, it is for each unit",
    ),
    "difference": (
        "Change in median",
        "The samples' medians in the target less those in the reference, after the transform. For "
        "a measure, it is for each unit",
    ),
    "t": ("t", "The change over its standard error, which is judged from how much samples vary"),
    "p": (
        "p-value",
        "How often chance alone would give so large a t; empty if it cannot be tested",
    ),
    "fdr": (
        "FDR",
        "The share of false findings to expect among the rows that are at least as sure",
    ),
}
_FDR_OF_SHARES = (
    ". It is not simply Benjamini-Hochberg of p, and can be larger: each p is first raised to that "
    "of a more cautious test, which borrows less from the other populations' spread"
)

Draw = Callable[[Style], Chart]


def present(result: Mem) -> Section:
    return Section(
        view="mem/view",
        title="Cell populations",
        design=text.design(result),
        headline=text.headline(result),
        findings=text.findings(result),
        tables=tables(result),
        figures=_figures(result),
        charts=partial(_page_charts, result),
        data=_page_data(result),
        methods=text.methods(result),
        citations=text.citations(result),
        notices=(*result.notices, *result.merging_notices),
        settings=_settings(result),
        for_overview={
            "populations": result.profiles.names[: result.populations],
            "labels": result.labels["label"].tolist(),
            "markers": result.markers,
            "scores": result.scores.to_numpy(),
        },
    )


def tables(result: Mem) -> tuple[Table, ...]:
    cofactors = pd.Series(result.transform.cofactors, dtype=float).rename_axis("marker")
    vary = isinstance(result.transform.cofactor, dict)
    merged = None if result.settings.merge_threshold is None else result.merged
    # Each name's title and frame and, for a matrix, what its numbers mean.
    listed: dict[str, tuple[str, pd.DataFrame | None, str]] = {
        "mem_abundance_tests": ("Changes in share", result.abundance_tests, ""),
        "mem_marker_tests": ("Changes in markers", result.marker_tests, ""),
        "mem_abundance": ("Shares by sample", result.abundance, "Its share of that sample's cells"),
        "mem_labels": ("MEM labels", result.labels, ""),
        "mem_scores": ("MEM scores", result.scores, "The marker's MEM score, from -10 to 10"),
        "mem_merged": (
            "MEM scores after merging",
            merged,
            "The marker's MEM score, on the scale of the unmerged populations",
        ),
        "mem_similarity": (
            "Similarity of populations",
            result.similarity,
            "100 less 5 times the root mean square difference from that population's scores",
        ),
        "mem_medians": ("Medians", result.medians, "The median, after the transform"),
        "mem_iqrs": ("IQRs", result.iqrs, "The interquartile range, after the transform"),
        "mem_cofactors": ("Cofactors", cofactors.to_frame("cofactor") if vary else None, ""),
    }
    return tuple(
        _table(name, title, frame.reset_index(allow_duplicates=True), numbers)
        for name, (title, frame, numbers) in listed.items()
        if frame is not None
    )


def _table(name: str, title: str, frame: pd.DataFrame, numbers: str) -> Table:
    columns = ["population"] if numbers else list(frame)
    titles, meanings = ({column: _COLUMNS[column][n] for column in columns} for n in (0, 1))
    if numbers:
        return Table(name, title, frame, meanings | {"*": numbers}, matrix=True, titles=titles)
    if name == "mem_abundance_tests":
        meanings["fdr"] += _FDR_OF_SHARES
    brief = tuple(column for column in columns if column not in ("t", "p")) if "p" in frame else ()
    return Table(name, title, frame, meanings, titles=titles, brief=brief)


def _figures(result: Mem) -> tuple[Figure, ...]:
    drawings: dict[str, tuple[str, Draw]] = {}
    if found := result.differences:
        drawings |= {
            "mem_abundance": ("Shares by condition", partial(figures.draw_shares, result, found)),
            "mem_differences": (
                "Changes in markers",
                partial(figures.draw_differences, result, found),
            ),
            "mem_findings": ("What changed", partial(figures.draw_changes, result)),
        }
    drawings |= {
        "mem_heatmap": ("MEM scores", partial(figures.draw_heatmap, result, "scores")),
        "mem_labels": ("MEM labels", partial(figures.draw_labels, result)),
        "mem_medians": ("Marker medians", partial(figures.draw_heatmap, result, "medians")),
    }
    if result.populations > 1:
        drawings["mem_similarity"] = (
            "Similarity of populations",
            partial(figures.draw_similarity, result),
        )
    if result.embedding:
        drawings["mem_embedding"] = result.embedding.kind, partial(figures.draw_embedding, result)
    legends = text.legends(result)
    return tuple(
        Figure(name, title, legends[name], draw) for name, (title, draw) in drawings.items()
    )


def _settings(result: Mem) -> dict[str, Any]:
    settings, found = result.settings, result.differences
    unlisted = {*DesignSettings.model_fields, settings.reference_key, "cells", "exclude", "rename"}
    return settings.model_dump(mode="json", exclude=unlisted) | {
        "markers": list(result.markers),
        "cofactor": result.transform.cofactor or "none",
        "compensate": result.preparation.compensated,
        "iqr_floor": float(f"{result.iqr_floor:.10g}"),
        **({**found.design.used, "fdr": settings.fdr} if found else {}),
    }


def _page_charts(result: Mem) -> dict[str, Chart]:
    """Each with its width on a screen; every one also has a form for phones."""
    drawings: dict[str, tuple[int, Draw]] = {
        str(name): (880, partial(figures.draw_heatmap, result, name)) for name in figures.MEASURES
    }
    drawings["similarity"] = 760, partial(figures.draw_similarity, result)
    if found := result.differences:
        drawings["shares"] = 500, partial(figures.draw_shares, result, found)
        drawings["differences"] = 790, partial(figures.draw_differences, result, found)
        drawings["samples"] = 1100, partial(figures.draw_samples, result, found)
    if result.embedding:
        drawings["embedding"] = 460, partial(figures.draw_embedding, result)
    return {
        **{name: draw(page_style(width)) for name, (width, draw) in drawings.items()},
        **{f"{name} narrow": draw(PHONE) for name, (_, draw) in drawings.items()},
        "distributions": figures.draw_distributions(page_style()),
    }


def _page_data(result: Mem) -> dict[str, Any]:
    """What `themes/report/mem/data.js` describes."""
    profiles, settings, embedding = result.profiles, result.settings, result.embedding
    threshold, lone = figures.first_threshold(result), result.lone_samples
    last = max(int(result.linkage[:, 2].max(initial=0)), threshold)
    own, other = profiles.contrast.own, profiles.contrast.reference
    statistics = [profiles.scores, mem.median(own), mem.iqr(own), mem.median(other), mem.iqr(other)]
    statistics += [profiles.contrast.differs.astype(float), profiles.stands_out.astype(float)]
    return {
        "markers": result.markers,
        "profiles": [
            {
                "name": name,
                "cells": int(size),
                "members": result.in_heatmap_order(members),
                "enriched": label.enriched,
                "depleted": label.depleted,
                "loneSample": lone.get(name),
            }
            for name, size, members, label in zip(
                profiles.names, profiles.sizes, profiles.members, profiles.labels, strict=True
            )
        ],
        "rowOrder": result.population_tree.order.tolist(),
        "columnOrder": result.marker_tree.order.tolist(),
        "levels": [result.in_heatmap_order(rows) for t, rows in result.levels.items() if t <= last],
        "labelThreshold": settings.label_threshold,
        "mergeThreshold": threshold,
        "firstSelected": _first_selected(result),
        "statistics": np.stack(statistics, axis=2).astype(np.float32),
        "pairs": _pairs(result),
        "preparation": text.preparation(result),
        "formerNames": result.preparation.former_names,
        "distributions": _distributions(result),
        "changes": result.differences and _changes(result, result.differences),
        "embedding": embedding
        and {
            "kind": embedding.kind,
            "cells": len(embedding.places),
            "places": embedding.places,
            "populations": embedding.populations,
            "colours": [category(row) for row in result.originals],
        },
    }


def _first_selected(result: Mem) -> int:
    """The population whose share differs most surely; with no conditions, the heatmap's first."""
    if result.differences:
        return int(np.argsort(result.differences.abundance.p, kind="stable")[0])
    return int(result.population_tree.order[0])


def _pairs(result: Mem) -> list[dict[str, str]]:
    """The most similar pairs, and the marker that best tells each apart."""
    names, scores, pairs = result.profiles.names, result.profiles.scores, []
    for a, b, similarity in result.closest_pairs(_PAIRS):
        gaps = np.abs(mem.rounded(scores[a]) - mem.rounded(scores[b]))
        marker = int(np.nanargmax(gaps))
        apart = f"{gaps[marker]:.0f} on {result.markers[marker]}" if gaps[marker] else "0"
        pairs.append({"a": names[a], "b": names[b], "value": f"{similarity:.1f}", "apart": apart})
    return pairs


def _distributions(result: Mem) -> dict[str, Any]:
    reference, names = result.settings.reference, result.profiles.names
    ranges = result.distributions.ranges.tolist()
    return {
        "counts": result.distributions.counts,
        "ranges": ranges,
        "ticks": [_ticks(*ends) for ends in ranges],
        "pool": [
            n for n in result.originals if isinstance(reference, str) or names[n] in reference
        ],
        "leavesOwnOut": reference == "auto",
        "referenceless": reference == "none",
        "against": "All cells"
        if reference == "none"
        else f"Reference: {result.settings.reference_in_words}",
        "unit": text.unit(result).removeprefix(" of "),
        "panels": _MOST_PANELS,
    }


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Two to four round values with their texts, clear of both ends."""
    span = high - low
    step = next(step for step in round_steps(span / 4) if span / step <= 4.5)
    values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    ticks = ((value, tick_label(value)) for value in values.tolist())
    return [
        (at, label) for at, label in ticks if min(at - low, high - at) >= 0.025 * span * len(label)
    ]


def _changes(result: Mem, found: CellDifferences) -> dict[str, Any]:
    design, (abundance, state) = found.design, (found.abundance, found.state)
    return {
        "samples": design.samples.tolist(),
        "fdr": result.settings.fdr,
        "conditions": [
            {"name": side.name, "colour": side.colour, "samples": side.samples.tolist()}
            for side in figures.conditions(design)
        ],
        "measure": design.values.tolist() if design.continuous else None,
        "counts": np.asarray(result.counts, np.uint32),
        "medians": found.medians.astype(np.float32),
        "shareFdrs": abundance.fdr,
        "markerTests": np.column_stack([state.effect, state.fdr]),
        "shareRows": figures.shown_shares(result, found),
    }
