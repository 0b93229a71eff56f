import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from constellation_report import build
from constellation_report.errors import InputError
from constellation_report.export import publish
from constellation_report.export.git import open_branch, without_password
from constellation_report.export.publish import RECORD, inside_branch, prepare
from tests import projects
from tests.site_study import command, local_links, served, write_project

SITE = {"index.html": "front", "a/index.html": "A", "Δ b/index.html": "B\r\n"}
AUTHOR = ("-c", "user.name=Tester", "-c", "user.email=tester@example.invalid")


def git(folder, *arguments):
    done = subprocess.run(["git", *AUTHOR, *arguments], cwd=folder, capture_output=True, check=True)
    return done.stdout.decode()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return {name: folder / name for name in files}


class Remote:
    def __init__(self, root):
        self.root, self.path, self.project = root, root / "remote.git", root / "project"
        git(root, "init", "--bare", self.path)
        git(root, "init", "--initial-branch=main", self.project)
        git(self.project, "remote", "add", "origin", self.path)

    def plan(self, files, branch="gh-pages", folder="", project=".", **options):
        root, project = inside_branch(folder), self.project / project
        files = write(project / "site", files)
        with open_branch(project, "origin", branch) as opened:
            return prepare(files, opened, root=root, **options)

    def add_by_hand(self, files):
        clone = self.root / f"clone-{len(list(self.root.iterdir()))}"
        git(self.root, "clone", self.path, clone)
        start = ["origin/gh-pages"] if git(self.path, "branch") else []
        git(clone, "checkout", "-B", "gh-pages", *start)
        write(clone, files)
        git(clone, "add", ".")
        git(clone, "commit", "-m", "By hand")
        git(clone, "push", "origin", "gh-pages")

    def files(self):
        names = git(self.path, "ls-tree", "-rz", "--name-only", "gh-pages").split("\0")[:-1]
        return {n: git(self.path, "show", f"gh-pages:{n}") for n in names if RECORD not in n}

    def commits(self):
        return int(git(self.path, "rev-list", "--count", "--all"))


