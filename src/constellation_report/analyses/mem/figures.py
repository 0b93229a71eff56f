"""The charts of a result, for the page, the figure files and the notebook."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from constellation_report.analyses.mem import text
from constellation_report.analyses.mem.result import CellDifferences, Mem
from constellation_report.charts.chart import Chart
from constellation_report.charts.compose import compose, draw_plots
from constellation_report.charts.findings import Findings, Mention, draw_findings
from constellation_report.charts.heatmap import CellMark, Heatmap, Panel
from constellation_report.charts.keys import Key
from constellation_report.charts.lettering import number, p_value, tick_label
from constellation_report.charts.margins import EDGE, Columns, Dendrogram, Rows, Texts
from constellation_report.charts.palette import (
    COLOURS,
    DIVERGING,
    MEASURE,
    SEQUENTIAL,
    ColourScale,
    category,
)
from constellation_report.charts.plot import Axis, Plot, bare
from constellation_report.charts.scatter import Points, Scatter
from constellation_report.charts.style import Style
from constellation_report.inputs.design import Design
from constellation_report.stats.linear_model import RowTest
from constellation_report.stats.mem import FULL_SCORE, rounded
from constellation_report.stats.rows import Floats

Measure = Literal["scores", "medians", "iqrs"]
MEASURES: tuple[Measure, ...] = ("scores", "medians", "iqrs")
NO_MERGING = -1
_MOST_SHARES = 40
_TERMS_ON_A_PAGE = 400
_CROSS = "M-1.6,-1.2L-1.2,-1.6L1.6,1.2L1.2,1.6ZM1.2,-1.6L1.6,-1.2L-1.2,1.6L-1.6,1.2Z"
# It shows on pale cells and on the dark theme alike.
_SLATE = "#5d6a82"


def first_threshold(result: Mem) -> int:
    """The value of the charts' parameter `merge` until a reader changes it."""
    threshold = result.settings.merge_threshold
    return NO_MERGING if threshold is None else threshold


def _headings(result: Mem, title: str, style: Style) -> dict[str, Any]:
    """A figure file stands alone. The page has said this already."""
    return {} if style.interactive else {"title": title, "subtitle": text.design(result)}


def _in_order(result: Mem, values: NDArray) -> NDArray:
    """(populations, markers) as the heatmaps draw them."""
    return values[np.ix_(result.population_tree.order, result.marker_tree.order)]


def _populations(result: Mem, **options: Any) -> Rows:
    return Rows([result.profiles.names[row] for row in result.population_tree.order], **options)


def _markers(result: Mem, tree: Dendrogram | None = None) -> Columns:
    names = [result.markers[place] for place in result.marker_tree.order]
    return Columns(names, f"{len(names):,} markers", tree=tree, fold=True)


def _numbers(values: Floats, digits: int) -> NDArray[np.str_]:
    """Each value that does not round to 0, as text."""
    shown, texts = np.abs(values.round(digits)) > 0, np.full(values.shape, "", "U12")
    texts[shown] = [number(value, digits) for value in values[shown].tolist()]
    return texts


def draw_heatmap(result: Mem, measure: Measure, style: Style) -> Chart:
    populations, markers, scored = result.population_tree, result.marker_tree, measure == "scores"
    values, marks = getattr(result, measure).to_numpy(), []
    if scored:
        equal, known = result.spread_only, ~np.isnan(values)
        noise = ~result.stands_out.to_numpy() & ~equal & known
        shows = (rounded(values) != 0) & known
        marks = [
            CellMark("No more than chance", _in_order(result, noise & shows), _CROSS),
            CellMark("Equal medians, different spread", _in_order(result, equal & shows)),
        ]
        values = np.where(noise | equal, 0, values)
    values = _in_order(result, values)
    rows = _populations(
        result,
        title="Population",
        caption=f"{result.populations:,} populations",
        trees=[
            Dendrogram(populations.linkage, populations.order, cut="merge < 0 ? -1 : merge + 0.5")
        ],
        after=[
            Texts("Cells", [f"{n:,}" for n in result.profiles.sizes[populations.order]], muted=True)
        ],
    )
    # A few strong markers would otherwise flatten all the joins of the rest.
    columns = _markers(result, Dendrogram(markers.linkage ** [1, 1, 0.5, 1], markers.order))
    texts = _numbers(rounded(values), 0) if scored else _numbers(values, 1)
    panel = Panel(values, _scale(result, measure, values), rows, columns, texts=texts, marks=marks)
    heatmap = Heatmap([panel], style, missing="No values")
    for plot in heatmap.plots:
        _add_merges(plot, result)
    threshold, merged = first_threshold(result), len(result.groups) < result.populations
    note = f"Frame: merged at the dashed line, threshold {threshold}."
    return heatmap.chart(
        f"Heatmap of populations by markers: {panel.scale.title}",
        keys=[note] * (merged and not style.interactive),
        params={"merge": threshold},
        **_headings(result, f"MEM {measure}" if scored else f"Marker {measure}", style),
    )


