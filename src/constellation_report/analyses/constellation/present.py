"""A constellation's part of the report: its findings, tables, figures and the page's data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from constellation_report.analyses.constellation import methods, text
from constellation_report.analyses.constellation.figures import genes, quality
from constellation_report.analyses.constellation.figures.map import MapView, draw_map, edge_rows
from constellation_report.analyses.constellation.figures.map_layout import Node, nodes_of
from constellation_report.analyses.constellation.figures.scores import (
    MappedScores,
    draw_heatmap,
    draw_scores,
    sample_rows,
)
from constellation_report.analyses.constellation.overview import for_overview
from constellation_report.analyses.constellation.result import CALL_OF, Constellation, SetMap
from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.analyses.interface import Context
from constellation_report.analyses.section import Figure, Section, Table
from constellation_report.charts.chart import Chart
from constellation_report.charts.findings import Finding, Findings, Mention, draw_findings
from constellation_report.charts.lettering import number, p_value
from constellation_report.charts.palette import COLOURS
from constellation_report.charts.style import NOTEBOOK, PHONE, Style, page_style
from constellation_report.inputs.organisms import HUMAN, find_organism
from constellation_report.notices import count
from constellation_report.stats.mem import Label, label_classes

_LEAST_JACCARD = 0.02
"""The low end of the page's slider."""
_THEME_GENES = 5
_SMALL = Style(320, font=12, small=11, interactive=True)
_MAP_STYLES = {"": page_style(522), " narrow": PHONE, " keyed": page_style(1000)}

Heatmaps = dict[str, MappedScores]
"""The page's heatmaps, by their charts' names; none without samples or mapped sets."""
_FIRST_HEATMAP = "heatmap nmi mapped"
"""The one that the page opens on, and that the figure file shows."""
MapNodes = dict[str, tuple[Node, ...]]
"""Each map's nodes, by its direction."""


def section(result: Constellation, settings: ConstellationSettings, context: Context) -> Section:
    paragraph, findings = methods.paragraph(result, settings), _findings(result)
    heatmaps = _heatmaps(result)
    nodes: MapNodes = {each.direction: nodes_of(result, each) for each in result.maps}
    return Section(
        view="constellation/view",
        title="Gene sets",
        design=text.Words.of(result).design,
        headline=text.headline(result),
        findings=findings if len(result.themes) else (),
        tables=tuple(_tables(result)),
        figures=(
            *_map_figures(result, nodes),
            *_set_figures(result, findings, heatmaps),
            *_gene_figures(result),
            *_sample_figures(result),
        ),
        charts=lambda: dict(
            [
                *_map_charts(result, nodes),
                *_score_charts(result, heatmaps),
                *_gene_charts(result),
                *_sample_charts(result),
            ]
        ),
        data={
            "organism": _organism(result, context),
            **_page_data(result, nodes, heatmaps),
            **_members(result),
        },
        methods=paragraph,
        citations=methods.citations(result, paragraph),
        notices=result.notices,
        settings={**result.used, "seed": result.ranking.seed},
        for_overview=for_overview(result),
    )


def map_chart(result: Constellation) -> Chart:
    """The map that the report opens on, for a notebook."""
    first = _maps(result)[0]
    return draw_map(result, MapView(first, nodes_of(result, first)[: first.mapped]), NOTEBOOK)


def _maps(result: Constellation) -> list[SetMap]:
    """The positive map first, unless it is empty or only the other has findings."""
    found = set(result.themes["direction"])
    return sorted(result.maps, key=lambda each: (not each.mapped, each.direction not in found))


