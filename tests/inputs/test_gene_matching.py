import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from constellation_report.errors import InputError
from constellation_report.inputs.gene_matching import as_gene_map, count_genes, match_genes
from constellation_report.inputs.gene_sets import as_set_lists, collect
from constellation_report.inputs.named_sets import BUILT_IN, built_in
from constellation_report.inputs.organisms import WITH_TABLES, find_organism

HUMAN = {
    "symbol": "TP53 GAPDH EGFR MYC CD4 SEPTIN2 ATP5F1A MT-CO1",
    "entrez": "7157 2597 1956 4609 920 4735 498 4512",
    "ensembl": "ENSG00000141510.18 ENSG00000111640 ENSG00000146648 ENSG00000136997 ENSG00000010610"
    " ENSG00000168385 ENSG00000152234 ENSG00000198804",
    "former": "TP53 GAPDH EGFR MYC CD4 SEPT2 ATP5A1 COX1",
}
MOUSE = {
    "symbol": "Trp53 Gapdh Egfr Myc Cd4 Septin2 Atp5a1 mt-Co1",
    "entrez": "22059 14433 13649 17869 12504 18000 11946 17708",
    "ensembl": "ENSMUSG00000059552 ENSMUSG00000057666 ENSMUSG00000020122 ENSMUSG00000022346"
    " ENSMUSG00000023274 ENSMUSG00000026276 ENSMUSG00000025428 ENSMUSG00000064351",
}
HUMAN, MOUSE = ({kind: ids.split() for kind, ids in each.items()} for each in (HUMAN, MOUSE))
LISTS = {
    f"{name} {kind}": ids
    for name, each in (("human", HUMAN), ("mouse", MOUSE))
    for kind, ids in each.items()
    if kind != "former"
}
FILLER = [f"G{n}x" for n in range(300)]


def matched(ids, *sets, **options):
    collection = collect(
        as_set_lists([each if isinstance(each, str | dict) else {"S": each} for each in sets])
    )
    return match_genes(ids, collection, source="data.csv", **options)


def rows_in(match, name="S"):
    sets = match.gene_sets
    genes = set(sets.genes[sets.members[[sets.names.get_loc(name)]].indices])
    return [row for row, gene in enumerate(match.names) if gene in genes]


@pytest.mark.parametrize("sets", LISTS)
@pytest.mark.parametrize("data", LISTS)
def test_any_kind_of_id_matches_any_other_and_symbols_are_shown(data, sets):
    match = matched(LISTS[data], LISTS[sets][:2] + LISTS[sets][4:])
    assert rows_in(match) == [0, 1, 4, 5, 6, 7]
    assert match.organism.name == data.split()[0]
    assert match.symbols == LISTS[f"{match.organism.name} symbol"]
    shown = [match.gene_sets.symbols.get(gene, gene) for gene in match.gene_sets.genes]
    assert set(match.symbols[4:]) <= set(shown)


def test_former_symbols_match_unless_ids_are_taken_as_written():
    former = [*HUMAN["former"][:7], "SEPT6", "SEPTIN7"]
    match = matched(former, HUMAN["symbol"])
    assert rows_in(match) == list(range(7)) and match.symbols == former
    assert rows_in(matched(former, HUMAN["symbol"], as_written=True)) == list(range(5))
    assert rows_in(matched([*MOUSE["symbol"][:5], "Atp5f1a"], HUMAN["symbol"])) == list(range(6))


def test_former_symbol_does_not_stand_for_a_gene_that_is_there_itself():
    assert rows_in(matched([*HUMAN["symbol"], "P53"], HUMAN["symbol"])) == list(range(8))


def test_other_species_match_by_ortholog_and_not_by_spelling():
    match = matched([*MOUSE["symbol"], "Hba-a1", "Cd46"], ["TP53", "HBA1", "EGFR", "MYC"])
    assert [match.names[row] for row in rows_in(match)] == ["Trp53", "Egfr", "Myc", "Hba-a1"]


def test_each_file_of_sets_has_its_own_organism_and_kind_of_id():
    match = matched(MOUSE["ensembl"], {"A": HUMAN["symbol"][:4]}, {"B": MOUSE["entrez"][3:]})
    assert (rows_in(match, "A"), rows_in(match, "B")) == ([0, 1, 2, 3], [3, 4, 5, 6, 7])


@pytest.mark.parametrize(
    "form", ["{e}|{s}", "{s}|{n}", "{e}_{s}", "{s} ({n})", "gene:{e}", "MSTRG.{n}|{s}", "gene-{s}"]
)
def test_joined_ids(form):
    parts = zip(HUMAN["ensembl"], HUMAN["symbol"], HUMAN["entrez"], strict=True)
    ids = [form.format(e=e, s=s, n=n) for e, s, n in parts]
    match = matched(ids, HUMAN["symbol"][2:])
    assert rows_in(match) == list(range(2, 8)) and match.symbols == HUMAN["symbol"]
    assert count_genes(ids, match.gene_sets) >= 6


