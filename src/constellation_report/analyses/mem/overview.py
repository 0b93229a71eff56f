"""Each population's closest match in the project's other MEM comparisons."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from constellation_report.analyses.interface import Reported
from constellation_report.analyses.mem.channels import marker_key
from constellation_report.analyses.section import Section, Table
from constellation_report.notices import count
from constellation_report.stats.mem import similarity

_COLUMNS = {
    "comparison": "The comparison that the population is in",
    "population": "Its name",
    "other_comparison": "The comparison that was searched",
    "match": "The most similar population there",
    "similarity": "100 less 5 times the root mean square difference of their MEM scores",
    "mutual": "Whether each is the other's closest match",
    "runner_up": "The next most similar population",
    "runner_up_similarity": "Its similarity",
    "shared_markers": "How many markers the two comparisons share",
}
_TITLES = {name: name.replace("_", " ").capitalize() for name in _COLUMNS}


def overview(comparisons: Sequence[Reported]) -> Section | None:
    if len(comparisons) < 2:
        return None
    scores = {comparison.name: _scores(comparison.results) for comparison in comparisons}
    rows = [row for a, b in permutations(scores, 2) for row in _matches(scores, a, b)]
    matches = pd.DataFrame(rows, columns=list(_COLUMNS))
    pairs = count(int((matches["mutual"] == "yes").sum()) // 2, "pair")
    return Section(
        view="mem/overview",
        title="Matching cell populations",
        design=f"{len(scores)} comparisons, by the MEM scores of their shared markers",
        headline=f"{pairs} of populations match each other best."
        if rows
        else "These comparisons share no markers, so their populations cannot be matched.",
        tables=(Table("mem_matches", "Closest populations", matches, _COLUMNS, titles=_TITLES),)
        if rows
        else (),
        data={"comparisons": list(map(_described, comparisons)) if rows else []},
    )


def _scores(results: Mapping[str, Any]) -> pd.DataFrame:
    """(populations, markers), each marker under a name that other panels' spellings share."""
    loose = {name: marker_key(name) for name in results["markers"]}
    uses = Counter(loose.values())
    keys = [key if uses[key] == 1 else name for name, key in loose.items()]
    return pd.DataFrame(results["scores"], results["populations"], keys, float)


def _matches(scores: Mapping[str, pd.DataFrame], own: str, other: str) -> list[tuple]:
    shared = sorted(set(scores[own]) & set(scores[other]))
    alike = similarity(*(scores[name][shared].to_numpy() for name in (own, other)))
    # A column of no population stands last, as the runner-up where there is none.
    ranked = np.column_stack([alike, np.full(len(alike), np.nan)])
    names = [*scores[other].index, ""]
    back = np.argsort(-alike, axis=0, kind="stable")[0]
    return [
        (
            *(own, scores[own].index[row], other),
            *(names[best], ranked[row, best], "yes" if back[best] == row else "no"),
            *("" if np.isnan(ranked[row, second]) else names[second], ranked[row, second]),
            len(shared),
        )
        for row, (best, second) in enumerate(np.argsort(-ranked, axis=1, kind="stable")[:, :2])
        if not np.isnan(ranked[row, best])
    ]


def _described(comparison: Reported) -> dict[str, object]:
    shown = {key: comparison.results[key] for key in ("populations", "labels")}
    return {"name": comparison.name, "title": comparison.title, **shown}
