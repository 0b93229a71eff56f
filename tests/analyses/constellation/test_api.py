import numpy as np
import pandas as pd
import pytest

from constellation_report import InputError, constellation, rank_gene_sets, ssgsea
from constellation_report.analyses.constellation.compute import compute
from constellation_report.notices import InputWarning
from constellation_report.runtime.workers import Workers
from tests.study_files import CLASSES, EXPRESSION, GENES, SAMPLES, SCORES, SETS, assert_same

pytestmark = pytest.mark.filterwarnings("ignore::constellation_report.notices.InputWarning")

LABELS = pd.Series(CLASSES, SAMPLES)
STATISTICS = ["nmi", "nmi_p", "auc", "auc_p", "t", "t_p"]


def statistics(table):
    return table.set_index("gene_set").sort_index()[STATISTICS]


def test_objects_and_files_give_what_a_project_gives(study):
    expected = compute(study.load(), Workers())
    files = [study.folder / name for name in ("expression.csv", "samples.csv", "sets.gmt")]
    scores = ssgsea(EXPRESSION, SETS)
    assert_same(scores, expected.scores)
    by_samples = ["gene_set", "size", "nmi", "nmi_p", "auc", "t", "moderated_p"]
    ranked = rank_gene_sets(scores, LABELS, SETS)
    pd.testing.assert_frame_equal(ranked[by_samples], expected.ranking.table[by_samples])
    for arguments in (files, (EXPRESSION, LABELS, SETS), (scores, LABELS, SETS)):
        nodes = constellation(*arguments).nodes
        pd.testing.assert_frame_equal(nodes.loc[:, :"angle"], expected.nodes.loc[:, :"angle"])


@pytest.mark.parametrize(
    "expression",
    [
        EXPRESSION.T,
        EXPRESSION.reset_index(),
        EXPRESSION.assign(Length=1000, about="a gene"),
        EXPRESSION.set_index(pd.Index(["x"] * 40, name="kind"), append=True),
        EXPRESSION.astype(str),
        EXPRESSION.astype("Float64"),
        EXPRESSION.astype(pd.SparseDtype(float, 0)),
    ],
)
def test_expression_is_taken_as_frames_come(expression):
    before = expression.copy()
    assert_same(ssgsea(expression, SETS), ssgsea(EXPRESSION, SETS))
    pd.testing.assert_frame_equal(expression, before)


def test_numbers_as_ids_and_column_labels():
    numbered = EXPRESSION.set_axis(range(101, 141)).set_axis(range(8), axis=1)
    expected = ssgsea(EXPRESSION, SETS).set_axis(range(8), axis=1)
    sets = {name: {101 + GENES.index(gene) for gene in genes} for name, genes in SETS.items()}
    pd.testing.assert_frame_equal(ssgsea(numbered, sets), expected, rtol=1e-12)
    assert_same(ssgsea(numbered, SETS, gene_map=dict(enumerate(GENES, 101))), expected)


@pytest.mark.parametrize(
    "phenotype",
    [
        LABELS[::-1],
        LABELS.to_dict(),
        LABELS.to_frame("group"),
        LABELS.reset_index()[::-1],
        LABELS.astype("category"),
        LABELS == "tumor",
        CLASSES,
        pd.Series(CLASSES),
        np.array([1.0] * 4 + [0.0] * 4),
    ],
)
def test_phenotype_goes_by_name_or_else_by_position(phenotype):
    assert_same(
        statistics(rank_gene_sets(SCORES, phenotype)), statistics(rank_gene_sets(SCORES, LABELS))
    )


def test_unnamed_series_is_not_shifted_against_numbered_samples():
    numbered = SCORES.set_axis(range(1, 9), axis=1)
    expected = statistics(rank_gene_sets(SCORES, LABELS))
    assert_same(statistics(rank_gene_sets(numbered, pd.Series(CLASSES))), expected)


def test_scores_with_samples_in_rows_are_turned_by_the_phenotypes_names():
    assert_same(
        statistics(rank_gene_sets(SCORES.T, LABELS)), statistics(rank_gene_sets(SCORES, LABELS))
    )


def test_blocks_are_values_or_a_column():
    donors = pd.Series(list("abcdabcd"), SAMPLES)
    by_column = rank_gene_sets(SCORES, pd.DataFrame({"g": LABELS, "d": donors}), block="d")
    for block in (donors[::-1], list(donors)):
        pd.testing.assert_frame_equal(rank_gene_sets(SCORES, LABELS[::-1], block=block), by_column)
    assert not by_column["nmi_p"].equals(rank_gene_sets(SCORES, LABELS)["nmi_p"])


@pytest.mark.parametrize(
    "select",
    [["SECOND"], "SECOND", pd.DataFrame({"Term": ["FIRST", "SECOND"], "FDR q-val": [0.5, 0.1]})],
)
def test_select_limits_the_map(select):
    assert list(constellation(SCORES, LABELS, SETS, select=select).nodes["gene_set"]) == ["SECOND"]


