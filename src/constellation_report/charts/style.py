"""The size of a chart and of its type: in the page, a notebook and each journal."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

FONT_FAMILY = "Constellation Sans, Arial, Helvetica, Liberation Sans, sans-serif"
PIXELS_PER_MM = 96 / 25.4
PIXELS_PER_POINT = 96 / 72


@dataclass(frozen=True)
class Style:
    """In CSS pixels, 96 to the inch. Charts keep to these type sizes, as journals ask."""

    width: float
    font: float
    small: float
    interactive: bool = False
    least: float = 9
    """What crowded labels may shrink to, if that is below `small`."""

    @property
    def line(self) -> float:
        """The height of a line of text."""
        return 1.25 * self.font

    @property
    def hairline(self) -> float:
        return self.font / 14

    @property
    def smallest(self) -> float:
        return min(self.least, self.small)

    @property
    def shrunk(self) -> "Style":
        """With all type at its smallest, for a figure whose panels would not fit a page."""
        return replace(self, font=self.smallest, small=self.smallest)


TALLEST = 870
"""A figure's greatest height: 230 mm, which fits a journal's page."""


def page_style(width: float = 1100) -> Style:
    return Style(width, font=13, small=12, interactive=True)


PHONE = Style(344, font=11, small=10, interactive=True)
NOTEBOOK = Style(820, font=12, small=11)


@dataclass(frozen=True)
class Journal:
    width_mm: float
    font_pt: float
    small_pt: float
    least_pt: float = 5.3
    tiff: bool = False
    dpi: int = 300

    @property
    def style(self) -> Style:
        return Style(
            width=int(self.width_mm * PIXELS_PER_MM),
            font=self.font_pt * PIXELS_PER_POINT,
            small=self.small_pt * PIXELS_PER_POINT,
            least=self.least_pt * PIXELS_PER_POINT,
        )


# Each size lies a little inside the journal's range, since a figure is scaled to the exact width.
JOURNALS: Mapping[str, Journal] = {
    "default": Journal(183, font_pt=8, small_pt=7),
    "nature": Journal(183, font_pt=6.9, small_pt=6),
    "nature-single": Journal(89, font_pt=6, small_pt=5.3),
    "plos": Journal(190, font_pt=9, small_pt=8.3, least_pt=8.3, tiff=True),
}
