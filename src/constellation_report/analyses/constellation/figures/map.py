"""The constellation map, with its legend and the key to its numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from constellation_report.analyses.constellation.figures.map_layout import (
    Cluster,
    Geometry,
    Node,
    call_key,
    call_swatch,
    lay_out,
    node_radius,
)
from constellation_report.analyses.constellation.result import Constellation, SetMap
from constellation_report.analyses.constellation.text import Words
from constellation_report.charts.chart import Chart, Row
from constellation_report.charts.compose import GAP_EMS, compose
from constellation_report.charts.keys import Swatch, Swatches
from constellation_report.charts.lettering import (
    line_count,
    number,
    shorten_apart,
    text_width,
    widest,
    wrap,
)
from constellation_report.charts.palette import COLOURS
from constellation_report.charts.plot import Plot, bare
from constellation_report.charts.style import TALLEST, Style
from constellation_report.notices import count

_CIRCLE_EMS = 40
_LEAST_KEY_EMS = 17
_AROUND_EMS = 13
"""The height of the title and the legend."""
_EDGE_EMS = 0.55
"""The thickness of an edge between equal sets."""
_EDGE_COLOUR = COLOURS["edge"]
_SHOWN = "datum.rank <= count"
_PICKED = "indexof(selected, datum.name) >= 0"


@dataclass(frozen=True)
class MapView:
    """One way to show a map."""

    set_map: SetMap
    nodes: Sequence[Node]
    """The first `set_map.mapped` of `nodes_of`, or all of them."""
    full: bool = False
    """The scale that starts at 0, and not one that fits the data."""
    keyed: bool = True
    """With a title and the key; the page has its own."""


def draw_map(result: Constellation, view: MapView, style: Style) -> Chart:
    """The page sets `count`, `threshold` and `selected`, and fills `map_edges` from `edge_rows`."""
    set_map, nodes, words, em = view.set_map, view.nodes, Words.of(result), style.font
    pole = words.poles[set_map.direction]
    title = f"Gene sets that lean towards {pole}"
    headings: dict[str, Any] = {"title": title, "subtitle": words.design} if view.keyed else {}
    headings["params"] = {
        "selected": [],
        "count": len(nodes),
        "threshold": result.jaccard_threshold,
    }
    if not nodes:
        blank = Plot("map", style, style.width - 2, 1, bare(0, 1), bare(0, 1))
        return compose([[blank]], title, keys=[f"No set leans towards {pole}."], **headings)

    side = min(style.width - 2, _CIRCLE_EMS * em)
    room = style.width - side - GAP_EMS * em - 4
    beside = _key(nodes, style, room) if view.keyed and room >= _LEAST_KEY_EMS * em else None
    geometry = lay_out(nodes, words, set_map, side, style, full=view.full)
    edges = [] if style.interactive else edge_rows(set_map, len(nodes), result.jaccard_threshold)
    if beside and beside.height <= 1.3 * side:
        lines = [[_circle(nodes, edges, geometry, style, side, side, words.measure), beside]]
    else:
        lines = [[_circle(nodes, edges, geometry, style, style.width - 2, side, words.measure)]]
        if view.keyed:
            lines.append([_key(nodes, style, style.width - 4, TALLEST - side - _AROUND_EMS * em)])
    keys = [call_key(words, [node.call for node in nodes]), *_size_keys(nodes, geometry, em)]
    description = f"{title}: a constellation map of {count(len(nodes), 'set')}."
    return compose(lines, description, keys=keys, **headings)


def edge_rows(set_map: SetMap, nodes: int, least: float) -> list[Row]:
    """The pairs of ranks among the first `nodes` whose Jaccard index is above `least`."""
    pairs = np.argwhere(np.triu(set_map.jaccard[:nodes, :nodes], 1) > least).tolist()
    return [{"a": a + 1, "b": b + 1, "jaccard": float(set_map.jaccard[a, b])} for a, b in pairs]


def _circle(
    nodes: Sequence[Node],
    edges: Sequence[Row],
    geometry: Geometry,
    style: Style,
    width: float,
    side: float,
    measure: str,
) -> Plot:
    plot = Plot("map", style, width, side, bare(-width / 2, width / 2), bare(side / 2, -side / 2))
    rings = [{**_at(0), "size": _area(ring)} for ring in geometry.rings]
    plot.add("rings", "point", rings, stroke=COLOURS["grid"], strokeWidth=style.hairline, opacity=1)
    _add_clusters(plot, nodes, geometry)
    _add_edges(plot, edges)
    _add_names(plot, geometry)
    _add_nodes(plot, nodes, geometry, measure)
    return plot


def _at(point: complex, end: str = "") -> dict[str, Any]:
    return {f"x{end}": round(float(point.real), 2), f"y{end}": round(float(point.imag), 2)}


def _area(radius: float) -> float:
    """Vega sizes a circle by the area of the square around it."""
    return round(4 * float(radius) ** 2, 1)


def _add_clusters(plot: Plot, nodes: Sequence[Node], geometry: Geometry) -> None:
    """An arc on the rim for each run of neighbours in one cluster, with its letter."""
    em, rim = plot.style.font, geometry.rim
    lettered: list[complex] = []
    for run, (cluster, rank, start, end) in enumerate(
        _runs(nodes, -np.angle(geometry.points) % math.tau)
    ):
        angles = np.linspace(start - 0.012, end + 0.012, 2 + int(14 * (end - start)))
        shared = {"rank": rank, "cluster": cluster.letter}
        rows = [
            {**_at(point), **shared, "stroke": cluster.colour, "detail": run, "order": i}
            for i, point in enumerate(rim * np.exp(-1j * angles))
        ]
        plot.add("arcs", "line", rows, where=_SHOWN, strokeWidth=0.3 * em, strokeCap="round")
        place = (rim + 0.85 * em) * np.exp(-0.5j * (start + end))
        if all(abs(place - other) > 1.3 * em for other in lettered):
            lettered.append(place)
            letter = {**_at(place), **shared, "text": cluster.letter, "tooltip": cluster.name}
            plot.add("letters", "text", [letter], where=_SHOWN, fontWeight="bold", cursor="pointer")


def _runs(
    nodes: Sequence[Node], drawn_at: NDArray[np.float64]
) -> Iterator[tuple[Cluster, int, float, float]]:
    """Each run's cluster, best rank, and first and last angle; the longest runs first."""
    around = [(drawn_at[n], nodes[n]) for n in drawn_at.argsort(kind="stable") if nodes[n].cluster]
    if not around:
        return
    # Start after the widest gap, so that no run is cut where the angles wrap.
    angles = np.array([angle for angle, _ in around])
    first = int(np.diff(angles, prepend=angles[-1] - math.tau).argmax())
    around = around[first:] + [(angle + math.tau, node) for angle, node in around[:first]]
    runs = [list(run) for _, run in groupby(around, lambda pair: pair[1].cluster)]
    for run in sorted(runs, key=len, reverse=True):
        cluster = run[0][1].cluster
        assert cluster
        yield cluster, min(node.rank for _, node in run), run[0][0], run[-1][0]


