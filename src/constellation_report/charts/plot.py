"""Layers of marks on one pair of scales: what every chart is made of."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL.Image import Image

from constellation_report.charts.chart import Row
from constellation_report.charts.lettering import (
    line_count,
    shorten_apart,
    text_width,
    tick_label,
    widest,
    wrap,
)
from constellation_report.charts.palette import COLOURS
from constellation_report.charts.style import Style

Spec = dict[str, Any]
_AS_GIVEN = {"type": "quantitative", "scale": None}
_ENCODINGS: Mapping[str, Spec] = {
    **{key: {"type": "quantitative"} for key in ("x", "y", "order")},
    **{key: {} for key in ("x2", "y2", "px2", "py2")},
    **dict.fromkeys(("px", "py", "size", "angle", "opacity", "strokeWidth"), _AS_GIVEN),
    **{key: {"type": "nominal", "scale": None} for key in ("fill", "stroke", "shape")},
    **{key: {"type": "nominal"} for key in ("text", "url", "detail", "tooltip")},
}


@dataclass(frozen=True)
class Axis:
    """A linear scale, and the axis that shows it."""

    title: str = ""
    domain: Sequence[float] | None = None
    """From left to right, or from bottom to top. None fits the data, out to round numbers."""
    ticks: Mapping[float, str] | None = None
    """None gives round numbers, and an empty mapping no ticks."""
    guides: Sequence[float] = ()
    """Where dashed lines cross the plot."""
    zero: bool = False
    """Whether a fitted domain reaches 0."""
    padded: bool = False
    """Whether a fitted domain leaves a margin, so that no point lies on the frame."""
    pixels: Sequence[float] | None = None
    """Where each value of `domain` falls, for a scale that runs unevenly."""

    @property
    def length(self) -> float:
        """In pixels, for a scale that has them."""
        return self.pixels[-1] if self.pixels else 0

    def span(self, start: ArrayLike, end: ArrayLike) -> NDArray[np.float64]:
        """The pixels between values, for a scale that has them."""
        places = np.interp(np.array([start, end]), self.domain or (), self.pixels or ())
        return np.ptp(places, axis=0)

    def room(self, style: Style) -> float:
        """How far it reaches to the left of a plot, when it stands there."""
        if self.ticks is None:
            ends = [tick_label(end, 2) + ".0" for end in self.domain or (-1000,)]
            labels = widest(ends, style.small) + 0.6 * style.font
        else:
            labels = widest(_tick_texts(self, style), style.small) + 0.6 * style.font
        return labels * (self.ticks != {}) + 1.6 * style.font * bool(self.title)


def bare(low: float, high: float) -> Axis:
    """A scale with no axis."""
    return Axis(domain=(low, high), ticks={})


@dataclass
class Plot:
    """A frame of `width` by `height` pixels. Its axes, and any marks beyond it, lie outside."""

    name: str
    """A plain word. The layer `dots` of plot `pca` has the data set `pca_dots`."""
    style: Style
    width: float
    height: float
    x: Axis
    y: Axis
    title: str = ""
    """What follows a line break is its subtitle."""
    framed: bool = False
    left: float = 0
    """How far marks reach to the left of the frame."""
    layers: dict[str, Spec] = field(default_factory=dict)
    datasets: dict[str, list[Row]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.title and self.framed:
            # A label at the top of the axis lifts the title. This lifts its neighbours' alike.
            self.add(
                "headroom", "rule", [{"px": 0, "py": 0, "py2": -0.5 * self.style.small}], opacity=0
            )

    def add(
        self,
        layer: str,
        mark: str,
        rows: Iterable[Row],
        *,
        where: str | None = None,
        channels: Sequence[str] | None = None,
        **look: Any,
    ) -> None:
        """Add rows to a layer, above those so far. Its first call sets its look.

        A row's `x y x2 y2` go through the scales. `px py px2 py2` take their place in pixels from
        the frame's top left. `size angle opacity strokeWidth fill stroke shape text url detail
        order tooltip` are drawn as they are. Other keys are for expressions and for the page.

        `look` holds mark properties, any of which may be `{"expr": …}`. `where` is a filter
        expression. A layer that the page fills has no row to go by, and names its `channels`.
        """
        name, rows = f"{self.name}_{layer}", list(rows)
        if name not in self.layers and (keys := channels or (rows and rows[0])):
            self.layers[name] = {
                "name": name,
                "data": {"name": name},
                "mark": {"type": mark, **look},
                "encoding": {
                    key.removeprefix("p"): {"field": key, **_ENCODINGS[key]}
                    for key in keys
                    if key in _ENCODINGS
                },
                "transform": [{"filter": where}] if where else [],
            }
        if name in self.layers:
            self.datasets.setdefault(name, []).extend(rows)

    def add_text(self, layer: str, rows: Iterable[Row], **look: Any) -> None:
        """Small text, with all its lines centred on its place: Vega centres only the first."""
        size = look.pop("fontSize", self.style.small)
        pitch = round(1.2 * size, 2)
        lifted = [{**row, "lift": (line_count(row["text"]) - 1) * pitch / 2} for row in rows]
        dy = {"expr": "-datum.lift"}
        self.add(layer, "text", lifted, fontSize=size, lineHeight=pitch, dy=dy, **look)

    def add_picture(self, layer: str, url: str, corners: Row, **look: Any) -> None:
        """Stretch a picture from `picture_url` between two corners."""
        self.add(
            layer, "image", [{**corners, "url": url}], aspect=False, **{"smooth": False, **look}
        )

    def add_guides(self, colour: str = COLOURS["faint"]) -> None:
        """Draw the axes' `guides`, above the layers so far."""
        dash = 3 * self.style.hairline
        look: Spec = {"color": colour, "strokeDash": [dash, dash], "strokeWidth": dash / 3}
        for channel, axis in (("x", self.x), ("y", self.y)):
            self.add(f"{channel}_guides", "rule", [{channel: at} for at in axis.guides], **look)

    @property
    def params(self) -> dict[str, Any]:
        """Tick labels may be users' names, so the axes look them up."""
        labels = {"x": self._staggered(), "y": _tick_texts(self.y, self.style)}
        return {f"{self.name}_{key}_labels": texts for key, texts in labels.items() if texts}

    def spec(self) -> Spec:
        encoding = {"x": self._scale("x", self.width), "y": self._scale("y", self.height)}
        # The first layer has no marks. It sets the scales, and the page finds the frame by it.
        scales = {"name": f"{self.name}_scales", "data": {"values": []}, "mark": "point"}
        spec: Spec = {
            "name": self.name,
            "width": self.width,
            "height": self.height,
            "layer": [{**scales, "encoding": encoding}, *self.layers.values()],
        }
        if self.framed:
            spec["view"] = {"stroke": COLOURS["faint"], "strokeWidth": self.style.hairline}
        if self.title:
            title, _, below = self.title.partition("\n")
            heading = titled(title, below, self.width, self.style)
            spec["title"] = {**heading, "anchor": "middle", "frame": "group"}
        return spec

    def _scale(self, channel: str, length: float) -> Spec:
        axis, style = getattr(self, channel), self.style
        scale: Spec = {"zero": axis.zero and not axis.domain, "nice": not axis.domain}
        if axis.domain:
            scale["domain"] = list(axis.domain)
        elif axis.padded:
            scale |= {"nice": False, "padding": style.font}
        if axis.pixels:
            scale["range"] = list(axis.pixels)
        shown: Spec = {
            "title": wrap(axis.title, max(length, 12 * style.font), style.small).split("\n")
            if axis.title
            else None,
            "domain": not self.framed and axis.ticks != {},
            "labelFlush": channel == "x",
            "labelSeparation": 0.4 * style.font * (channel == "x"),
        }
        if axis.ticks is None:
            shown["tickCount"] = max(2, round(length / (4.5 if channel == "x" else 3) / style.font))
        elif axis.ticks:
            values = [float(value) for value in axis.ticks]
            lookup = f"{self.name}_{channel}_labels[indexof({values}, datum.value)]"
            # Vega would otherwise thin the values out, and names with them.
            shown |= {"values": values, "tickCount": len(values), "labelOverlap": False}
            shown["labelExpr"] = lookup
        else:
            shown |= {"labels": False, "ticks": False}
        is_bare = axis.ticks == {} and not axis.title
        encoding = {"field": channel, "type": "quantitative", "scale": scale}
        return {**encoding, "axis": None if is_bare else shown}

    def _staggered(self) -> list[str]:
        """The labels along the bottom. One that has no room steps down a line."""
        if not (self.x.ticks and self.x.domain):
            return []
        size, low, high = self.style.small, self.x.domain[0], self.x.domain[-1]
        texts = shorten_apart(list(self.x.ticks.values()), 0.6 * self.width, size)
        taken: list[tuple[int, float, float]] = []
        for value, text in zip(self.x.ticks, texts, strict=True):
            share, width = (value - low) / (high - low), text_width(text, size)
            left = share * self.width - width * (share if share in (0, 1) else 0.5)
            crowded = {line for line, a, b in taken if a < left + width + 3 and left < b + 3}
            taken.append((min(set(range(len(texts))) - crowded), left, left + width))
        return ["\n" * line + text for (line, _, _), text in zip(taken, texts, strict=True)]


def picture_url(image: Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def titled(title: str, subtitle: str, width: float, style: Style) -> Spec:
    return {
        "text": wrap(title, width, style.font, bold=True).split("\n"),
        "subtitle": wrap(subtitle, width, style.small).split("\n") if subtitle else "",
    }


def _tick_texts(axis: Axis, style: Style) -> list[str]:
    room = min(14 * style.small, 0.35 * style.width)
    return shorten_apart(list((axis.ticks or {}).values()), room, style.small)