def _findings(result: Constellation) -> tuple[Findings, ...]:
    """The themes of each direction. A link names a theme, and the page looks up its sets."""
    words, table = text.Words.of(result), result.ranking.table.set_index("gene_set")
    strengths = table.loc[result.themes["lead_set"], result.ranking.measure].to_numpy()
    themes = result.themes.fillna({"genes": ""}).assign(strength=strengths)
    full = np.abs(strengths).max(initial=1e-9)

    def finding(theme: Any) -> Finding:
        name, lead = theme.theme, Mention(theme.lead_set, {"sets": [theme.lead_set]})
        top = filter(None, theme.genes.split(",")[:_THEME_GENES])
        others = [Mention(f"with {theme.sets - 1:,} more")] if theme.sets > 1 else []
        return Finding(
            Mention(name, {"theme": [name]}),
            f"{words.measure} {number(theme.strength)}, FDR {p_value(theme.fdr)}",
            abs(theme.strength) / full,
            {
                "Lead set": [lead, *others],
                "Top genes": [Mention(gene, {"theme": [name], "gene": [gene]}) for gene in top],
            },
        )

    lists = []
    for direction, call in CALL_OF.items():
        own = themes[themes["direction"] == direction]
        note = f"{count(own['sets'].sum(), 'set')} in {count(len(own), 'theme')}"
        lists.append(
            Findings(
                words.calls[call],
                [finding(theme) for theme in own.itertuples()],
                "higher" if call == "higher" else "lower",
                note if len(own) else f"No set passes at FDR {result.fdr:g}.",
                f"The {words.measure}, its bar and the FDR are those of the theme's lead set.",
            )
        )
    return tuple(lists)


def _tables(result: Constellation) -> Iterator[Table]:
    def table(name: str, title: str, frame: pd.DataFrame, **options: Any) -> Table:
        known = {c: about for c, about in text.COLUMNS[name].items() if c in frame or c == "*"}
        meanings = {column: meaning for column, (_, meaning) in known.items()}
        titles = {column: heading for column, (heading, _) in known.items() if heading}
        return Table(name, title, frame, meanings, titles=titles, **options)

    yield table("themes", "Themes", result.themes)
    yield table(
        "ranking",
        "Ranking of all gene sets",
        result.ranking.table,
        brief=("gene_set", "call", "fdr", result.ranking.measure, "size", "theme"),
        bounds={"nmi_p": "nmi_p_bound", "nmi_fdr": "nmi_p_bound"},
    )
    if result.genes is not None:
        yield table("genes", "Genes", result.genes)
    yield table("nodes", "Mapped gene sets", result.nodes)
    yield table("edges", "Genes that mapped sets share", result.edges)
    yield table("distances", "Distances between mapped sets", result.distances)
    if result.qc:
        yield table("sample_qc", "Samples", result.qc.table)
    if result.scores is not None:
        scores = result.scores.rename_axis(index="gene_set", columns=None)
        yield table(
            "scores", "Enrichment scores", scores.reset_index(allow_duplicates=True), matrix=True
        )


def _map_figures(result: Constellation, nodes: MapNodes) -> Iterator[Figure]:
    words, maps = text.Words.of(result), _maps(result)
    for set_map in [each for each in maps if each.mapped] or maps[:1]:
        view = MapView(set_map, nodes[set_map.direction][: set_map.mapped])
        yield Figure(
            f"constellation_{set_map.direction}",
            f"Constellation map, towards {words.poles[set_map.direction]}",
            text.map_legend(result, set_map),
            partial(draw_map, result, view),
        )


def _set_figures(
    result: Constellation, findings: tuple[Findings, ...], heatmaps: Heatmaps
) -> Iterator[Figure]:
    title = "Themes of gene sets"
    draw = partial(draw_findings, findings, title=title, subtitle=text.Words.of(result).design)
    yield Figure("themes", title, text.themes_legend(result), draw)
    if heatmaps:
        draw = partial(draw_heatmap, result, heatmaps[_FIRST_HEATMAP])
        yield Figure(
            "heatmap", "Heatmap of the mapped gene sets", text.heatmap_legend(result), draw
        )


def _gene_figures(result: Constellation) -> Iterator[Figure]:
    if result.genes is not None and (leads := genes.lead_sets(result, 3)):
        draw = partial(genes.draw_enrichment, result, leads)
        yield Figure("enrichment", "Enrichment plots", text.enrichment_legend(result), draw)
    if len(genes.volcano_genes(result)):
        draw = partial(genes.draw_volcano, result, genes.lead_sets(result, 1))
        yield Figure("volcano", "Volcano plot", text.volcano_legend(result), draw)


def _sample_figures(result: Constellation) -> Iterator[Figure]:
    design, qc = result.design, result.qc
    if design is None or qc is None:
        return

    def figure(name: str, legend: str, draw: Callable[..., Chart], *data: Any) -> Figure:
        return Figure(name, quality.TITLES[name], legend, partial(draw, design, *data))

    if qc.table["library_size"].notna().all():
        yield figure("library_sizes", text.SIZES_LEGEND, quality.draw_library_sizes, qc)
    by = range(len(quality.colourings(design)))
    yield figure("sample_pca", text.pca_legend(result), quality.draw_pca, qc, by)
    if qc.correlations is not None:
        legend = text.CORRELATIONS_LEGEND
        yield figure("sample_correlations", legend, quality.draw_correlations, qc.correlations)


