"""What stands beside and above a heatmap's cells: names, groups, dendrograms and side columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from constellation_report.charts.keys import Swatch
from constellation_report.charts.lettering import shorten_apart, text_width, widest
from constellation_report.charts.palette import COLOURS, ColourScale, ink_on, rgb
from constellation_report.charts.plot import Plot, picture_url
from constellation_report.charts.style import Style

EDGE = 1e-4
"""A run of rows ends this far short of the next, which leaves its scale room for a gap."""
_MOST_JOINS = 400
_LEAST_PRINT_PIXELS = 720
_MOST_ENLARGED = 8


@dataclass(frozen=True)
class Group:
    """A run of rows or of columns, with a bar in its colour."""

    name: str
    size: int
    colour: str


@dataclass(frozen=True)
class Dendrogram:
    linkage: NDArray[np.float64]
    """As SciPy gives it."""
    order: NDArray[np.intp]
    """The leaves as they are drawn."""
    first: int = 0
    """The row at which it starts."""
    sizes: NDArray[np.intp] | None = None
    """The rows under each leaf as they are drawn, if more than one."""
    cut: str = ""
    """An expression for the height of a dashed line through it; none is drawn below 0."""


@dataclass(frozen=True)
class Texts:
    """A side column. Like the names, it is drawn only where each row has room for text."""

    title: str
    texts: Sequence[str]
    muted: bool = False
    align: Literal["left", "right"] = "right"


@dataclass(frozen=True)
class Dots:
    """A side column of symbols."""

    swatches: Sequence[Swatch]


@dataclass(frozen=True)
class Values:
    """A strip of colour beside the rows or over the columns."""

    values: NDArray[np.floating]
    scale: ColourScale


Side = Texts | Dots | Values


@dataclass(frozen=True, eq=False)
class Rows:
    """All in the order drawn, from the top. Panels that are given the same `Rows` share them."""

    names: Sequence[str] = ()
    title: str = ""
    """Over the names."""
    caption: str = ""
    """Along the left edge where the rows are not named, such as `1,200 targets`."""
    groups: Sequence[Group] = ()
    trees: Sequence[Dendrogram] = ()
    before: Sequence[Side] = ()
    after: Sequence[Side] = ()
    order: NDArray[np.intp] | None = None
    """The row of a panel's `values` to draw in each place. It saves copying a large matrix."""
    row_by_row: bool = False
    """Whether the page may show only some of them: see `keepRows` in `core/plots.js`."""


@dataclass(frozen=True, eq=False)
class Columns:
    """All in the order drawn, from the left."""

    names: Sequence[str] = ()
    caption: str = ""
    """Below the cells where the columns are not named, such as `38 samples`."""
    groups: Sequence[Group] = ()
    tree: Dendrogram | None = None
    above: Sequence[Values] = ()
    ticks: Mapping[float, str] = field(default_factory=dict)
    """For columns that are positions, from 0 to 1. Each inner tick gets a dashed line."""
    fold: bool = False
    """Whether a lone panel is cut into several, one below another, to name every column."""


def runs(groups: Sequence[Group], total: int) -> list[tuple[int, int]]:
    """Where each group starts and ends; one run where there are no groups."""
    return list(pairwise(accumulate([group.size for group in groups] or [total], initial=0)))