def _add_edges(plot: Plot, edges: Sequence[Row]) -> None:
    """An edge looks up its ends among the nodes, so one list serves every layout of a map."""
    both = f"{_PICKED} && indexof(selected, datum.name2) >= 0"
    plot.add(
        "edges",
        "rule",
        edges,
        where="datum.b <= count && datum.jaccard > threshold",
        channels=["x", "y", "x2", "y2"],
        color=_EDGE_COLOUR,
        strokeWidth={"expr": f"datum.jaccard * {_EDGE_EMS * plot.style.font:.2f}"},
        opacity={"expr": f"!length(selected) ? 0.5 : {both} ? 0.95 : 0.14"},
    )
    nodes = {"data": {"name": "map_nodes"}, "key": "rank", "fields": ["x", "y", "name"]}
    plot.layers["map_edges"]["transform"] += [
        {"lookup": "a", "from": nodes, "as": ["x", "y", "name"]},
        {"lookup": "b", "from": nodes, "as": ["x2", "y2", "name2"]},
    ]


def _add_names(plot: Plot, geometry: Geometry) -> None:
    """The rings' values and the phenotype, on patches that hide the lines behind them."""
    style, pole, red = plot.style, geometry.pole, COLOURS["phenotype"]
    for text in (*geometry.ring_labels, pole):
        corner = complex(text.width / 2 + 0.2 * style.small, 0.55 * style.small)
        patch = {**_at(text.at - corner), **_at(text.at + corner, "2")}
        plot.add("patches", "rect", [patch], fill=COLOURS["surface"], opacity=0.85, cornerRadius=3)
    values = [{**_at(text.at), "text": text.text} for text in geometry.ring_labels]
    plot.add_text("ring_labels", values, color=COLOURS["muted"])
    plot.add("pole", "circle", [_at(0)], size=_area(0.5 * style.font), color=red, opacity=1)
    name = {**_at(pole.at), "text": pole.text}
    plot.add("pole_name", "text", [name], color=red, fontWeight="bold")