def _map_charts(result: Constellation, nodes: MapNodes) -> Iterator[tuple[str, Chart]]:
    """Each state of the page's switches is a chart of its own; its sliders are parameters."""
    for set_map in result.maps:
        for scale, extent, form in product(("fit", "full"), _extents([set_map]), _MAP_STYLES):
            shown = nodes[set_map.direction][: None if extent == "extended" else set_map.mapped]
            view = MapView(set_map, shown, scale == "full", form == " keyed")
            name = f"map {set_map.direction} {scale} {extent}{form}"
            yield name, draw_map(result, view, _MAP_STYLES[form])


def _extents(maps: Sequence[SetMap]) -> list[str]:
    return ["mapped", *["extended"] * any(len(m.nodes) > m.mapped for m in maps)]


def _orders(result: Constellation) -> list[str]:
    """Those of the heatmap's rows; none where there is no heatmap."""
    if result.design is None or not any(each.mapped for each in result.maps):
        return []
    return ["nmi", "euclidean", *["closeness"] * result.design.continuous]


def _heatmaps(result: Constellation) -> Heatmaps:
    heatmaps: Heatmaps = {}
    orders = _orders(result)
    for extent in _extents(result.maps) if orders else ():
        scores = MappedScores.of(result, extended=extent == "extended")
        heatmaps |= {f"heatmap {order} {extent}": scores.ordered(order) for order in orders}
    return heatmaps


def _score_charts(result: Constellation, heatmaps: Heatmaps) -> Iterator[tuple[str, Chart]]:
    if result.design is None:
        return
    for name in dict.fromkeys(["Enrichment score", text.scores_name(result)]):
        yield name, draw_scores(result.design, name, _SMALL)
    for name, scores in heatmaps.items():
        yield name, draw_heatmap(result, scores, page_style(980), brief=True)
        yield f"{name} all", draw_heatmap(result, scores, page_style(980))
        yield f"{name} narrow", draw_heatmap(result, scores, PHONE)


def _gene_charts(result: Constellation) -> Iterator[tuple[str, Chart]]:
    if result.genes is not None:
        yield "enrichment", genes.draw_enrichment(result, [], _SMALL)
    if len(genes.volcano_genes(result)):
        yield "volcano", genes.draw_volcano(result, [], page_style(840))
        yield "volcano narrow", genes.draw_volcano(result, [], PHONE)


def _sample_charts(result: Constellation) -> Iterator[tuple[str, Chart]]:
    """The figure has a PCA for each colouring side by side; the page shows one at a time."""
    design, qc, style = result.design, result.qc, replace(_SMALL, width=400)
    if design is None or qc is None:
        return
    for figure in _sample_figures(result):
        if figure.name != "sample_pca":
            yield figure.name, figure.draw(style)
    for place in range(len(quality.colourings(design))):
        yield f"sample_pca {place}", quality.draw_pca(design, qc, [place], style)


def _organism(result: Constellation, context: Context) -> dict[str, str] | None:
    """For other sites: the one that the settings name, or by default the one that the ids show."""
    named = find_organism(context.organism)
    organism = (result.organism or named) if named == HUMAN else named
    if organism is None:
        return None
    return {"latin": organism.latin, "code": organism.short_latin, "taxon": str(organism.taxon)}


