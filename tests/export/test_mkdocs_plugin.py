import shutil

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort, PluginError
from mkdocs.livereload import LiveReloadServer

from constellation_report.export.mkdocs_plugin import ReportsPlugin
from tests.site_study import local_links, served, write_project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("study"))


@pytest.fixture
def lab(tmp_path, project, monkeypatch):
    """Builds a lab's site that takes the project in, and gives its folder."""
    cache = project.parent / "plugin-cache"
    monkeypatch.setattr("constellation_report.export.mkdocs_plugin.cache_folder", lambda: cache)

    def build_site(pages, place="studies/time course", folder=project, **settings):
        for name, text in {"index.md": "# Lab", **pages}.items():
            (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "docs" / name).write_text(text)
        (tmp_path / "mkdocs.yml").write_text(
            "site_name: Lab\ntheme: {name: mkdocs, highlightjs: no}"
        )
        plugins = ["search", {"constellation-report": {"projects": {place: str(folder)}}}]
        build(load_config(str(tmp_path / "mkdocs.yml"), plugins=plugins, strict=True, **settings))
        return tmp_path / "site"

    return build_site


@pytest.mark.parametrize(("directory_urls", "page"), [(True, "news/a/"), (False, "news/a.html")])
def test_cards_and_links_lead_to_the_reports(lab, project, visit, directory_urls, page):
    text = (
        "[All](<../studies/time course/index.html>)\n\n"
        "<!-- constellation-report: studies/time course -->\n\n"
        "`<!-- constellation-report: an example -->`"
    )
    site = lab({"news/a.md": text}, use_directory_urls=directory_urls)
    assert not (project / "site").exists()
    with served(site) as address:
        news = visit(address + page).page
        assert news.locator(".report-card h3").all_text_contents() == ["#1 early", "late"]
        assert news.eval_on_selector(".report-cards", "e => getComputedStyle(e).display") == "grid"
        links = local_links(news)
        assert f"{address}studies/time%20course/late/index.html" in links
        assert [link for link in links if not news.request.get(link).ok] == []


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        ({"a.md": "<!-- constellation-report: other -->"}, "other is not among the projects"),
        ({"studies/time course/index.md": "Mine"}, "is where a report would go"),
    ],
)
def test_mistake_in_the_site_stops_the_build(lab, caplog, pages, message):
    with pytest.raises(Abort):
        lab(pages)
    assert message in caplog.text


def test_inputs_of_a_project_among_the_pages_are_not_published(lab, project, tmp_path):
    inside = shutil.copytree(project, tmp_path / "docs" / "study")
    site = lab({"study-notes.csv": "public"}, place="study", folder=inside)
    assert (site / "study/late/index.html").is_file() and (site / "study-notes.csv").is_file()
    assert not [path for path in site.rglob("*") if path.name in ("samples.csv", "project.yml")]


def test_reports_cannot_go_outside_the_site(lab):
    with pytest.raises((Abort, PluginError)):
        lab({}, place="../outside")


def test_problem_in_the_project_is_a_message(lab, project, tmp_path, caplog):
    broken = shutil.copytree(project, tmp_path / "broken")
    (broken / "project.yml").write_text("titel: A study")
    with pytest.raises(Abort):
        lab({}, folder=broken)
    assert "Did you mean title?" in caplog.text


def test_mkdocs_serve_sees_a_file_that_is_new_in_the_project(tmp_path):
    plugin = ReportsPlugin()
    plugin.load_config({"projects": {"study": str(write_project(tmp_path / "study"))}})
    server = LiveReloadServer(list, "127.0.0.1", 0, str(tmp_path), polling_interval=0.05)
    (tmp_path / "study/index.md").unlink()
    plugin.on_serve(server, config=None, builder=list)
    server.observer.start()
    try:
        (tmp_path / "study/index.md").write_text("New")
        with server._rebuild_cond:
            assert server._rebuild_cond.wait_for(lambda: server._want_rebuild, 30)
    finally:
        server.observer.stop()
        server.server_close()
