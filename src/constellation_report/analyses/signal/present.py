"""The signal heatmap's part of a report: its tables, and the charts and data of its page."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from constellation_report.analyses.section import Figure, Section, Table
from constellation_report.analyses.signal import figures, text
from constellation_report.analyses.signal.result import (
    Differences,
    Matrices,
    SignalResult,
    describe_position,
)
from constellation_report.analyses.signal.scene import MOST_COLUMNS, Scene
from constellation_report.charts.chart import Chart
from constellation_report.charts.findings import draw_findings
from constellation_report.charts.palette import COLOURS
from constellation_report.charts.style import PHONE, page_style
from constellation_report.formats.names import unused
from constellation_report.stats.rows import Floats

_HEATMAP_WIDTH = 930
_CONTRAST_WIDTH = 1320
_CELLS = 4_000_000
"""That the page carries, for all signals together. Beyond it, neighbouring windows are averaged."""
_FEWEST_COLUMNS = 10
_MISSING = 255

_COLUMNS = {
    "target": ("Target", "The target's name"),
    "enriched_score": (
        "Strength",
        "The enriched score: the row's sum, weighted towards the target",
    ),
    "order_enriched": ("Row by score", "Its row, from 1 at the top, by falling enriched score"),
    "order_euclidean": (
        "Row, Euclidean",
        "Its row when rows of like shape and strength lie together",
    ),
    "order_closeness": (
        "Row, closeness",
        "Its row when rows with signal in nearby places lie together",
    ),
    "order_change": ("Row by change", "Its row by falling log2 ratio"),
    "order_custom": ("Row in own order", "Its row in the order that the setting order gives"),
    "order_value": ("Ordered by", "The number that the setting order goes by"),
    "group": ("Group", "Its group; every order keeps the rows of a group together"),
    "chrom": ("Chromosome", "Its chromosome"),
    "start": ("Start", "Its first base, counted from 0"),
    "end": ("End", "The base after its last"),
    "strand": ("Strand", "Its strand"),
    "alias": ("Other name", "Its gene's id or, for a transcript, its gene's name"),
    "change": ("Change", "Gained or lost if it passes the FDR or, with no replicates, is twofold"),
    "log2_ratio": ("log2 ratio", "The change in its mean signal: 1 is double, and −1 is half"),
    "t": ("t", "The log2 ratio over its standard error; empty without replicates"),
    "p": ("p", "The chance of so large a t if nothing had changed"),
    "fdr": ("FDR", "The share of false findings to expect among targets at least this strong"),
    "signal": ("Signal", "The signal's name"),
    "code": ("Code", "The number that stands for the category in the signal's matrix"),
    "category": ("Category", "The category's name"),
}
_WINDOW_COLUMNS = {
    "target": "The target's name",
    "*": "The signal in a window, from 5′ to 3′: u is upstream, t the body and d downstream",
}


def present(result: SignalResult) -> Section:
    scene, findings = Scene(result), text.findings(result)
    order = "custom" if result.own_order else result.settings.named_order or "enriched"
    design, headline = text.design_line(result), text.headline(result)
    summary = partial(draw_findings, findings, title="What the signal shows", subtitle=design)
    return Section(
        view="signal/view",
        title="Signal heatmap",
        design=design,
        headline=headline,
        findings=findings,
        tables=tuple(_tables(result)),
        figures=(
            *figures.figures(scene, order),
            Figure("signal_findings", "What the signal shows", headline, summary),
        ),
        charts=partial(_charts, scene, order),
        data=_page_data(scene, order),
        methods=text.methods(result),
        citations=text.citations(result),
        notices=result.matrices.notices + result.arrangement.notices,
        settings=text.settings_used(result),
    )


def _charts(scene: Scene, first: str) -> dict[str, Chart]:
    charts = {"selection": figures.selection_chart(scene, page_style(PHONE.width))}
    for suffix, style in (("", page_style(_HEATMAP_WIDTH)), (" narrow", PHONE)):
        charts[f"all{suffix}"] = figures.orders_chart(scene, style)
        for order in scene.result.arrangement.orders:
            charts[order + suffix] = figures.signals_chart(scene, scene.main, order, style)
        if scene.replicates:
            charts[f"replicates{suffix}"] = figures.signals_chart(
                scene, scene.replicates, first, style
            )
    if found := scene.result.differences:
        for suffix, style in (("", page_style(_CONTRAST_WIDTH)), (" narrow", PHONE)):
            charts[f"contrast{suffix}"] = figures.contrast_chart(scene, found, style)
    return charts


def _tables(result: SignalResult) -> Iterator[Table]:
    matrices, found = result.matrices, result.differences
    rows = result.arrangement.table(matrices.targets)
    if result.own_order and result.own_order.values is not None:
        rows["order_value"] = result.own_order.values
    if found:
        rows["change"] = found.changes
        shown = ("target", "log2_ratio", "fdr") if found.tested else ("target", "log2_ratio")
        yield _table(
            "signal_differences", "Targets: change in signal", found.table(matrices.targets), shown
        )
    brief = ("target", "enriched_score", "group", "change", "chrom", "start", "end", "strand")
    yield _table("signal_rows", "Targets: scores and row orders", rows, brief)
    yield from _matrix_tables(matrices)
    if codes := [(s.label, *pair) for s in matrices.signals for pair in enumerate(s.categories, 1)]:
        frame = pd.DataFrame(codes, columns=["signal", "code", "category"])
        yield _table("signal_categories", "The categories in the matrices", frame, ())


def _table(name: str, title: str, frame: pd.DataFrame, brief: tuple[str, ...]) -> Table:
    titles, meanings = ({column: _COLUMNS[column][n] for column in frame} for n in (0, 1))
    return Table(
        name, title, frame, meanings, titles=titles, brief=tuple(c for c in brief if c in frame)
    )


def _matrix_tables(matrices: Matrices) -> list[Table]:
    tables: dict[str, Table] = {}
    for signal in matrices.signals:
        # The name becomes part of a file's name, on file systems that ignore case too.
        safe = re.sub(r"[^\w.+ -]", "_", signal.name)[:60]
        name = f"signal_matrix.{safe}" if safe else "signal_matrix"
        name = unused(name, "{}_{}", lambda each: each.casefold() in tables)
        frame = matrices.frame(signal)
        frame.insert(0, "target", frame.index)
        title = f"{signal.label}: the matrix"
        tables[name.casefold()] = Table(name, title, frame, _WINDOW_COLUMNS, matrix=True)
    return list(tables.values())


def _page_data(scene: Scene, order: str) -> dict[str, Any]:
    """The `SignalData` of the view's script."""
    result, matrices = scene.result, scene.result.matrices
    arrangement, targets = result.arrangement, matrices.targets
    room = _CELLS // (len(targets) * len(scene.main))
    cuts = matrices.windows.cuts(min(max(room, _FEWEST_COLUMNS), MOST_COLUMNS))
    rest = "\n".join(targets["rest"].fillna("").str.replace("\n", " ")) if "rest" in targets else ""
    return {
        "order": order,
        "orders": list(text.order_titles(result).items()),
        "clauses": {name: text.order_clause(result, name) for name in arrangement.orders},
        "targets": len(targets),
        "located": "chrom" in targets,
        "rest": np.frombuffer(rest.encode(), np.uint8),
        "groups": [{"name": group.name, "colour": group.colour} for group in scene.groups],
        "changes": _changes(result.differences) if result.differences else None,
        "split_by_change": result.settings.groups == "change",
        "positions": [describe_position(matrices, n) for n in range(len(matrices.windows))],
        "cuts": cuts.tolist(),
        "signals": [
            {
                "label": shown.signal.label,
                "family": shown.family,
                "categories": shown.signal.categories,
                **one_byte_a_cell(scene.merged(shown.signal, cuts)),
            }
            for shown in scene.main
        ],
        "leading": scene.leading,
        "replicates": [shown.signal.label for shown in scene.replicates],
        "colours": {
            "selected": COLOURS["accent"],
            "rest": COLOURS["muted"],
            "marked": COLOURS["ink"],
        },
        "shift": text.overall_shift(result.differences) if result.differences else "",
        "readings": text.readings(result),
        "binning": text.binning(arrangement),
        "caveat": arrangement.closeness_caveat,
    }


