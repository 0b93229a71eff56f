"""The report's MEM section, in Chromium."""

import io

import numpy as np
import pandas as pd
import pytest
import yaml

from constellation_report import build, mem
from constellation_report.analyses.mem.figures import draw_heatmap, draw_labels, draw_similarity
from constellation_report.charts.style import JOURNALS
from constellation_report.formats.tsv import unguarded
from tests.analyses.mem.donors import NAMES, SHEET, donors

ODD = ["</script><img src=x onerror=alert(1)>", "=1+1", "a.b[0]", 'it\'s "x"', "Δ细胞"]
LONG = ("A_very long name " * 8)[:119] + "!"


def simulated(populations, markers, each=30):
    """Populations come in pairs that are nearly alike."""
    random = np.random.default_rng(1)
    shape = (len(populations), len(markers))
    levels = 4.0 * (random.random(shape) < 0.4)
    levels = levels[np.arange(len(populations)) // 2] + random.normal(0, 0.2, shape)
    values = levels.repeat(each, axis=0) + random.normal(0, 0.2, (shape[0] * each, shape[1]))
    frame = pd.DataFrame(values.round(4), columns=markers)
    return frame.assign(cluster=np.repeat(populations, each))


CELLS = simulated([*ODD, LONG, "0"], [*ODD, "CD4", "HLA-DR"])


def read(content):
    table = pd.read_csv(io.BytesIO(content), sep="\t", dtype=str, keep_default_na=False)
    return table.map(unguarded).rename(columns=unguarded)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "comparisons" / "odd"
    folder.mkdir(parents=True)
    CELLS.to_csv(folder / "cells.csv", index=False)
    (folder / "comparison.yml").write_text("mem:\n  merge_threshold: 4\n  label_threshold: 2\n")
    build(folder.parents[1])
    return folder.parents[1] / "site" / "odd"


def slide(opened, name, keys):
    opened.page.focus(f"[name=mem-{name}]")
    for key in keys:
        opened.page.keyboard.press(key)
    opened.settle()


def shown_labels(page):
    names, labels = (page.locator(f".mem-{part}").all_text_contents() for part in ("name", "label"))
    return dict(zip(names, labels, strict=True))


def cell_centre(page, chart, population, marker):
    """In a heatmap whose columns are not folded."""
    page.locator(chart).scroll_into_view_if_needed()
    row, column = (
        page.locator(f"{chart} .h0_{layer}_marks").get_by_text(name, exact=True).bounding_box()
        for layer, name in (("names", population), ("headings", marker))
    )
    return column["x"] + column["width"] / 2, row["y"] + row["height"] / 2


def texts(page, chart, layer):
    return page.locator(f"{chart} [class*=_{layer}_marks] text").all_text_contents()


def test_tables_hold_the_contract_columns(report):
    scores, labels, merged, similarity = (
        read((report / f"tables/mem_{name}.tsv").read_bytes())
        for name in ("scores", "labels", "merged", "similarity")
    )
    assert list(scores) == list(merged) == ["population", *CELLS.columns[:-1]]
    assert list(labels)[:4] == ["population", "cells", "label", "merged"]
    assert list(similarity) == ["population", *scores["population"]]
    assert set(merged["population"]) == set(labels["merged"]) != set(labels["population"])
    np.testing.assert_allclose(scores.iloc[:, 1:].astype(float), mem(CELLS).scores, atol=1e-8)


def test_labels_download_is_the_table_until_a_slider_moves(report, visit):
    saved = visit(report / "index.html").download("#mem-save-labels")
    assert saved == ("mem_labels.tsv", (report / "tables/mem_labels.tsv").read_bytes())


@pytest.mark.parametrize(("label", "merge"), [(0, None), (5, 0), (1, 6)])
def test_sliders_give_what_the_settings_would(report, visit, label, merge):
    opened = visit(report / "index.html")
    slide(opened, "label", ["Home", *["ArrowRight"] * label])
    slide(opened, "merge", ["Home", *["ArrowRight"] * (0 if merge is None else merge + 1)])
    expected = mem(CELLS, label_threshold=label, merge_threshold=merge).labels
    groups = dict(zip(expected["merged"], expected["merged_label"], strict=True))
    assert shown_labels(opened.page) == expected["label"].to_dict() | groups
    frames = opened.page.locator("#mem-heatmap .h0_joined_marks path").count()
    assert frames == (expected["merged"].value_counts() > 1).sum()
    table = expected.reset_index().astype(str)
    assert read(opened.download("#mem-save-labels")[1]).to_dict() == table.to_dict()
    mapping = read(opened.download("#mem-save-merges")[1])
    assert mapping.to_dict() == table[["population", "merged"]].to_dict()


def test_heatmap_hover_switch_click_and_download(report, visit):
    opened, result = visit(report / "index.html"), mem(CELLS)
    page = opened.page
    page.mouse.move(*cell_centre(page, "#mem-heatmap", "a.b[0]", "CD4"))
    tip = page.inner_text("#tip").replace("−", "-").split("\n")
    assert tip[0] == "CD4 in a.b[0]"
    assert float(tip[1].split()[2]) == pytest.approx(result.scores.loc["a.b[0]", "CD4"], rel=6e-3)
    page.check("[name=mem-measure][value=medians]")
    opened.settle()
    assert f"{result.medians.max(axis=None):.1f}" in texts(page, "#mem-heatmap", "numbers")
    page.mouse.click(*cell_centre(page, "#mem-heatmap", "a.b[0]", "CD4"))
    opened.settle()
    assert page.text_content("#mem-labels [aria-pressed=true] .mem-name") == "a.b[0]"
    assert "Population: a.b[0] (30 cells)" in page.text_content("#mem-distributions")
    name, picture = opened.download("#mem-map [data-picture=svg]")
    assert name.endswith("mem_medians.svg")
    assert b">Median<" in picture
    assert opened.download("#mem-detail [data-picture=png]")[1].startswith(b"\x89PNG")


def test_merged_group_is_drawn_against_the_other_cells_until_it_parts(report, visit):
    opened, result = visit(report / "index.html"), mem(CELLS, merge_threshold=4)
    page, group = opened.page, result.labels["merged"].value_counts().index[0]
    page.locator("#mem-labels button", has_text=group).first.press("Enter")
    opened.settle()
    assert "all other cells (150 cells)" in page.text_content("#mem-distributions")
    curves = page.locator("#mem-distributions :is(.d_reference_marks, .d_own_marks) path")
    peaks = curves.evaluate_all(
        """paths => paths.map(path => {
            const step = path.getTotalLength() / 500;
            const points = Array.from({length: 500}, (_, n) => path.getPointAtLength(n * step));
            return points.reduce((a, b) => a.y < b.y ? a : b).x / path.getBBox().width;
        })"""
    )
    markers = len(result.markers)
    assert len(peaks) == 2 * markers
    assert peaks[markers] > 0.7 > 0.3 > peaks[-1]
    slide(opened, "merge", ["Home"])
    assert page.text_content("#mem-labels [aria-pressed=true] .mem-name") in group
    assert "all other cells (180 cells)" in page.text_content("#mem-distributions")


@pytest.mark.parametrize(("width", "scheme"), [(1440, "light"), (390, "dark")])
def test_page_is_legible_and_accessible(report, visit, width, scheme):
    opened = visit(report / "index.html", width=width, color_scheme=scheme)
    assert opened.page.evaluate("document.documentElement.scrollWidth") == width
    for chart in ("heatmap", "distributions", "similarity"):
        assert opened.text_faults(f"#mem-{chart} svg") == []
    assert opened.accessibility_faults() == []


MANY = simulated(range(40), [f"CD{n}" for n in range(38)], 12)


def test_long_labels_are_cut_to_their_strongest_terms_to_fit_a_page():
    result = mem(MANY, label_fdr=1)
    chart = draw_labels(result, JOURNALS["default"].style)
    texts = (row["text"].split()[0] for row in chart.datasets["f0_cells"])
    drawn = [term for term in texts if "+" in term]
    assert sorted(drawn) == sorted(label.split()[1] for label in result.labels["label"])


@pytest.mark.parametrize(
    ("cells", "journal"),
    [
        (CELLS, "nature-single"),
        (simulated(["alone"], ["CD4"]), "default"),
        (simulated(range(50), [f"CD{n}" for n in range(12)], 3), "plos"),
        (simulated(range(4), [f"Marker {n}" for n in range(70)]), "nature-single"),
        (MANY, "nature-single"),
    ],
    ids=["odd names", "one by one", "tall", "wide", "long labels"],
)
def test_figures_fit_their_width_with_no_text_touching(visit, tmp_path, cells, journal):
    alone = cells["cluster"].nunique() == 1
    result = mem(cells, merge_threshold=4, reference="none" if alone else "auto")
    style = JOURNALS[journal].style
    charts = [draw(result, style) for draw in (draw_labels, draw_similarity)]
    charts.append(draw_heatmap(result, "scores", style))
    path = tmp_path / "figures.html"
    path.write_text("<meta charset=utf-8>" + "".join(c.to_svg() for c in charts), "utf-8")
    opened = visit(path)
    for place in range(1, 4):
        selector = f"svg:nth-of-type({place})"
        assert opened.text_faults(selector) == []
        assert float(opened.page.get_attribute(selector, "width")) <= style.width + 1


def test_result_shows_its_heatmap_in_a_notebook():
    bundle = mem(CELLS)._repr_mimebundle_()
    assert "HLA-DR" in bundle["image/svg+xml"]
    assert bundle["text/plain"].startswith("0: ▲")


def build_one(folder, cells, settings=""):
    own = folder / "comparisons" / "a"
    own.mkdir(parents=True, exist_ok=True)
    cells.to_csv(own / "cells.csv", index=False)
    (own / "comparison.yml").write_text(settings, "utf-8")
    return build(folder).site / "a" / "index.html"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Donors by condition, with a UMAP, a noisy marker, a gap, and a population from one sample."""
    cells, random = donors(cells=300), np.random.default_rng(0)
    cells.loc[cells["cluster"] == "Rare", "sample"] = NAMES[0]
    place = 5 * cells["cluster"].astype("category").cat.codes.astype(int)
    cells = cells.assign(
        UMAP1=place + random.normal(size=len(cells)), UMAP2=random.normal(size=len(cells))
    )
    # A column with one value in each sample would describe the samples, and be no marker.
    flat = 1.5 + (np.arange(len(cells)) % 20 == 0)
    cells = cells.assign(noise=random.normal(0, 3, len(cells)), flat=flat).merge(
        SHEET[["sample", "condition"]]
    )
    cells.loc[cells["cluster"] == "Mono", "CD8"] = np.nan
    return build_one(tmp_path_factory.mktemp("donors"), cells, "mem: {column: condition}")


def selected(page):
    return page.text_content("#mem-labels [aria-pressed=true] .mem-name")


def test_page_opens_with_what_changed_and_a_finding_shows_its_samples(study, visit):
    opened = visit(study, width=1024)
    page = opened.page
    assert page.text_content(".headline").startswith("Higher in sick: the share of B")
    page.click(".findings a:text-is('CD69 in CD8 T')")
    opened.settle()
    assert page.locator("#mem-samples").evaluate("e => e.getBoundingClientRect().top < innerHeight")
    assert "CD69 in CD8 T" in page.text_content("#mem-samples")
    points = page.locator("#mem-samples .p1_marked_marks path")
    xs = points.evaluate_all("all => all.map(point => point.getBoundingClientRect().x)")
    assert len(xs) == 12
    assert max(xs[:6]) < min(xs[6:])
    assert f"from {NAMES[0]} alone" in page.text_content("#mem-labels")
    assert "CD69 in CD8 T" in (study.parent / "figures/mem_findings.svg").read_text("utf-8")


def test_map_shares_and_umap_share_one_selection_which_a_reload_keeps(study, visit):
    opened = visit(study)
    page = opened.page
    page.mouse.click(*cell_centre(page, "#mem-differences", "Mono", "CD14"))
    page.wait_for_function("document.querySelector('#mem-each').getBoundingClientRect().top < 800")
    page.reload()
    opened.settle()
    assert selected(page) == "Mono"
    assert "CD14 in Mono" in page.text_content("#mem-samples")
    marked = page.locator("#mem-embedding .p0_selection_marks path").count()
    for chart, name in (("#mem-shares", "CD4 T"), ("#mem-embedding", "B")):
        page.locator(chart).scroll_into_view_if_needed()
        box = page.locator(f"{chart} text").get_by_text(name, exact=True).last.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        opened.settle()
        assert selected(page) == name
    assert 0 < page.locator("#mem-embedding .p0_selection_marks path").count() < marked
    page.evaluate("location.hash = 'population=NK'")
    page.wait_for_selector("#announcements :text('no population NK')")


def test_distributions_have_medians_and_say_why_a_marker_has_no_score(study, visit):
    opened = visit(study, fragment="#population=Mono")
    page, chart = opened.page, "#mem-distributions"
    said = dict(zip(texts(page, chart, "titles"), texts(page, chart, "scores"), strict=True))
    assert [said[name] for name in ("CD8", "flat", "noise")] == [
        "no values",
        "equal medians",
        "as by chance",
    ]
    own, other = (
        page.locator(f"{chart} .d_{whose}_medians_marks line") for whose in ("own", "reference")
    )
    assert (own.count(), other.count()) == (7, 8)
    assert own.first.bounding_box()["x"] > other.first.bounding_box()["x"] + 40
    assert "No more than chance" in page.text_content("#mem-heatmap")
    assert "Equal medians" not in page.text_content("#mem-heatmap")


def test_group_of_all_populations_has_no_reference_and_thresholds_survive_a_reload(report, visit):
    opened = visit(report / "index.html")
    slide(opened, "merge", ["End"])
    slide(opened, "label", ["Home"])
    opened.page.locator("#mem-labels button").first.click()
    opened.page.reload()
    opened.settle()
    assert set(texts(opened.page, "#mem-distributions", "scores")) == {"no reference"}
    assert opened.page.input_value("[name=mem-label]") == "0"


def test_negative_score_that_rounds_to_zero_is_listed_as_depleted(report, visit):
    result = mem(CELLS)
    small = (result.scores > -0.5) & (result.scores < 0) & result.stands_out
    population, marker = small.stack().idxmax()
    assert small.loc[population, marker]
    label = shown_labels(visit(report / "index.html", fragment="#label=0").page)[population]
    assert f"{marker}-0" in label.split("▼")[1]


def test_names_typed_in_the_page_give_a_setting_that_makes_the_same_labels(report, visit):
    opened = visit(report / "index.html")
    page = opened.page
    page.click("#mem-rename summary")
    page.locator("#mem-new-populations").get_by_label("0", exact=True).fill('null: "T", #1')
    page.locator("#mem-new-markers").get_by_label("CD4", exact=True).fill("T4")
    page.reload()
    opened.settle()
    rename = yaml.safe_load(page.text_content("#mem-setting"))["mem"]["rename"]
    assert rename == {"populations": {"0": 'null: "T", #1'}, "markers": {"CD4": "T4"}}
    expected = mem(CELLS, rename=rename, label_threshold=2).labels["label"].to_dict()
    assert expected.items() <= shown_labels(page).items()


@pytest.mark.parametrize(("width", "scheme"), [(1024, "light"), (390, "dark")])
def test_comparison_is_legible_and_accessible(study, visit, width, scheme):
    opened = visit(study, width=width, color_scheme=scheme)
    assert opened.page.evaluate("document.documentElement.scrollWidth") == width
    for chart in ("shares", "differences", "samples", "embedding"):
        assert opened.text_faults(f"#mem-{chart} svg") == []
    assert opened.accessibility_faults() == []


def test_ninety_markers_are_all_named_beside_their_rows_with_no_scrolling(tmp_path, visit):
    markers = [f"CD{n}" for n in range(90)]
    path = build_one(tmp_path, simulated([f"Cluster {n}" for n in range(6)], markers))
    for width in (1440, 390):
        page = visit(path, width=width).page
        assert sorted(texts(page, "#mem-heatmap", "headings")) == sorted(markers)
        assert texts(page, "#mem-heatmap", "names").count("Cluster 0") > 1
        assert page.eval_on_selector("#mem-heatmap", "e => e.scrollWidth <= e.clientWidth + 1")
        assert page.locator("#mem-heatmap .h0_names_marks text").first.bounding_box()["height"] >= 9
