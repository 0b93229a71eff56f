"""Every kind of chart fits its width and a page, and none of its text collides."""

import re

import altair as alt
import pytest

from constellation_report.charts.style import JOURNALS, PHONE, TALLEST, page_style
from tests.charts.examples import EXAMPLES, many_panels, plots

STYLES = {
    "nature-single": JOURNALS["nature-single"].style,
    "plos": JOURNALS["plos"].style,
    "page": page_style(930),
    "phone": PHONE,
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_chart_fits(name, visit, tmp_path):
    svgs = {key: EXAMPLES[name](style).to_svg() for key, style in STYLES.items()}
    holders = "".join(f'<div id="{key}">{svg}</div>' for key, svg in svgs.items())
    (tmp_path / "charts.html").write_text(f'<meta charset="utf-8">{holders}', encoding="utf-8")
    page = visit(tmp_path / "charts.html")
    for key, style in STYLES.items():
        width, height = map(float, re.search(r'width="(\S+)" height="(\S+)"', svgs[key]).groups())
        assert width <= style.width + 1, key
        assert style.interactive or height <= TALLEST, key
        assert page.text_faults(f"#{key} svg") == [], key


@pytest.mark.parametrize("journal", ["default", "plos", "nature-single"])
@pytest.mark.parametrize("count", [24, 48])
def test_many_panels_with_long_titles_fit_a_page_in_legible_type(journal, count, visit, tmp_path):
    style = JOURNALS[journal].style
    for chart in many_panels(style, count):
        svg = chart.to_svg()
        width, height = map(float, re.search(r'width="(\S+)" height="(\S+)"', svg).groups())
        assert width <= style.width + 1 and height <= TALLEST
        assert min(map(float, re.findall(r'font-size="([\d.]+)', svg))) >= style.smallest - 0.01
        (tmp_path / "chart.html").write_text(f'<meta charset="utf-8">{svg}', encoding="utf-8")
        shown = visit(tmp_path / "chart.html")
        assert shown.text_faults() == []
        assert len(set(shown.page.locator(".role-title-text").all_text_contents())) >= count


@pytest.mark.parametrize("draw", [EXAMPLES["markers"], plots])
def test_charts_follow_the_vega_lite_schema(draw):
    alt.TopLevelVConcatSpec.validate(draw(PHONE).to_dict())