def _add_nodes(plot: Plot, nodes: Sequence[Node], geometry: Geometry, measure: str) -> None:
    """The strongest on top. A number that does not fit its node stands by, on a leader."""
    style, hairline = plot.style, plot.style.hairline
    dots, halos, leaders, tags, numbers = [], [], [], [], []
    placed = zip(nodes, geometry.points, geometry.radii, geometry.labels, strict=True)
    for node, point, radius, label in reversed(list(placed)):
        known: dict[str, Any] = {"name": node.name, "rank": node.rank}
        size = count(node.size, "gene") if node.size else "genes not listed"
        facts = f"{node.rank}. {node.name}\n{measure} {number(node.strength)} · {size}"
        tip = {"tooltip": facts} if style.interactive else {}
        swatch = call_swatch(node.call)
        look = {"fill": swatch.fill, "stroke": swatch.stroke or COLOURS["surface"]}
        dots.append({**_at(point), **known, **tip, **look, "size": _area(radius)})
        halos.append({**_at(point), **known, "size": _area(radius + 2.5 * hairline)})
        ink = COLOURS["surface" if label == point and not swatch.stroke else "ink"]
        numbers.append({**_at(label), **known, **tip, "text": str(node.rank), "fill": ink})
        if label != point:
            corner = (
                complex(text_width(str(node.rank), style.small) + 2 * hairline, style.small) / 2
            )
            tags.append({**_at(label - corner), **_at(label + corner, "2"), "rank": node.rank})
            way = (label - point) / abs(label - point)
            clear = math.hypot(corner.real * way.real, corner.imag * way.imag)
            start, end = point + 0.4 * radius * way, label - clear * way
            leaders.append({**_at(start), **_at(end, "2"), **known})
    fade = {"expr": f"!length(selected) || {_PICKED} ? 1 : 0.55"}
    faded: dict[str, Any] = {"where": _SHOWN, "cursor": "pointer", "opacity": fade}
    plot.add("nodes", "circle", dots, strokeWidth=hairline, **faded)
    plot.add("leaders", "rule", leaders, color=COLOURS["ink"], strokeWidth=hairline / 2, **faded)
    if style.interactive:
        ring: dict[str, Any] = {"stroke": COLOURS["ink"], "strokeWidth": 2 * hairline, "opacity": 1}
        plot.add("halos", "point", halos, where=f"{_SHOWN} && {_PICKED}", **ring)
    surface = COLOURS["surface"]
    plot.add("tags", "rect", tags, where=_SHOWN, fill=surface, opacity=0.85, cornerRadius=3)
    plot.add("numbers", "text", numbers, where=_SHOWN, fontSize=style.small, cursor="pointer")


