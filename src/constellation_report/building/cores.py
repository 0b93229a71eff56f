"""The cores that a build computes on: this machine's, or a cluster's."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from constellation_report.blas import one_blas_thread
from constellation_report.errors import InputError
from constellation_report.workers import Progress, RecentResults, Sharing, Workers, silent


def job_count(jobs: int | None) -> int:
    """By default, the cores that this process may use: on a cluster, fewer than the node has."""
    if jobs is None:
        allowed = getattr(os, "sched_getaffinity", None)
        return len(allowed(0)) if allowed else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs is {jobs}.", "Give 1 or more.")
    return jobs


@contextmanager
def open_workers(
    jobs: int | None = None,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
    sharing: Sharing | None = None,
) -> Iterator[Workers]:
    jobs, sharing = job_count(jobs), sharing or RecentResults()
    with one_blas_thread(), _arrow_threads(jobs):
        if scheduler:
            from constellation_report.building.cluster import open_cluster

            with open_cluster(scheduler, progress) as cluster:
                yield Workers(cluster, cluster.threads, progress, sharing, remote=True)
        elif jobs == 1:
            yield Workers(None, 1, progress, sharing)
        else:
            with ThreadPoolExecutor(jobs) as threads:
                yield Workers(threads, jobs, progress, sharing)


@contextmanager
def _arrow_threads(jobs: int) -> Iterator[None]:
    """Arrow reads tables on threads of its own, by default one for every core."""
    import pyarrow as pa

    usual = pa.cpu_count()
    pa.set_cpu_count(jobs)
    try:
        yield
    finally:
        pa.set_cpu_count(usual)
