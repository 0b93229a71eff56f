"""Which column of a table of intervals holds what, by its header or else by BED's order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from constellation_report.formats.names import bare

_LABELS = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "seqname"),
    "start": ("start", "chromstart", "txstart"),
    "end": ("end", "chromend", "txend", "stop"),
    "name": ("name", "genename", "gene", "symbol", "id", "geneid"),
    "strand": ("strand",),
    "value": ("value", "signalvalue"),
    "score": ("score",),
    "summit": ("summit", "peak", "relsummit"),
    "width": ("width", "length"),
}
_PLACE = ("chrom", "start", "end")


@dataclass(frozen=True)
class IntervalColumns:
    """Columns count from 1."""

    header: Sequence[str] = ()

    def labelled(self, *labels: str) -> int | None:
        """The column with the first of these labels, whatever its case and punctuation."""
        own = [*map(bare, self.header)]
        return next((own.index(label) + 1 for label in map(bare, labels) if label in own), None)

    def find(self, role: str) -> int | None:
        return self.labelled(*_LABELS[role])

    @cached_property
    def named_place(self) -> tuple[int, ...]:
        """The columns of the chromosome, the start and the end, if the header names all three."""
        columns = tuple(filter(None, map(self.find, _PLACE)))
        return columns if len(columns) == len(_PLACE) else ()

    @property
    def place(self) -> tuple[int, ...]:
        return self.named_place or (1, 2, 3)

    def as_in_bed(self, column: int) -> int:
        """Where a column of BED's lies here: row names before the chromosome push it right."""
        return column + max(self.place) - len(_PLACE)

    def may_hold_values(self, column: int) -> bool:
        return column not in map(self.find, ("name", "strand", "summit", "width"))


def first_base(start: float, end: float, width: float) -> int:
    """1 where a width proves that both ends are included, as in R's GRanges and MACS; else 0."""
    return int(width == end - start + 1)


def has_blocks(cells: Sequence[object]) -> bool:
    """Whether a row is BED12, whose tenth cell counts blocks where a narrowPeak has its summit."""
    if len(cells) < 12:
        return False
    sizes, starts = (str(cell).strip(",").split(",") for cell in cells[10:12])
    return str(cells[9]) == str(len(sizes)) == str(len(starts)) and starts[0] == "0"
