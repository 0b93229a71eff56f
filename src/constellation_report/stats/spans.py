"""Finding which intervals touch a set of spans. All exclude their end."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from constellation_report.stats.windows import Positions


@dataclass(frozen=True)
class Spans:
    """At least one span, in order, with a gap between each and the next."""

    starts: Positions
    ends: Positions

    @classmethod
    def merge(cls, starts: Positions, ends: Positions) -> "Spans":
        """The union of intervals in any order."""
        starts, ends = np.sort(starts), np.sort(ends)
        gaps = np.flatnonzero(starts[1:] > ends[:-1])
        return cls(starts[np.r_[0, gaps + 1]], ends[np.r_[gaps, -1]])

    def touch(self, starts: Positions, ends: Positions) -> NDArray[np.bool_]:
        """Whether each interval shares a position with a span."""
        following = np.searchsorted(self.ends, starts, side="right")
        return np.append(self.starts, np.iinfo(np.int64).max)[following] < ends


class SpanIndex:
    """Intervals in any order, sorted once so that a query looks only at its own stretch."""

    def __init__(self, starts: Positions, ends: Positions) -> None:
        self._rows = np.argsort(starts, kind="stable")
        self._starts, self._ends = starts[self._rows], ends[self._rows]
        self._farthest = np.maximum.accumulate(self._ends)

    def touching(self, spans: Spans) -> NDArray[np.intp]:
        """The indices of the intervals that touch the spans, by their starts."""
        first = np.searchsorted(self._farthest, spans.starts[0], side="right")
        stretch = slice(first, np.searchsorted(self._starts, spans.ends[-1]))
        return self._rows[stretch][spans.touch(self._starts[stretch], self._ends[stretch])]