@pytest.fixture
def remote(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_") or name == "EMAIL"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    return Remote(tmp_path)


def test_first_push_holds_the_site_byte_for_byte(remote):
    git(remote.project, "config", "core.autocrlf", "true")
    remote.plan(SITE).push()
    assert remote.files() == {**SITE, ".nojekyll": ""}
    assert not remote.plan(SITE).changed


def test_keeps_what_it_did_not_write_and_removes_what_is_gone(remote):
    remote.plan(SITE).push()
    theirs = {"CNAME": "lab.example.org\n", "a/poster.txt": "mine", "talks/one.html": "talk"}
    remote.add_by_hand(theirs)
    publication = remote.plan({"index.html": "new"})
    assert "Removed, as no longer in the site: a/index.html, Δ b/" in publication.describe()
    assert "Kept as they are: CNAME" in publication.describe()
    publication.push()
    assert remote.files() == {"index.html": "new", ".nojekyll": "", **theirs}
    assert remote.commits() == 3


@pytest.mark.parametrize("name", ["index.html", "a", "index.html/inside"])
def test_never_replaces_a_file_of_another_site(remote, name):
    remote.add_by_hand({name: "the lab's"})
    with pytest.raises(InputError, match="--folder"):
        remote.plan(SITE)


def test_folder_goes_beside_a_jekyll_site_without_switching_jekyll_off(remote):
    theirs = {"index.html": "the lab's", "_config.yml": ""}
    remote.add_by_hand(theirs)
    remote.plan(SITE, folder="studies/one/").push()
    remote.plan({"index.html": "two"}, folder="studies/two").push()
    one = {f"studies/one/{name}": text for name, text in SITE.items()}
    assert remote.files() == {**theirs, **one, "studies/two/index.html": "two"}


@pytest.mark.parametrize(
    ("name", "folder", "hidden"),
    [
        ("_pilot/index.html", "one", "one/_pilot"),
        ("#1 early/index.html", "one", "one/#1 early"),
        ("pictures/_plan.png", "one", "one/pictures/_plan.png"),
        ("a_b/index.html", "_studies/one", "_studies"),
    ],
)
def test_name_that_jekyll_would_hide_is_refused_unless_it_is_off(remote, name, folder, hidden):
    remote.add_by_hand({"index.md": "the lab's"})
    with pytest.raises(InputError, match=rf"Jekyll would hide {hidden}\.\n"):
        remote.plan({**SITE, name: "report"}, folder=folder)
    remote.add_by_hand({".nojekyll": ""})
    remote.plan({**SITE, name: "report"}, folder=folder).push()
    assert f"{folder}/{name}" in remote.files()


@pytest.mark.parametrize("drop_history", [False, True])
def test_push_by_someone_else_in_the_meantime_is_not_lost(remote, drop_history):
    remote.plan(SITE).push()
    publication = remote.plan({"index.html": "new"}, drop_history=drop_history)
    remote.add_by_hand({"CNAME": "lab.example.org"})
    with pytest.raises(InputError, match="nothing was published"):
        publication.push()
    assert remote.files() == {**SITE, ".nojekyll": "", "CNAME": "lab.example.org"}


def test_replacing_a_report_warns_that_the_history_keeps_it(remote):
    first = remote.plan({"index.html": "with names"})
    first.push()
    assert "history" not in first.describe()
    assert "stays in the history" in remote.plan({"index.html": "anonymous"}).describe()


def test_force_drops_our_own_history(remote):
    remote.plan(study("One")).push()
    assert "real names were published" in remote.plan(study("One", anonymize=True)).describe()
    remote.plan(study("One", anonymize=True), drop_history=True).push()
    assert remote.commits() == 1
    assert remote.files() == {**study("One", anonymize=True), ".nojekyll": ""}
    with pytest.raises(InputError, match="the branch that you work on"):
        remote.plan(SITE, branch="main", drop_history=True)


@pytest.mark.parametrize("shallow", [False, True])
def test_force_never_drops_a_commit_of_someone_else(remote, shallow):
    remote.add_by_hand({"analysis.R": "years of work"})
    remote.plan(SITE).push()
    if shallow:
        git(remote.project, "fetch", "--depth=1", remote.path.as_uri(), "gh-pages")
    with pytest.raises(InputError, match="did not write"):
        remote.plan(SITE, drop_history=True)


def study(title, report="a", data="1", anonymize=False):
    record = {"inputs": [{"role": "scores", "sha256": data}], "settings": {"anonymize": anonymize}}
    return {
        "index.html": f"<title>{title}</title>",
        f"{report}/provenance.json": json.dumps(record),
    }


@pytest.mark.parametrize("old_release", [False, True])
def test_second_study_replaces_the_first_only_on_request(remote, old_release):
    if old_release:
        remote.add_by_hand(study("One") | {RECORD: "index.html\na/provenance.json\n"})
    else:
        remote.plan(study("One"), project="one").push()
    second = study("Two", data="2")
    with pytest.raises(InputError, match=r'another study: "One", with a\.\n.*--folder.*--replace'):
        remote.plan(second, project="two")
    remote.plan(second, project="two", folder="two").push()
    shutil.rmtree(remote.project / "one", ignore_errors=True)
    remote.plan(study("One", "renamed"), project="moved").push()
    assert {"renamed/provenance.json", "two/a/provenance.json"} < set(remote.files())
    remote.plan(second, project="two", replace=True).push()
    assert "renamed/provenance.json" not in remote.files()


@pytest.mark.parametrize("old_release", [False, True])
def test_study_is_the_same_in_any_clone_of_its_repository_but_an_edited_copy(remote, old_release):
    write(remote.project, {"project.yml": ""})
    git(remote.project, "add", ".")
    git(remote.project, "commit", "-m", "The study")
    git(remote.project, "push", "origin", "main")
    git(remote.root, "clone", "--branch=main", remote.path, "clone")
    if old_release:
        git(remote.project, "push", "origin", "main:gh-pages")
        remote.add_by_hand(study("One") | {RECORD: "index.html\na/provenance.json\n"})
    else:
        remote.plan(study("One")).push()
    assert remote.plan(study("New", data="2"), project="../clone").changed
    write(remote.root, {"clone/project.yml": "title: New"})
    with pytest.raises(InputError, match="another study"):
        remote.plan(study("New", data="2"), project="../clone")


def test_untitled_study_with_new_data_knows_its_unmarked_branch(remote, tmp_path):
    project = projects.study(tmp_path / "first", "a")
    files = {
        name: path.read_text()
        for name, path in build(project, jobs=1).files.items()
        if ".json" in name
    }
    remote.add_by_hand(
        files
        | {
            RECORD: "\n".join([*files, "index.html"]),
            "index.html": "<title>Constellation report</title>",
        }
    )
    copy = shutil.copytree(project, tmp_path / "copy")
    for folder, status in [(copy, 1), (project, 0)]:
        write(folder, {"data/expression.gct": projects.gct(1)})
        command("publish", folder, "--remote", remote.path, "--yes", "-j1", status=status)


def test_copy_may_publish_only_what_loses_no_report(remote):
    remote.plan(study("One") | study("One", "b"), project="one").push()
    assert not remote.plan(study("One") | study("One", "b"), project="copy").changed
    with pytest.raises(InputError, match="another study"):
        remote.plan(study("One") | study("One", "c"), project="copy")


def test_branch_may_be_given_by_its_full_name(remote):
    remote.plan(SITE, branch="refs/heads/gh-pages").push()
    assert git(remote.path, "branch").split() == ["gh-pages"]


def test_branch_whose_name_only_ends_alike_is_not_mistaken(remote):
    remote.plan({"old.html": "old"}, branch="backup/refs/heads/gh-pages").push()
    remote.plan(SITE).push()
    assert remote.files() == {**SITE, ".nojekyll": ""}


def test_checkout_is_untouched_and_no_login_name_is_published(remote):
    write(remote.project, {"draft.txt": "staged"})
    git(remote.project, "add", "draft.txt")
    remote.plan(SITE).push()
    assert git(remote.project, "status", "--short") == "A  draft.txt\n?? site/\n"
    assert git(remote.project, "branch") == ""
    who = git(remote.path, "log", "--format=%an <%ae> %cn <%ce>", "gh-pages")
    assert who == "constellation-report <> constellation-report <>\n"


def test_file_that_github_would_refuse_is_left_out_and_named(remote, monkeypatch):
    monkeypatch.setattr(publish, "LARGEST_FILE", 10)
    publication = remote.plan({**SITE, "a/scores.tsv": "x" * 11})
    assert "MiB: a/scores.tsv" in publication.describe()
    publication.push()
    assert "a/scores.tsv" not in remote.files()


@pytest.mark.parametrize(
    ("address", "folder", "url"),
    [
        ("git@github.com:Lab/study.git", "", "https://lab.github.io/study/"),
        ("https://github.com/lab/lab.github.io", "one", "https://lab.github.io/one/"),
        ("https://example.invalid/lab/study.git", "", None),
    ],
)
def test_says_where_the_site_will_be(remote, address, folder, url):
    publication = remote.plan(SITE, folder=folder)
    assert replace(publication, branch=replace(publication.branch, address=address)).url == url


def test_password_in_an_address_is_not_shown():
    assert without_password("https://me:token@example.invalid/a") == "https://example.invalid/a"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--remote", "elsewhere"], "no git remote called elsewhere"),
        (["--branch", "a..b"], "cannot be the name of a branch"),
        (["--folder", "../up"], "not a folder of the branch"),
    ],
)
def test_wrong_destination_is_a_message(remote, options, message):
    assert message in command("publish", remote.project, "--yes", *options, status=1)


