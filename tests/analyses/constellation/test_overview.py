import json

import pandas as pd

from constellation_report.analyses.constellation.overview import CALLS, overview
from constellation_report.analyses.interface import BuiltComparison


def report(folder, settings, **columns):
    (folder / "tables").mkdir(parents=True)
    ranking = pd.DataFrame({"nmi_p_bound": True, **columns})
    ranking.to_csv(folder / "tables" / "ranking.tsv", sep="\t", index=False)
    (folder / "provenance.json").write_text(json.dumps({"settings": {"constellation": settings}}))
    return BuiltComparison(folder.name, folder.name, folder)


def test_comparisons_with_other_sets_and_other_tests_line_up(tmp_path):
    large = report(
        tmp_path / "large",
        {"column": "dose"},
        gene_set=["NA", "01", "constant"],
        nmi=[1.45, -0.2, None],
        nmi_fdr=[0.001234, 0.96, None],
        call=["higher", "none", "none"],
    )
    small = report(
        tmp_path / "small",
        {"target": "treated", "reference": ["control"]},
        gene_set=["1", "01"],
        nmi=[0.5, -0.7],
        nmi_fdr=[0.2, 0.2],
        moderated_fdr=[1, 3.01e-9],
        call=["none", "lower"],
    )
    section = overview([large, small])
    data = section.data
    assert data["sets"] == ["01", "1", "NA"]
    assert data["nmi"].tolist() == [[-200, -700], [0, 500], [1450, 0]]
    calls = [[CALLS[code] for code in row] for row in data["calls"]]
    assert calls == [["none", "lower"], ["unranked", "none"], ["higher", "unranked"]]
    ranked = data["calls"] > 0
    assert [data["fdrValues"][code] for code in data["fdr"][ranked]] == [0.96, 3e-9, 1, 0.0013]
    assert data["bound"][ranked].tolist() == [1, 0, 0, 1]
    assert [one["where"] for one in data["comparisons"]] == ["as dose rises", "in treated"]
    assert section.headline == "2 of 3 gene sets are higher or lower in at least one comparison."


def test_unclear_sets_are_not_counted_as_findings(tmp_path):
    only = report(tmp_path / "a", {}, gene_set=["A"], nmi=[0.9], nmi_fdr=[0.01], call=["unclear"])
    assert overview([only]).headline == "No gene set is higher or lower."
