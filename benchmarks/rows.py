"""The rows of the benchmark table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

HEADER = ("Work", "Ours", "Against", "Ratio", "Goal", "Largest difference", "Verdict")
WRONG, MISSED, MET, SKIPPED = "ANSWERS DIFFER", "MISSED", "met", "skipped"


@dataclass(frozen=True)
class Agreement:
    """How far our answer lies from the peer's, and how far it may."""

    difference: float
    tolerance: float

    @classmethod
    def of(cls, ours: ArrayLike, theirs: ArrayLike, tolerance: float) -> "Agreement":
        """The largest absolute difference; infinite unless shapes and missing values match."""
        a, b = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
        if a.shape != b.shape or (np.isnan(a) != np.isnan(b)).any() or np.isnan(a).all():
            return cls(np.inf, tolerance)
        known = ~np.isnan(a)
        return cls(float(np.abs(a[known] - b[known]).max()), tolerance)

    @property
    def holds(self) -> bool:
        return self.difference <= self.tolerance


@dataclass(frozen=True)
class Race:
    """Our seconds beside a peer's, where we should be `goal` times as fast."""

    work: str
    ours: float
    peer: str
    theirs: float
    goal: float
    agreement: Agreement | None = None
    """None where the two give no common answer to compare."""

    @property
    def verdict(self) -> str:
        if self.agreement and not self.agreement.holds:
            return WRONG
        return MET if self.theirs / self.ours >= self.goal else MISSED

    def cells(self) -> tuple[str, ...]:
        return (
            self.work,
            f"{_figure(self.ours)} s",
            f"{self.peer}: {_figure(self.theirs)} s",
            f"{_figure(self.theirs / self.ours)}x",
            f"{self.goal:g}x",
            f"{self.agreement.difference:.1e}" if self.agreement else "",
            self.verdict,
        )


@dataclass(frozen=True)
class Budget:
    """A measurement with no peer, which should stay within `limit` if it has one."""

    work: str
    value: float
    unit: str
    limit: float | None = None

    @property
    def verdict(self) -> str:
        return "" if self.limit is None else MET if self.value <= self.limit else MISSED

    def cells(self) -> tuple[str, ...]:
        goal = "" if self.limit is None else f"≤ {_figure(self.limit)} {self.unit}"
        return self.work, f"{_figure(self.value)} {self.unit}", "", "", goal, "", self.verdict


@dataclass(frozen=True)
class Growth:
    """Seconds for a tiny input, a usual one and one ten times larger."""

    work: str
    seconds: Sequence[float]
    most: float = 15
    """How many times longer the last may take than the usual one."""

    @property
    def factor(self) -> float:
        return self.seconds[2] / self.seconds[1]

    @property
    def verdict(self) -> str:
        return MET if self.factor <= self.most else MISSED

    def cells(self) -> tuple[str, ...]:
        times = " / ".join(f"{seconds:.2g}" for seconds in self.seconds)
        growth, goal = f"grows {self.factor:.2g}x", f"≤ {self.most:g}x"
        return self.work, f"{times} s", "", growth, goal, "", self.verdict


@dataclass(frozen=True)
class Skipped:
    work: str
    reason: str
    verdict: str = SKIPPED

    def cells(self) -> tuple[str, ...]:
        return self.work, "", self.reason, "", "", "", self.verdict


Row = Race | Budget | Growth | Skipped


def markdown(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