def test_command_asks_first_and_the_result_works_under_a_prefix(remote, tmp_path, visit):
    project = write_project(tmp_path / "not-a-repository")
    write(project, {"site/private.txt": "not written by a build"})
    publishing = ("publish", project, "--remote", remote.path)
    for answer in ("n\n", ""):
        said = command(*publishing, input=answer, status=1)
        assert "This becomes public" in said and "#1 early/" in said and "--yes" in said
        assert remote.commits() == 0
    command(*publishing, input="y\n")
    assert "already holds" in command(*publishing)

    pages = tmp_path / "pages"
    git(tmp_path, "clone", "--branch=gh-pages", remote.path, pages)
    published = [p for p in pages.rglob("*") if p.is_file() and ".git" not in p.parts]
    assert not {"private.txt", "manifest", "lock"} & {path.name for path in published}
    assert not [path for path in published if str(tmp_path).encode() in path.read_bytes()]
    with served(pages) as address:
        front = visit(address)
        links = local_links(front.page)
        reports = [link for link in links if link.endswith("/index.html")]
        assert len(reports) == 2
        links.update(*(local_links(visit(report).page) for report in reports))
        for link in links:
            assert link.startswith(address) and front.page.request.get(link).ok, link

    write(project, {"comparisons/late/comparison.yml": "constellation: {target: never}"})
    command(*publishing, "--yes", status=1)
    assert remote.commits() == 1
