"""The one way to spread work: over this machine's cores, or over a Dask cluster."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from constellation_report.errors import InputError
from constellation_report.runtime.processes import one_blas_thread
from constellation_report.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")
R = TypeVar("R")


class Sharing(Protocol):
    """What the comparisons of one build have in common: results, and the cores."""

    def result(self, key: Hashable, compute: Callable[[], R]) -> R: ...

    def busy(self) -> int:
        """How many comparisons are computing at this moment."""


class Keep(Protocol):
    """Gives what an earlier build left under a digest of all that it depends on, or computes it."""

    def __call__(self, key: str, compute: Callable[[], R]) -> R: ...


def _keep_nothing(key: str, compute: Callable[[], R]) -> R:
    return compute()


class RecentResults:
    """Sharing between comparisons that run one after another, in bounded memory."""

    KEPT = 12

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def result(self, key: Hashable, compute: Callable[[], R]) -> R:
        result = self._results.pop(key) if key in self._results else compute()
        self._results[key] = result
        if len(self._results) > self.KEPT:
            del self._results[next(iter(self._results))]
        return result

    def busy(self) -> int:
        return 1


@dataclass(frozen=True)
class Workers:
    """Runs pieces of work on local threads or a cluster; with no executor, in the caller.

    Results must not depend on `jobs`, so callers cut work into pieces of a fixed size. Unless the
    caller asks for `here`, a piece and its function may travel: both must pickle, and stand alone.
    """

    executor: Executor | None = None
    jobs: int = 1
    progress: Progress = silent
    sharing: Sharing = field(default_factory=RecentResults, repr=False)
    remote: bool = False
    """Whether the executor's workers are other processes."""
    keep: Keep = _keep_nothing

    @property
    def here(self) -> Workers:
        """For pieces that share memory, or whose results are too large to travel."""
        return Workers() if self.remote else self

    def map(self, function: Callable[[T], R], pieces: Sequence[T], label: str = "") -> Iterator[R]:
        """`function` of each piece, in order, with few enough under way to bound memory."""
        for done, result in enumerate(self._run(function, pieces), 1):
            if label:
                self.progress(label, done, len(pieces))
            yield result

    def once(self, key: Hashable, compute: Callable[[], R]) -> R:
        """The result of `compute`, shared by the comparisons of a build that give the same key.

        They may be in other processes: the key needs a stable `repr`, and the result must pickle.
        """
        return self.sharing.result(key, compute)

    def _run(self, function: Callable[[T], R], pieces: Sequence[T]) -> Iterator[R]:
        if self.executor is None:
            yield from map(function, pieces)
            return
        pending: deque[Future[R]] = deque()
        try:
            for piece in pieces:
                pending.append(self.executor.submit(function, piece))
                while len(pending) >= self._most_pending():
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    def _most_pending(self) -> int:
        """Twice this comparison's share of the cores, so that no core waits for its next piece."""
        return max(1, 2 * self.jobs // self.sharing.busy())


@contextmanager
def open_workers(
    jobs: int | None = None,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
    sharing: Sharing | None = None,
) -> Iterator[Workers]:
    """`jobs` threads of this process or, given its scheduler's address, a Dask cluster."""
    from concurrent.futures import ThreadPoolExecutor

    import pyarrow as pa

    jobs = job_count(jobs)
    executor: Executor | None = None
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        # Arrow reads tables on threads of its own, by default one for every core.
        stack.callback(pa.set_cpu_count, pa.cpu_count())
        pa.set_cpu_count(jobs)
        if scheduler:
            from constellation_report.runtime.cluster import open_cluster

            cluster = stack.enter_context(open_cluster(scheduler, progress))
            jobs, executor = cluster.threads, cluster
        elif jobs > 1:
            executor = stack.enter_context(ThreadPoolExecutor(jobs))
        yield Workers(executor, jobs, progress, sharing or RecentResults(), bool(scheduler))


def job_count(jobs: int | None) -> int:
    """By default, the cores that this process may use: in a job or container, not all there are."""
    if jobs is None:
        from loky import cpu_count

        return cpu_count()
    if jobs < 1:
        raise InputError(f"jobs is {jobs}.", "Give 1 or more.")
    return jobs
