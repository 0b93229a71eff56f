"""Genomic intervals in a DataFrame: columns named as in bioframe or PyRanges, or in BED's order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from constellation_report.errors import InputError
from constellation_report.formats.interval_columns import IntervalColumns, first_base, has_blocks
from constellation_report.formats.intervals import checked_positions
from constellation_report.notices import examples

_BED_COLUMNS = {"chrom": 1, "start": 2, "end": 3, "name": 4, "strand": 6, "summit": 10}


@dataclass(frozen=True)
class IntervalFrame:
    frame: pd.DataFrame
    origin: str
    """What messages call it. They give a row's number, from 1, as its line."""

    @property
    def lines(self) -> np.ndarray:
        return np.arange(1, len(self.frame) + 1)

    @property
    def columns(self) -> IntervalColumns:
        return IntervalColumns([str(label) for label in self.frame.columns])

    @property
    def apparent_values(self) -> int | None:
        """The column called so, or a fourth of four that holds numbers."""
        alone = self.frame.shape[1] == 4 and self.columns.may_hold_values(4)
        numeric = alone and pd.api.types.is_numeric_dtype(self.frame.iloc[:, 3])
        return self.find("value") or (4 if numeric and 4 not in self.columns.place else None)

    def find(self, role: str) -> int | None:
        """The column for a role, from 1: by its name or, if the columns have no names, by BED's."""
        if self.columns.find("start"):
            return self.columns.find(role)
        if role == "summit" and len(self.frame) and has_blocks(self.frame.iloc[0].tolist()):
            return None
        column = _BED_COLUMNS.get(role)
        return column if column and column <= self.frame.shape[1] else None

    def number_of(self, column: int | str | None) -> int | None:
        """A column's number from 1, given that or its name."""
        labels = [str(label) for label in self.frame.columns]
        if isinstance(column, str) and column in labels:
            return labels.index(column) + 1
        if column is None or column in range(1, len(labels) + 1):
            return None if column is None else int(column)
        fix = f"Its columns are {examples(labels, 12)}."
        raise InputError(f"there is no column {column}.", fix, path=self.origin)

    def places(self) -> pd.DataFrame:
        """`chrom`, `start` and `end`."""
        chrom, start, end = map(self.find, ("chrom", "start", "end"))
        if not (chrom and start and end and len(self.frame)):
            cause = "it has no rows with a chromosome, a start and an end."
            raise InputError(cause, "Give the columns chrom, start and end.", path=self.origin)
        bounds = np.column_stack([self.numbers(start), self.numbers(end)])
        width = self.find("width")
        stated = pd.to_numeric(self.frame.iat[0, width - 1], errors="coerce") if width else np.nan
        first = 0 if pd.isna(stated) else first_base(bounds[0, 0], bounds[0, 1], stated)
        starts, ends = checked_positions(bounds, self.origin, self.lines, first=first)
        return pd.DataFrame({"chrom": self.text(chrom), "start": starts, "end": ends})

    def text(self, column: int) -> pd.Categorical:
        codes, values = pd.factorize(self.frame.iloc[:, column - 1])
        # pandas turns whole numbers into floats wherever one of them is missing.
        words = [f"{v:.15g}" if isinstance(v, float) else str(v).strip() for v in values]
        return pd.Categorical([*words, ""]).take(codes).remove_unused_categories()

    def numbers(self, column: int) -> np.ndarray:
        try:
            return self.frame.iloc[:, column - 1].to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            cause = f"column {self.frame.columns[column - 1]} does not hold numbers ({error})."
            raise InputError(cause, "Correct it, or name another.", path=self.origin) from None
