import os
import shutil

import pytest

from constellation_report import InputError
from constellation_report.analyses.constellation.analysis import ConstellationAnalysis
from constellation_report.building import plan, request
from constellation_report.building.site_folder import SiteFolder
from constellation_report.resources import cache_folder
from tests.projects import cls, contents, gct, gmt, study, write


@pytest.fixture
def root(tmp_path, quick_build):
    root = study(tmp_path / "study")
    assert quick_build(root).built == ("a", "b")
    return root


def stamps(site):
    return {name: ((s := (site / name).stat()).st_ino, s.st_mtime_ns) for name in contents(site)}


def test_rebuild_reads_no_settings_and_touches_nothing(root, quick_build, monkeypatch):
    before = stamps(root / "site")
    monkeypatch.delattr(plan, "plan_project")
    outcome = quick_build(root)
    assert (outcome.built, outcome.unchanged) == ((), ("a", "b"))
    assert stamps(root / "site") == before


def test_edit_reads_no_report_of_an_untouched_site_again(root, quick_build, monkeypatch):
    read = []
    monkeypatch.setattr(SiteFolder, "is_whole", lambda _, entry: read.append(entry.title))
    assert quick_build(write(root, {"index.md": "Welcome"})).unchanged == ("a", "b")
    assert not {"a", "b"} & set(read)


def test_moved_project_is_not_computed_again(root, quick_build, tmp_path):
    moved = shutil.copytree(root, tmp_path / "elsewhere")
    before = stamps(moved / "site")
    assert quick_build(moved).unchanged == ("a", "b")
    assert stamps(moved / "site") == before


@pytest.mark.parametrize(
    ("edit", "built"),
    [
        ({"comparisons/a/comparison.yml": "constellation: {top_n: 3}"}, ("a",)),
        ({"comparisons/a/comparison.yml": "# only a comment"}, ()),
        ({"comparisons/b/notes.md": "Hello"}, ("b",)),
        ({"comparisons/b/expression.gct": gct(1)}, ("b",)),
        ({"comparisons/c/classes.cls": cls()}, ("c",)),
        ({"comparisons/a/scribbles.doc": "unused"}, ()),
        ({"data/expression.gct": gct(1)}, ("a", "b")),
        ({"gene_sets/more.gmt": gmt().replace("SET", "MORE")}, ("a", "b")),
        ({"project.yml": "anonymize: true"}, ("a", "b")),
        ({"project.yml": "credit: CC BY 4.0"}, ("a", "b")),
        ({"project.yml": "authors: [A]"}, ("a", "b")),
        ({"project.yml": "mem: {cofactor: 5}"}, ()),
        ({"index.md": "Welcome"}, ()),
        ({"site/a/index.html": "cut short"}, ("a",)),
        ({"site/index.html": "cut short"}, ()),
    ],
)
def test_edit_recomputes_only_what_it_affects(root, quick_build, tmp_path, edit, built):
    before = stamps(root / "site")
    assert quick_build(write(root, edit)).built == built
    after = stamps(root / "site")
    kept = [name for name in before if "/" in name and name[0] not in built]
    assert [after[name] for name in kept] == [before[name] for name in kept]
    assert contents(root / "site") == contents(quick_build(root, out=tmp_path / "fresh").site)


def test_edit_that_keeps_size_and_time_is_seen(root, quick_build):
    file = root / "comparisons/a/classes.cls"
    status = file.stat()
    file.write_text(cls().replace("drug", "dose"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert quick_build(root).built == ("a",)


def test_nearer_file_displaces_the_one_that_a_setting_found(root, quick_build):
    settings = {"comparisons/a/comparison.yml": "constellation: {expression: raw/x.gct}"}
    quick_build(write(root, settings | {"data/raw/x.gct": gct(1), "comparisons/a/raw/y": ""}))
    assert quick_build(write(root, {"comparisons/a/raw/x.gct": gct(2)})).built == ("a",)


def test_input_saved_during_a_build_and_then_undone_is_built_again(root, quick_build, monkeypatch):
    with monkeypatch.context() as patch:
        edit = {"data/expression.gct": gct(1)}
        patch.setattr(ConstellationAnalysis, "compute", lambda *_: write(root, edit).name)
        quick_build(root, force=True)
    assert quick_build(write(root, {"data/expression.gct": gct()})).built == ("a", "b")


def test_deleted_output_is_restored(root, quick_build):
    before = contents(root / "site")
    shutil.rmtree(root / "site/b/tables")
    assert quick_build(root).built == ("b",)
    assert contents(root / "site") == before


def test_output_edited_to_the_same_size_is_restored(root, quick_build):
    before = contents(root / "site")
    (root / "site/b/tables/default.tsv").write_bytes(before["b/tables/default.tsv"].swapcase())
    assert quick_build(root).built == ("b",)
    assert contents(root / "site") == before


def test_touched_files_are_not_computed_again(root, quick_build):
    for name in contents(root):
        os.utime(root / name, (0, 0))
    assert quick_build(root).built == ()


def test_new_program_force_and_journal_each_build_everything(root, quick_build, monkeypatch):
    assert quick_build(root, force=True).built == ("a", "b")
    assert quick_build(root, journal="plos").built == ("a", "b")
    assert os.listdir(root / "site/a/tables") == ["plos.tsv"]  # noqa: PTH208
    assert quick_build(root).built == ("a", "b")
    monkeypatch.setattr(request, "program_fingerprint", lambda: "the next release")
    assert quick_build(root).built == ("a", "b")


def test_only_builds_one_and_keeps_the_rest(root, quick_build):
    write(root, {"data/expression.gct": gct(1), "comparisons/c/comparison.yml": "oops: 1"})
    outcome = quick_build(root, only="A")
    assert outcome.built == ("a",)
    assert [comparison.name for comparison in outcome.comparisons] == ["a", "b"]
    shutil.rmtree(root / "comparisons/c")
    assert quick_build(root).built == ("b",)


def test_only_with_an_unknown_name_lists_the_names(root, quick_build):
    with pytest.raises(InputError, match=r"no comparison named zzz\.\nThere are a, b"):
        quick_build(root, only=["zzz"])


def test_build_works_without_a_cache(root, quick_build, monkeypatch):
    monkeypatch.setenv("CONSTELLATION_REPORT_CACHE", str(root / "data/expression.gct"))
    assert quick_build(root).unchanged == ("a", "b")


def test_a_receipt_from_another_release_is_ignored(root, quick_build):
    receipts = list((cache_folder() / "receipts").iterdir())
    assert receipts
    for receipt in receipts:
        receipt.write_text('{"request": "another program"}')
    assert quick_build(root).unchanged == ("a", "b")
