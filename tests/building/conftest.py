import json
from html import escape
from types import SimpleNamespace

import pytest

from constellation_report.analyses.registry import ANALYSES
from constellation_report.building import build as build_module
from constellation_report.building import request
from constellation_report.report import site, write
from constellation_report.report.write import provenance


@pytest.fixture
def computed():
    """The analysis of each result that `quick_build` has computed."""
    return []


@pytest.fixture
def quick_build(monkeypatch, tmp_path_factory, computed):
    """`build` with real settings and inputs, but with three plain files in place of a report."""

    def compute(analysis, inputs, workers):
        computed.append(analysis.name)
        return list(inputs.findings)

    def present(analysis, result, settings, context, workers):
        return SimpleNamespace(settings=settings.model_dump(), for_overview={"found": result})

    def write_report(report, out, *_):
        (out / "tables").mkdir(parents=True)
        (out / "provenance.json").write_text(json.dumps(provenance(report)))
        for name in ("index.html", f"tables/{report.journal}.tsv"):
            (out / name).write_text(repr(report), "utf-8")

    def write_site(study, out):
        names = [comparison.name for comparison in study.comparisons]
        assert all((comparison.folder / "index.html").is_file() for comparison in study.comparisons)
        heading = f"<title>{escape(study.title)}</title>{study.text}{study.credit}"
        (out / "index.html").write_text("\n".join([heading, *names]), "utf-8")

    monkeypatch.setenv("CONSTELLATION_REPORT_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr(write, "write_report", write_report)
    monkeypatch.setattr(site, "write_site", write_site)
    monkeypatch.setattr(request, "program_fingerprint", lambda: "this program")
    for analysis in ANALYSES:
        monkeypatch.setattr(type(analysis), "compute", compute)
        monkeypatch.setattr(type(analysis), "present", present)
        monkeypatch.setattr(type(analysis), "overview", lambda _, comparisons: None)
    return lambda root, **options: build_module.build(root, jobs=1, **options)
