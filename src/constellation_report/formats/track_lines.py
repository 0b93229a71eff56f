"""The `track` lines of UCSC's text formats."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from constellation_report.errors import InputError
from constellation_report.formats.text import read_blocks

_TRACK = r"[\" ]*track\s"
_SETTING = re.compile(r"""\b(\w+)=("[^"]*"|'[^']*'|\S*)""")


def track_type(line: str) -> str | None:
    # A spreadsheet that quotes a cell doubles the quotes within it.
    plain = line.replace('""', '"') if line.startswith('"') else line
    settings = dict(_SETTING.findall(plain[:10_000]))
    return settings.get("type", "").strip("\"',;").lower() or None


def is_track_line(line: str) -> bool:
    return re.match(_TRACK, line) is not None


class Tracks:
    """Refuses a file whose tracks would be averaged. One track a chromosome is one signal."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines = [
            block.line + block.data.count(b"\n", 0, found.start())
            for block in read_blocks(path)
            if b"track" in block.data
            for found in re.finditer(f"(?m)^{_TRACK}".encode(), block.data)
        ]
        self._of_chromosome: dict[str, int] = {}

    def require_apart(self, chromosomes: pd.Series) -> None:
        """`chromosomes` are those of some intervals, by line number."""
        if len(self._lines) < 2:
            return
        tracks = np.searchsorted(self._lines, chromosomes.index) - 1
        pairs = pd.DataFrame({"chrom": chromosomes, "track": tracks}).drop_duplicates()
        for chrom, track in pairs.itertuples(index=False):
            if self._of_chromosome.setdefault(chrom, track) != track:
                raise InputError(
                    f"a second track with values on {chrom} starts here.",
                    "Give each track a file of its own, such as signal.plus.bedgraph.",
                    path=self._path,
                    line=self._lines[track],
                )
