"""The genes behind the sets: enrichment plots and the volcano plot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from constellation_report.analyses.constellation.result import Constellation
from constellation_report.analyses.constellation.text import Words
from constellation_report.charts.chart import Chart
from constellation_report.charts.compose import compose, draw_plots
from constellation_report.charts.keys import Key, Swatches
from constellation_report.charts.lettering import number, p_value, shorten_apart
from constellation_report.charts.palette import COLOURS
from constellation_report.charts.plot import Axis
from constellation_report.charts.profile import Line, Profile
from constellation_report.charts.scatter import Points, Scatter
from constellation_report.charts.style import Style
from constellation_report.charts.ticks import round_range

_LABELLED = 10
"""Genes of each marked set."""
_LEAST_P = 1e-300
_RUNNING_SUM = Axis("Running sum", guides=[0], zero=True)


def lead_sets(result: Constellation, each_way: int) -> list[str]:
    """Those of the strongest themes in each direction that have a running sum."""
    walked = result.ranking.table.dropna(subset="es")["gene_set"]
    themes = result.themes[result.themes["lead_set"].isin(walked)]
    return themes.groupby("direction").head(each_way)["lead_set"].tolist()


def draw_enrichment(result: Constellation, names: Sequence[str], style: Style) -> Chart:
    """The running sums of these sets; with none, a plot for the page to fill."""
    words, length = Words.of(result), len(result.statistics)
    top, bottom = shorten_apart(list(words.poles.values()), 8 * style.font, style.small)
    ends = {0.0: f"← {top}", length: f"{bottom} →"}
    x = Axis(f"Genes ranked by {result.statistic}", (0, length), ends)
    if not names:
        blank = Profile([], x, _RUNNING_SUM)
        return draw_plots([blank], style, "The set's enrichment plot.", aspect=0.42)
    table = result.ranking.table.set_index("gene_set").loc[list(names)]
    titles = shorten_apart([" ".join(name.split()) for name in names], 36 * style.font, style.font)
    profiles = [_profile(result, table.iloc[n], title, x) for n, title in enumerate(titles)]
    description = "Enrichment plots of the themes' lead sets"
    return draw_plots(profiles, style, description, title=description, subtitle=words.design)


def _profile(result: Constellation, row: pd.Series, title: str, axis: Axis) -> Profile:
    assert axis.domain
    hits = result.running_sum(str(row.name))
    x = np.array([0, *hits["place"].repeat(2), axis.domain[1]])
    y = np.array([0, *hits[["before", "after"]].to_numpy().ravel(), 0])
    peak = int(np.argmax(y * np.sign(row["es"])))
    edge = slice(peak + 1) if row["es"] > 0 else slice(peak, None)
    colour = COLOURS[row["call"]]
    lines = [Line("", colour, x, y), Line("", colour, x[edge], y[edge], (0, y[edge]))]
    title += f"\nNES {number(row['nes'])}, FDR {p_value(row['fdr'])}"
    # The ticks need room below the curve.
    up = replace(_RUNNING_SUM, domain=round_range([y.min() - 0.15 * np.ptp(y), y.max()]))
    return Profile(lines, axis, up, title, rug=hits["place"])


def volcano_genes(result: Constellation) -> pd.DataFrame:
    """The genes that have both a fold change, `x`, and a p-value, as `y`."""
    if result.genes is None:
        return pd.DataFrame()
    x, y = result.genes["log2_fold_change"], -np.log10(result.genes["p"].clip(_LEAST_P))
    return result.genes.assign(x=x, y=y)[np.isfinite(x + y)]


def draw_volcano(result: Constellation, names: Sequence[str], style: Style) -> Chart:
    """With the leading edges of these sets marked. The page marks and labels its own."""
    genes, words = volcano_genes(result), Words.of(result)
    passing = genes.loc[genes["fdr"] <= result.fdr, "y"]
    # The margins leave room for the page's labels.
    low, high = min(genes["x"].min(), 0), max(genes["x"].max(), 0)
    margin = (high - low) * 4.5 * style.font / style.width
    domain = round_range([low - margin, high + margin], steps=25)
    x = Axis(f"log2 fold change ({words.calls['higher']} →)", domain, guides=[0])
    y = Axis("−log10 p", zero=True, guides=[passing.min()] * bool(len(passing)))
    points, labels = [Points("", COLOURS["missing"], genes["x"], genes["y"])], []
    table, sets = result.ranking.table.set_index("gene_set"), result.gene_sets
    for name in names:
        assert result.leading_edges is not None
        edge = sets.genes[result.leading_edges[[sets.names.get_loc(name)]].indices]
        own = genes[genes.index.isin(edge)].sort_values("y", ascending=False, kind="stable")
        colour = COLOURS[table.loc[name, "call"]]
        points.append(Points(f"Leading edge of {name}", colour, own["x"], own["y"], prominent=True))
        labels += own[["x", "y", "symbol"]].head(_LABELLED).itertuples(index=False, name=None)
    scatter = Scatter(points, x, y, labels=labels)
    width = min(style.width - scatter.y.room(style) - 4, 60 * style.font)
    plot = scatter.plot("p0", style, width, round(min(0.9 * width, 26 * style.font)))
    keys: list[Key] = [scatter.key, f"Dashed line: FDR {result.fdr:g}." * bool(len(passing))]
    if not style.interactive:
        return compose(
            [[plot]], "Volcano plot", title="Volcano plot", subtitle=words.design, keys=keys
        )
    side = {"expr": "datum.x < 0 ? 'right' : 'left'"}
    plot.add("names", "text", [], channels=["x", "y", "text"], align=side, fontSize=style.small)
    marks = {"Leading edge, up": "higher", "Leading edge, down": "lower", "Other members": "muted"}
    keys[0] = Swatches.of({label: COLOURS[role] for label, role in marks.items()})
    return compose([[plot]], "Volcano plot of all genes, with the sets' genes marked.", keys=keys)
