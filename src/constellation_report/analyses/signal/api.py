"""Signal matrices and their row orders from Python."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike, NDArray

from constellation_report.analyses.signal.compute import (
    METRICS,
    ScoredRows,
    clustered_order,
    found_groups,
    link_cells,
    ranked_order,
)
from constellation_report.analyses.signal.figures import signals_chart
from constellation_report.analyses.signal.placing import lay_out
from constellation_report.analyses.signal.read import (
    require_signals,
    signal_matrices,
    with_landmarks,
)
from constellation_report.analyses.signal.ready_made import (
    ReadyMade,
    combine,
    read_ready_made,
    window_columns,
)
from constellation_report.analyses.signal.result import (
    Arrangement,
    Groups,
    Matrices,
    Order,
    OwnOrder,
    SignalResult,
    labelled_groups,
)
from constellation_report.analyses.signal.scene import Scene
from constellation_report.analyses.signal.settings import ORDERS, SignalSettings
from constellation_report.analyses.signal.sources import Source
from constellation_report.analyses.signal.targets import (
    limit_targets,
    listed_ranks,
    named,
    read_targets,
    target_notices,
)
from constellation_report.charts.chart import Chart
from constellation_report.charts.style import NOTEBOOK, Style
from constellation_report.errors import InputError
from constellation_report.formats.intervals import (
    IntervalFrame,
    checked_strands,
    is_spliced,
    split_blocks,
)
from constellation_report.notices import Notice, announce, count, examples
from constellation_report.project.settings import validated
from constellation_report.runtime.workers import Workers, open_workers
from constellation_report.stats.ordering import link_rows
from constellation_report.stats.row_distances import condensed
from constellation_report.stats.rows import Floats, Indices

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]
PairDistance = Callable[[Floats, Floats], float]
LinkFunction = Callable[[Floats], ArrayLike]


@dataclass(frozen=True, repr=False)
class SignalMatrix:
    """The signal around each target. In a notebook it shows its heatmap."""

    matrices: Matrices

    @property
    def frame(self) -> pd.DataFrame:
        """(targets, windows) of the first signal, in the order of the targets."""
        return self.matrices.frame(self.matrices.signals[0])

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """Every signal's matrix, by its name."""
        return {signal.name: self.matrices.frame(signal) for signal in self.matrices.signals}

    @property
    def targets(self) -> pd.DataFrame:
        """Each target's name and place."""
        return self.matrices.targets.drop(columns=["anchor", "rest"], errors="ignore")

    @property
    def categories(self) -> dict[str, tuple[str, ...]]:
        """What the values 1, 2 and so on stand for, in each signal that holds categories."""
        return {each.name: each.categories for each in self.matrices.signals if each.categories}

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.matrices.notices

    def chart(self, style: Style = NOTEBOOK) -> Chart:
        """The heatmap, with its rows by enriched score."""
        return order_rows(self, groups=1).chart(style)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return self.chart()._repr_mimebundle_()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.array(self.matrices.signals[0].values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        rows, columns = self.matrices.signals[0].values.shape
        return f"<SignalMatrix of {count(rows, 'target')} by {count(columns, 'window')}>"


@dataclass(frozen=True, repr=False)
class RowOrder:
    """One order of a matrix's rows. In a notebook it shows the heatmap in that order."""

    matrices: Matrices
    arrangement: Arrangement

    @property
    def positions(self) -> NDArray[np.intp]:
        """The rows from top to bottom, for `frame.iloc`."""
        return self._order.rows

    @property
    def names(self) -> list[str]:
        """The targets from top to bottom."""
        return self.matrices.targets["name"].iloc[self.positions].tolist()

    @property
    def table(self) -> pd.DataFrame:
        """Each target's enriched score, place and group, in the order of the targets."""
        return self.arrangement.table(self.matrices.targets)

    @property
    def binned(self) -> bool:
        """Whether the rows were too many to cluster one by one."""
        return self._order.binned

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.matrices.notices + self.arrangement.notices

    def chart(self, style: Style = NOTEBOOK) -> Chart:
        (name,) = self.arrangement.orders
        own = OwnOrder(self._order.ranks)
        scene = Scene(SignalResult(self.matrices, self.arrangement, own_order=own))
        return signals_chart(scene, scene.main, name, style)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return self.chart()._repr_mimebundle_()

    @property
    def _order(self) -> Order:
        return next(iter(self.arrangement.orders.values()))

    def __repr__(self) -> str:
        return f"<RowOrder of {count(len(self.positions), 'target')}>"


def signal_matrix(
    signal: Table | Mapping[str, Table],
    targets: Table,
    *,
    anchor: str = "auto",
    extend: int | Sequence[int] = 5000,
    window: int | None = None,
    mean_mode: str = "auto",
    value_column: int | str | None = None,
    mapping_column: int | str | None = None,
    background: float | None = None,
    target_ratio: float | None = None,
    body_windows: int | None = None,
    keep: Sequence[float] = (0, 1),
    smooth: bool = False,
    feature: str = "gene",
    exclude: str | os.PathLike[str] | None = None,
) -> SignalMatrix:
    """The signal in windows around each target (Gu et al. 2018).

    Parameters
    ----------
    signal
        A file as a project would hold it, or a DataFrame with `chrom`, `start` and `end` in BED's
        coordinates and perhaps `value`. Several signals go in a mapping by name.
    targets
        A file, or a DataFrame with `chrom`, `start` and `end`, and perhaps `name` and `strand`.
    anchor
        Where the targets are lined up: `start`, `end`, `center`, `summit` or `body`. `auto` takes
        a peak's summit, the centre of a region with no strand, and the 5′ end of a gene.
    extend
        The bases to show either side, or upstream and downstream.
    window
        The bases in a window. By default, a hundredth of the extension.
    mean_mode
        How a window gets its value: `w0`, `coverage`, `weighted`, `absolute`, `pooled` or
        `categorical`. `auto` goes by the kind of signal.
    value_column
        The column of values: its number from 1 or, in a DataFrame, its name.
    mapping_column
        A column that names the only target for which each interval counts.
    background
        The value of a window that no interval touches. By default 0, or NaN for measured sites.
    target_ratio
        With `anchor="body"`, the body's share of the columns.
    body_windows
        With `anchor="body"`, the number of windows in the body.
    keep
        Clip the cells to these two quantiles.
    smooth
        Smooth each row, and fill its missing cells.
    feature
        What the targets of a GTF or GFF3 file are: `gene` or `transcript`.
    exclude
        A BED file of regions to ignore.

    Returns
    -------
    SignalMatrix
        Its `frame` has a row for each target and a column for each window, and `frames` has that
        of every signal. A notebook shows its heatmap.

    Examples
    --------
    >>> import pandas as pd
    >>> import constellation_report as cr
    >>> track = pd.DataFrame([("chr1", 90, 100, 2), ("chr1", 100, 110, 6)])
    >>> peaks = pd.DataFrame({"chrom": ["chr1"], "start": [80], "end": [120], "name": ["a"]})
    >>> cr.signal_matrix(track, peaks, extend=20, window=10).frame.loc["a"].tolist()
    [0.0, 2.0, 6.0, 0.0]
    """
    options = {
        "anchor": anchor,
        "extend": extend,
        "window": window,
        "mean_mode": mean_mode,
        "background": background,
        "target_ratio": target_ratio,
        "body_windows": body_windows,
        "keep": keep,
        "smooth": smooth,
        "feature": feature,
    }
    settings = validated(SignalSettings, options)
    columns = {"value_column": value_column, "mapping_column": mapping_column}
    rows, noted = (
        read_targets({"": Path(targets)}, settings)
        if _is_path(targets)
        else (_frame_targets(targets), [])
    )
    placement = lay_out(rows, settings, Path(exclude) if exclude else None)
    signals = signal if isinstance(signal, Mapping) and signal else {"": signal}
    sources = []
    for name, table in signals.items():
        if _is_path(table):
            sources.append(
                Source(str(name), Path(table), validated(SignalSettings, options | columns))
            )
        else:
            origin = f"signal {name}".strip()
            intervals = _frame_intervals(table, origin, value_column, mapping_column, settings)
            sources.append(Source(str(name), origin, settings, intervals=intervals))
    matrices = with_landmarks(signal_matrices(placement, sources, Workers()), settings)
    notices = (*noted, *matrices.notices, *target_notices(placement.targets))
    announce(notices)
    return SignalMatrix(replace(matrices, notices=notices))


def order_rows(
    matrix: SignalMatrix | Table | np.ndarray,
    order: str | Sequence[str] = "enriched",
    *,
    distance: str | PairDistance | None = None,
    linkage: str | Callable[[Floats], ArrayLike] = "complete",
    groups: int | Sequence[object] | pd.Series | Mapping[str, object] | None = None,
    order_by: str | Sequence[str] | None = None,
    jobs: int | None = None,
) -> RowOrder:
    """Order the rows of a signal matrix, from the top of the heatmap to its bottom.

    Parameters
    ----------
    matrix
        The result of `signal_matrix`, or a DataFrame, array or file with the columns `u1..`
        (upstream), `t1..` (body) and `d1..` (downstream).
    order
        `enriched`, `euclidean`, `closeness`, or a list of target names.
    distance
        A function of two rows, or the name of one of SciPy's metrics, to cluster by instead.
    linkage
        The name of one of SciPy's methods, or a function from condensed distances to a linkage
        matrix.
    groups
        A number for k-means, one label a row, or labels by target name.
    order_by
        The signal or signals that decide the order. By default, all of them.
    jobs
        The number of cores to use. By default, all of them.

    Returns
    -------
    RowOrder
        Its `names` and `positions` run from top to bottom, and its `table` has each target's
        score, place and group. A notebook shows the heatmap in this order.

    Examples
    --------
    >>> import pandas as pd
    >>> import constellation_report as cr
    >>> matrix = pd.DataFrame({"u1": [1, 5], "d1": [0, 4]}, index=["weak", "strong"])
    >>> cr.order_rows(matrix).names
    ['strong', 'weak']
    """
    k = groups if pd.api.types.is_scalar(groups) else None
    method = "complete" if callable(linkage) else linkage
    settings = validated(
        SignalSettings, {"linkage": method, "groups": k, "order_by": order_by or ()}
    )
    if settings.groups == "change":
        cause = "change needs the conditions of a project."
        raise InputError(cause, "Give a number, or a label for each target.", setting="groups")
    matrices = _matrices(matrix, settings)
    known = {signal.name: signal for signal in matrices.signals}
    require_signals(settings.order_by, list(known))
    scored = ScoredRows([known[n] for n in settings.order_by] or matrices.signals, matrices.windows)
    split, notices = _groups(groups, scored, matrices.targets)
    name = order.lower() if isinstance(order, str) and distance is None else "custom"
    if distance is not None or name in METRICS:
        metric = name if distance is None else distance
        joining = linkage if callable(linkage) else settings.linkage
        with open_workers(jobs) as workers:
            link = partial(_link, metric, joining, workers)
            found = clustered_order(scored, split, link, by_closeness=metric == "closeness")
        if name == "closeness" and scored.closeness_caveat:
            notices.append(Notice(scored.closeness_caveat))
    elif not isinstance(order, str):
        ranks, unmatched = listed_ranks([str(n) for n in order], matrices.targets, "order")
        found, notices = ranked_order(ranks, split), notices + unmatched
    elif name == "enriched":
        found = scored.order(split)
    else:
        fix = f"Use {', '.join(ORDERS)} or a list of target names."
        raise InputError(f"there is no order {order}.", fix, setting="order")
    announce(notices if isinstance(matrix, SignalMatrix) else [*matrices.notices, *notices])
    return RowOrder(
        matrices,
        Arrangement(scored.scores, split, {name: found}, tuple(notices), basis=scored.labels),
    )


def _is_path(value: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike)


def _matrices(matrix: Any, settings: SignalSettings) -> Matrices:
    if isinstance(matrix, SignalMatrix):
        return matrix.matrices
    if _is_path(matrix):
        read = read_ready_made(Path(matrix), settings)
    else:
        read = _frame_matrix(matrix, settings)
    return with_landmarks(combine({"": read}, settings), settings)


def _groups(groups: Any, scored: ScoredRows, targets: pd.DataFrame) -> tuple[Groups, list[Notice]]:
    if groups is None and "group" in targets:
        return labelled_groups(targets["group"]), []
    if pd.api.types.is_scalar(groups):
        return found_groups(scored, int(groups or 1))
    labels = pd.Series(groups)
    keys = labels.index.astype(str)
    by_name = isinstance(groups, Mapping) or not pd.api.types.is_integer_dtype(labels.index)
    if by_name and keys.tolist() != targets["name"].tolist():
        if not (keys.is_unique and targets["name"].isin(keys).any()):
            cause = (
                f"the labels are not indexed by the targets' names, once each: {examples(keys, 3)}."
            )
            raise InputError(cause, "Index them so, or give a plain list.", setting="groups")
        labels = labels.set_axis(keys).reindex(targets["name"])
    if len(labels) != len(targets):
        cause = f"there are {len(labels):,} labels for {len(targets):,} targets."
        raise InputError(cause, "Give one label a target.", setting="groups")
    return labelled_groups(labels), []


def _link(
    metric: str | PairDistance,
    method: str | LinkFunction,
    workers: Workers,
    cells: NDArray,
    rows: Indices,
) -> Floats:
    """As `link_cells`, but the distance or the method may be the user's own."""
    from scipy.cluster.hierarchy import is_valid_linkage
    from scipy.spatial.distance import pdist

    size = len(rows)
    if not (isinstance(metric, str) and metric in METRICS):
        distances = pdist(cells[rows], metric)
    elif isinstance(method, str):
        return link_cells(metric, method, workers, cells, rows)
    else:
        distances = condensed(METRICS[metric](cells[rows]), size, workers)
    if not (np.isfinite(distances) & (distances >= 0)).all():
        raise InputError(
            "it is negative or not a finite number for some pairs of rows.",
            "Define it for rows that are constant or have missing cells.",
            setting="distance",
        )
    if isinstance(method, str) or size < 2:
        return link_rows(distances, size, str(method))
    merges = np.asarray(method(distances), dtype=np.float64)
    if not is_valid_linkage(merges) or len(merges) != size - 1:
        cause = f"it did not return a linkage matrix for {size:,} rows."
        raise InputError(cause, "Return what SciPy's linkage does.", setting="linkage")
    return merges


def _frame_targets(frame: Any) -> pd.DataFrame:
    source = IntervalFrame(_table(frame, "targets"), "targets")
    limit_targets(len(frame), source.origin)
    targets = source.places()
    if name := source.find("name"):
        targets["name"] = source.text(name).astype(object)
    elif not pd.api.types.is_numeric_dtype(frame.index):
        targets["name"] = [str(label) for label in frame.index]
    if strand := source.find("strand"):
        cells = pd.Series(source.text(strand).astype(object))
        targets["strand"] = checked_strands(cells, source.origin, source.lines)
    if summit := source.find("summit"):
        targets["summit"] = pd.to_numeric(frame.iloc[:, summit - 1], errors="coerce").to_numpy()
    return named(targets)


def _frame_intervals(
    frame: Any,
    origin: str,
    value_column: int | str | None,
    mapping_column: int | str | None,
    settings: SignalSettings,
) -> pd.DataFrame:
    """The value is the chosen column, one called `value`, or a numeric fourth of four; else 1.

    Categories are in the same column, or else in the last.
    """
    source = IntervalFrame(_table(frame, origin), origin)
    intervals = source.places()
    mapping = source.number_of(mapping_column)
    apparent = source.columns.apparent_values(frame.shape[1], source.is_numeric)
    usual = apparent if apparent != mapping else None
    value = source.number_of(value_column) or usual
    if settings.mean_mode == "categorical":
        intervals["category"] = source.text(value or frame.shape[1]).astype(object)
    elif value:
        intervals["value"] = source.numbers(value)
    if mapping:
        intervals["target"] = source.text(mapping).astype(object)
    if is_spliced(frame.iloc[0].tolist()):
        sizes, offsets = (source.text(column).astype(object) for column in (11, 12))
        lists = intervals.assign(sizes=sizes, offsets=offsets)
        return split_blocks(lists.set_axis(source.lines), origin)
    return intervals


def _frame_matrix(matrix: Any, settings: SignalSettings) -> ReadyMade:
    """The index names the rows, unless it is a plain count and the first column holds text."""
    plain = isinstance(matrix, np.ndarray) and matrix.ndim == 2
    frame = _table(pd.DataFrame(matrix) if plain else matrix, "matrix")
    if frame.empty:
        raise InputError("it is empty.", "Give one row a target.", path="matrix")
    if isinstance(frame.index, pd.RangeIndex) and pd.api.types.is_string_dtype(frame.iloc[:, 0]):
        frame = frame.set_index(frame.columns[0])
    columns, windows, notices = window_columns(list(map(str, frame.columns)), settings, "matrix")
    source = IntervalFrame(frame, "matrix")
    values = np.column_stack([source.numbers(column + 1) for column in columns])
    targets = pd.DataFrame({"name": [str(label) for label in frame.index]})
    return ReadyMade("matrix", targets, windows, [("", values)], (), notices)


def _table(value: Any, origin: str) -> pd.DataFrame:
    if not isinstance(value, pd.DataFrame):
        cause = f"a value of type {type(value).__name__} cannot be read."
        raise InputError(cause, "Give a DataFrame or the path of a file.", path=origin)
    return value