def test_notices_are_warnings_at_the_callers_line():
    with pytest.warns(InputWarning, match="Repeated: 1 gene") as caught:
        ssgsea(pd.concat([EXPRESSION, EXPRESSION[:1]]), SETS)
    assert (caught[0].filename, caught[0].message.notice.items) == (__file__, ("GENE0",))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ssgsea(EXPRESSION.to_numpy(), SETS), "expression: this ndarray cannot be used"),
        (lambda: ssgsea(EXPRESSION, {"A": "GENE1"}), "gene_sets: this str cannot be used"),
        (lambda: ssgsea(EXPRESSION, {"A": []}), "no set lists a gene"),
        (lambda: ssgsea(EXPRESSION, "absent.gmt"), "absent.gmt: the file cannot be read"),
        (lambda: ssgsea(EXPRESSION[:0], SETS), "holds no numbers"),
        (lambda: ssgsea(EXPRESSION, SETS, normalize="z"), "setting normalize"),
        (lambda: ssgsea(EXPRESSION.assign(s1=["x", *range(39)]), SETS), "row GENE0, column s1"),
        (lambda: rank_gene_sets(SCORES, CLASSES[1:]), "7 values, but the data has 8 samples"),
        (lambda: rank_gene_sets(SCORES, [1, 2, 3, 1, 2, 3, 1, 2]), "classes or a measure"),
        (lambda: rank_gene_sets(SCORES, LABELS, target="x"), "no class x"),
        (lambda: constellation(SCORES, LABELS, SETS, top_n=0), "setting top_n"),
        (lambda: constellation(SCORES, LABELS, SETS, select=[]), "names no gene set"),
    ],
)
def test_bad_input_raises_our_own_error(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("seed", range(3))
def test_shuffling_genes_sets_and_samples_changes_no_statistic(seed):
    shuffled = EXPRESSION.sample(frac=1, random_state=seed).sample(
        frac=1, axis=1, random_state=seed
    )
    sets = pd.Series(SETS).sample(frac=1, random_state=seed).map(lambda genes: genes[::-1])
    result = constellation(shuffled, LABELS.sample(frac=1, random_state=seed + 9), sets)
    expected = constellation(EXPRESSION, LABELS, SETS)
    np.testing.assert_allclose(
        statistics(result.ranking.table), statistics(expected.ranking.table), 1e-5
    )


def test_swapping_target_and_reference_flips_each_sign():
    one, other = (statistics(rank_gene_sets(SCORES, LABELS, target=t)) for t in ("tumor", "normal"))
    np.testing.assert_allclose(one[["nmi", "t"]], -other[["nmi", "t"]], 1e-5)
    np.testing.assert_allclose(one["auc"], 1 - other["auc"])


def test_p53_goes_from_files_to_the_reference_scores(reference):
    folder = reference / "ssgsea"
    scores = ssgsea(folder / "p53_14.gct.gz", folder / "h.all.v6.1.symbols.gmt", combine="add")
    expected = pd.read_csv(folder / "expected" / "p53_14.tie_average.tsv", sep="\t", index_col=0)
    assert list(scores.index) == list(expected.index)
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("scores", "cls", "expected"),
    [
        (
            "diabetes/Diabetes_collapsed_symbols.PROJ.gct",
            "diabetes/Diabetes.cls",
            "diabetes/expected/ranking.tsv",
        ),
        ("continuous/scores.tsv", "continuous/phenotype.cls", "continuous/expected_ranking.tsv"),
    ],
)
def test_files_give_the_reference_ranking(reference, scores, cls, expected):
    folder = reference / "constellation"
    nmi = rank_gene_sets(folder / scores, folder / cls).set_index("gene_set")["nmi"]
    published = pd.read_csv(folder / expected, sep="\t", index_col=0)["nmi"]
    np.testing.assert_allclose(nmi[published.index], published, rtol=0, atol=2e-5)


def test_sheet_with_the_default_index_goes_by_position_even_if_samples_are_numbered():
    numbered = SCORES.set_axis(range(1, 9), axis=1)
    ranking = rank_gene_sets(numbered, pd.DataFrame({"group": CLASSES}))
    pd.testing.assert_frame_equal(ranking, rank_gene_sets(numbered, CLASSES))


def test_measure_with_three_decimals_beside_whole_numbers_is_taken_as_given():
    measure = np.array([1.234, 12.501, 250, 3.125, 7, 9.125, 100, 2.001])
    r = rank_gene_sets(SCORES[:1], measure)["t"].item()
    assert r == pytest.approx(rank_gene_sets(SCORES[:1], measure / 7)["t"].item())


def test_the_number_of_cores_changes_no_digit():
    generator = np.random.default_rng(0)
    scores = pd.DataFrame(generator.normal(size=(1100, 20))).rename(index="S{}".format)
    scores = scores.add_prefix("sample")
    measure = pd.Series(generator.normal(size=20), scores.columns)
    alone, together = (rank_gene_sets(scores, measure, jobs=jobs) for jobs in (1, 3))
    pd.testing.assert_frame_equal(alone, together, check_exact=True)
