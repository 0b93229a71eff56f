"""Other processes, for work that holds Python's lock, and what they share.

The pool is loky's. Those of `multiprocessing` would run a user's unguarded script again in each
process, or fork one that has threads.
"""

from __future__ import annotations

import atexit
import gc
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from constellation_report.runtime.program import digest
from constellation_report.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from multiprocessing.connection import Connection

R = TypeVar("R")

_ONE_BLAS_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_POOL_SETTINGS = {
    # Python would import from the current folder first, and that may be a stranger's project.
    "PYTHONSAFEPATH": "1",
    # loky would take the libraries for a leak, and start the process again after every task.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
}
_to_parent: Connection | None = None


def own_process() -> None:
    """Set up a process that runs nothing but this program, before it imports NumPy."""
    os.environ.update(_ONE_BLAS_THREAD)
    # The collector would search all that the libraries load again and again, and once more at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Arrow's own allocator reserves a gigabyte of addresses, and keeps freed memory from NumPy.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def one_blas_thread() -> AbstractContextManager[object]:
    """With more, BLAS adds in another order, which changes last digits.

    It takes effect at once, for the whole process. As a context, it is undone at the end.
    """
    if _ONE_BLAS_THREAD.items() <= os.environ.items():
        return nullcontext()
    import scipy.linalg  # noqa: F401  Only a library that is loaded can be limited.
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, user_api="blas")


@contextmanager
def variable_set(name: str, value: str) -> Iterator[None]:
    """For a library that takes a setting only from the environment. The user's own value wins."""
    if name in os.environ:
        yield
        return
    os.environ[name] = value
    try:
        yield
    finally:
        del os.environ[name]


def room_for_processes(bytes_each: int) -> int:
    """How many may be started: as many as fit in half the memory, and none by a daemon process."""
    from multiprocessing import current_process

    from psutil import virtual_memory

    return 0 if current_process().daemon else virtual_memory().total // 2 // bytes_each


@contextmanager
def process_pool(count: int, progress: Progress = silent) -> Iterator[Executor]:
    """Its processes end with the context. If one is killed, all futures raise `BrokenExecutor`.

    What their tasks give to `relayed_progress` arrives at `progress`.
    """
    from multiprocessing import Pipe

    from loky import ProcessPoolExecutor

    reader, writer = Pipe(duplex=False)
    relay = threading.Thread(target=_relay, args=(reader, progress), daemon=True)
    # loky starts helpers of its own too, which have only this process's environment.
    with variable_set("PYTHONSAFEPATH", "1"):
        pool = ProcessPoolExecutor(
            count, initializer=_start, initargs=(writer, os.getpid()), env=_POOL_SETTINGS
        )
        pool.submit(int)  # The processes start at the first task.
    relay.start()
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
        writer.close()
        relay.join()


def relayed_progress(label: str, done: int, total: int) -> None:
    """The progress of a task in a `process_pool`."""
    if _to_parent:
        _to_parent.send((label, done, total))


def _relay(reader: Connection, progress: Progress) -> None:
    with reader, suppress(EOFError, OSError):
        while True:
            progress(*reader.recv())


def _start(to_parent: Connection, parent: int) -> None:
    global _to_parent
    _to_parent = to_parent
    own_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A killed build could not stop its pool, which would then wait for tasks for ever."""
    from psutil import STATUS_ZOMBIE, Error, Process

    with suppress(Error):
        watched = Process(parent)
        while watched.status() != STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


@dataclass(frozen=True)
class SharedFolder:
    """The first process to need a result computes it, and the others wait and read it.

    Nothing stays in memory, however many comparisons there are. Only this user may be able to
    write to the folder, since what is in it gets unpickled.
    """

    path: Path

    def result(self, key: Hashable, compute: Callable[[], R]) -> R:
        from filelock import FileLock

        file = self.path / digest(key)
        with self._idle():
            held = FileLock(file.with_suffix(".lock")).acquire()
        with held:
            if not file.exists():
                result = compute()
                with file.with_suffix(".draft").open("wb") as stream:
                    pickle.dump(result, stream, pickle.HIGHEST_PROTOCOL)
                file.with_suffix(".draft").replace(file)
                return result
        with file.open("rb") as stream:
            return pickle.load(stream)

    def busy(self) -> int:
        return max(1, sum(1 for _ in self.path.glob("*.busy")))

    @contextmanager
    def working(self) -> Iterator[None]:
        """Count this process among those that want a share of the cores."""
        self._marker.touch()
        try:
            yield
        finally:
            self._marker.unlink()

    def forget_the_busy(self) -> None:
        """After a pool was killed, whose processes could not take their marks away."""
        for marker in self.path.glob("*.busy"):
            marker.unlink()

    @contextmanager
    def _idle(self) -> Iterator[None]:
        self._marker.unlink()
        try:
            yield
        finally:
            self._marker.touch()

    @property
    def _marker(self) -> Path:
        return self.path / f"{os.getpid()}.busy"
