import os
import time

import pytest

from constellation_report.building import result_cache
from constellation_report.building.result_cache import ResultCache
from constellation_report.resources import cache_folder
from tests.projects import cls, contents, gct, study, write

OWN = "comparisons/a/comparison.yml"


@pytest.fixture
def root(tmp_path, quick_build, computed):
    root = study(tmp_path / "study", ["a"])
    quick_build(root)
    assert computed.pop() == "constellation"
    return root


@pytest.mark.parametrize(
    ("edit", "computes"),
    [
        ({OWN: "title: New\njournal: plos"}, False),
        ({"comparisons/a/notes.md": "New"}, False),
        ({OWN: "constellation: {top_n: 3}"}, False),
        ({OWN: "constellation: {fdr: 0.1}"}, True),
        ({OWN: "anonymize: true"}, True),
        ({"data/expression.gct": gct(1)}, True),
        ({"comparisons/a/classes.cls": cls().replace("drug", "dose")}, True),
    ],
)
def test_only_what_can_change_a_statistic_computes_it_again(
    root, quick_build, computed, tmp_path, edit, computes
):
    assert quick_build(write(root, edit)).built == ("a",)
    assert bool(computed) == computes
    fresh = quick_build(root, out=tmp_path / "fresh", force=True)
    assert len(computed) == computes + 1
    assert contents(root / "site") == contents(fresh.site)


def test_damaged_result_is_computed_again(root, quick_build, computed):
    for kept in (cache_folder() / "results").iterdir():
        kept.write_bytes(kept.read_bytes()[:20])
    quick_build(write(root, {OWN: "title: New"}))
    assert computed


@pytest.mark.skipif(os.name != "posix", reason="it sets permissions")
@pytest.mark.parametrize("opened", [".", "*"])
def test_result_that_others_could_have_written_is_not_read(root, quick_build, computed, opened):
    folder = cache_folder() / "results"
    for path in [folder] if opened == "." else folder.iterdir():
        path.chmod(0o777)
    quick_build(write(root, {OWN: "title: New"}))
    assert computed


@pytest.mark.parametrize("place", ["study/.cache", "out/.cache"])
def test_no_result_is_kept_in_a_project_or_a_site(root, quick_build, tmp_path, monkeypatch, place):
    monkeypatch.setenv("CONSTELLATION_REPORT_CACHE", str(tmp_path / place))
    quick_build(root, out=tmp_path / "out")
    assert not (tmp_path / place / "results").exists()


def test_result_that_fills_the_disk_leaves_nothing_behind(tmp_path):
    class TooLarge:
        def __reduce__(self):
            raise OSError("No space left on device")

    ResultCache(tmp_path).put("key", [bytes(1000), TooLarge()])
    assert not any(tmp_path.iterdir())


def test_old_results_and_those_past_the_limit_go(tmp_path, monkeypatch):
    monkeypatch.setattr(result_cache, "MOST_BYTES", 2500)
    cache = ResultCache(tmp_path)
    ages = {"huge": 0, "new": 1, "used": 20, "older": 2, "stale": 40}
    for key, days in ages.items():
        before = set(tmp_path.iterdir())
        cache.put(key, bytes({"huge": 3000, "stale": 1}.get(key, 1000)))
        [file] = set(tmp_path.iterdir()) - before
        os.utime(file, (0, time.time() - days * 86_400))
    cache.get("used")
    cache.trim()
    assert [key for key in ages if cache.get(key)] == ["new", "used"]
