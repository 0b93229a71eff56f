"""The heatmaps, the profiles and the volcano, for the page and as figure files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from constellation_report.analyses.section import Figure
from constellation_report.analyses.signal.result import Differences, describe_windows
from constellation_report.analyses.signal.scene import CHANGE_COLOURS, Scene, Shown, values_scale
from constellation_report.analyses.signal.settings import ORDERS
from constellation_report.analyses.signal.text import (
    design_line,
    order_clause,
    order_titles,
    ratio_sides,
    ratio_title,
)
from constellation_report.charts.chart import Chart
from constellation_report.charts.compose import Drawable, compose, draw_plots
from constellation_report.charts.heatmap import Heatmap, Panel
from constellation_report.charts.keys import Key, Swatches
from constellation_report.charts.margins import Columns, Dendrogram, Rows, Values
from constellation_report.charts.plot import Axis, Plot, bare
from constellation_report.charts.profile import Profile, value_range
from constellation_report.charts.scatter import Points, Scatter
from constellation_report.charts.style import Style
from constellation_report.notices import count, examples
from constellation_report.stats.ordering import prune_tree

_MOST_NAMED_ROWS = 60
_THINNEST_BRANCH = 1 / 130
"""As a share of all rows: about four pixels."""
_MOST_OVERLAID_GROUPS = 5
_LABELLED_TARGETS = 10


def figures(scene: Scene, order: str) -> Iterator[Figure]:
    result, found = scene.result, scene.result.differences

    def figure(name: str, title: str, legend: str, draw: Callable[..., Chart]) -> Figure:
        return Figure(name, title, legend, partial(draw, title=title, subtitle=design_line(result)))

    rows = f"Each row is one of {count(len(result.matrices.targets), 'target')}"
    columns = f"Columns run from 5′ to 3′: {describe_windows(result.matrices)}."
    within = " within each group" if result.arrangement.grouped else ""
    summary = result.settings.profile
    bands = ", and bands one standard error either side" if summary == "mean" else ""
    lines = f"Lines show the {summary}{within}{bands}."
    averaged = "Where rows outnumber pixels, neighbouring rows are averaged."
    legend = f"{rows}, {order_clause(result, order)}{within}. {columns} {lines} {averaged}"
    panels = f"Panels show each condition's mean, and the {ratio_title(found)}. " if found else ""
    heatmap = partial(signals_chart, scene, scene.main, order)
    yield figure("signal_heatmap", "Signal around the targets", panels + legend, heatmap)
    if scene.replicates:
        replicates = partial(signals_chart, scene, scene.replicates, order)
        yield figure("signal_replicates", "Signal in each sample", legend, replicates)
    yield figure(
        "signal_orders",
        f"{scene.main[scene.leading].signal.label} in three row orders",
        f"{rows}, ordered{within} by falling enriched score, by clustering on Euclidean "
        f"distance, and by clustering on closeness. {columns} {averaged}",
        partial(orders_chart, scene),
    )
    if found:
        bands = ", and bands one standard error across its replicates" if scene.replicates else ""
        lines = f"Lines show each condition's {summary} profile{bands}."
    yield figure(
        "signal_profile",
        f"{summary.capitalize()} signal around the targets",
        f"{lines} {columns.replace('Columns run', 'The axis runs')}",
        partial(profiles_chart, scene),
    )
    if found and found.tested:
        yield figure(
            "signal_differences",
            "Change in signal at each target",
            f"Each point is a target: the {ratio_title(found)}, against the p-value of its "
            f"moderated t-test. Colours mark those that pass at FDR {found.fdr:g}.",
            partial(volcano_chart, scene, found),
        )


def signals_chart(
    scene: Scene, signals: Sequence[Shown], order: str, style: Style, **headings: Any
) -> Chart:
    """Every signal in one row order, each under its profile."""
    rows, columns = _rows(scene, order, alone=True), Columns(ticks=scene.ticks)
    panels = [
        Panel(each.values, each.scale, rows, columns, each.signal.label, above=each.profile)
        for each in signals
    ]
    labels, title = examples(panel.title for panel in panels), order_titles(scene.result)[order]
    found = scene.result.differences if signals is scene.main else None
    notes = [f"The last panel is the {ratio_title(found)}."] if found else []
    description = f"Heatmap and profile of {labels}. Row order: {title}."
    return Heatmap(panels, style).chart(description, keys=notes, **headings)


def orders_chart(scene: Scene, style: Style, **headings: Any) -> Chart:
    """One signal in the three orders."""
    shown = scene.main[scene.leading]
    titles, columns = order_titles(scene.result), Columns(ticks=scene.ticks)
    scale = replace(shown.scale, title=shown.signal.label)
    panels = [
        Panel(shown.values, scale, _rows(scene, order, alone=False), columns, titles[order])
        for order in ORDERS
    ]
    return Heatmap(panels, style).chart(
        f"Heatmaps of {shown.signal.label} in three row orders.", **headings
    )


def profiles_chart(scene: Scene, style: Style, **headings: Any) -> Chart:
    """The profiles alone: the conditions overlaid, or else each signal's groups."""
    description = "Profiles of the signal around the targets."
    if found := scene.result.differences:
        return draw_plots(_overlays(scene, found), style, description, **headings)
    profiles = [replace(shown.profile, title=shown.signal.label) for shown in scene.main]
    groups = {f"{g.name} (n = {g.size:,})": g.colour for g in scene.groups}
    keys: list[Key] = [
        Swatches.of(groups, shape="stroke"),
        *(s.scale for s in scene.main if s.scale.classes),
    ]
    return draw_plots(profiles, style, description, keys=keys, **headings)


