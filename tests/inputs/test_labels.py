import pandas as pd
import pytest

from tests.study_files import CLASSES, EXPRESSION, SAMPLES, said, sheet

TABLE = pd.DataFrame({"sample": SAMPLES, "group": CLASSES})
SHEETS = {
    "another order": TABLE[::-1].to_csv(index=False),
    "extra samples": sheet([*CLASSES, "other"], [*SAMPLES, "s99"]),
    "names last": TABLE[["group", "sample"]].to_csv(index=False),
    "row numbers": TABLE.to_csv(),
    "no header": TABLE.to_csv(index=False, header=False),
    "R's short header": TABLE.set_index("sample").to_csv(sep="\t", index_label=False),
    "names twice": TABLE.set_index(pd.Index(SAMPLES)).to_csv(),
    "title": "Study 3\n" + sheet(),
    "empty column": sheet(note=""),
    "a sample twice": pd.concat([TABLE, TABLE[:1]]).to_csv(index=False),
    "samples in columns": TABLE.T.to_csv(header=False),
    "other spellings": sheet(["tumor", "Tumor ", "tumor", "tumor.", *CLASSES[4:]]),
}


@pytest.mark.parametrize("form", SHEETS)
def test_sheet_is_matched_by_name_however_it_is_laid_out(study, form):
    phenotype = study.write("samples.csv", SHEETS[form]).load().design
    assert list(phenotype.samples) == SAMPLES
    assert phenotype.classes == tuple(CLASSES)
    assert phenotype.values.tolist() == [1] * 4 + [0] * 4


def test_names_changed_by_r_and_others_are_matched_and_listed(study):
    in_data = ["A.1", "X1a", "b-2", "007", "c.bam", "A_1", "D", "e f"]
    in_sheet = ["A-1", "1a", "b.2", "7", "c", "A_1", "d", "e.f"]
    study.write("expression.csv", EXPRESSION.set_axis(in_data, axis=1))
    inputs = study.write("samples.csv", sheet(CLASSES[::-1], in_sheet[::-1])).load()
    assert (list(inputs.design.samples), inputs.design.classes) == (in_data, tuple(CLASSES))
    assert "A.1 as A-1" in said(inputs)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(["A.1", "s2"], ["A-1", "A 1"]), (["CD4+", "s2"], ["CD4-", "s2"])]
)
def test_ambiguous_names_are_not_guessed(study, ours, theirs):
    study.write("expression.csv", EXPRESSION.set_axis([*ours, *SAMPLES[2:]], axis=1))
    message = study.write("samples.csv", sheet(samples=[*theirs, *SAMPLES[2:]])).refusal()
    assert "cannot be told" in message
    assert ours[0] in message
    assert theirs[0] in message


def test_samples_with_no_value_are_left_out_and_listed(study):
    inputs = study.write("samples.csv", sheet(["", "NA", *CLASSES[2:7]], SAMPLES[:7])).load()
    assert list(inputs.design.samples) == SAMPLES[2:7]
    assert "3 samples with no phenotype value. s1, s2, s8" in said(inputs)
    assert list(inputs.expression.columns) == SAMPLES


@pytest.mark.parametrize(
    ("contents", "settings", "message"),
    [
        (sheet(samples=list("abcdefgh")), {}, "It has a, b, c and 5 more, and the data has s1"),
        (sheet() + "s1,normal\n", {}, "line 10: samples are listed again with another value: s1"),
        (sheet(age=range(8)), {}, "2 columns could be the phenotype: group, age"),
        (sheet(), {"column": "grup"}, "no column grup. It has group.\nDid you mean group?"),
        (
            sheet(),
            {"target": "tumour"},
            "no class tumour. It has tumor, normal.\nDid you mean tumor?",
        ),
        ("sample\n" + "\n".join(SAMPLES), {}, "no column beside the sample names"),
    ],
)
def test_sheet_that_does_not_fit_gets_a_message(study, contents, settings, message):
    assert message in study.write("samples.csv", contents).refusal(**settings)


def test_cls_count_that_differs_from_the_matrix_gives_both(study):
    study.write("p.cls", "4 2 1\n# A B\n0 0 1 1\n", instead_of="samples.csv")
    assert "p.cls, line 3: 4 labels, but expression.csv has 8 samples." in study.refusal()


def test_cls_target_is_its_first_class_even_if_a_control(study):
    study.write("p.cls", "8 2 1\n#WT MUT\n" + "MUT WT " * 4, instead_of="samples.csv")
    phenotype = study.load().design
    assert (phenotype.target, phenotype.values.tolist()) == ("WT", [0, 1] * 4)
    assert "cannot hold donor" in study.refusal(block="donor")


