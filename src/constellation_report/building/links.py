"""The links of the user's Markdown: the files that they bring along, and those that are broken."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from constellation_report.building.site_folder import FRONT_PAGE, is_report_name
from constellation_report.errors import InputError
from constellation_report.formats.lines import read_text
from constellation_report.notices import suggestion
from constellation_report.project.folder import Folder, read_markdown
from constellation_report.project.lookup import folded
from constellation_report.project.places import FRONT_TEXT, NOTES, SITE, lies_openly_in, real

# No table, which may hold what the reports leave out, and no HTML or SVG, which can run code.
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".docx", ".pptx")
_ON_THIS_MACHINE = re.compile(r"(?i)file:|[a-z]:[/\\]|~|/(home|users|tmp|mnt|volumes)/")
_ELSEWHERE = re.compile(r"(?i)[a-z][a-z0-9+.-]*:|/|$")


@dataclass(frozen=True)
class Link:
    """A link or picture that does not lead to the web."""

    source: Path
    """The Markdown file."""
    written: str
    target: str
    """Its path from the top of the site."""
    file: Path | None
    """The user's own file of that name, if there is one."""
    copied: bool

    def problem(self, known: Collection[str]) -> InputError:
        """What to say if its target is not among the known files of the site."""
        if self.file:
            cause = f"it links to {self.written}, which is not copied into the site."
            fix = (
                f"The site takes only the project's own {', '.join(SUFFIXES)} files that "
                f"{FRONT_TEXT} links to."
            )
        else:
            cause = f"it links to {self.written}, which is not in the site."
            advice = "Give a path within the project, or a web address that starts with https://."
            # An ending that all share would make any two names look alike.
            target, *names = (name.removesuffix(f"/{FRONT_PAGE}") for name in (self.target, *known))
            fix = suggestion(target, names, advice)
        lines = unquote(read_text(self.source)).splitlines()
        line = next((n for n, text in enumerate(lines, 1) if self.written in text), None)
        return InputError(cause, fix, path=self.source, line=line)


def find_links(folder: Folder, report: str = "") -> list[Link]:
    """Those of the front page's text or, given a report's name, of its notes."""
    source, links = folder.entry(NOTES if report else FRONT_TEXT), []
    if source is None:
        return []
    for written in dict.fromkeys(_local_paths(read_markdown(source))):
        target = posixpath.normpath(posixpath.join(report, written))
        found = None if _ON_THIS_MACHINE.match(written) else folder.named(written)
        file = found if found and found.is_file() else None
        copied = not report and file is not None and _may_be_copied(target, file, folder.root)
        links.append(Link(source, written, target, file, copied))
    return links


def broken(links: Sequence[Link], files: Collection[str], site: Path) -> list[Link]:
    """Those that lead to none of the site's files, nor to one that the user has put beside them."""
    return [
        link
        for link in links
        if not any(
            name in files or (".." not in name.split("/") and (site / name.lstrip("/")).is_file())
            for name in (link.target, posixpath.normpath(f"{link.target}/{FRONT_PAGE}"))
        )
    ]


def _local_paths(text: str) -> Iterator[str]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False})
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # Also file: addresses.
    for block in parser.parse(text):
        for token in block.children or ():
            link = str(token.attrs.get("href") or token.attrs.get("src") or "")
            path = unquote(re.split("[?#]", link)[0])
            if _ON_THIS_MACHINE.match(path) or not _ELSEWHERE.match(path):
                yield path


def _may_be_copied(name: str, file: Path, root: Path) -> bool:
    return (
        all(folded(spelling).endswith(SUFFIXES) for spelling in (name, real(file).name))
        and all(map(is_report_name, name.split("/")))
        and lies_openly_in(file, root)
        and not real(file).is_relative_to(real(root / SITE))
    )
