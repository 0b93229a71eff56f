"""The sets' scores: the heatmap of the mapped sets, and the chart of one set."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from constellation_report.analyses.constellation.figures.map_layout import call_key, call_swatch
from constellation_report.analyses.constellation.figures.quality import Classes, measure_scale
from constellation_report.analyses.constellation.result import Constellation
from constellation_report.analyses.constellation.text import Words, scores_name
from constellation_report.charts.chart import Chart, Row
from constellation_report.charts.compose import compose
from constellation_report.charts.heatmap import Heatmap, Panel
from constellation_report.charts.lettering import number, p_value
from constellation_report.charts.margins import Dendrogram, Dots, Rows, Texts
from constellation_report.charts.palette import DIVERGING, ColourScale, category
from constellation_report.charts.plot import Axis
from constellation_report.charts.scatter import Scatter
from constellation_report.charts.style import Style
from constellation_report.inputs.design import Design
from constellation_report.notices import count
from constellation_report.stats.ordering import Tree, cluster_rows
from constellation_report.stats.row_distances import closeness_distances, euclidean_distances
from constellation_report.stats.rows import rescaled

_NARROW_EMS = 50


@dataclass(frozen=True)
class MappedScores:
    classes: Classes
    rows: pd.DataFrame
    """The ranking of the mapped sets, highest NMI first, with each one's `rank` in its map."""
    z: NDArray[np.float64]
    """(rows, the design's samples), each row standardised."""
    tree: Tree | None = None
    """The clustering that put the rows in their order, if one did."""

    @classmethod
    def of(cls, result: Constellation, *, extended: bool = False) -> "MappedScores":
        """`extended` takes in the sets beyond `top_n`."""
        assert result.design
        assert result.adjusted is not None
        nodes = pd.concat(m.nodes[: None if extended else m.mapped] for m in result.maps)
        rows = result.ranking.table.merge(nodes[["gene_set", "rank"]])
        scores = rescaled(result.adjusted.loc[rows["gene_set"]].to_numpy(float))
        centred = scores - np.nanmean(scores, axis=1, keepdims=True)
        z = centred / np.nanstd(scores, axis=1, ddof=1, keepdims=True)
        return cls(Classes.of(result.design), rows, z)

    def ordered(self, order: str) -> "MappedScores":
        """By `nmi`, as they are, or clustered by `euclidean` distance or by `closeness`."""
        if order == "nmi":
            return self
        z = self.z[:, self.classes.order]
        if order == "euclidean":
            distances = euclidean_distances(z)
        else:
            distances = closeness_distances(z >= np.nanquantile(z, 0.75, axis=1)[:, None])
        tree = cluster_rows(distances, self.rows["nmi"].to_numpy())
        return replace(self, rows=self.rows.iloc[tree.order], z=self.z[tree.order], tree=tree)


def draw_heatmap(
    result: Constellation, scores: MappedScores, style: Style, *, brief: bool = False
) -> Chart:
    """With only the FDR and the NMI beside a row if it is to be `brief`, or has no room."""
    words, classes = Words.of(result), scores.classes
    table, tree = scores.rows, scores.tree
    rows = Rows(
        table["gene_set"].tolist(),
        caption=count(len(table), "gene set"),
        trees=[Dendrogram(tree.linkage, tree.order)] if tree else (),
        before=[
            Dots([call_swatch(call) for call in table["call"]]),
            Texts("", [str(rank) for rank in table["rank"]], muted=True),
        ],
        after=_statistics(table, brief=brief or style.width < _NARROW_EMS * style.font),
        row_by_row=True,
    )
    scale = ColourScale(DIVERGING, -2.5, 2.5, f"{scores_name(result)}, row z-score")
    panel = Panel(scores.z[:, classes.order], scale, rows, classes.columns())
    return Heatmap([panel], style, missing="No score").chart(
        f"Heatmap of the mapped gene sets in {count(len(classes.order), 'sample')}.",
        title="" if style.interactive else words.design,
        keys=[call_key(words, table["call"].tolist())],
    )


def _statistics(table: pd.DataFrame, *, brief: bool) -> list[Texts]:
    """The FDR behind the call and the NMI; unless brief, the AUC and t, and the p-value of each."""
    columns = [Texts("FDR", [p_value(fdr) for fdr in table["fdr"]])]
    for title in ("NMI",) if brief else ("NMI", "AUC", "t"):
        name = title.lower()
        if table[name].notna().any():
            columns.append(Texts(title, [number(value) for value in table[name]]))
            bounds = zip(table[f"{name}_p"], table["nmi_p_bound"] & (name == "nmi"), strict=True)
            columns += [Texts("p", [p_value(p, bound=b) for p, b in bounds], True)] * (not brief)
    return columns


def draw_scores(design: Design, title: str, style: Style) -> Chart:
    """One set's scores by class or against the measure. The page adds them to `sample_rows`."""
    if design.continuous:
        scatter, height = Scatter([], Axis(measure_scale(design).title), Axis(title)), 130
    else:
        strips = Classes.of(design).strips(design.values, Axis(title))
        scatter = replace(strips, points=[], bars=[], x=Axis(title))
        height = 26 * len(strips.points)
    plot = scatter.plot("p0", style, style.width - scatter.y.room(style) - 4, height)
    plot.layers["p0_points"]["mark"]["size"] = 36 if len(design.samples) <= 100 else 12
    return compose([[plot]], "The set's score in each sample.")


def sample_rows(design: Design) -> list[Row]:
    """Each sample's name, class and colour, and its `x` or `y` in `draw_scores`."""
    if design.continuous:
        return [
            {"sample": str(sample), "about": f"{value:.4g}", "fill": category(0), "x": value}
            for sample, value in zip(design.samples, design.values.tolist(), strict=True)
        ]
    classes = Classes.of(design)
    strips = classes.strips(design.values, Axis()).points
    places = [(points, round(y, 3)) for points in strips for y in points.places[:, 1].tolist()]
    by_sample = [places[n] for n in classes.order.argsort()]
    return [
        {"sample": str(sample), "about": points.name, "fill": points.colour, "y": y}
        for sample, (points, y) in zip(design.samples, by_sample, strict=True)
    ]