def test_continuous_cls_under_any_name_is_a_measure(study):
    study.write("p.dat", "#numeric\n#dose\n1 1 2 2 3 3 4 4\n#age\n1 2 3 4 5 6 7 8,5\n")
    assert "could be the phenotype: dose, age" in study.refusal(phenotype="p.dat")
    phenotype = study.load(phenotype="p.dat", column="age").design
    assert (phenotype.continuous, phenotype.target, phenotype.values[-1]) == (True, "age", 8.5)


@pytest.mark.parametrize(
    ("names", "other"), [(SAMPLES, "partner"), ([str(n) for n in range(1, 9)], "No.")]
)
def test_other_column_of_sample_names_does_not_flip_the_classes(study, names, other):
    study.write("expression.csv", EXPRESSION.set_axis(names, axis=1))
    table = pd.DataFrame({other: names, "Sample ID": names[::-1], "group": CLASSES[::-1]})
    phenotype = study.write("samples.csv", table.to_csv(index=False)).load(column="group").design
    assert phenotype.classes == tuple(CLASSES)


def test_two_columns_of_sample_names_with_no_hint_are_refused(study):
    table = pd.DataFrame({"left": SAMPLES, "right": SAMPLES[::-1], "group": CLASSES})
    study.write("samples.csv", table.to_csv(index=False))
    assert "the columns left, right all name samples" in study.refusal(column="group")


def test_unknown_is_no_class_unless_asked_for(study):
    study.write("samples.csv", sheet(["Unknown", "Unknown", *CLASSES[2:]]))
    assert list(study.load().design.samples) == SAMPLES[2:]
    assert study.load(target="Unknown").design.values.tolist() == [1, 1] + [0] * 6


@pytest.mark.parametrize(
    "ending", ["_Aligned.sortedByCoord.out.bam", "/Aligned.out.bam", ".markdup.sorted.bam"]
)
def test_endings_of_alignment_files_are_no_part_of_a_name(study, ending):
    study.write("expression.csv", EXPRESSION.add_prefix("/runs/").add_suffix(ending))
    assert study.load().design.classes == tuple(CLASSES)


def test_rows_counted_from_zero_do_not_name_samples_counted_from_one(study):
    study.write("expression.csv", EXPRESSION.set_axis(range(1, 9), axis=1))
    assert "names none of the samples" in study.write("samples.csv", TABLE[["group"]]).refusal()


def test_sample_named_like_an_annotation_is_not_lost(study):
    study.write("expression.csv", EXPRESSION.rename(columns={"s8": "Total"}))
    study.write("samples.csv", sheet(samples=[*SAMPLES[:7], "Total"]))
    assert "expression.csv: the phenotype lists Total among the samples" in study.refusal()


@pytest.mark.parametrize(("delimiter", "mark"), [",.", ";,"])
def test_measure_with_three_decimals_follows_its_sheets_convention(study, delimiter, mark):
    measure = [1.234, 12.501, 250, 3.125, 7, 9.125, 100, 2.001]
    table = TABLE.assign(group=[str(value).replace(".", mark) for value in measure])
    study.write("samples.csv", table.to_csv(sep=delimiter, index=False))
    assert study.load().design.values.tolist() == measure


def test_no_dose_is_a_control(study):
    study.write("samples.csv", sheet(["0h", "24h"] * 4))
    assert study.load().design.target == "24h"


def test_geo_series_matrix_is_a_sheet(study):
    def line(field, cells):
        return "\t".join([field, *(f'"{cell}"' for cell in cells)]) + "\n"

    states, ages = [f"disease state: {name}" for name in CLASSES], ["age: 50"] * 8
    top = '!Series_title\t"A study"\n\n' + line("!Sample_title", SAMPLES)
    top += line("!Sample_geo_accession", [f"GSM{n}" for n in range(8)])
    top += line("!Sample_characteristics_ch1", states[:5] + ages[5:])
    top += line("!Sample_characteristics_ch1", ages[:5] + states[5:])
    table = line("ID_REF", [f"GSM{n}" for n in range(8)])
    text = f"{top}!series_matrix_table_begin\n{table}!series_matrix_table_end\n"
    design = study.write("samples.txt", text, instead_of="samples.csv").load().design
    assert (design.classes, list(design.columns)) == (tuple(CLASSES), ["disease state"])
    second = line("!Sample_characteristics_ch2", states[::-1])
    second += line("!Sample_characteristics_ch2", ["age: 3", "age: 4"] * 4) * 2
    study.write("samples.txt", text.replace(top, top + second))
    assert study.load(column="disease state_ch2").design.classes == tuple(CLASSES[::-1])
    assert study.load(column="age_ch2 2", treat_as="classes").design.classes == ("3", "4") * 4
