"""The command line: starting, many comparisons, building again, and the supplement."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import studies
from benchmarks.harness import RELEASE, Bench
from benchmarks.rows import Budget, Race, Row
from benchmarks.topics import signal

REPEATS = 7


def help_text(bench: Bench) -> Iterator[Row]:
    ours = bench.cli("--help", repeats=REPEATS)
    theirs = bench.command(sys.executable, "-c", "import pandas", repeats=REPEATS)
    yield Race("`--help`", ours.seconds, "Starting Python and importing pandas", theirs.seconds, 2)


def many_comparisons(bench: Bench) -> Iterator[Row]:
    classes, genes, sets = bench.size((30, 10_000, 1_000), (4, 2_000, 100))
    write_study(bench.scratch, classes, genes, sets)
    work = f"{classes} comparisons: {genes:,} genes, {4 * classes} samples, {sets:,} sets"
    alone = bench.cli("build", "--jobs", 1, "--out", "alone")
    together = bench.cli("build", "--force")
    released = bench.released("build", "--out", "released")
    if text_files(bench.scratch / "site") != text_files(bench.scratch / "alone"):
        raise RuntimeError("the site depends on --jobs")
    yield Budget(f"`build --jobs 1`, {work}", alone.seconds, "s")
    yield Race("The same on every core", together.seconds, RELEASE, released.seconds, 3)
    idle, start = bench.cli("build", repeats=REPEATS), bench.cli("--help", repeats=REPEATS)
    yield Budget(
        "The same with nothing changed, beside twice `--help`", idle.seconds, "s", 2 * start.seconds
    )
    yield Budget("`check` of the same", bench.cli("check").seconds, "s")
    for name, line in {"title": "title: Another", "top_n": "constellation: {top_n: 15}"}.items():
        with (bench.scratch / "project.yml").open("a") as settings:
            settings.write(f"{line}\n")
        edited = bench.cli("build").seconds
        yield Race(f"The same after editing `{name}`", edited, "A build", together.seconds, 1)


def many_comparisons_of_scores(bench: Bench) -> Iterator[Row]:
    """With no genes to test, a report holds about what it held in the last release."""
    classes, genes, sets = bench.size((30, 10_000, 1_000), (4, 2_000, 100))
    write_study(bench.scratch, classes, genes, sets)
    data, scores = bench.scratch / "data", studies.scores(sets, studies.phenotype(4 * classes))
    (data / "expression.csv").unlink()
    scores.to_csv(data / "scores.csv")
    ours, released = bench.cli("build"), bench.released("build", "--out", "released")
    work = f"{classes} comparisons from the scores of {sets:,} sets"
    yield Race(work, ours.seconds, RELEASE, released.seconds, 1)


def supplement(bench: Bench) -> Iterator[Row]:
    targets = bench.size(200_000, 2_000)
    (folder := bench.scratch / "comparisons" / "peaks").mkdir(parents=True)
    signal.write_study(folder, targets)
    seconds = []
    for run in (bench.released, bench.cli):
        run("build")
        seconds.append(run("supplement").seconds)
    yield Race(f"`supplement` of {targets:,} targets", seconds[1], RELEASE, seconds[0], 3)


def write_study(root: Path, classes: int, genes: int, sets: int) -> None:
    phenotype = studies.phenotype(4 * classes)
    (root / "data").mkdir()
    studies.expression(genes, phenotype).round(4).to_csv(root / "data" / "expression.csv")
    studies.write_gmt(studies.gene_sets(sets, genes), root / "data" / "sets.gmt")
    labels = [f"type{index % classes}" for index in range(4 * classes)]
    sheet = pd.DataFrame({"sample": phenotype.samples, "type": labels})
    sheet.to_csv(root / "data" / "samples.csv", index=False)
    (root / "project.yml").write_text("compare: each-against-rest\n")


def text_files(site: Path) -> dict[Path, bytes]:
    files = (file for file in site.rglob("*") if file.suffix in (".html", ".tsv", ".json"))
    return {file.relative_to(site): file.read_bytes() for file in files}


CASES = (help_text, many_comparisons, many_comparisons_of_scores, supplement)