def _scale(result: Mem, measure: Measure, values: Floats) -> ColourScale:
    if measure == "scores" and result.profiles.contrast.referenceless:
        return ColourScale(SEQUENTIAL, 0, FULL_SCORE, "MEM score, no reference")
    if measure == "scores":
        ticks = {-10.0: "−10 depleted", 0.0: "0", 10.0: "enriched +10"}
        return ColourScale(DIVERGING, -FULL_SCORE, FULL_SCORE, "MEM score", ticks)
    low, high = float(np.nanmin(values, initial=0)), float(np.nanmax(values, initial=0.1))
    title = ("Median" if measure == "medians" else "IQR") + text.unit(result)
    return ColourScale(MEASURE, low, high, title, {low: number(low, 1), high: number(high, 1)})


def _add_merges(plot: Plot, result: Mem) -> None:
    """A frame round each merged group, which shows at the thresholds at which it stands."""
    place, frames = np.argsort(result.population_tree.order), []
    for row in range(result.populations, len(result.profiles.names)):
        span = place[list(result.profiles.members[row])]
        levels = [level for level, standing in result.levels.items() if row in standing]
        frames.append({"y": int(span.min()), "y2": int(span.max()) + 1 - EDGE, "levels": levels})
    look: dict[str, Any] = {"filled": False, "stroke": _SLATE, "strokeWidth": plot.style.font / 7}
    plot.add(
        "joined",
        "rect",
        frames,
        where="indexof(datum.levels, merge) >= 0",
        x=0,
        x2=plot.width,
        **look,
    )


def draw_similarity(result: Mem, style: Style) -> Chart:
    tree = result.population_tree
    values = result.similarity.to_numpy()[np.ix_(tree.order, tree.order)]
    low = min(10 * math.floor(np.nanmin(values, initial=100) / 10), 90)
    rows = _populations(result, trees=[Dendrogram(tree.linkage, tree.order)])
    columns = Columns(rows.names, "The same populations")
    if style.interactive and len(values) > style.width / 14:  # Named, it would be far from square.
        rows = replace(rows, names=())
    texts = _numbers(values, 0) if len(values) < 40 else None
    panel = Panel(values, ColourScale(MEASURE, low, 100, "Similarity"), rows, columns, texts=texts)
    return Heatmap([panel], style, square=True).chart(
        "Similarity of the populations", **_headings(result, "Similarity of populations", style)
    )


def draw_labels(result: Mem, style: Style) -> Chart:
    """One entry for each population, in the heatmap's order, under its group if it is merged."""
    most = max(round(_TERMS_ON_A_PAGE * style.width / style.small / 75 / result.populations / 2), 2)
    items = []
    for group in result.in_heatmap_order(result.groups):
        members = result.in_heatmap_order(result.profiles.members[group])
        items.append(text.labelled(result, group, most))
        for member in members if len(members) > 1 else ():
            item = text.labelled(result, member, most)
            items.append(replace(item, name=Mention(f"• {item.name.text}")))
    against = f"Each against {result.settings.reference_in_words}"
    return draw_findings(
        [Findings("Population", items, measure=text.SHARE_OF_CELLS)],
        style,
        title="MEM labels",
        subtitle=against,
    )


def draw_changes(result: Mem, style: Style) -> Chart:
    return draw_findings(
        text.findings(result), style, title="What changed", subtitle=text.design(result)
    )


@dataclass(frozen=True)
class ShownCondition:
    name: str
    colour: str
    samples: NDArray[np.intp]


def conditions(design: Design) -> list[ShownCondition]:
    """The sides of the comparison, the reference first. A measure is cut at its median."""
    sides = design.cells
    if sides is None:
        middle = min(np.median(design.values), np.unique(design.values)[-2])
        sides = (design.values > middle).astype(np.intp)
        names = [f"{design.target} {word} {tick_label(middle, 3)}" for word in ("up to", "over")]
    else:
        names = [str(design.reference), design.target]
    if contrast := design.interaction:
        within = design.columns[contrast.column] == contrast.first
        sides = sides % 2 + 2 * within
        names = [
            f"{name} in {level}" for level in (contrast.second, contrast.first) for name in names
        ]
    colours = map(category, (2, 3, 1, 0)[-len(names) :])
    return [
        ShownCondition(name, next(colours), np.flatnonzero(sides == n))
        for n, name in enumerate(names)
    ]