def _page_data(result: Constellation, nodes: MapNodes, heatmaps: Heatmaps) -> dict[str, Any]:
    """For the template, and for the script as `Data` in `study.js`."""
    words, maps = text.Words.of(result), _maps(result)
    names = [name for set_map in maps for name in set_map.nodes["gene_set"]]
    least = min(_LEAST_JACCARD, result.jaccard_threshold)
    heading, meaning = text.COLUMNS["ranking"][result.ranking.measure]
    return {
        "design": words.design,
        "poles": dict(words.poles),
        "calls": dict(words.calls),
        "fdr": result.fdr,
        "colours": {role: COLOURS[role] for role in ("higher", "lower", "muted")},
        "tally": text.tally(result),
        "mapHint": text.map_hint(result),
        "measure": {"column": result.ranking.measure, "name": heading, "meaning": meaning},
        "tests": [
            {"name": text.TESTS[test.name], "column": test.fdr_column, "decides": test.decides}
            for test in result.ranking.tests
        ],
        "maps": [
            {
                "direction": each.direction,
                "mapped": each.mapped,
                "full": each.full,
                "nodes": [asdict(node) for node in nodes[each.direction]],
                "edges": edge_rows(each, len(each.nodes), least),
            }
            for each in maps
        ],
        "threshold": result.jaccard_threshold,
        "leastThreshold": least,
        "orders": _orders(result),
        "links": {name: link for name in names if (link := result.gene_sets.links.get(name))},
        "leads": genes.lead_sets(result, 1),
        "volcano": bool(len(genes.volcano_genes(result))),
        "scores": _scores_data(result, names, heatmaps),
        "classLabels": _class_labels(heatmaps[_FIRST_HEATMAP]) if heatmaps else [],
        "quality": _quality_data(result),
    }


def _quality_data(result: Constellation) -> dict[str, Any] | None:
    if result.design is None or result.qc is None:
        return None
    return {
        "note": text.preparation_note(result),
        "warnings": text.sample_warnings(result),
        "colourings": quality.colourings(result.design),
        "figures": {figure.name: figure.title for figure in _sample_figures(result)},
    }


def _scores_data(
    result: Constellation, nodes: list[str], heatmaps: Heatmaps
) -> dict[str, Any] | None:
    if result.design is None or result.adjusted is None:
        return None
    shown = [name for name in ("fdr", "nmi", "auc", "t") if result.ranking.table[name].count()]
    return {
        "name": text.scores_name(result),
        "samples": sample_rows(result.design),
        "order": quality.Classes.of(result.design).order.tolist(),
        "rows": {name: scores.rows["gene_set"].tolist() for name, scores in heatmaps.items()},
        "columns": [text.COLUMNS["ranking"][name] for name in shown],
        "ofNodes": result.adjusted.loc[nodes].to_numpy(np.float32),
    }


def _class_labels(scores: MappedScores) -> list[dict[str, str]]:
    """Each class's MEM label, over the mapped sets that are findings."""
    found = scores.rows["call"].isin(CALL_OF.values()).to_numpy()
    classes = scores.classes
    if classes.design.continuous or not found.any():
        return []
    own = [classes.names[code] for code in classes.codes]
    _, labels = label_classes(scores.z[found], own, scores.rows["gene_set"][found].tolist())
    return [
        {"name": name, "text": labels[name].text(1), "brief": _brief(labels[name])}
        for name in classes.names
    ]


def _brief(label: Label) -> str:
    strongest = [f"{'▲' if z > 0 else '▼'} {name} {z:+}" for name, z in label.terms[:3] if z]
    return ", ".join(strongest) + ", …" * (len(label.terms) > 3)


def _members(result: Constellation) -> dict[str, Any]:
    """Each set's genes, in the ranking's order, as steps from one gene's number to the next."""
    sets, table = result.gene_sets, result.ranking.table
    rows = sets.names.get_indexer(table["gene_set"])
    members = sets.members[rows]
    listings = np.bincount(members.indices, minlength=len(sets.genes))
    # The most listed genes first: small steps compress best.
    order = np.argsort(-listings, kind="stable")[: np.count_nonzero(listings)]
    members = members[:, order].tocsr()
    members.sort_indices()
    steps = np.diff(members.indices, prepend=0)
    firsts = members.indptr[:-1][np.diff(members.indptr) > 0]
    steps[firsts] = members.indices[firsts]
    names = sets.genes[order].to_numpy(object)
    places, leading = result.statistics.index.get_indexer(names), np.zeros(len(rows))
    names = np.array([sets.symbols.get(name, name) for name in names], object)
    if result.genes is not None and result.leading_edges is not None:
        names = np.where(places < 0, names, result.genes["symbol"].to_numpy(object)[places])
        leading = np.diff(result.leading_edges.indptr)[rows] * np.sign(table["es"].fillna(0))
    return {
        "genes": names.tolist(),
        "memberStarts": members.indptr.astype(np.uint32),
        "memberSteps": steps.astype(np.uint16 if len(names) <= 2**16 else np.uint32),
        "geneRows": places.astype(np.int32),
        "leading": np.asarray(leading, np.int32),
        "rankedGenes": len(result.statistics),
    }
