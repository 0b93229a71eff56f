"""Marker Enrichment Modeling: scoring against R, large builds, and comparing conditions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack

import constellation_report as cr
from benchmarks.harness import PEERS, RELEASE, Bench, rscript
from benchmarks.rows import Agreement, Budget, Race, Row

MARKERS = [f"CD{number}" for number in range(1, 41)]
POPULATIONS = 30
COFACTOR = 5


def simulate(
    cells: int, seed: int = 0, populations: int = POPULATIONS
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Mass-cytometry-like counts, (cells, markers), in populations of unequal size."""
    design, noise = np.random.default_rng(0), np.random.default_rng(seed + 1)
    shape = (populations, len(MARKERS))
    levels = (design.uniform(2, 5, shape) * (design.random(shape) < 0.3)).astype(np.float32)
    shares = design.dirichlet(np.full(populations, 2.0))
    codes = noise.choice(populations, cells, p=shares).astype(np.int32)
    spread = noise.standard_normal((cells, len(MARKERS)), np.float32) / 2
    return np.maximum(COFACTOR * np.sinh(levels[codes] + spread), np.tanh(spread)), codes


def scoring(bench: Bench) -> Iterator[Row]:
    peer = rscript()
    cells = bench.size(1_000_000, 50_000)
    values, codes = simulate(cells)
    values.T.astype(np.float64).tofile(bench.scratch / "values")
    codes.tofile(bench.scratch / "codes")
    frame = pd.DataFrame(values.astype(np.float64), columns=MARKERS).assign(cluster=codes)
    ours = bench.time(lambda: cr.mem(frame, cofactor=COFACTOR, jobs=1))
    script = PEERS / "mem_quartiles.R"
    theirs = bench.peer_seconds(peer, script, "values", "codes", len(MARKERS), COFACTOR, "scores")
    scores = np.fromfile(bench.scratch / "scores").reshape(POPULATIONS, -1)
    yield Race(
        f"MEM scores: {cells:,} cells, {len(MARKERS)} markers, {POPULATIONS} populations",
        ours.seconds,
        "R `quantile` of each population and its complement",
        theirs,
        30,
        Agreement.of(ours.value.scores, scores, 1e-9),
    )


def large_build(bench: Bench) -> Iterator[Row]:
    cells = bench.size(10_000_000, 200_000)
    folder = bench.scratch / "comparisons" / "large"
    folder.mkdir(parents=True)
    write_fcs(folder / "cells.fcs", cells)
    run = bench.cli("build")
    work = f"MEM `build`: {cells:,} cells by {len(MARKERS)} markers from FCS"
    yield Budget(work, run.seconds, "s")
    yield Budget(f"{work}, peak memory", run.peak_gb, "GB", 2 * cells * len(MARKERS) * 4 / 1e9 + 1)


def conditions(bench: Bench) -> Iterator[Row]:
    files, cells = bench.size((40, 250_000), (6, 20_000))
    folder = bench.scratch / "comparisons" / "donors"
    (folder / "cells").mkdir(parents=True)
    for donor in range(files):
        write_fcs(folder / "cells" / f"{donor}.fcs", cells, seed=donor)
    (folder / "comparison.yml").write_text("mem: {population: cluster, cofactor: 5}")
    alone, released = bench.cli("build"), bench.released("build", "--out", "old")
    sheet = pd.DataFrame(
        {
            "file": [f"{n}.fcs" for n in range(files)],
            "condition": np.resize(["healthy", "sick"], files),
        }
    )
    sheet.to_csv(folder / "samples.csv", index=False)
    compared = bench.cli("build", "--force")
    work = f"MEM `build`: {files} files of {cells:,} cells by {len(MARKERS)} markers"
    yield Race(work, alone.seconds, RELEASE, released.seconds, 1 / 1.1)
    yield Budget(
        "The same with two conditions, over MEM alone",
        compared.seconds / alone.seconds,
        "×",
        bench.size(1.5, None),
    )
    yield Budget("The same, peak memory", compared.peak_gb, "GB", 4)


def genes(bench: Bench) -> Iterator[Row]:
    cells, width = bench.size((50_000, 20_000), (2_000, 2_000))
    random = np.random.default_rng(0)
    rates = random.lognormal(-4, 1.7, width) * (1 + 30 * (random.random((10, width)) < 0.005))
    block = csr_matrix(random.poisson(rates[np.arange(1000) % 10]).astype(np.float32))
    kinds = pd.DataFrame({"cell_type": np.arange(cells) % 10}).rename(index=str)
    data = AnnData(
        vstack([block] * (cells // 1000)),
        kinds,
        pd.DataFrame(index=[f"G{n}" for n in range(width)]),
    )
    seconds = bench.time(lambda: cr.mem(data, jobs=1), repeats=1).seconds
    yield Budget(f"MEM from the raw counts of {cells:,} cells by {width:,} genes", seconds, "s")


def write_fcs(path: Path, cells: int, chunk: int = 200_000, seed: int = 0) -> None:
    """An FCS 3.1 file with a cluster channel, written in pieces."""
    names, start = [*MARKERS, "cluster"], 8192
    keywords = {
        **{"$BEGINDATA": start, "$ENDDATA": start + 4 * cells * len(names) - 1, "$TOT": cells},
        **{"$PAR": len(names), "$DATATYPE": "F", "$BYTEORD": "1,2,3,4", "$MODE": "L"},
        **{f"$P{n}N": name for n, name in enumerate(names, 1)},
        **{f"$P{n}B": 32 for n in range(1, len(names) + 1)},
    }
    text = "/" + "".join(f"{key}/{value}/" for key, value in keywords.items())
    header = "FCS3.1    " + "".join(f"{offset:8}" for offset in (58, 57 + len(text), 0, 0, 0, 0))
    with path.open("wb") as file:
        file.write((header + text).ljust(start).encode())
        for first in range(0, cells, chunk):
            np.column_stack(simulate(min(chunk, cells - first), first + seed)).astype("<f4").tofile(
                file
            )


CASES = (scoring, large_build, conditions, genes)