def volcano_chart(scene: Scene, found: Differences, style: Style, **headings: Any) -> Chart:
    return draw_plots(
        [_volcano(scene, found)], style, "Change in signal at each target.", aspect=0.85, **headings
    )


def contrast_chart(scene: Scene, found: Differences, style: Style) -> Chart:
    """What the page opens with: the conditions overlaid and, if they were tested, the volcano."""
    panels: list[Drawable] = [
        *_overlays(scene, found),
        *([_volcano(scene, found)] if found.tested else []),
    ]
    return draw_plots(panels, style, "The conditions compared.", ems=(12, 24))


def selection_chart(scene: Scene, style: Style) -> Chart:
    """A profile for each signal that is an amount, and a key. The page fills them all."""
    axis = Axis("Mean ± SE")
    amounts = [n for n, shown in enumerate(scene.main) if not shown.scale.classes]
    width = style.width - axis.room(style) - 6
    key = Plot("key", style, width, 3 * style.line, bare(0, 1), bare(0, 1))
    channels = ["px", "py", "text", "fill"]
    key.add("names", "text", [], channels=channels, align="left", fontSize=style.small)
    plots, height = [], round(width * (0.7 if len(amounts) == 1 else 0.34))
    for n in amounts:
        profile = Profile([], scene.position_axis, axis, scene.main[n].signal.label)
        plots.append(profile.plot(f"p{n}", style, width, height))
        # Unseen marks stretch the axis to that of the signals that share its scale.
        plots[-1].add("span", "rule", [], channels=["y"], opacity=0)
    return compose(
        [[plot] for plot in (*plots, key)], "Mean profile of the selected targets and the rest."
    )


def _rows(scene: Scene, name: str, *, alone: bool) -> Rows:
    """An order that is drawn `alone` has room for names, and for the numbers that it may follow."""
    result, order = scene.result, scene.result.arrangement.orders[name]
    size, trees, beside = len(order.rows), [], []
    for branching in order.branchings:
        # The last joins are mostly of lone outliers, so choose joins by size and not height.
        tree, runs = prune_tree(branching.tree, branching.sizes, _THINNEST_BRANCH * size)
        trees.append(Dendrogram(tree.linkage, tree.order, branching.top, runs))
    if alone and (own := result.own_order) and own.values is not None:
        beside.append(Values(own.values[order.rows], values_scale(own.values, own.title)))
    if name == "change" and result.differences:
        ratios = result.differences.test.effect
        scale = values_scale(ratios, "log2 ratio of the whole row")
        beside.append(Values(ratios[order.rows], scale))
    named = alone and size <= _MOST_NAMED_ROWS
    return Rows(
        result.matrices.targets["name"].iloc[order.rows].tolist() if named else (),
        caption=count(size, "target"),
        groups=scene.groups,
        trees=trees,
        after=beside,
        order=order.rows,
    )


def _overlays(scene: Scene, found: Differences) -> list[Profile]:
    """Of each group if they are few, or else of all targets, on one axis."""
    groups, size = scene.groups, len(scene.result.matrices.targets)
    if not 0 < len(groups) <= _MOST_OVERLAID_GROUPS:
        return [scene.overlay(found, slice(None), f"All {count(size, 'target')}")]
    each = zip(groups, scene.members, strict=True)
    profiles = [
        scene.overlay(found, rows, f"{group.name} (n = {group.size:,})") for group, rows in each
    ]
    domain = value_range([line for profile in profiles for line in profile.lines], zero=True)
    return [replace(profile, y=replace(profile.y, domain=domain)) for profile in profiles]


def _volcano(scene: Scene, found: Differences) -> Scatter:
    names, ratios = scene.result.matrices.targets["name"].to_numpy(), found.test.effect
    heights = -np.log10(np.maximum(found.test.p, np.finfo(float).tiny))
    points = []
    for change in ("unchanged", "lost", "gained"):
        if (own := found.changes == change).any():
            label, colour = f"{change} ({own.sum():,})", CHANGE_COLOURS[change]
            points.append(Points(label, colour, ratios[own], heights[own], names[own].tolist()))
    best = [n for n in found.strongest[:_LABELLED_TARGETS] if found.changes[n] != "unchanged"]
    labels = [(ratios[n], heights[n], names[n]) for n in best]
    x, y = Axis(ratio_sides(found), guides=[0]), Axis("−log10 p", zero=True)
    return Scatter(points, x, y, "Each target", labels)