def _size_keys(nodes: Sequence[Node], geometry: Geometry, em: float) -> Iterator[Swatches]:
    if sizes := sorted({node.size for node in nodes} - {0}):
        ends = np.unique([sizes[0], sizes[-1]])
        radii = node_radius(ends, sizes[-1], geometry.largest).tolist()
        dots = [
            Swatch(f"{size:,}", COLOURS["surface"], COLOURS["faint"], across=2 * radius)
            for size, radius in zip(ends, radii, strict=True)
        ]
        yield Swatches(dots, "Genes")
        lines = [
            Swatch(f"{share:g}", _EDGE_COLOUR, shape="stroke", thickness=share * _EDGE_EMS * em)
            for share in (0.1, 0.5, 1)
        ]
        yield Swatches(lines, "Shared (Jaccard)")


def _key(nodes: Sequence[Node], style: Style, width: float, tallest: float = math.inf) -> Plot:
    """The nodes that are drawn, by number, and then their clusters by letter, in columns."""
    firsts = {node.cluster: node.rank for node in reversed(nodes) if node.cluster}
    clusters = sorted(firsts, key=firsts.__getitem__)
    entries = [(str(n.rank), n.cluster.letter if n.cluster else "", n.rank, "") for n in nodes]
    entries += [("", cluster.letter, firsts[cluster], cluster.colour) for cluster in clusters]
    size, gap = style.small, style.font
    indent = text_width(str(len(nodes)), size) + 1.9 * size
    names = [node.name for node in nodes] + [cluster.name for cluster in clusters]
    columns = int((width + gap) / (min(widest(names, size) + indent, 28 * style.font) + gap + 1))
    columns = max(1, min(columns, math.ceil(len(names) / 25)))
    texts = [wrap(name, (width + gap) / columns - gap - indent, size) for name in names]
    pitch = 1.2 * size
    if (sum(map(line_count, texts)) + 0.2 * len(texts)) * pitch / columns > tallest:
        columns = math.ceil(1.2 * pitch * (len(names) + 1) / max(tallest, 12 * pitch))
        texts = shorten_apart(names, (width + gap) / columns - gap - indent, size)
    heights = [(line_count(text) + 0.2) * pitch for text in texts]

    plot = Plot("key", style, width, 1, bare(0, 1), bare(0, 1))
    look: dict[str, Any] = {"where": _SHOWN, "baseline": "top", "fontSize": size}
    x = y = bottom = 0.0
    for n, ((numeral, letter, rank, colour), text) in enumerate(zip(entries, texts, strict=True)):
        y += 0.6 * pitch * (n == len(nodes))
        if y >= (sum(heights) + 0.6 * pitch) / columns:
            x, y = x + (width + gap) / columns, 0
        row = {"py": y, "rank": rank}
        if colour:
            dot = {**row, "px": x + indent - 2.3 * size, "py": y + size / 2, "fill": colour}
            plot.add("clusters", "circle", [dot], where=_SHOWN, size=(0.7 * size) ** 2, opacity=1)
        else:
            numbered = {**row, "px": x + indent - 1.9 * size, "text": numeral}
            plot.add("numbers", "text", [numbered], align="right", **look)
        if letter:
            lettered = {**row, "px": x + indent - 0.95 * size, "text": letter}
            plot.add("letters", "text", [lettered], color=COLOURS["muted"], **look)
        named = {**row, "px": x + indent, "text": text}
        plot.add("names", "text", [named], align="left", lineHeight=pitch, **look)
        y += heights[n]
        bottom = max(bottom, y)
    plot.add(
        "threshold",
        "text",
        [{"px": 0, "py": bottom + 0.6 * pitch, "rank": 1}],
        text={"expr": "'Edges: Jaccard index above ' + threshold"},
        align="left",
        color=COLOURS["muted"],
        **look,
    )
    plot.height = bottom + 1.6 * pitch
    return plot