@pytest.mark.parametrize(
    "form",
    [
        "{}-Sep",
        "Sep-{:02}",
        "{:02}. Sep",
        "2024-09-{:02} 00:00:00",
        "20{:02}-09-01",
        "9/{}/2024",
        "{}/9/2024",
        "{:02}.09.2024",
        None,
    ],
)
@pytest.mark.parametrize("stem", ["SEPTIN", "SEPT"])
def test_dates_are_restored_in_the_data_and_in_the_sets(form, stem):
    dates = [form.format(n) if form else str(45535 + n) for n in range(1, 13)]
    genes, filler = [f"{stem}{n}" for n in range(1, 13)], [name.upper() for name in FILLER]
    assert matched([*dates, *filler], [*genes, *filler]).names[:12] == genes
    assert rows_in(matched([*genes, *filler], {"S": dates, "T": filler})) == list(range(12))


def test_the_files_own_symbols_are_shown_though_the_tables_lack_them():
    match = matched(HUMAN["ensembl"], FILLER[:3], {"T": ["C2"]}, annotations={"name": FILLER[:8]})
    assert match.symbols == FILLER[:8] and rows_in(match) == [0, 1, 2]


def test_worm_genes_are_not_dates():
    genes = ["sep-1", "oct-2", "daf-2", "daf-16"]
    match = matched(genes, genes)
    assert (match.names, match.notices) == (genes, ())


def test_date_that_fits_two_genes_is_listed():
    genes = [*HUMAN["symbol"], "MARCHF1", "MARCHF2"]
    match = matched([*HUMAN["symbol"], "1-Mar", "1-Mar", "2-Mar", "MARC2"], genes)
    assert match.names[8:] == ["1-Mar", "1-Mar", "MARCHF2", "MARC2"]
    assert match.notices[-1].items == ("1-Mar",)


def test_row_numbers_and_lengths_are_not_taken_for_entrez_ids():
    lengths = np.random.default_rng(0).integers(200, 200_000, 3000).astype(str).tolist()
    with pytest.raises(InputError, match="none of its 3,000 genes"):
        matched(map(str, range(1, 3001)), "hallmark", annotations={"Length": lengths})


def test_gene_map_overrides_the_tables():
    swapped = dict(zip(HUMAN["entrez"], HUMAN["symbol"][::-1], strict=True))
    match = matched(HUMAN["entrez"], HUMAN["symbol"][:3], gene_map=as_gene_map(swapped))
    assert rows_in(match) == [5, 6, 7]


@pytest.mark.parametrize("organism", WITH_TABLES, ids=lambda organism: organism.name)
@pytest.mark.parametrize("kind", ["entrez", "ensembl"])
def test_organism_is_found_from_its_ids(organism, kind):
    ids = pq.read_table(organism.table)[kind].combine_chunks().flatten().to_pylist()[::5]
    match = matched(ids, "hallmark")
    assert match.organism == organism == find_organism(organism.latin.upper())
    assert len(rows_in(match, "HALLMARK_OXIDATIVE_PHOSPHORYLATION")) > 15


@pytest.mark.parametrize("name", ["human", "mouse", "rat", "zebrafish", "xenopus", "worm"])
def test_symbols_with_no_capitals_keep_their_organism(name):
    symbols = pq.read_table(find_organism(name).table)["symbol"].to_pylist()[::2]
    usual, lower = (matched(ids, "hallmark") for ids in (symbols, [*map(str.lower, symbols)]))
    assert lower.organism.name == name
    assert rows_in(lower, "HALLMARK_P53_PATHWAY") == rows_in(usual, "HALLMARK_P53_PATHWAY")


@pytest.mark.parametrize("name", ["rhesus", "pig", "cow", "dog", "chicken"])
def test_symbols_spelled_as_human_ones_are_told_by_the_few_that_are_not(name):
    symbols = pq.read_table(find_organism(name).table)["symbol"].to_pylist()
    named = [symbol for symbol in symbols if not symbol.startswith(("ENS", "LOC"))]
    assert matched(named, "hallmark").organism.name == name
    human = pq.read_table(find_organism("human").table)["symbol"].to_pylist()
    assert matched({*named} & {*human}, "hallmark").organism.name == "human"


def test_mouse_symbols_in_capitals_are_no_farm_animals():
    symbols = pq.read_table(find_organism("mouse").table)["symbol"].to_pylist()
    assert matched([*map(str.upper, symbols)], "hallmark").organism.name == "human"


def test_built_in_collections():
    sizes = {name: len(collect(as_set_lists(name.upper())).sets.names) for name in BUILT_IN}
    assert sizes == {"hallmark": 50, "reactome": 1615, "wikipathways": 664, "go-bp": 7658}
    (hallmark,) = collect(as_set_lists("hallmark")).lists
    assert "MSigDB 7.5.1" in built_in(hallmark.source).credit


def test_weights_after_genes_are_dropped(tmp_path):
    (tmp_path / "a.gmt").write_text(
        "S\t\tTP53,0.83\tMYC,1\tEGFR,-1e-3\t\nT\t\tCD4\tMYC,1.0\tARG5,6\n"
    )
    genes = collect(as_set_lists(tmp_path / "a.gmt")).sets.genes
    assert genes.equals(pd.Index(["ARG5,6", "CD4", "EGFR", "MYC", "TP53"]))
