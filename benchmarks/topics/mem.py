"""Marker Enrichment Modeling: scoring against R, and the memory of a large build."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import constellation_report as cr
from benchmarks.harness import PEERS, Bench, rscript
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


def write_fcs(path: Path, cells: int, chunk: int = 200_000) -> None:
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
            np.column_stack(simulate(min(chunk, cells - first), first)).astype("<f4").tofile(file)


CASES = (scoring, large_build)
