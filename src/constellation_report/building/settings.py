"""The top-level keys of `project.yml` and `comparison.yml`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, create_model

from constellation_report.analyses.registry import ANALYSES
from constellation_report.charts.style import JOURNALS
from constellation_report.project.settings import SectionSettings, as_list

FORMAT = 1
"""The newest project format that this release reads."""

Compare = Literal["each-against-rest", "each-against-reference", "all-pairs"]


def _known_journal(name: str) -> str:
    if name.lower() not in JOURNALS:
        raise ValueError(f"there is no preset {name}. Choose from {', '.join(JOURNALS)}")
    return name.lower()


def _readable_format(number: int) -> int:
    if number < 1:
        raise ValueError("formats are numbered from 1")
    if number > FORMAT:
        raise ValueError(
            f"this release reads projects up to format {FORMAT}. Upgrade constellation-report"
        )
    return number


class FormatSetting(SectionSettings):
    format: Annotated[int, AfterValidator(_readable_format)] = Field(
        1,
        description="The version of the project's conventions. Later releases keep reading it, "
        "and an earlier release asks to be upgraded.",
    )


class TopSettings(FormatSetting):
    title: str = Field(
        "",
        description="The study's title in `project.yml`, and the report's in `comparison.yml`. By "
        "default a report takes its folder's name.",
    )
    authors: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field(
        (), description="One name, or a list of them."
    )
    credit: str = Field(
        "",
        description="The sources and licences of the data, in Markdown. It closes the text of "
        "every report and of the front page, and goes into the supplement.",
    )
    organism: str = Field(
        "human",
        description="The species. It is found from the gene ids, so set it only where they fit "
        "several. It also decides the links that send genes to other sites.",
    )
    anonymize: bool = Field(
        False,
        description="Gives the samples neutral names in every report of the site. The names of "
        "classes, populations and shared files stay, and so does your own text.",
    )
    journal: Annotated[str, AfterValidator(_known_journal)] = Field(
        "default",
        description="The width and type of the figure files: `nature` (183 mm), `nature-single` "
        "(89 mm) or `plos` (which adds TIFF).",
    )
    compare: Compare | None = Field(
        None, description="Makes a report for each class of the sample sheet, or for each pair."
    )
    for_each: str | None = Field(
        None,
        description="A column, such as `cell_type`. Makes a report for each of its values, from "
        "only the samples or cells that have that value.",
    )

    @property
    def expands(self) -> bool:
        """Whether these settings stand for several comparisons."""
        return bool(self.compare or self.for_each)


NOT_INHERITED = ("title", "compare", "for_each")

_SECTIONS: dict[str, Any] = {
    analysis.name: (analysis.settings | None, None) for analysis in ANALYSES
}
Settings = create_model("Settings", __base__=TopSettings, **_SECTIONS)
"""A whole file: the top-level keys, and a section for each analysis."""
