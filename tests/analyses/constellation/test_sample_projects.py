"""The answers that the leukemia sample's README and the guide to ranked lists state."""

import pytest

from constellation_report import constellation, gsea
from constellation_report.resources import SAMPLE_PROJECTS

pytestmark = pytest.mark.filterwarnings("ignore::constellation_report.notices.InputWarning")

LEUKEMIA = SAMPLE_PROJECTS / "leukemia"


def test_myeloid_programs_are_higher_in_aml_in_a_few_themes():
    data = LEUKEMIA / "data"
    sets = LEUKEMIA / "gene_sets" / "go_process.gmt.gz"
    result = constellation(data / "golub.gct", data / "golub.cls", sets, target="AML", top_n=1)
    calls = result.ranking.table.set_index("gene_set")["call"]
    myeloid = ["granulocyte chemotaxis", "neutrophil mediated immunity"]
    assert set(calls[[*myeloid, "myeloid leukocyte mediated immunity"]]) == {"higher"}
    assert set(calls[["DNA recombination", "DNA replication"]]) == {"lower"}
    assert 250 < result.themes["sets"].sum() < 330
    assert len(result.themes) <= 16


def test_limmas_table_finds_inflammation_higher_and_growth_lower():
    calls = gsea(LEUKEMIA / "data" / "limma.csv").set_index("gene_set")["call"]
    assert calls["HALLMARK_INFLAMMATORY_RESPONSE"] == "higher"
    assert set(calls[["HALLMARK_MYC_TARGETS_V1", "HALLMARK_E2F_TARGETS"]]) == {"lower"}
