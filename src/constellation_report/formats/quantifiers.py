"""One sample's file from salmon, kallisto, RSEM, StringTie, STAR, htseq-count or featureCounts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from constellation_report.errors import InputError
from constellation_report.formats.gtf import read_gtf
from constellation_report.formats.lines import format_suffix
from constellation_report.formats.matrix import describes_rows
from constellation_report.formats.names import bare
from constellation_report.formats.numbers import is_number
from constellation_report.formats.table import TableFile, open_table
from constellation_report.notices import examples

STRANDS = ("unstranded", "forward", "reverse")
_READ_LENGTH = 75
"""StringTie gives coverage, not counts. This is what its own script and tximport assume."""


@dataclass(frozen=True)
class Quantified:
    tool: str | None
    """None for a plain list of genes and values."""
    ids: pa.ChunkedArray
    numbers: Mapping[str, np.ndarray]
    """`values`, with `abundance` and `length` if they are estimates; or each of `STRANDS`."""
    annotations: Mapping[str, pa.ChunkedArray] = field(default_factory=dict)
    transcripts: bool = False
    """Whether the tool's rows are transcripts."""


@dataclass(frozen=True)
class _Columns:
    """A tool's headings, as `bare` spells them."""

    tool: str
    ids: str
    numbers: Mapping[str, str]
    transcripts: bool = False


def _estimates(values: str, abundance: str, length: str) -> dict[str, str]:
    return {"values": values, "abundance": abundance, "length": length}


_RSEM = _estimates("expectedcount", "tpm", "effectivelength")
_GDC = dict(zip(STRANDS, ("unstranded", "strandedfirst", "strandedsecond"), strict=True))
_TOOLS = (
    _Columns("salmon", "name", _estimates("numreads", "tpm", "effectivelength"), True),
    _Columns("kallisto", "targetid", _estimates("estcounts", "tpm", "efflength"), True),
    _Columns("RSEM", "transcriptid", _RSEM, True),
    _Columns("RSEM", "geneid", {"values": "expectedcount"}),
    _Columns("StringTie", "tname", _estimates("cov", "fpkm", "length"), True),
    # Only its coverage tells this table from others with a TPM.
    _Columns("StringTie", "geneid", {"values": "tpm", "coverage": "coverage"}),
    _Columns("STAR", "geneid", _GDC),
)
_GENE_COLUMNS = {"geneid": "gene_id", "genename": "gene_name"}


def read_quantified(path: Path) -> Quantified:
    if format_suffix(path) == "gtf":
        return _from_gtf(path)
    table = open_table(path)
    # A header may end in a number, if that is the sample's name.
    if not (is_number(table.columns[-1]) and table.columns[0]) or describes_rows(table.columns)[0]:
        return _with_header(table)
    table = open_table(path, header=False)
    numeric = [n for n in range(1, len(table.columns)) if table.is_numeric(n)]
    if len(numeric) == len(STRANDS) == len(table.columns) - 1:
        return _read(table, "STAR", 0, dict(zip(STRANDS, numeric, strict=True)), {})
    if len(numeric) != 1:
        raise _unknown(table)
    named = {"gene_name": 1} if numeric[0] > 1 else {}
    return _read(table, None, 0, {"values": numeric[0]}, named)


def _from_gtf(path: Path) -> Quantified:
    """StringTie's own output, in which each transcript has its TPM."""
    found = read_gtf(path, "transcript", ["gene_id", "ref_gene_name", "TPM"])
    values = pd.to_numeric(found["TPM"], errors="coerce").to_numpy(float)
    if np.isnan(values).all():
        raise InputError("it gives no TPM.", "Keep only the samples' files here.", path=path)
    ids, *names = (
        pa.chunked_array([found[n]]) for n in ("transcript_id", "gene_id", "ref_gene_name")
    )
    annotations = dict(zip(_GENE_COLUMNS.values(), names, strict=True))
    return Quantified("StringTie", ids, {"values": np.nan_to_num(values)}, annotations, True)


def _with_header(table: TableFile) -> Quantified:
    places = {bare(name): place for place, name in enumerate(table.columns)}
    named = {ours: places[key] for key, ours in _GENE_COLUMNS.items() if key in places}
    for known in _TOOLS:
        if {known.ids, *known.numbers.values()} <= places.keys():
            numbers = {ours: places[key] for ours, key in known.numbers.items()}
            found = _read(table, known.tool, places[known.ids], numbers, named, known.transcripts)
            if known.numbers.get("values") == "cov":
                found.numbers["values"][:] *= found.numbers["length"] / _READ_LENGTH
            return found
    described = describes_rows(table.columns)
    numeric = [n for n in range(1, len(described)) if not described[n] and table.is_numeric(n)]
    counted = [n for n in numeric if "count" in bare(table.columns[n])]
    if 1 not in (len(numeric), len(counted)):
        raise _unknown(table)
    tool = "featureCounts" if {"geneid", "chr", "strand", "length"} <= places.keys() else None
    return _read(table, tool, 0, {"values": (counted or numeric)[0]}, named)


def _read(
    table: TableFile,
    tool: str | None,
    ids: int,
    numbers: Mapping[str, int],
    annotations: Mapping[str, int],
    transcripts: bool = False,
) -> Quantified:
    annotations = {name: place for name, place in annotations.items() if place != ids}
    batch = table.read(text=[ids, *annotations.values()], numbers=list(numbers.values()))
    # One infinite length would spoil its gene's scale, and so every sample's.
    values = np.where(np.isinf(batch.numbers), np.nan, batch.numbers)
    is_htseq = "__no_feature" in batch.text[0][-10:].to_pylist()
    return Quantified(
        "htseq-count" if is_htseq and not tool else tool,
        batch.text[0],
        dict(zip(numbers, values.T, strict=True)),
        dict(zip(annotations, batch.text[1:], strict=True)),
        transcripts,
    )


def _unknown(table: TableFile) -> InputError:
    return InputError(
        f"it is not plain which of its columns ({examples(table.columns, 8)}) holds the sample's "
        "counts.",
        "Give each sample's file as salmon, kallisto, RSEM, StringTie, STAR, htseq-count or "
        "featureCounts wrote it, or as two columns: the gene and its count. If one table holds "
        "all the samples, name it in the setting expression.",
        path=table.path,
    )
