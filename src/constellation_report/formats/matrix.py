"""Named rows of numbers: GCT 1.2 and 1.3, or a plain table with annotation columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from constellation_report.errors import InputError
from constellation_report.formats.layout import Row
from constellation_report.formats.names import bare, is_row_numbers
from constellation_report.formats.numbers import MISSING, is_number, mostly_numbers
from constellation_report.formats.table import TableFile, open_table
from constellation_report.notices import Notice, count

_MEASUREMENT = re.compile(r"-?\d+[.,]\d{2,}")
_ALIGNMENT_FILE = re.compile(r".*\.(bam|sam|cram)", re.IGNORECASE)
# Columns that may hold numbers, or nothing at all, and still describe the gene.
_CHROMOSOME = re.compile(r"(gene)?(chr|chrom|chromosome|seqname|seqnames)(name)?")
_POSITION = re.compile(r"(gene)?(start|end|stop)(position)?")
_STATISTIC = re.compile(r"stat|f|lr|t")
_ANNOTATION = re.compile(
    r"(gene|ncbi|ncbigene|entrez|entrezgene|hgnc|probe|probeset|tax)(id|name|symbol)?"
    r"|(gene|effective|transcript)?(length|width|strand|description|biotype)|id|name|symbol"
    r"|basemean|log2foldchange|lfcse|logfc|logcpm|aveexpr|pvalue|padj|adjpval|fdr"
    r"|(grand)?total|sum|mean|average"
)
_NUMERIC_ID = re.compile(r"0*[1-9][0-9]*(\.0)?")


@dataclass(frozen=True)
class Matrix:
    source: Path | str
    """The file, or what the caller calls a table that came from no file."""
    values: pd.DataFrame
    """Float64, under names that are text and may repeat or be empty."""
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns that describe the rows."""
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class _Layout:
    table: TableFile
    annotations: Sequence[int]
    numbers: Sequence[int]
    declared_rows: int | None = None
    """A GCT's own count, which is on the line above its header."""
    ids: int = 0
    """The column that names the rows."""

    def names(self) -> list[str]:
        return _without_folders([self.table.columns[column] for column in self.numbers])


def read_column_names(path: Path) -> list[str]:
    """The names of the columns of numbers, from the top of the file alone."""
    return _layout(path).names()


def read_matrix(path: Path) -> Matrix:
    layout = _layout(path)
    table = layout.table
    try:
        batch = table.read(text=[layout.ids, *layout.annotations], numbers=layout.numbers)
    except InputError:
        # A GCT that ends in the middle of a line is better explained by its size.
        if layout.declared_rows is not None:
            _require_declared_rows(layout, len(table.read(text=[0]).lines))
        raise
    _require_declared_rows(layout, len(batch.lines))
    ids, *others = (column.to_pylist() for column in batch.text)
    values = pd.DataFrame(
        batch.numbers, pd.Index(ids, dtype=object), pd.Index(layout.names(), object), copy=False
    )
    names = [table.columns[column] or str(column + 1) for column in layout.annotations]
    matrix = Matrix(path, values, dict(zip(names, others, strict=True)), table.notices)
    return without_row_numbers(matrix, table.columns[layout.ids])


def without_row_numbers(matrix: Matrix, heading: str) -> Matrix:
    """If the rows are only numbered, under this heading, the first annotation names them."""
    if matrix.annotations and is_row_numbers(heading, matrix.values.index.tolist()):
        (_, ids), *others = matrix.annotations.items()
        if can_name_rows(ids):
            values = matrix.values.set_axis(pd.Index(ids, object))
            return replace(matrix, values=values, annotations=dict(others))
    return matrix


def with_index_as_column(frame: pd.DataFrame) -> pd.DataFrame:
    """A table as a file would hold it. An index that only counts the rows is not needed."""
    if frame.shape[1] > 1 and frame.index.equals(pd.RangeIndex(len(frame))):
        return frame
    unnamed = frame.index.names == [None]
    return frame.reset_index(allow_duplicates=True, names="" if unnamed else None)


def describes_rows(names: Sequence[str]) -> list[bool]:
    """Which of a table's columns are annotations by their names alone."""
    keys = [bare(name) for name in names]
    located = any(map(_CHROMOSOME.fullmatch, keys))
    kinds = (_ANNOTATION, _CHROMOSOME, _POSITION) if located else (_ANNOTATION,)
    return [
        any(kind.fullmatch(key) for kind in kinds) or _is_statistic(before, key, after)
        for before, key, after in zip(["", *keys], keys, [*keys[1:], ""], strict=False)
    ]


def _is_statistic(before: str, key: str, after: str) -> bool:
    """A sample may be called F or B, so these count only where DESeq2, edgeR or limma puts them."""
    is_tested = _STATISTIC.fullmatch(key) and _ANNOTATION.fullmatch(before) and after == "pvalue"
    return bool(is_tested) or (before, key) == ("adjpval", "b")


