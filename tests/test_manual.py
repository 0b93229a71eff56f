"""The README, the tutorial and the guides work as typed, and the manual builds."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from constellation_report.project.starter import sample_names
from tests.following import GUIDES, follow
from tests.installing import ROOT, Shell, copy_checkout
from tests.site_study import local_links, served

EXAMPLE_REMOTE = "https://github.com/YOUR-NAME/YOUR-STUDY.git"


@pytest.fixture
def shell(tmp_path):
    """pytest only collects there, and the example's GitHub address leads to a local repository."""
    shell = Shell(copy_checkout(tmp_path / "clone"), tmp_path / "installed")
    shell.run("git init --bare ../remote.git")
    shell.environment |= {
        "PYTEST_ADDOPTS": "--collect-only --quiet",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{tmp_path / 'remote.git'}.insteadOf",
        "GIT_CONFIG_VALUE_0": EXAMPLE_REMOTE,
    }
    return shell


def test_readme_commands(shell):
    follow("README.md", shell)
    assert (shell.folder / "demo" / "index.html").is_file()


def test_tutorial_commands(shell):
    printed = follow("docs/tutorial.md", shell)
    assert (shell.target / "constellation_report").is_dir()
    previewed = printed["constellation-report serve study"]
    assert "2 comparisons built" in previewed and "Dexamethasone in Reactome" in previewed
    assert (shell.folder / "study" / "supplement.zip").is_file()
    assert "pathways" in shell.run("git -C ../remote.git ls-tree gh-pages")


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_guide_commands(guide, tmp_path):
    follow(guide, Shell(tmp_path, tmp_path / "unused"))
    assert list(tmp_path.rglob("*.html"))


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    Shell(ROOT, folder / "unused").run(f"mkdocs build --strict -d {shlex.quote(str(folder))}")
    return folder


def test_manual_has_every_sample_and_works_from_disk_on_a_phone(visit, manual):
    """One test, because each process that runs one would build the manual anew."""
    with served(manual) as address:
        gallery = visit(f"{address}gallery.html").page
        links = local_links(gallery)
        assert {f"{address}samples/{name}/index.html" for name in sample_names()} <= links
        assert gallery.locator(".report-card").count() == len(list(manual.glob("samples/*/*/")))
        assert [link for link in links if not gallery.request.get(link).ok] == []

    phone = visit(manual / "guides" / "rnaseq.html", width=390, height=800)
    page = phone.page
    assert phone.accessibility_faults() == []
    page.mouse.wheel(0, 3000)
    page.get_by_role("button", name="Menu").click()
    page.locator("#pages").get_by_role("link", name="Settings", exact=True).click()
    page.locator(".sections").get_by_role("link", name="mem").click()
    expect(page.locator("h2#mem")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("leading edge")
    page.keyboard.press("Enter")
    page.locator(".found a").first.click()
    page.wait_for_url(re.compile(r"\.html#"))
    assert "leading edge" in page.inner_text("main").lower()
    page.get_by_role("searchbox").fill("What is NMI?")
    page.keyboard.press("Enter")
    expect(page.locator(".found a").first).to_have_text("What the numbers mean: NMI")

    too_wide = "[...document.querySelectorAll('html, .scroll, pre, .folder')]"
    too_wide += ".filter(e => e.scrollWidth > e.clientWidth + 1).length"
    for each in (*manual.glob("*.html"), *manual.glob("guides/*"), *manual.glob("methods/*")):
        page.goto(each.as_uri())
        assert page.evaluate(too_wide) == 0, each.name