def _changes(found: Differences) -> dict[str, Any]:
    words = ("Gained", "Lost") if found.tested else ("Twofold higher", "Twofold lower")
    kinds = [
        (change, f"{word} ({size:,})")
        for change, word in zip(("gained", "lost"), words, strict=True)
        if (size := found.size_of(change))
    ]
    return {"tested": found.tested, "kinds": kinds}


def one_byte_a_cell(values: Floats) -> dict[str, Any]:
    """Each cell as a code for one of 255 `levels`, or for a missing value after them.

    Where the values are too many to be exact, the levels crowd near zero and thin out away from
    it, so that a few huge cells do not cost the rest their precision.
    """
    missing = np.isnan(values)
    levels = np.unique(values[~missing])
    exact = len(levels) <= _MISSING
    if not exact:
        levels = _graded_levels(levels)
    codes = np.searchsorted((levels[1:] + levels[:-1]) / 2, values).astype(np.uint8)
    codes[missing] = _MISSING
    table = np.pad(levels, (0, _MISSING + 1 - len(levels)), constant_values=np.nan)
    return {"levels": table, "codes": codes, "exact": exact}


def _graded_levels(distinct: Floats) -> Floats:
    origin = np.clip(0, distinct[0], distinct[-1])
    unit = np.median(np.abs(distinct - origin)) / 2
    low, high = np.arcsinh((distinct[[0, -1]] - origin) / unit)
    step = (high - low) / (_MISSING - 3)
    steps = np.arange(np.floor(low / step), np.ceil(high / step) + 1)
    return origin + unit * np.sinh(steps * step)
