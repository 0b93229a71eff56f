"""Every reader, writer, function and command on a tiny input, a usual one and ten times that."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import constellation_report as cr
from benchmarks import studies
from benchmarks.harness import Bench, program
from benchmarks.rows import Growth, Row
from benchmarks.topics import mem, signal
from constellation_report.formats.bed import open_bed
from constellation_report.formats.cells import CellTable
from constellation_report.formats.fcs import open_fcs
from constellation_report.formats.gmt import read_gene_sets
from constellation_report.formats.gtf import read_gtf
from constellation_report.formats.matrix import read_matrix
from constellation_report.formats.table import open_table
from constellation_report.formats.tsv import tsv_chunks
from constellation_report.formats.xlsx import workbook_bytes

GENES = 20_000
Tasks = Mapping[str, Callable[[], object]]


def formats(bench: Bench) -> Iterator[Row]:
    """Readers and writers."""
    for prepare in (_tables, _gene_sets, _intervals, _cells):
        yield from _grown(bench, prepare)


def functions(bench: Bench) -> Iterator[Row]:
    """The Python API, on one core."""
    with warnings.catch_warnings(action="ignore", category=cr.InputWarning):
        yield from _grown(bench, _functions)


def commands(bench: Bench) -> Iterator[Row]:
    """The commands, in the order of use."""
    yield from _grown(bench, partial(_commands, bench), repeats=1)


def _grown(
    bench: Bench, prepare: Callable[[Path, float], Tasks], repeats: int = 2
) -> Iterator[Row]:
    """`prepare` makes inputs of some multiple of the usual size, by which the tasks are named."""
    seconds = defaultdict(list)
    for scale in bench.size((0.01, 1, 10), (0.01, 0.03, 0.3)):
        folder = bench.scratch / str(scale)
        folder.mkdir(exist_ok=True)
        for work, task in prepare(folder, scale).items():
            seconds[work].append(bench.time(task, repeats).seconds)
    yield from (Growth(work, times) for work, times in seconds.items())


def _tables(folder: Path, scale: float) -> Tasks:
    table = studies.expression(int(6000 * scale), studies.phenotype(60)).round(4)
    named = table.reset_index()
    table.to_csv(folder / "a.tsv", sep="\t")
    table.to_csv(folder / "a.csv.gz", sep=";", decimal=",", compression={"method": "gzip"})
    table.T.to_csv(folder / "turned.csv")
    (folder / "a.xlsx").write_bytes(workbook_bytes({"a": named}))
    return {
        "Read 6,000 genes × 60 samples: TSV": partial(read_matrix, folder / "a.tsv"),
        "The same, gzipped, with decimal commas": partial(read_matrix, folder / "a.csv.gz"),
        "The same, with samples in rows": partial(read_matrix, folder / "turned.csv"),
        "The same, XLSX": partial(read_matrix, folder / "a.xlsx"),
        "Write the same as TSV": lambda: list(tsv_chunks(named)),
        "Write 12 of its columns as XLSX": lambda: workbook_bytes({"a": named.iloc[:, :12]}),
    }


def _gene_sets(folder: Path, scale: float) -> Tasks:
    studies.write_gmt(studies.gene_sets(int(3000 * scale), GENES), folder / "a.gmt")
    sets = [line.split("\t") for line in (folder / "a.gmt").read_text().splitlines()]
    pd.DataFrame(sets).T.to_csv(folder / "a.gmx", sep="\t", header=False, index=False)
    return {
        "Read 3,000 gene sets: GMT": partial(read_gene_sets, folder / "a.gmt"),
        "The same, GMX": partial(read_gene_sets, folder / "a.gmx"),
    }


def _intervals(folder: Path, scale: float) -> Tasks:
    bins = (f"chr1\t{10 * n}\t{10 * n + 10}\t{n % 7 / 2}\n" for n in range(int(1e6 * scale)))
    (folder / "a.bedgraph").write_text("".join(bins))
    exon = 'chr1\tx\texon\t{0}1\t{0}9\t.\t+\t.\tgene_id "G{1}"; transcript_id "T{1}.{2}";\n'
    exons = (exon.format(n + 1, n // 30, n % 3) for n in range(int(1e5 * scale)))
    (folder / "a.gtf").write_text("".join(exons))
    return {
        "Read 1,000,000 lines of bedGraph": lambda: list(
            open_bed(folder / "a.bedgraph").batches(text={}, numbers={"value": 4})
        ),
        "Read 100,000 exons of GTF": partial(read_gtf, folder / "a.gtf", "gene", ["gene_name"]),
    }


def _cells(folder: Path, scale: float) -> Tasks:
    cells = int(50_000 * scale)
    mem.write_fcs(folder / "a.fcs", cells)
    _cell_frame(cells).to_csv(folder / "cells.csv", index=False)
    markers = range(len(mem.MARKERS))
    return {
        "Read 50,000 cells × 40 markers: FCS": lambda: open_fcs(folder / "a.fcs")[0].read(
            [40], markers
        ),
        "The same, CSV": lambda: CellTable(open_table(folder / "cells.csv")).read([40], markers),
    }


def _cell_frame(cells: int) -> pd.DataFrame:
    values, codes = mem.simulate(cells)
    return pd.DataFrame(values, columns=mem.MARKERS).assign(cluster=codes)


def _functions(folder: Path, scale: float) -> Tasks:
    phenotype, sets = studies.phenotype(60), int(3000 * scale)
    labels = pd.Series(phenotype.values, phenotype.samples)
    expression, scores = studies.expression(GENES, phenotype), studies.scores(sets, phenotype)
    studies.write_gmt(studies.gene_sets(sets, GENES), gmt := folder / "sets.gmt")
    signal.write_study(folder, int(5000 * scale))
    make_matrix = partial(cr.signal_matrix, folder / "signal.bw", folder / "targets.bed")
    cells = _cell_frame(int(100_000 * scale))
    return {
        "`ssgsea`: 3,000 sets × 60 samples": partial(cr.ssgsea, expression, gmt, jobs=1),
        "`rank_gene_sets` of those": partial(cr.rank_gene_sets, scores, labels, jobs=1),
        "`constellation` of those": partial(cr.constellation, scores, labels, gmt, jobs=1),
        "`signal_matrix`: 5,000 targets": make_matrix,
        "`order_rows` of those, by closeness": partial(
            cr.order_rows, make_matrix(), "closeness", jobs=1
        ),
        "`mem`: 100,000 cells": partial(cr.mem, cells, cofactor=mem.COFACTOR, jobs=1),
    }


def _commands(bench: Bench, folder: Path, scale: float) -> Tasks:
    phenotype, sets = studies.phenotype(60), studies.gene_sets(int(3000 * scale), GENES)
    project, remote = folder / "project", folder / "remote"
    expression = studies.expression(GENES, phenotype)
    inputs = studies.write_comparison(project, "expression", expression, phenotype, sets)
    labels = " ".join(np.where(phenotype.values, "treated", "control"))
    (folder / "a.cls").write_text(f"60 2 1\n# treated control\n{labels}\n")
    bench.command(program("git"), "init", "--bare", remote)
    flags = {"input.gct": inputs / "expression.tsv", "input.cls": folder / "a.cls"}
    flags["gene.sets"] = inputs / "sets.gmt"
    commands = {
        "`check`: 20,000 genes × 60 samples × 3,000 sets": ["check", project],
        "`build` of that": ["build", project],
        "`supplement` of that site": ["supplement", project],
        "`publish` of that site, to a folder": ["publish", project, "--yes", "--remote", remote],
        "`run` on the same files": [
            *("run", "--out", folder / "run"),
            *(f"--{flag}.file={path}" for flag, path in flags.items()),
        ],
    }
    return {work: partial(bench.cli, *arguments) for work, arguments in commands.items()}


CASES = (formats, functions, commands)
