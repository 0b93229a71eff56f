"""Clocks, processes and peers, for the benchmark topics."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")

PEERS = Path(__file__).parent / "peers"
"""The scripts that drive other tools."""

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# pip compiles a package to bytecode, but a checkout is compiled only as it runs.
_AS_INSTALLED = {"PYTHONDONTWRITEBYTECODE": ""}
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
_LAUNCHER = Path(__file__).with_name("launcher.py")


class MissingPeer(Exception):
    """A tool to compare with is not installed. The case is reported as skipped."""


@dataclass(frozen=True)
class Timed(Generic[T]):
    seconds: float
    value: T


@dataclass(frozen=True)
class Finished:
    """A process that ended with status 0."""

    seconds: float
    peak_gb: float
    stdout: str


@dataclass(frozen=True)
class Bench:
    scratch: Path
    """An empty folder for this case, deleted afterwards."""
    quick: bool = False
    cpu: bool = False
    """Whether to count CPU time, which a busy machine disturbs less, and not time on the clock."""

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def time(self, function: Callable[[], T], repeats: int = 3) -> Timed[T]:
        """The fastest of a few calls in this process, where BLAS has one thread."""
        clock = time.process_time if self.cpu else time.perf_counter
        seconds = []
        for _ in range(repeats):
            start = clock()
            value = function()
            seconds.append(clock() - start)
        return Timed(min(seconds), value)

    def command(self, *arguments: object, repeats: int = 1) -> Finished:
        """The fastest of a few runs of a program, in the scratch folder."""
        runs = (self._run([str(argument) for argument in arguments]) for _ in range(repeats))
        return min(runs, key=lambda run: run.seconds)

    def cli(self, *arguments: object, repeats: int = 1) -> Finished:
        """A run of `constellation-report`, as installed beside this Python."""
        script = shutil.which("constellation-report", path=Path(sys.executable).parent)
        return self.command(script or program("constellation-report"), *arguments, repeats=repeats)

    def peer_seconds(self, *arguments: object) -> float:
        """Run a script whose last line of output is `CLOCK_SECONDS CPU_SECONDS` of its own work.

        The peer is then not charged for starting up or for reading and writing files.
        """
        clock, cpu = self.command(*arguments).stdout.splitlines()[-1].split()
        return float(cpu if self.cpu else clock)

    def _run(self, arguments: Sequence[str]) -> Finished:
        with tempfile.NamedTemporaryFile("r") as usage:
            done = subprocess.run(
                [sys.executable, "-IS", _LAUNCHER, usage.name, *arguments],
                cwd=self.scratch,
                env=os.environ | _ONE_THREAD | _AS_INSTALLED,
                capture_output=True,
                text=True,
            )
            if done.returncode:
                raise RuntimeError(f"{' '.join(arguments)} failed:\n{done.stderr[-4000:]}")
            clock, cpu, peak = map(float, usage.read().split())
        return Finished(cpu if self.cpu else clock, peak * _MAXRSS_BYTES / 1e9, done.stdout)


def program(*names: str) -> str:
    """The first of these programs that is on PATH."""
    for name in names:
        if found := shutil.which(name):
            return found
    raise MissingPeer(f"{names[0]} is not on PATH")


def rscript(*packages: str) -> str:
    """`Rscript`, if it has these packages."""
    found = program("Rscript")
    for package in packages:
        if not _succeeds(found, "-e", f"find.package('{package}')"):
            raise MissingPeer(f"R has no package {package}")
    return found


def python_with(module: str) -> str:
    """This Python, or the first on PATH, that has the module."""
    on_path = (shutil.which("python", path=folder) for folder in os.get_exec_path())
    for python in filter(None, (sys.executable, *on_path)):
        if _succeeds(python, "-c", f"import {module}"):
            return python
    raise MissingPeer(f"no Python on PATH has {module}")


def _succeeds(*arguments: str) -> bool:
    return subprocess.run(arguments, capture_output=True).returncode == 0