def cells_picture(values: NDArray[np.floating], scale: ColourScale, style: Style) -> str:
    levels = scale.levels(values)
    # PDF viewers blur a small picture as they enlarge it; a browser can be told not to.
    for axis, size in enumerate(() if style.interactive else values.shape):
        levels = levels.repeat(np.clip(_LEAST_PRINT_PIXELS // size, 1, _MOST_ENLARGED), axis=axis)
    encode = _encoded_row if len(levels) == 1 else _encoded
    return encode(levels.tobytes(), levels.shape[1], scale.table.tobytes())


def _encoded(levels: bytes, width: int, palette: bytes) -> str:
    image = Image.frombytes("P", (width, len(levels) // width), levels)
    image.putpalette(palette)
    # A palette would be most of a small picture's file.
    return picture_url(image if 3 * len(levels) > len(palette) else image.convert("RGB"))


# A page's heatmaps show the same rows in several orders and widths.
_encoded_row = lru_cache(1024)(_encoded)


def side_width(side: Side, style: Style, size: float) -> float:
    """With the space before it."""
    if isinstance(side, Texts):
        title = text_width(side.title, size, bold=True)
        return max(title, widest(side.texts, size)) + 0.85 * size
    return (1.1 if isinstance(side, Dots) else 1.4) * style.font


def add_texts(plot: Plot, side: Texts, x: float, size: float, layer: str = "") -> None:
    """A column of text that is aligned at `x`, under its title."""
    fill = COLOURS["muted" if side.muted else "ink"]
    rows = [
        {"px": x, "y": n + 0.5, "text": text, "fill": fill} for n, text in enumerate(side.texts)
    ]
    look: dict[str, Any] = {"align": side.align, "fontSize": size}
    plot.add_text(layer or f"texts_{side.align}", [row for row in rows if row["text"]], **look)
    if side.title:
        title = {"px": x, "py": -0.8 * size, "text": side.title, "fill": fill}
        plot.add_text(f"titles_{side.align}", [title], fontWeight="bold", **look)


def add_dots(plot: Plot, side: Dots, x: float, size: float) -> None:
    rows = [
        {"px": x, "y": n + 0.5, "fill": s.fill, "stroke": s.stroke or s.fill, "shape": s.shape}
        for n, s in enumerate(side.swatches)
    ]
    plot.add("dots", "point", rows, size=(0.8 * size) ** 2, opacity=1, strokeWidth=size / 14)


def add_row_groups(plot: Plot, groups: Sequence[Group], x: float, width: float) -> None:
    """Each group's colour, with its name where that fits; the key has them all."""
    for group, (first, last) in zip(groups, runs(groups, 0), strict=True):
        bar = {"px": x, "px2": x + width, "y": first, "y2": last - EDGE, "fill": group.colour}
        plot.add("row_groups", "rect", [bar])
        name = " ".join(group.name.split())
        if (
            text_width(name, plot.style.small)
            < plot.y.span(first, last - EDGE) - 0.4 * plot.style.font
        ):
            label = {"px": x + width / 2, "y": (first + last) / 2, "text": name}
            ink = str(ink_on(rgb(group.colour)))
            if ink == "#fff" and group.colour in COLOURS.values():
                ink = COLOURS["surface"]  # On a dark page such a bar turns light.
            plot.add_text("row_group_names", [{**label, "fill": ink}], angle=270)


def add_column_groups(plot: Plot, groups: Sequence[Group], y: float) -> float:
    """Bars that end at `y`, under the names that fit; the key has all. Returns the y above."""
    style, total = plot.style, sum(group.size for group in groups)
    top, spans = y - 0.75 * style.font, runs(groups, total)
    names = [" ".join(group.name.split()) for group in groups]
    for n, (group, (first, last)) in enumerate(zip(groups, spans, strict=True)):
        bar = {"x": first, "x2": last, "py": top, "py2": y, "fill": group.colour}
        plot.add("column_groups", "rect", [bar])
        room = plot.width * group.size / total - 2
        if room > min(5 * style.small, text_width(names[n], style.small)):
            text = shorten_apart(names, room, style.small)[n]
            label = {"x": (first + last) / 2, "py": top - style.line / 2, "text": text}
            plot.add_text("column_group_names", [label])
    gaps = [{"x": first, "py": top, "py2": plot.height} for first, _ in spans[1:]]
    thickness = min(0.15 * style.font, plot.width / total / 2)
    plot.add("gaps", "rule", gaps, color=COLOURS["surface"], strokeWidth=thickness)
    return top - style.line


def add_dendrogram(
    plot: Plot, tree: Dendrogram, leaves: float, root: float, along: Literal["x", "y"]
) -> None:
    """`leaves` and `root` are the pixels between which it stands, across the scale `along`."""
    across = "py" if along == "x" else "px"
    tallest = float(tree.linkage[:, 2].max(initial=0)) or 1
    step = (root - leaves) / tallest
    rows = [
        {
            along: round(a, 3),
            f"{along}2": round(b, 3),
            across: round(leaves + low * step, 2),
            f"{across}2": round(leaves + high * step, 2),
            "node": node,
        }
        for node, a, b, low, high in _branches(tree)
    ]
    thickness = plot.style.hairline
    plot.add(f"tree_{along}", "rule", rows, color=COLOURS["muted"], strokeWidth=thickness)
    if tree.cut and rows:
        plot.add(
            "cut",
            "rule",
            [{"py": 0, "py2": plot.height}],
            where=f"({tree.cut}) >= 0",
            x={"expr": f"{leaves} + min({tree.cut}, {tallest}) * {step}"},
            color=COLOURS["accent"],
            strokeDash=[3, 2],
            strokeWidth=1.3 * thickness,
        )


def _branches(tree: Dendrogram) -> Iterator[tuple[int, float, float, float, float]]:
    """The lines of the last joins: each one's node, and the places and heights of its ends."""
    leaves = len(tree.order)
    sizes = np.ones(leaves) if tree.sizes is None else tree.sizes
    centres = np.empty(leaves)
    centres[tree.order] = tree.first + sizes.cumsum() - sizes / 2
    places, heights = centres.tolist(), [0.0] * leaves
    for join, (a, b, height, _) in enumerate(tree.linkage.tolist()):
        children = int(a), int(b)
        drawn = join >= len(tree.linkage) - _MOST_JOINS
        places.append(sum(places[child] for child in children) / 2)
        # A branch whose joins are not drawn runs on to the leaves' edge.
        heights.append(height if drawn else 0)
        if drawn:
            yield leaves + join, places[children[0]], places[children[1]], height, height
            yield from ((c, places[c], places[c], heights[c], height) for c in children)
