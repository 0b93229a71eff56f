"""What every report shares, on a view that belongs to no analysis."""

import io
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from constellation_report import resources
from constellation_report.analyses.section import Citation, Section, Table
from constellation_report.charts.style import PHONE, page_style
from constellation_report.notices import Notice
from constellation_report.report import page as pages
from constellation_report.report import scripts
from constellation_report.report.contents import Report
from constellation_report.report.tables import write_tables
from constellation_report.report.write import provenance
from tests.charts.examples import findings, sets_by_samples

NAMES = ["mast cell growth", "=1+1", "T cell growth", *(f"set {n}" for n in range(17))]
TABLE = Table(
    "results",
    "Results",
    pd.DataFrame({"name": NAMES, "t": range(20), "fdr": 0.00923, "fdr_bound": [True, False] * 10}),
    {"name": "The set.", "t": "Its t.", "fdr": "The share of false findings."},
    titles={"name": "Gene set", "fdr": "FDR"},
    brief=("name", "fdr"),
    bounds={"fdr": "fdr_bound"},
)
SECTION = Section(
    "plain/view",
    "Sets",
    "A against B",
    "Leukocyte migration is higher.",
    findings=findings(),
    tables=(TABLE,),
    charts=lambda: {
        "scores": sets_by_samples(page_style(900), 6),
        "scores narrow": sets_by_samples(PHONE, 6),
    },
    citations=(Citation("Smyth 2004.", "10.1/a"), Citation("Smyth GK (2004).", "10.1/a")),
    notices=(
        Notice("1 sample was left out.", ("patient-17",), private=True),
        Notice("1 set was too small.", ("TINY_SET",)),
    ),
)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    theme = shutil.copytree(scripts.REPORT_THEME, folder / "report")
    shutil.copytree(Path(__file__).with_name("plain_view"), theme / "plain")
    (theme / "plain" / "view.css").touch()
    contents = Report("Does it work?", {"sets": SECTION})
    write_tables([TABLE], folder)
    with pytest.MonkeyPatch.context() as patch:
        for module in (pages, scripts):
            patch.setattr(module, "REPORT_THEME", theme)
        patch.setattr(resources, "THEMES", folder)
        patch.setattr(pages, "templates", resources.templates.__wrapped__)
        html = pages.render_page(contents, provenance(contents), folder)
    (folder / "index.html").write_text(html, encoding="utf-8")
    return folder / "index.html"


def test_a_private_notice_is_published_without_its_names(report):
    html = report.read_text(encoding="utf-8")
    assert "1 sample was left out." in html
    assert "TINY_SET" in html
    assert "patient-17" not in html


def test_a_work_is_cited_once(report):
    assert report.read_text(encoding="utf-8").count("https://doi.org/10.1/a") == 1


def test_a_finding_leads_to_its_view_and_back_undoes_it(report, visit):
    shown = visit(report, fragment="#order=second")
    page = shown.page
    assert page.locator(".findings li:visible").count() == 4
    assert "No set is lower" in page.inner_text(".findings")
    assert shown.accessibility_faults() == []
    page.click("text=Leukocyte migration 1")
    expect(page.locator("#chosen")).to_have_text("A,1 | B")
    expect(page.locator("#chosen")).to_be_in_viewport()
    assert page.is_checked("[value=second]")
    page.go_back()
    expect(page.locator("#chosen")).to_have_text("")
    page.check("[value=first]")
    assert page.evaluate("location.hash") == ""


def test_a_table_is_brief_plain_and_searched_by_words(report, visit):
    page = visit(report).page
    assert page.locator("#table thead th").all_text_contents() == ["Gene set", "FDR"]
    assert page.locator("#table tbody td").all_text_contents()[:2] == ["≤0.0093", "0.0092"]
    assert page.locator("#table tbody th").all_text_contents()[1] == "=1+1"
    page.hover("[data-column=fdr]")
    assert page.inner_text("#tip").startswith("The share of false findings.")
    page.check("#table [name=all-columns]")
    assert page.locator("#table thead th").all_text_contents() == ["Gene set", "FDR", "t"]
    page.fill("#table [type=search]", "t cell")
    assert page.locator("#table tbody th").all_text_contents() == [NAMES[2], NAMES[0]]


def test_a_downloaded_table_still_tells_its_bounds_from_its_values(report, visit):
    shown = visit(report)
    marked = [text.startswith("≤") for text in shown.page.locator("#table td").all_text_contents()]
    saved = pd.read_csv(io.BytesIO(shown.download("#table >> text=Download TSV")[1]), sep="\t")
    assert list(saved["fdr_bound"][: len(marked)]) == marked
    assert marked[:2] == [True, False]


def test_focus_survives_a_redraw(report, visit):
    page = visit(report).page
    page.press("#table [data-key='set 3']", "Enter")
    assert page.text_content(":focus") == "set 3"
    page.press("#table >> text=Next", "Enter")
    assert page.text_content(":focus") == "Previous"


def test_a_tap_explains_a_column_and_a_cell(report, visit):
    page = visit(report, width=390, has_touch=True).page
    page.tap("[data-column=fdr]")
    assert page.inner_text("#tip").startswith("The share of false findings.")
    page.locator("#chart image").nth(2).tap(position={"x": 5, "y": 5})
    assert page.inner_text("#tip") == "Row 2"
    page.tap("h1")
    assert page.is_hidden("#tip")


def test_a_chart_follows_the_width_of_the_window(report, visit):
    page = visit(report, width=390).page
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for width, drawn in ((1200, r"^8\d\d$"), (390, r"^3\d\d$"), (1200, r"^8\d\d$")):
        page.screenshot(full_page=True)
        page.set_viewport_size({"width": width, "height": 900})
        expect(page.locator("#chart svg")).to_have_attribute("width", re.compile(drawn))


def test_charts_are_set_in_the_embedded_font_and_saved_with_it_under_their_own_names(report, visit):
    shown = visit(report)
    assert shown.page.evaluate("[...document.fonts].map(face => face.status)") == ["loaded"] * 2
    assert shown.page.get_attribute("#chart text", "font-family").startswith("Constellation Sans")
    name, svg = shown.download("[data-picture=svg]")
    assert name == "Does-it-work_scores-first.svg"
    assert b"@font-face" in svg
    shown.page.check("[value=second]")
    name, png = shown.download("[data-picture=png]")
    assert (name, png[1:4]) == ("Does-it-work_scores-second.png", b"PNG")
