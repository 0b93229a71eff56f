"""The one-file report, and the parts that the front page shares with it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from constellation_report.analyses.section import Section, distinct
from constellation_report.charts.palette import ROLES
from constellation_report.charts.svg import font_faces
from constellation_report.report.contents import Report
from constellation_report.report.markdown import render_markdown
from constellation_report.report.payload import Payload, Tsv, formatted, pack_section, packed_script
from constellation_report.report.scripts import (
    REPORT_THEME,
    licence_notices,
    script_hash,
    theme_script,
    vega_script,
    views_script,
)
from constellation_report.report.tables import table_path
from constellation_report.resources import SHARED, templates


@dataclass(frozen=True)
class Views:
    head: Markup
    """The Content-Security-Policy, the styles and the choice of theme."""
    sections: Mapping[str, Markup]
    scripts: Markup
    """The data and the code, for the end of the body."""


def render_page(report: Report, record: Mapping[str, Any], folder: Path) -> str:
    """`record` is the report's provenance. Its tables are already written in `folder`."""
    sections = report.sections.values()
    citations = (citation for section in sections for citation in section.citations)
    notices = (notice.published() for section in sections for notice in section.notices)
    template = templates("report").get_template("page.html")
    return template.render(
        report=report,
        views=render_views(report.sections, lambda table: table_path(folder, table).read_bytes()),
        notes=render_markdown(report.notes),
        credit=render_markdown(report.credit),
        citations=distinct(citations),
        notices=list(dict.fromkeys(notices)),
        settings=list(_flatten(record["settings"])),
        versions=record["versions"],
    )


def render_views(sections: Mapping[str, Section], tsv: Tsv = formatted) -> Views:
    """Each section's key becomes its element's id."""
    views = list(dict.fromkeys(section.view for section in sections.values()))
    payload, theme, code = Payload(), theme_script(), views_script(views)
    vega = [vega_script()] if any(section.charts for section in sections.values()) else []
    parts: Any = templates("report").get_template("core/parts.html").module
    html = {
        name: parts.section(name, section, pack_section(section, tsv, payload))
        for name, section in sections.items()
    }
    return Views(
        head=parts.head(
            map(script_hash, [theme, *vega, code]), font_faces(), _styles(views), theme
        ),
        sections=html,
        scripts=parts.scripts(payload.blobs, map(packed_script, vega), licence_notices(), code),
    )


def _styles(views: list[str]) -> str:
    sheets = ["core/base", "core/controls", "core/table", "core/findings", *views]
    colours = templates("report").get_template("core/colours.css.jinja").render(roles=ROLES)
    texts = ((REPORT_THEME / f"{sheet}.css").read_text(encoding="utf-8") for sheet in sheets)
    styles = "\n".join([colours, *texts])
    for name, width in SHARED["breakpoints"].items():
        styles = styles.replace(f"(--{name})", f"(max-width: {width}px)")
        styles = styles.replace(f"(--above-{name})", f"(min-width: {width + 0.01}px)")
    return styles


def _flatten(settings: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The settings that have a value, under dotted names."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list | tuple):
            if value:
                yield prefix + name, ", ".join(map(str, value))
        elif value is not None:
            yield prefix + name, str(value).lower() if isinstance(value, bool) else str(value)