def shown_shares(result: Mem, found: CellDifferences) -> list[int]:
    """The populations of the chart of shares, from its top: of many, those that differ most."""
    return result.in_heatmap_order(
        np.argsort(found.abundance.p, kind="stable")[:_MOST_SHARES].tolist()
    )


def draw_shares(result: Mem, found: CellDifferences, style: Style) -> Chart:
    """Every sample's share, on an axis of square roots: it has room for rare ones and for 0."""
    rows, sides = shown_shares(result, found), conditions(found.design)
    percent = 100 * np.asarray(result.abundance)[rows]
    points, bars = _share_marks(percent, sides, found.design)
    names = {float(n): result.profiles.names[row] for n, row in enumerate(rows)}
    y = Axis(
        domain=(len(rows) - 0.5, -0.5), ticks=names, guides=[n + 0.5 for n in range(len(rows) - 1)]
    )
    scatter, em = Scatter(points, _share_axis(percent.max()), y), style.font
    width = int(min(style.width - y.room(style) - 6 * em, 32 * em))
    pitch = min((1.2 + 0.6 * len(sides)) * em, max(720 / len(rows), 1.3 * em))
    plot = scatter.plot("p0", style, width, round(pitch * len(rows)))
    plot.add("medians", "rule", bars, color=COLOURS["ink"], strokeWidth=2 * style.hairline)
    _add_fdrs(plot, found.abundance, rows, result.settings.fdr)
    rest = f"The {len(rows)} of {result.populations} populations that differ most."
    keys: list[Key] = [scatter.key, *[rest] * (len(rows) < result.populations)]
    return compose(
        [[plot]],
        "Each population's share of each sample, by condition",
        keys=keys,
        **_headings(result, "Share of cells", style),
    )


def _share_marks(
    percent: Floats, sides: list[ShownCondition], design: Design
) -> tuple[list[Points], list[dict[str, float]]]:
    """Of (populations, samples) shares: each condition's points, and the bars at their medians."""
    points, bars, step = [], [], 0.76 / len(sides)
    for n, side in enumerate(sides):
        own = percent[:, side.samples]
        ys = np.arange(len(percent)) + (n + 0.5) * step - 0.38
        tips = [
            f"{design.samples[s]}: {tick_label(share, 3)}%"
            for line in own
            for s, share in zip(side.samples, line, strict=True)
        ]
        name = f"{side.name} (n = {len(side.samples)})"
        points.append(
            Points(name, side.colour, np.sqrt(own).ravel(), ys.repeat(own.shape[1]), tips)
        )
        medians = zip(np.sqrt(np.median(own, axis=1)).tolist(), ys.tolist(), strict=True)
        bars += [{"x": x, "y": y - step / 2, "y2": y + step / 2} for x, y in medians]
    return points, bars


def _share_axis(largest: float) -> Axis:
    """Round percentages at their square roots, less those that would crowd the one before."""
    end = 1.04 * math.sqrt(largest)
    ticks: dict[float, str] = {}
    for tick in (0, 0.1, 1, 2, 5, 10, 20, 30, 50, 75, 100):
        if max(ticks, default=-end) + end / 9 <= math.sqrt(tick) <= end:
            ticks[math.sqrt(tick)] = f"{tick:g}"
    return Axis("Share of the sample's cells (%)", (-0.03 * end, end), ticks)


def _add_fdrs(plot: Plot, test: RowTest, rows: list[int], most: float) -> None:
    """A column to the right of the plot, with an arrow for each row that passes."""
    em = plot.style.font
    at = plot.width + em / 2
    notes = [
        {
            "px": at,
            "y": n,
            "text": p_value(q) + (" ▲" if test.effect[rows[n]] > 0 else " ▼") * (q <= most),
            "fill": COLOURS["ink" if q <= most else "muted"],
        }
        for n, q in enumerate(test.fdr[rows].tolist())
    ]
    plot.add_text("fdrs", notes, align="left")
    plot.add_text(
        "heading", [{"px": at, "py": -0.7 * em, "text": "FDR"}], align="left", fontWeight="bold"
    )


