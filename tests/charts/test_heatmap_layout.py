import re

import pytest

from constellation_report.charts.journals import JOURNALS
from constellation_report.charts.style import TALLEST
from tests.charts.examples import many_panels


@pytest.mark.parametrize("journal", ["default", "plos", "nature-single"])
@pytest.mark.parametrize("count", [24, 48])
def test_many_panels_fit_a_page_and_keep_their_names_apart(journal, count, visit, tmp_path):
    style = JOURNALS[journal].style
    svg = many_panels(style, count)[0].to_svg()
    width, height = map(float, re.search(r'width="(\S+)" height="(\S+)"', svg).groups())
    assert width <= style.width + 1 and height <= TALLEST
    (tmp_path / "chart.html").write_text(f'<meta charset="utf-8">{svg}', encoding="utf-8")
    shown = visit(tmp_path / "chart.html")
    assert shown.text_faults() == []
    assert len(set(shown.page.locator(".role-title-text").all_text_contents())) >= count
