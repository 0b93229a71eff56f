"""One small panel for each marker: a population's histogram over its reference's."""

import math
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np

from constellation_report.analyses.drawing.chart import Chart
from constellation_report.analyses.drawing.palette import COLOURS
from constellation_report.analyses.drawing.style import Style
from constellation_report.analyses.drawing.text import line_count, text_width, wrap
from constellation_report.analyses.drawing.ticks import round_steps, tick_label
from constellation_report.analyses.mem.result import Mem

MOST_PANELS = 60
_LEAST_PANEL_WIDTH = 145
_GAP = 18
_CURVE_HEIGHT = 56
_KEY_LINES = 3


@dataclass(frozen=True)
class _Panels:
    """A row names its panel by `slot`, and its place in it by `at` and `share`, from 0 to 1."""

    style: Style
    title_height: float

    @property
    def columns(self) -> int:
        return int((self.style.width + _GAP) // (_LEAST_PANEL_WIDTH + _GAP))

    @property
    def baseline(self) -> float:
        return self.title_height + 4 + _CURVE_HEIGHT

    @property
    def pitch(self) -> float:
        return self.baseline + 2.3 * self.style.line

    def layer(self, name: str, mark: dict[str, Any], y: object, **channels: Any) -> alt.UnitSpec:
        """`y` is an expression for the pixels below the panel's top."""
        step = (self.style.width - 1 + _GAP) / self.columns
        top = f"{_KEY_LINES * self.style.line} + floor(datum.slot / {self.columns}) * {self.pitch}"
        x = f"datum.slot % {self.columns} * {step} + datum.at * {step - _GAP}"
        places = {"x": x, "y": f"{top} + {y}", "y2": f"{top} + {self.baseline}"}
        position = {k: {"field": k, "type": "quantitative", "scale": None} for k in ("x", "y")}
        return alt.UnitSpec(
            data=alt.NamedData(name=name),
            mark=mark,
            transform=[{"calculate": formula, "as": field} for field, formula in places.items()],
            encoding=alt.FacetedEncoding(**position, **channels),
        )

    def curves(self, name: str, colour: str, weight: float) -> alt.UnitSpec:
        look = {
            "color": colour,
            "fillOpacity": 0.25 * weight,
            "stroke": colour,
            "strokeWidth": weight,
        }
        mark = {"type": "area", "interpolate": "monotone", **look}
        y, detail = (
            f"{self.baseline} - datum.share * {_CURVE_HEIGHT}",
            {"field": "slot", "type": "nominal"},
        )
        return self.layer(name, mark, y, y2={"field": "y2"}, detail=detail)

    def texts(self, name: str, y: float, **look: Any) -> alt.UnitSpec:
        mark = {"type": "text", "baseline": "top", "fontSize": self.style.small, **look}
        return self.layer(name, mark, y, text={"field": "text", "type": "nominal"})


def draw_distributions(result: Mem, style: Style) -> Chart:
    """The empty panels, which the page fills for the selected population."""
    panels = _Panels(style, max(map(line_count, panel_titles(result, style))) * style.line)
    rows = math.ceil(min(len(result.markers), MOST_PANELS) / panels.columns)
    height = round((_KEY_LINES - 1) * style.line + rows * panels.pitch)
    with alt.utils.schemapi.debug_mode(False):
        layers = _layers(panels)
        chart = alt.LayerChart(layer=layers, width=style.width, height=height)
    datasets: dict[str, list[Any]] = {layer.data.name: [] for layer in layers}
    return Chart(chart, datasets, style, "Each marker in the population and in its reference")


def _layers(panels: _Panels) -> list[alt.UnitSpec]:
    line, muted, accent = panels.style.line, COLOURS["muted"], COLOURS["accent"]
    by_sign = f"datum.score > 0 ? '{COLOURS['higher']}' : datum.score < 0 ? '{COLOURS['lower']}'"
    tick = {"type": "rule", "color": COLOURS["faint"]}
    key: dict[str, Any] = {"align": "left", "limit": panels.style.width}
    return [
        panels.curves("reference", COLOURS["faint"], 0.9),
        panels.curves("own", accent, 1.6),
        panels.layer("ticks", tick, panels.baseline + 4, y2={"field": "y2"}),
        panels.texts("ticks", panels.baseline + 6, color=muted),
        panels.texts("titles", 0, align="left", fontWeight="bold"),
        panels.texts(
            "scores", 0, align="right", fontWeight="bold", color={"expr": f"{by_sign} : '{muted}'"}
        ),
        panels.texts("own_key", -_KEY_LINES * line, color=accent, **key),
        panels.texts("reference_key", (1 - _KEY_LINES) * line, color=muted, **key),
    ]


def panel_titles(result: Mem, style: Style) -> list[str]:
    room = _LEAST_PANEL_WIDTH - text_width("−100", style.small, bold=True)
    return [wrap(marker, room, style.small, bold=True) for marker in result.markers]


def axis_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Two to four round values, each with its place from 0 to 1, clear of both ends."""
    span = high - low
    step = next(step for step in round_steps(span / 4) if span / step <= 4.5)
    values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    texts = list(map(tick_label, values.tolist()))
    places = ((values - low) / span).round(4).tolist()
    return [
        (place, text)
        for place, text in zip(places, texts, strict=True)
        if min(place, 1 - place) >= 0.025 * len(text)
    ]
