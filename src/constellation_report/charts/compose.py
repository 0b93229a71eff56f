"""Plots put together as a chart, under a title and above their keys."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

import altair as alt
import orjson

from constellation_report.charts.chart import Chart
from constellation_report.charts.keys import LEGEND_CHANNELS, Key, key_lines
from constellation_report.charts.lettering import line_count, titles_within, wrap
from constellation_report.charts.plot import Axis, Plot, titled
from constellation_report.charts.style import TALLEST, Style

GAP_EMS = 1.2
"""Between plots that stand side by side."""
_LOWEST_EMS = 2
_APART = {"scale": dict.fromkeys(("x", "y", *LEGEND_CHANNELS), "independent")}


class Drawable(Protocol):
    """A `Profile` or a `Scatter`."""

    @property
    def y(self) -> Axis: ...

    @property
    def title(self) -> str: ...

    @property
    def key(self) -> Key: ...

    def plot(self, name: str, style: Style, width: float, height: float) -> Plot: ...


class _View(alt.SchemaBase):
    """A finished view. Altair's own walk through one takes longer than all the rest of a chart."""

    _schema: ClassVar[dict[str, Any]] = {}

    def to_dict(self, *_: Any, **__: Any) -> dict[str, Any]:
        return orjson.loads(orjson.dumps(self._kwds, option=orjson.OPT_SERIALIZE_NUMPY))


def compose(
    lines: Sequence[Sequence[Plot]],
    description: str,
    *,
    title: str = "",
    subtitle: str = "",
    keys: Sequence[Key] = (),
    params: Mapping[str, Any] | None = None,
) -> Chart:
    """Lines of plots, whose frames line up across and down. It grows, and clips nothing.

    `params` are variables for expressions, with their first values; the page can set them.
    """
    plots = [plot for line in lines for plot in line]
    style, across = plots[0].style, max(map(len, lines))
    blank = {"data": {"values": []}, "mark": "point", "width": 1, "height": 1}
    cells = [[plot.spec() for plot in line] + [blank] * (across - len(line)) for line in lines]
    grid = {
        "concat": [cell for line in cells for cell in line],
        "columns": across,
        "align": "each",
        "spacing": {"column": GAP_EMS * style.font, "row": 0.6 * style.font},
        "resolve": _APART,
    }
    left = max(max(line[0].left, line[0].y.room(style)) for line in lines)
    distinct = [key for n, key in enumerate(keys) if key not in keys[:n]]
    room = style.width - 2
    variables = {**(params or {}), **{k: v for plot in plots for k, v in plot.params.items()}}
    heading = {**titled(title, subtitle, room, style), "anchor": "start"}
    # Altair would check each part against its schema as it is made; the tests do that once.
    with alt.utils.schemapi.debug_mode(False):
        chart = alt.TopLevelVConcatSpec(
            vconcat=[_View(**view) for view in (grid, *key_lines(distinct, style, left, room))],
            spacing=0.7 * style.font,
            resolve=_APART,
            title=heading if title else alt.Undefined,
            params=[alt.VariableParameter(name=k, value=v) for k, v in variables.items()],
        )
    datasets = {name: rows for plot in plots for name, rows in plot.datasets.items()}
    return Chart(chart, datasets, style, description)


def plots_across(count: int, room: float, least: float) -> int:
    """How many plots of `least` width go on a line, with the lines evenly filled."""
    return math.ceil(count / math.ceil(count / max(1, int(room // least))))


def draw_plots(
    panels: Sequence[Drawable],
    style: Style,
    description: str,
    *,
    ems: tuple[float, float] = (14, 28),
    aspect: float = 0.7,
    keys: Sequence[Key] = (),
    **headings: Any,
) -> Chart:
    """Profiles or scatters side by side, as plots `p0`, `p1`..., in as many lines as they need.

    `ems` bound the width of each, in type sizes. `aspect` is its height over its width.
    `headings` are the `title`, `subtitle` and `params` of `compose`.
    """
    em, gap = style.font, GAP_EMS * style.font
    axis = max(panel.y.room(style) for panel in panels)
    across = plots_across(len(panels), style.width + gap, ems[0] * em + axis + gap)
    if not style.interactive and len(panels) / across * 11 * em > TALLEST:
        across = plots_across(len(panels), style.width + gap, min(ems[0], 7) * em + axis + gap)
    width = int(min(ems[1] * em, (style.width + gap) / across - gap - axis - 4))
    height, titles = aspect * width, [panel.title for panel in panels]
    if not style.interactive:
        room = (TALLEST - 10 * em) / math.ceil(len(panels) / across) - 4.25 * em
        title_lines = max(line_count(wrap(title, width, em, bold=True)) for title in titles)
        if room - title_lines * style.line < _LOWEST_EMS * em:
            if style != style.shrunk:
                shape: dict[str, Any] = {"ems": ems, "aspect": aspect, "keys": keys}
                return draw_plots(panels, style.shrunk, description, **shape, **headings)
            title_lines = max(1, int((room - _LOWEST_EMS * em) / style.line))
            titles = titles_within(titles, title_lines, width, em)
        height = min(height, max(room - title_lines * style.line, _LOWEST_EMS * em))
    plots = [panel.plot(f"p{n}", style, width, round(height)) for n, panel in enumerate(panels)]
    for plot, title in zip(plots, titles, strict=True):
        plot.title = title
    lines = [plots[first : first + across] for first in range(0, len(plots), across)]
    return compose(lines, description, keys=[*(p.key for p in panels), *keys], **headings)