def draw_differences(result: Mem, found: CellDifferences, style: Style) -> Chart:
    shape, design, most = found.medians.shape[:2], found.design, result.settings.fdr
    values = _in_order(result, found.state.effect.reshape(shape))
    called = _in_order(result, found.state.fdr.reshape(shape) <= most)
    # Stretched to fit, differences that are all noise would look large.
    least = 1 / np.ptp(design.values) if design.continuous else 1
    end = float(f"{np.nanmax(np.abs(values[called]), initial=least):.2g}")
    title = f"Change in median for each unit of {design.target}"
    if not design.continuous:
        title = f"Median in {design.target} less {design.reference}"
    if contrast := design.interaction:
        title += f", in {contrast.first} less in {contrast.second}"
    texts = np.where(called, np.where(values > 0, "▲", "▼"), "")
    rows = _populations(result, title="Population", caption=f"{result.populations:,} populations")
    panel = Panel(
        values, ColourScale(DIVERGING, -end, end, title), rows, _markers(result), texts=texts
    )
    heatmap = Heatmap([panel], style, missing="Too few cells")
    return heatmap.chart(
        "Map of differences in each marker, by population",
        keys=[f"▲ ▼ FDR at most {most:g}"],
        **_headings(result, "Change in each marker", style),
    )


def draw_samples(result: Mem, found: CellDifferences, style: Style) -> Chart:
    """Empty plots of one population's shares and one marker's medians, which the page fills."""
    design, sides = found.design, conditions(found.design)
    y = Axis(
        domain=(len(sides) - 0.5, -0.5), ticks={float(n): side.name for n, side in enumerate(sides)}
    )
    if design.continuous:
        y = Axis(design.target)
    axes = Axis("Share of the sample's cells (%)", zero=True), Axis(f"Median{text.unit(result)}")
    panels = [Scatter([], x, y, "Title") for x in axes]
    aspect = 0.6 if design.continuous else 0.12 * len(sides) + 0.04
    return draw_plots(
        panels, style, "Every sample's value, by condition", ems=(16, 40), aspect=aspect
    )


def draw_embedding(result: Mem, style: Style) -> Chart:
    assert result.embedding
    embedding = result.embedding
    kind, places, owners = embedding.kind, embedding.places, embedding.populations
    points, labels = [], []
    for row in sorted(set(owners.tolist()), key=lambda row: -result.profiles.sizes[row]):
        name, own = result.profiles.names[row], places[owners == row]
        points.append(Points(name, category(row), *own.T))
        labels.append((*np.median(own, axis=0).tolist(), name))
    x, y = (Axis(f"{kind} {n}", ticks={}) for n in (1, 2))
    scatter = Scatter(points, x, y, labels=labels[:60], keyed=False, centred=True)
    return draw_plots(
        [scatter],
        style,
        f"The populations on their {kind}",
        ems=(14, 42),
        aspect=0.85,
        **_headings(result, kind, style),
    )


def draw_distributions(style: Style) -> Chart:
    """Empty layers. The page sizes the plot to its room, and fills it with a panel a marker."""
    plot = Plot("d", style, style.width, 100, bare(0, 1), bare(0, 1))
    muted, accent, faint = (COLOURS[role] for role in ("muted", "accent", "faint"))
    for name, colour, weight in (("reference", faint, 0.9), ("own", accent, 1.6)):
        paint: dict[str, Any] = {"fill": colour, "fillOpacity": 0.25 * weight, "stroke": colour}
        line: dict[str, Any] = {"strokeWidth": weight, "strokeJoin": "round", "opacity": 1}
        # A curve is one symbol, whose outline at size 4 is in pixels. An area is slow to redraw.
        plot.add(name, "point", [], channels=["px", "py", "shape"], size=4, **paint, **line)
    upright = ["px", "py", "py2"]
    plot.add("ticks", "rule", [], channels=upright, color=faint)
    plot.add("reference_medians", "rule", [], channels=upright, color=muted, strokeDash=[3, 2])
    plot.add("own_medians", "rule", [], channels=upright, color=accent, strokeWidth=1.6)
    by_sign = f"datum.sign > 0 ? '{COLOURS['higher']}' : datum.sign < 0 ? '{COLOURS['lower']}'"
    left: dict[str, Any] = {"align": "left", "limit": {"expr": "datum.room"}}
    looks: dict[str, dict[str, Any]] = {
        "tick_labels": {"color": muted},
        "titles": {**left, "fontWeight": "bold"},
        "scores": {
            "align": "right",
            "fontWeight": "bold",
            "color": {"expr": f"{by_sign} : '{muted}'"},
        },
        "own_key": {**left, "color": accent},
        "reference_key": {**left, "color": muted},
    }
    for name, look in looks.items():
        plot.add(
            name,
            "text",
            [],
            channels=["px", "py", "text"],
            baseline="top",
            fontSize=style.small,
            **look,
        )
    return compose([[plot]], "Each marker in the population and in its reference")
