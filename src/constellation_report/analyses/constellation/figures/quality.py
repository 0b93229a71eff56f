"""The look at the samples: their classes, library sizes, principal components and correlations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.analyses.constellation.inputs import SampleQuality
from constellation_report.charts.chart import Chart
from constellation_report.charts.compose import compose, draw_plots
from constellation_report.charts.heatmap import Heatmap, Panel
from constellation_report.charts.keys import Key, Swatches
from constellation_report.charts.margins import Columns, Group, Rows, Values
from constellation_report.charts.palette import MEASURE, SEQUENTIAL, ColourScale, category
from constellation_report.charts.plot import Axis, Plot
from constellation_report.charts.scatter import Points, Scatter
from constellation_report.charts.style import Style
from constellation_report.inputs.design import Design
from constellation_report.notices import count
from constellation_report.stats.natural_order import in_natural_order

_MOST_NAMED = 30
"""Samples in a chart that names each one."""
_MOST_KEYED = 30
TITLES = {
    "library_sizes": "Library sizes",
    "sample_pca": "Principal components",
    "sample_correlations": "Sample correlations",
}


@dataclass(frozen=True)
class Classes:
    """The samples as every figure groups, orders and colours them.

    Among more than two classes, each has the same colour whichever is the target.
    """

    design: Design
    names: list[str]
    """None for a measure."""
    colours: list[str]
    codes: NDArray[np.intp]
    """Each sample's place in `names`."""
    order: NDArray[np.intp]
    """The samples by class, or by the measure."""

    @classmethod
    def of(cls, design: Design, *, target_first: bool = True) -> "Classes":
        """Without `target_first`, comparisons of each class with the rest get the same figures."""
        if design.reference is None:
            order = np.argsort(design.values, kind="stable")
            return cls(design, [], [], np.zeros_like(order), order)
        pair = (design.reference, design.target)
        own = list(design.classes or (pair[int(value)] for value in design.values))
        led = [design.target, *in_natural_order(set(own) - {design.target})]
        if contrast := design.interaction:
            levels = design.columns[contrast.column]
            own = [f"{name}, {level}" for name, level in zip(own, levels, strict=True)]
            cells = (f"{n}, {level}" for level in (contrast.first, contrast.second) for n in led)
            led = [cell for cell in cells if cell in own]
        coloured = led if contrast or len(led) == 2 else in_natural_order(led)
        names = led if target_first else coloured
        colours = [category(coloured.index(name)) for name in names]
        codes = pd.Index(names).get_indexer(own)
        return cls(design, names, colours, codes, np.argsort(codes, kind="stable"))

    def columns(self) -> Columns:
        """The samples as a heatmap's columns, in `order`."""
        design, sizes = self.design, np.bincount(self.codes).tolist()
        return Columns(
            [str(sample) for sample in design.samples[self.order]],
            count(len(self.order), "sample"),
            list(map(Group, self.names, sizes, self.colours)),
            above=[Values(design.values[self.order], measure_scale(design))] * design.continuous,
        )

    def strips(self, values: NDArray[np.float64], axis: Axis) -> Scatter:
        """A value for each sample, as a line of points for each class."""
        names, colours = self.names or ["All"], self.colours or [category(0)]
        own = [self.codes == n for n in range(len(names))]
        return Scatter.by_condition(
            [(names[n], colours[n], values[each]) for n, each in enumerate(own)],
            axis,
            tips=[self.design.samples[each].astype(str).tolist() for each in own],
        )


def _title(figure: str, style: Style) -> str:
    """The page writes its own."""
    return "" if style.interactive else TITLES[figure]


def measure_scale(design: Design) -> ColourScale:
    return _number_scale(design.values, design.target)


def _number_scale(values: NDArray[np.float64], title: str) -> ColourScale:
    # The ramp's palest colour would not show as a point.
    return ColourScale(MEASURE[1:], float(values.min()), float(values.max()), title)


def colourings(design: Design) -> list[str]:
    """What the samples can be coloured by: the phenotype, then the design's other columns."""
    return list(design.columns) or ["class"]


