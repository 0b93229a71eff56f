"""The signal matrix beside deepTools, distances and clustering beside SciPy, and whole builds."""

import sys
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pybigtools
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from benchmarks.harness import RELEASE, Bench, program
from benchmarks.rows import Agreement, Budget, Race, Row
from constellation_report.stats.ordering import complete_linkage
from constellation_report.stats.row_distances import (
    closeness_distances,
    euclidean,
    occupancy,
)

CHROMOSOMES = 10
BASES_A_TARGET = 10_000
LONGEST_CHROMOSOME = 20_000_000
MATRIX_SCRIPT = """
import numpy, constellation_report
numpy.save("ours.npy", constellation_report.signal_matrix("signal.bw", "targets.bed"))
"""


def write_study(folder: Path, targets: int, signals: Sequence[str] = ("signal.bw",)) -> None:
    """A noisy track of intervals about 50 bases long, with a peak of some size at each target."""
    rng = np.random.default_rng(targets)
    each = targets // CHROMOSOMES
    length = min((each + 2) * BASES_A_TARGET, LONGEST_CHROMOSOME)
    places = {
        f"chr{n + 1}": np.sort(rng.integers(BASES_A_TARGET, length - BASES_A_TARGET, each))
        for n in range(CHROMOSOMES)
    }

    def intervals() -> Iterator[tuple[str, int, int, float]]:
        for chrom, sites in places.items():
            edges = np.unique(rng.integers(0, length, length // 50))
            nearest = np.searchsorted((sites[1:] + sites[:-1]) / 2, edges[:-1])
            offsets = (edges[:-1] - sites[nearest]) / rng.uniform(200, 1500, each)[nearest]
            depth = rng.poisson(0.4 + rng.gamma(1, 10, each)[nearest] * np.exp(-(offsets**2)))
            yield from zip(repeat(chrom), edges.tolist(), edges[1:].tolist(), (depth / 4).tolist())

    folder.mkdir(parents=True, exist_ok=True)
    for name in signals:
        pybigtools.open(str(folder / name), "w").write(dict.fromkeys(places, length), intervals())
    lines = [
        f"{chrom}\t{site}\t{site + 1}\t{chrom}_{n}\t0\t{'+-'[n % 2]}\n"
        for chrom, sites in places.items()
        for n, site in enumerate(sites)
    ]
    (folder / "targets.bed").write_text("".join(rng.permutation(lines)))


def compute_matrix(bench: Bench, folder: Path, signals: Sequence[str], one_in: int) -> float:
    """deepTools' seconds for all targets, from those for the first few: it takes each in turn."""
    lines = (folder / "targets.bed").read_text().splitlines(keepends=True)
    (bench.scratch / "some.bed").write_text("".join(lines[: len(lines) // one_in]))
    options = [
        "-R",
        "some.bed",
        "-a",
        "5000",
        "-b",
        "5000",
        "-bs",
        "50",
        "--missingDataAsZero",
        "-p",
        "1",
        "-o",
        "m.gz",
    ]
    tracks = [folder / name for name in signals]
    command = program("computeMatrix")
    start = bench.command(command, "--version").seconds
    return start + one_in * (
        bench.command(command, "reference-point", *options, "-S", *tracks).seconds - start
    )


def matrix(bench: Bench) -> Iterator[Row]:
    """Both are whole processes on one core, from the same two files to a matrix on disk."""
    program("computeMatrix")
    targets = bench.size(20_000, 2_000)
    write_study(bench.scratch, targets)
    ours = bench.command(sys.executable, "-c", MATRIX_SCRIPT, repeats=2)
    theirs = compute_matrix(bench, bench.scratch, ["signal.bw"], 10)
    expected = pd.read_csv(bench.scratch / "m.gz", sep="\t", header=None, skiprows=1).iloc[:, 6:]
    yield Race(
        f"Signal matrix: {targets:,} targets by 200 windows from a bigWig",
        ours.seconds,
        "deepTools computeMatrix, scaled up from a tenth of the targets",
        theirs,
        10,
        Agreement.of(np.load(bench.scratch / "ours.npy")[: len(expected)], expected, 1e-6),
    )


def conditions(bench: Bench) -> Iterator[Row]:
    """Ours also tests each target and clusters the rows twice. Both have one core."""
    plot_heatmap = program("plotHeatmap")
    targets, project = bench.size(20_000, 2_000), bench.scratch / "project"
    samples = [f"{kind}_{n}" for kind in ("wt", "ko") for n in (1, 2, 3)]
    tracks = [f"signal.{name}.bw" for name in samples]
    write_study(project, targets, tracks)
    sheet = "".join(f"{name},{name[:2]}\n" for name in samples)
    (project / "samples.csv").write_text("sample,genotype\n" + sheet)
    ours = bench.cli("build", project, "--jobs", "1")
    theirs = compute_matrix(bench, project, tracks, 40)
    theirs += bench.command(plot_heatmap, "-m", "m.gz", "-o", "m.png").seconds
    work = f"Signal build: six bigWigs over {targets:,} targets"
    peer = "deepTools computeMatrix, scaled up from a fortieth of the targets, and plotHeatmap"
    yield Race(work, ours.seconds, peer, theirs, 10)
    yield Budget(f"{work}, memory", ours.peak_gb, "GB", 2)


def closeness(bench: Bench) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    values = rng.gamma(1, size=(2_000, 200)) * (rng.random((2_000, 200)) < 0.2)
    ours = bench.time(lambda: closeness_distances(occupancy(values)))
    cells = [np.flatnonzero(row) for row in values]
    plain = [np.abs(cells[0][:, None] - other).mean() for other in cells[1:]]
    yield Race(
        "Closeness distances: 2,000 rows by 200 windows",
        ours.seconds,
        "SciPy's Euclidean pdist",
        bench.time(lambda: pdist(values)).seconds,
        2,
        Agreement.of(ours.value[: len(plain)], plain, 1e-9),
    )


def clustering(bench: Bench) -> Iterator[Row]:
    rows = bench.size(10_000, 6_000)
    values = np.random.default_rng(0).gamma(1, size=(rows, 200))
    ours = bench.time(lambda: complete_linkage(euclidean(values), rows), repeats=1)
    theirs = bench.time(lambda: linkage(pdist(values), "complete"), repeats=1)
    yield Race(
        f"Euclidean clustering: {rows:,} rows by 200 windows",
        ours.seconds,
        "SciPy's pdist and linkage",
        theirs.seconds,
        2,
        Agreement.of(ours.value, theirs.value, 1e-9),
    )


def builds(bench: Bench) -> Iterator[Row]:
    for targets in bench.size((20_000, 200_000), (2_000,)):
        project = bench.scratch / str(targets)
        write_study(project / "comparisons" / "peaks", targets)
        built = bench.cli("build", project)
        work = f"Signal build with all three orders: {targets:,} targets by 200 windows"
        page = project / "site" / "peaks" / "index.html"
        if targets == 20_000:
            before = bench.released("build", project, "--out", "before")
            yield Race(work, built.seconds, RELEASE, before.seconds, 3)
            yield Budget(
                f"{work}, memory over {RELEASE}'s", built.peak_gb / before.peak_gb, "times", 0.5
            )
        else:
            yield Budget(work, built.seconds, "s")
        yield Budget(f"{work}, memory", built.peak_gb, "GB", 4)
        yield Budget(f"{work}, page", page.stat().st_size / 1e6, "MB")


CASES = (matrix, conditions, closeness, clustering, builds)
