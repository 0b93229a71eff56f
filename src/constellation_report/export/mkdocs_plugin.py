"""A MkDocs plugin that builds projects and puts their reports into an existing site."""

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, get_plugin_logger
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from constellation_report.building.build import build
from constellation_report.building.request import Outcome
from constellation_report.errors import InputError
from constellation_report.project.places import real
from constellation_report.report.site import read_cards
from constellation_report.resources import THEMES, cache_folder, templates
from constellation_report.runtime.program import digest

_log = get_plugin_logger("constellation-report")
_CARDS_MARKER = re.compile(r"<!--\s*constellation-report:\s*(.*?)\s*-->")
_STYLES = "assets/constellation-report.css"


class ReportsConfig(base.Config):
    projects = config_options.DictOfItems(config_options.Dir(exists=True), default={})
    """Each project's folder, from `mkdocs.yml`, by the folder of the site that it goes into."""


class ReportsPlugin(BasePlugin[ReportsConfig]):
    """In a page, `<!-- constellation-report: FOLDER -->` becomes a card for each report."""

    def on_config(self, config: MkDocsConfig) -> None:
        for place in self.config.projects:
            path = PurePosixPath(place)
            if not path.parts or path.is_absolute() or ".." in path.parts or "\\" in place:
                raise PluginError(f"projects: {place} is not a folder inside the site.")
        config.extra_css.append(_STYLES)

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        for project in self.config.projects.values():
            _withhold(Path(project), files, Path(config.docs_dir))
        self._outcomes = {
            str(PurePosixPath(place)): _build(Path(project))
            for place, project in self.config.projects.items()
        }
        added = {_STYLES: THEMES / "site" / "cards.css"} | {
            f"{place}/{name}": path
            for place, outcome in self._outcomes.items()
            for name, path in outcome.files.items()
        }
        if taken := [file.src_uri for file in files if file.dest_uri in added]:
            raise PluginError(f"{taken[0]} is where a report would go. Rename one of them.")
        included = InclusionLevel.NOT_IN_NAV
        for uri, path in added.items():
            files.append(File.generated(config, uri, abs_src_path=str(path), inclusion=included))
        return files

    def on_page_content(self, html: str, /, *, page: Page, **_: object) -> str:
        return _CARDS_MARKER.sub(lambda marker: self._cards(marker[1].strip("/"), page), html)

    def on_serve(
        self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Callable
    ) -> LiveReloadServer:
        # The whole folder, or a file that is new in it would go unseen.
        for project in self.config.projects.values():
            server.watch(project)
        return server

    def _cards(self, place: str, page: Page) -> str:
        if place not in self._outcomes:
            known = ", ".join(self._outcomes)
            raise PluginError(f"{page.file.src_uri}: {place} is not among the projects ({known}).")
        prefix = get_relative_url(f"{quote(place)}/", page.url)
        cards = read_cards(self._outcomes[place].comparisons, prefix)
        return templates("site").get_template("cards.html").render(cards=cards)


def _withhold(project: Path, files: Files, docs: Path) -> None:
    """MkDocs would publish every file of a project among its pages, inputs included."""
    project, docs = real(project), real(docs)
    if project == docs:
        raise PluginError(f"projects: {project} holds the pages too. Give it a folder of its own.")
    if not docs.is_relative_to(project):
        for file in list(files):
            folders = Path(file.abs_src_path or "/").parents
            # A link in the project may lead out of it, so the file's folders are followed.
            if project in map(real, folders):
                files.remove(file)


def _build(project: Path) -> Outcome:
    """Into the cache, where the next build finds it and `mkdocs serve` does not see a change."""
    site = cache_folder() / "sites" / digest(str(project.resolve()))
    _log.info("Building %s", project)
    try:
        outcome = build(project, out=site, replace=True)
    except InputError as error:
        raise PluginError(str(error)) from None
    for warning in outcome.warnings:
        _log.info(warning)
    return outcome