def _is_first_sample(heading: str, cells: Sequence[str], samples: Sequence[str]) -> bool:
    """Whether a first column is one more of these samples, and not the rows' numeric ids."""
    if not heading or describes_rows([heading])[0] or is_row_numbers(heading, cells):
        return False
    numbers = list(filter(is_number, cells))
    stem = bare(heading).rstrip("0123456789")
    named_alike = heading[-1].isdigit() and any(
        bare(name).rstrip("0123456789") == stem for name in samples
    )
    measured = not all(map(_NUMERIC_ID.fullmatch, numbers))
    return mostly_numbers(cells, share=1) and (named_alike or measured)


def can_name_rows(cells: Sequence[str]) -> bool:
    """Whether a column varies enough to hold ids, unlike one of strands or biotypes."""
    return len(set(cells)) > len(cells) / 10


def _layout(path: Path) -> _Layout:
    table = open_table(path)
    for place, row in enumerate(table.above):
        if re.fullmatch(r"#\s*1[.,][23]", " ".join(row.cells).strip()):
            return _gct_layout(path, header=place + 2)
    return _plain_layout(table)


def _gct_layout(path: Path, header: int) -> _Layout:
    table = open_table(path, header=header)
    rows, samples, row_fields, column_fields = _declared_size(path, table.above[-1])
    if column_fields:
        table = open_table(path, header=header, skip=column_fields)
    table.limit_size(rows * samples)
    first = 1 + row_fields
    if len(table.columns) - first != samples or not samples:
        raise _wrong_size(table, "sample", samples, max(len(table.columns) - first, 0))
    return _named(_Layout(table, range(1, first), range(first, first + samples), rows))


def _declared_size(path: Path, row: Row) -> tuple[int, ...]:
    """Rows, samples, row annotations and sample annotations. Version 1.2 gives the first two."""
    words = " ".join(row.cells).split()
    if len(words) not in (2, 4) or not all(re.fullmatch("[0-9]{1,9}", word) for word in words):
        raise InputError(
            "a GCT file gives its size on the line below its version.",
            "Write the numbers of rows and of samples there, with a tab between them.",
            path=path,
            line=row.line,
        )
    return (*map(int, words), 1, 0)[:4]


def _require_declared_rows(layout: _Layout, found: int) -> None:
    if layout.declared_rows is not None and layout.declared_rows != found:
        raise _wrong_size(layout.table, "row", layout.declared_rows, found) from None


def _wrong_size(table: TableFile, what: str, declared: int, found: int) -> InputError:
    return InputError(
        f"the file declares {count(declared, what)} but holds {found:,}.",
        "It may be cut short: get it again. If you edited it on purpose, correct this line.",
        path=table.path,
        line=table.above[-1].line,
    )


def _plain_layout(table: TableFile) -> _Layout:
    named = describes_rows(table.columns)
    columns = [
        column
        for column, name in enumerate(table.columns)
        if column and (name or not MISSING.issuperset(table.preview(column)))
    ]
    numbers: list[int] = []
    for column in columns:
        # Among the samples, a column of words with a few numbers is a sample with errors in it.
        if not named[column] and table.is_numeric(column, share=0.15 if numbers else 0.5):
            numbers.append(column)
    annotations = sorted(set(columns) - set(numbers))
    if not numbers:
        raise InputError(
            " ".join(
                ["it has no column of numbers that could be a sample.", *map(str, table.notices)]
            ),
            "Give one row for each gene or gene set and one column for each sample, "
            "separated by tabs or commas.",
            path=table.path,
        )
    return _named(_with_ids_found(_Layout(table, annotations, numbers)))


def _with_ids_found(layout: _Layout) -> _Layout:
    """The rows' names may follow the samples, as when R's row names are added as a column."""
    table = layout.table
    later = (column for column in layout.annotations if column > layout.numbers[0])
    ids = next((n for n in later if len(set(table.preview(n))) > len(table.top) / 2), None)
    if ids is None or not _is_first_sample(table.columns[0], table.preview(0), layout.names()):
        return layout
    others = [column for column in layout.annotations if column != ids]
    return _Layout(table, others, [0, *layout.numbers], ids=ids)


def _named(layout: _Layout) -> _Layout:
    """The layout, if each column of numbers has a name."""
    table, names = layout.table, layout.names()
    if "" in names:
        cause = f"column {layout.numbers[names.index('')] + 1} holds numbers but has no name."
    elif 2 * sum(bool(_MEASUREMENT.fullmatch(name)) for name in names) > len(names) and (
        layout.declared_rows is None and table.columns[0] and not any(describes_rows(table.columns))
    ):
        cause = "the first row holds numbers where the samples' names belong."
    else:
        return layout
    fix = "Name every column in the header: the first gene, and the others by their samples."
    raise InputError(cause, fix, path=table.path, line=table.header_line)


def _without_folders(names: list[str]) -> list[str]:
    """featureCounts names a sample by its file's path, of which the name is mostly enough."""
    if not all(map(_ALIGNMENT_FILE.fullmatch, names)):
        return names
    short = [re.split(r"[/\\]", name)[-1] for name in names]
    return short if len(set(short)) == len(set(names)) else names