def draw_pca(design: Design, qc: SampleQuality, by: Sequence[int], style: Style) -> Chart:
    """A plot for each of these places in `colourings`."""
    x, y = (qc.table[column].to_numpy() for column in ("pc1", "pc2"))
    names = qc.table["sample"].astype(str).to_numpy()
    axes = [Axis(f"PC{n} ({share:.0%} of the variance)") for n, share in enumerate(qc.explained, 1)]
    odd = np.isin(names, [*qc.misplaced, *qc.distant])
    named = [*np.flatnonzero(odd), *np.flatnonzero(~odd & (len(names) <= _MOST_NAMED))]
    labels = [(x[n], y[n], names[n]) for n in named[:_MOST_NAMED]]
    plots, keys = [], []
    for place in by:
        colours, key = _colours(design, place)
        masks = {colour: colours == colour for colour in dict.fromkeys(colours.tolist())}
        points = [Points("", c, x[own], y[own], names[own].tolist()) for c, own in masks.items()]
        title = f"By {colourings(design)[place]}" * (len(by) > 1)
        plots.append(Scatter(points, axes[0], axes[1], title, labels))
        keys.append(key)
    description = "The samples on their first two principal components."
    return draw_plots(
        plots,
        style,
        description,
        ems=(18, 36),
        aspect=0.8,
        keys=keys,
        title=_title("sample_pca", style),
    )


def _colours(design: Design, place: int) -> tuple[NDArray[np.str_], Key]:
    """Each sample's colour by one of `colourings`, and the key to them."""
    title, classes = colourings(design)[place], Classes.of(design, target_first=False)
    values = design.columns[title] if place else design.values
    if place and values.dtype == object:
        names = in_natural_order(set(values))
        # These colours start after those of the classes.
        codes, first = pd.Index(names).get_indexer(values), len(classes.names)
    elif place or design.continuous:
        scale = _number_scale(values, title)
        return scale.colours(values), scale
    else:
        names, codes, first = classes.names, classes.codes, 0
    colours = [category(first + n) for n in range(len(names))]
    key: Key = Swatches.of(dict(zip(names, colours, strict=True)), title)
    if len(names) > _MOST_KEYED:
        key = f"{title} has {len(names):,} values, which share the colours."
    return np.array(colours)[codes], key


def draw_library_sizes(design: Design, qc: SampleQuality, style: Style) -> Chart:
    """A bar for each sample, or with many a point."""
    classes, sizes = (
        Classes.of(design, target_first=False),
        qc.table["library_size"].to_numpy(float),
    )
    unit, name = (1e6, "millions") if sizes.max() >= 1e6 else (1e3, "thousands")
    axis = Axis(f"Library size ({name} of counts)", zero=True)
    description, title = "Each sample's library size.", _title("library_sizes", style)
    if len(sizes) > _MOST_NAMED:
        strips = classes.strips(sizes / unit, axis)
        aspect = min(1.5, 0.1 + 0.1 * len(strips.points))
        return draw_plots([strips], style, description, ems=(14, 36), aspect=aspect, title=title)
    colours, key = _colours(design, 0)
    samples = {float(n): str(design.samples[i]) for n, i in enumerate(classes.order)}
    down = Axis(domain=(len(sizes) - 0.5, -0.5), ticks=samples)
    width = min(style.width - down.room(style) - 4, 36 * style.font)
    height = len(sizes) * style.line * (1.5 if len(sizes) <= 12 else 1)
    plot = Plot("sizes", style, width, height, axis, down)
    bars = [
        {"x": 0, "x2": sizes[i] / unit, "y": n - 0.38, "y2": n + 0.38, "fill": str(colours[i])}
        | {"tooltip": f"{design.samples[i]}\n{sizes[i]:,.0f} counts"}
        for n, i in enumerate(classes.order)
    ]
    plot.add("bars", "rect", bars)
    return compose([[plot]], description, title=title, keys=[key])


def draw_correlations(design: Design, correlations: pd.DataFrame, style: Style) -> Chart:
    classes = Classes.of(design, target_first=False)
    values = correlations.to_numpy()[np.ix_(classes.order, classes.order)]
    columns = classes.columns()
    # Each sample's 1 with itself would take the colours that tell the others apart.
    others = values[~np.eye(len(values), dtype=bool) & np.isfinite(values)]
    low, high = np.floor(1000 * others.min(initial=1)), np.ceil(1000 * others.max(initial=-1))
    scale = ColourScale(SEQUENTIAL, low / 1000, high / 1000, "Correlation")
    rows = Rows(columns.names if len(values) <= _MOST_NAMED else (), caption=columns.caption)
    heatmap = Heatmap([Panel(values, scale, rows, columns)], style, square=True)
    return heatmap.chart(
        "The correlation of each pair of samples.", title=_title("sample_correlations", style)
    )
