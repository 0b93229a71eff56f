"""The front page and its cards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from constellation_report import __version__
from constellation_report.analyses.interface import BuiltComparison
from constellation_report.analyses.section import Section
from constellation_report.report.markdown import render_markdown
from constellation_report.report.page import render_views
from constellation_report.report.summary import FigureSummary, Summary, read_summary
from constellation_report.resources import templates


@dataclass(frozen=True)
class Study:
    title: str
    comparisons: tuple[BuiltComparison, ...]
    overviews: tuple[Section, ...] = ()
    authors: tuple[str, ...] = ()
    text: str = ""
    """The user's Markdown."""
    credit: str = ""
    """Markdown that says whose the data are."""


@dataclass(frozen=True)
class Card:
    title: str
    folder_url: str
    summary: Summary

    @property
    def file_name(self) -> str:
        """What its report is saved as: the title, as every file system takes it."""
        return "-".join(re.findall(r"[\w+]+", self.title))[:60] or "report"

    @property
    def figure(self) -> FigureSummary | None:
        """The figure that stands for the report."""
        return next(
            (figure for section in self.summary.sections for figure in section.figures), None
        )


def read_cards(comparisons: Sequence[BuiltComparison], prefix: str = "") -> list[Card]:
    """`prefix` leads from the page that shows the cards to the folder that holds the reports."""
    return [
        Card(one.title, prefix + quote(one.name), read_summary(one.folder)) for one in comparisons
    ]


def write_site(study: Study, out: Path) -> None:
    """Write `index.html`, which expects each report's folder beside it."""
    overviews = {section.view.replace("/", "-"): section for section in study.overviews}
    page = templates("site").get_template("main.html")
    html = page.render(
        study=study,
        text=render_markdown(study.text, local_pictures=True),
        credit=render_markdown(study.credit),
        cards=read_cards(study.comparisons),
        overviews=overviews,
        views=render_views(overviews),
        version=__version__,
    )
    out.mkdir(parents=True, exist_ok=True)
    (out / "index.html").write_bytes(html.encode())
