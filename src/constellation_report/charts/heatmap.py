"""The heatmap: one panel or several, of few cells or of millions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from constellation_report.charts import margins
from constellation_report.charts.chart import Chart
from constellation_report.charts.compose import compose
from constellation_report.charts.heatmap_layout import (
    CAPTION,
    GROUP_BAR,
    PROFILE_HEIGHT,
    TREE,
    CellMark,
    Panel,
    fitted,
)
from constellation_report.charts.keys import Key, Swatch, Swatches, end_ticks, key_layer
from constellation_report.charts.lettering import line_count, shorten, widest
from constellation_report.charts.margins import EDGE, Dots, Rows, Side, Texts, Values, runs
from constellation_report.charts.palette import COLOURS, ColourScale, ink_on
from constellation_report.charts.plot import Axis, Plot
from constellation_report.charts.style import Style
from constellation_report.stats.profiles import resample_rows

__all__ = ["CellMark", "Heatmap", "Panel"]

_MOST_VECTOR_CELLS = 2000
_MOST_CELL_TEXTS = 1500
_MOST_ROWS_NAMED_BELOW = 40
_PRINT_ZOOM = 3
_ON_CELLS = "#555f70"
"""Cells keep their colours in the dark theme, and so must what lies on them."""


class Heatmap:
    """Panels with equally many rows, side by side, in as many lines as the width needs.

    `plots` are `h0`, `h1`... Their x counts columns (or runs from 0 to 1, with `ticks`), and their
    y counts rows from the top. Add layers to them before calling `chart`.
    """

    def __init__(
        self,
        panels: Sequence[Panel],
        style: Style,
        *,
        square: bool = False,
        missing: str = "No data",
    ) -> None:
        """`square` makes cells as tall as wide. `missing` is the key's word for an empty cell."""
        self.layout = fitted(panels, style, square=square)
        self._lacks_profiles = self.layout.narrow and any(panel.above for panel in panels)
        self.panels = panels = self.layout.panels
        self.missing = missing
        self.style, self.em = self.layout.style, self.layout.em
        self.count = self.layout.count
        self.named = self.layout.named
        """Whether the rows' names and side texts had room."""
        self._keyed_apart = all(panel.columns.ticks for panel in panels) and any(
            panel.scale != panels[0].scale for panel in panels
        )
        self.plots = [self._plot(n, *piece) for n, piece in enumerate(self.layout.pieces)]

    def chart(self, description: str, *, keys: Sequence[Key] = (), **headings: Any) -> Chart:
        """`keys` follow the heatmap's own. `headings` are those of `compose`."""
        lines, across = [], self.layout.across
        for first in range(0, len(self.plots), across):
            places = range(len(self.plots))[first : first + across]
            if any(self.layout.pieces[n][0].above for n in places):
                lines.append([self._profile(n) for n in places])
            lines.append([self.plots[n] for n in places])
        return compose(lines, description, keys=[*self._keys(), *keys], **headings)

    def _plot(self, n: int, panel: Panel, columns: range) -> Plot:
        layout, rows, ticks = self.layout, panel.rows, panel.columns.ticks
        headings = layout.headings(panel.columns)[columns.start : columns.stop]
        ends = (0, 1) if ticks else (columns.start, columns.stop)
        caption = "" if headings else panel.columns.caption
        x = Axis(caption, ends, ticks, guides=[at for at in ticks if 0 < at < 1])
        y = layout.y if layout.shared else layout.row_scale(rows)
        width = layout.width if ticks else layout.pitch * len(columns)
        plot = Plot(f"h{n}", self.style, width, y.length, x, y, "" if panel.above else panel.title)
        opens = not layout.shared or n % layout.across == 0
        closes = not layout.shared or (n + 1) % layout.across == 0 or n + 1 == len(layout.pieces)
        plot.left = layout.left(rows) * opens
        left = layout.tree * bool(rows.trees and opens) - plot.left
        self._add_backdrop(plot, left, width + layout.right(rows) * closes)
        self._add_cells(plot, panel, columns, ends)
        if panel.marks or panel.texts is not None:
            self._add_cell_marks(plot, panel, columns)
        if opens:
            self._add_left(plot, rows)
        if closes:
            self._add_sides(plot, rows, rows.after, width + layout.gutter)
        self._add_top(plot, panel, columns, headings)
        if self._keyed_apart and (opens or panel.scale != self.panels[n - 1].scale):
            key = _scale_key(panel.scale, self.panels)
            plot.layers["key"] = key_layer(key, self.style, width)[0]
        return plot

    def _add_backdrop(self, plot: Plot, left: float, right: float) -> None:
        """Stripes that lead the eye along a row, and the layer in which the page selects rows."""
        if self.named:
            stripes = [{"y": n, "y2": n + 1 - EDGE} for n in range(1, self.count, 2)]
            plot.add("stripes", "rect", stripes, color=COLOURS["stripe"], x=left, x2=right)
        else:
            left, right = plot.width + 2, plot.width + self.layout.gutter - 2
        if self.style.interactive:
            # This keeps the room, so that nothing moves when rows are selected.
            plot.add("reach", "rule", [{"px": left, "px2": right, "py": 0}], opacity=0)
            plot.add(
                "selection",
                "rect",
                [],
                channels=["y", "y2", "opacity"],
                color=COLOURS["accent"],
                fillOpacity=0.25 if self.named else 1,
                x=left,
                x2=right,
            )

    def _add_cells(self, plot: Plot, panel: Panel, columns: range, ends: tuple[int, int]) -> None:
        style, rows = self.style, panel.rows
        values = panel.values[:, columns.start : columns.stop]
        if style.interactive or panel.values.size > _MOST_VECTOR_CELLS:
            across = {"x": ends[0], "x2": ends[1]}
            self._add_pictures(plot, rows, values, panel.scale, across, rows.order)
        else:
            xs = np.linspace(*ends, len(columns) + 1).round(5).tolist()
            colours = panel.scale.colours(values if rows.order is None else values[rows.order])
            cells = [
                {"x": a, "x2": b, "y": y, "y2": y + 1 - EDGE, "fill": colour, "stroke": colour}
                for y, line in enumerate(colours.tolist())
                for (a, b), colour in zip(pairwise(xs), line, strict=True)
            ]
            # A hairline of each cell's own colour closes the seams that smoothing leaves.
            plot.add("cells", "rect", cells, strokeWidth=0.3)
        if panel.columns.ticks:
            plot.add_guides(_ON_CELLS)
            frames = [{"y": a, "y2": b - EDGE} for a, b in runs(rows.groups, self.count)]
            edge: dict[str, Any] = {"stroke": COLOURS["faint"], "strokeWidth": style.hairline}
            plot.add("frames", "rect", frames, x=0, x2=plot.width, filled=False, **edge)

    def _add_pictures(
        self,
        plot: Plot,
        rows: Rows,
        values: NDArray[Any],
        scale: ColourScale,
        across: dict[str, Any],
        order: NDArray[np.intp] | None = None,
    ) -> None:
        """One for each run of rows that are equally tall."""
        order = np.arange(self.count) if order is None else order
        lines = [line_count(name) for name in self.layout.names]
        apart = rows.row_by_row and self.style.interactive
        breaks = {n for n in range(1, len(lines)) if apart or lines[n] != lines[n - 1]}
        breaks |= {last for _, last in runs(rows.groups, self.count)}
        zoom = 1 if self.style.interactive else _PRINT_ZOOM
        edges = np.array(sorted({0, *breaks}))
        pixels = np.ceil(zoom * plot.y.span(edges[:-1], edges[1:] - EDGE)).astype(int).tolist()
        for (first, last), most in zip(pairwise(edges.tolist()), pixels, strict=True):
            own = order[first:last]
            if len(own) > most and scale.classes:  # Classes have no mean.
                own = own[np.linspace(0, len(own) - 1, most).astype(int)]
            picture = values[own] if len(own) <= most else resample_rows(values, own, most)
            plot.add_picture(
                "cells" if "x" in across else "strips",
                margins.cells_picture(picture, scale, self.style),
                {**across, "y": first, "y2": last - EDGE},
            )

    def _add_cell_marks(self, plot: Plot, panel: Panel, columns: range) -> None:
        def cells(where: NDArray[np.bool_]) -> Iterator[tuple[tuple[int, int], dict[str, float]]]:
            for i, j in np.argwhere(where).tolist():
                if j in columns:
                    yield (i, j), {"x": j + 0.5, "y": i + 0.5}

        pitch, height = self.layout.pitch, plot.height / self.count
        inks = ink_on(panel.scale.table)[panel.scale.levels(panel.values)]
        for mark in self._marks(panel):
            marks = [
                {**at, "shape": mark.shape, "fill": str(inks[cell]).replace("#000", _ON_CELLS)}
                for cell, at in cells(mark.where)
            ]
            size = (min(pitch, height, self.em) / 2.8) ** 2
            plot.add("marks", "point", marks, size=size, filled=True, opacity=1)
        texts = panel.texts
        if texts is None or (texts != "").sum() > _MOST_CELL_TEXTS:
            return
        size = min(self.style.small, pitch / (widest(np.unique(texts).tolist(), 1) + 0.15), height)
        if size >= self.style.smallest:
            written = [
                {**at, "text": str(texts[cell]), "fill": str(inks[cell])}
                for cell, at in cells(texts != "")
            ]
            plot.add_text("numbers", written, fontSize=size)

    def _marks(self, panel: Panel) -> list[CellMark]:
        """Those that occur, in cells large enough to show them."""
        roomy = min(self.layout.pitch, self.layout.y.length / self.count) >= 0.4 * self.em
        return [mark for mark in panel.marks if roomy and mark.where.any()]

    def _add_left(self, plot: Plot, rows: Rows) -> None:
        x = -plot.left
        if rows.trees:
            x += self.layout.tree
            for tree in rows.trees:
                margins.add_dendrogram(plot, tree, x, 1 - plot.left, "y")
        elif rows.caption and not self.named:
            text = shorten(rows.caption, plot.height, self.style.small)
            caption = {"px": x + CAPTION / 2 * self.em, "py": plot.height / 2, "text": text}
            plot.add_text("caption", [caption], angle=270)
            x += CAPTION * self.em
        x = self._add_sides(plot, rows, rows.before, x)
        x = self._add_sides(plot, rows, [self.layout.row_names(rows)], x, "names")
        if rows.groups:
            margins.add_row_groups(plot, rows.groups, x + 0.3 * self.em, GROUP_BAR * self.em)

    def _add_sides(
        self, plot: Plot, rows: Rows, sides: Sequence[Side], x: float, layer: str = ""
    ) -> float:
        """Draw columns from `x` on, and return the x after them."""
        size = self.layout.size
        for side, width in self.layout.sides(sides):
            if isinstance(side, Texts):
                at = x + (width - 1 if side.align == "right" else 0.6 * size)
                margins.add_texts(plot, side, at, size, layer)
            elif isinstance(side, Dots):
                margins.add_dots(plot, side, x + 0.6 * width, size)
            else:
                across = {"px": x + 0.3 * self.em, "px2": x + width}
                self._add_pictures(plot, rows, side.values[:, None], side.scale, across)
            x += width
        return x

    def _add_top(self, plot: Plot, panel: Panel, shown: range, headings: list[str]) -> None:
        """Upwards from the cells: bars, groups, the names over many rows, and the dendrogram."""
        em, columns, y = self.em, panel.columns, -0.2 * self.em
        for bar in columns.above:
            values = bar.values[None, shown.start : shown.stop]
            corners = {"px": 0, "px2": plot.width, "py": y - 0.75 * em, "py2": y}
            plot.add_picture("bars", margins.cells_picture(values, bar.scale, self.style), corners)
            title = shorten(bar.scale.title, plot.width, self.style.small)
            plot.add_text(
                "bar_titles", [{"px": plot.width / 2, "py": y - 1.35 * em, "text": title}]
            )
            y -= 2 * em
        whole = len(shown) == panel.values.shape[1]
        if columns.groups and whole:
            y = margins.add_column_groups(plot, columns.groups, y)
        overhead = self.named and self.count > _MOST_ROWS_NAMED_BELOW and not columns.groups
        reach = self._add_headings(plot, headings, shown.start, y if overhead else None)
        y -= overhead * (reach + 0.5 * em)
        if columns.tree and whole:
            margins.add_dendrogram(plot, columns.tree, y, y - TREE * em, "x")

    def _add_headings(
        self, plot: Plot, headings: list[str], first: int, above: float | None
    ) -> float:
        """The columns' names, over the pixel `above` or else below the cells. Returns their height.

        They stand upright unless they fit their columns' width.
        """
        size, overhead = self.layout.heading_size, above is not None
        at = plot.height + 0.4 * self.em if above is None else above - 0.2 * self.em
        reach = widest(headings, size)
        turn = {"angle": 270, "align": "left" if overhead else "right"}
        if reach + size / 3 <= self.layout.pitch:
            reach, turn = 1.2 * size * max(map(line_count, headings), default=0), {}
            at += -reach / 2 if overhead else reach / 2
        names = [{"x": n + 0.5, "py": at, "text": t} for n, t in enumerate(headings, first)]
        plot.add_text("headings", names, fontSize=size, **turn)
        return reach

    def _profile(self, n: int) -> Plot:
        panel, cells = self.layout.pieces[n][0], self.plots[n]
        x = replace(cells.x, title="", ticks={})
        if panel.above is None:
            return Plot(f"p{n}", self.style, cells.width, 1, x, x)
        y = replace(panel.above.y, title=panel.above.y.title * (n % self.layout.across == 0))
        above = replace(panel.above, x=x, y=y, title=panel.title)
        return above.plot(f"p{n}", self.style, cells.width, round(PROFILE_HEIGHT * self.em))

    def _keys(self) -> Iterator[Key]:
        if not self._keyed_apart:
            scales = [panel.scale for panel in self.panels]
            distinct = (scale for n, scale in enumerate(scales) if scale not in scales[:n])
            yield from (_scale_key(scale, self.panels) for scale in distinct)
        for panel in self.panels:
            rows, columns = panel.rows, panel.columns
            sides = (*rows.before, *rows.after, *columns.above)
            yield from (side.scale for side in sides if isinstance(side, Values))
            for groups in (rows.groups, columns.groups):
                named = {f"{group.name} (n = {group.size:,})": group.colour for group in groups}
                yield Swatches.of(named, shape="square")
            if panel.above and not rows.groups:
                yield panel.above.key
            marks = self._marks(panel)
            yield Swatches([Swatch(m.label, _ON_CELLS, None, m.shape, self.em / 3) for m in marks])
        if any(np.isnan(panel.values).any() for panel in self.panels):
            yield Swatches.of({self.missing: COLOURS["missing"]}, shape="square")
        if self._lacks_profiles:
            yield "Profiles are left out for lack of room."


def _scale_key(scale: ColourScale, panels: Sequence[Panel]) -> ColourScale:
    """The scale, with each end marked if a panel that uses it has values beyond."""
    if scale.ticks:
        return scale
    coloured = [panel.values for panel in panels if panel.scale == scale]
    below = any(np.fmin.reduce(values, axis=None) < scale.low for values in coloured)
    above = any(np.fmax.reduce(values, axis=None) > scale.high for values in coloured)
    return replace(scale, ticks=end_ticks(scale, below=below, above=above))
