"""GTF gene annotations, whose positions count from 1 and include their end."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from constellation_report.errors import InputError
from constellation_report.formats.batches import Batch
from constellation_report.formats.intervals import checked_positions, checked_strands
from constellation_report.formats.table import open_table

_FIELDS = 9
_TRANSCRIPT = "transcript_id"
_SYNONYMS = {"gene_name": "gene"}
"""What NCBI calls an attribute."""


def read_gtf(path: Path, feature: str, attributes: Iterable[str]) -> pd.DataFrame:
    """One row a gene or transcript: `chrom start end strand`, its id and the other attributes.

    One with no line of its own, as in UCSC's files or for an added transgene, spans its parts.
    Transcripts of such a gene that do not overlap are copies of it, and get a row each.
    """
    table = open_table(path, header=False, ignore=("track", "browser"))
    if len(table.columns) < _FIELDS or table.delimiter == " ":
        raise InputError(
            f"a GTF line has {_FIELDS} fields separated by tabs, and this one has not.",
            "Download the annotation again, or give the targets as a BED file.",
            path=path,
            line=table.top[0].line,
        )
    key = f"{feature}_id"
    wanted = list(dict.fromkeys([key, _TRANSCRIPT, *attributes]))
    whole: list[pd.DataFrame] = []
    parts: list[pd.DataFrame] = []
    known = pa.array([], pa.string())
    for batch in table.batches(text=[0, 2, 6, 8], numbers=[3, 4]):
        ids, own = _attribute(batch.text[3], key), pc.equal(batch.text[1], feature)
        known = pa.concat_arrays([known, *ids.filter(own).chunks])
        loose = pc.invert(pc.or_(own, pc.is_in(ids, known)))
        whole.append(_features(path, batch, own, wanted))
        parts.append(_spans(_features(path, batch, loose, wanted), key, _TRANSCRIPT))
    spans = _loci(_spans(pd.concat(parts), key, _TRANSCRIPT), key)
    features = pd.concat([*whole, spans[~spans[key].isin(known.to_pylist())]])
    features = features.sort_values("line").drop(columns="line").reset_index(drop=True)
    if not (features[key] != "").any():
        raise InputError(
            f"no line has the attribute {key}.",
            f'A GTF line ends like: {key} "ABC1"; Convert a GFF3 file to GTF or BED first.',
            path=path,
        )
    return features


def _features(
    path: Path, batch: Batch, chosen: pa.ChunkedArray, attributes: list[str]
) -> pd.DataFrame:
    rows = np.flatnonzero(chosen.to_numpy())
    chrom, _, strand, described = (column.take(rows) for column in batch.text)
    lines = batch.lines[rows]
    starts, ends = checked_positions(batch.numbers[rows], path, lines, first=1)
    columns = {name: _attribute(described, name).to_numpy() for name in attributes}
    strands = checked_strands(strand.to_pandas(), path, lines).to_numpy()
    return pd.DataFrame(
        {**columns, "chrom": chrom.to_numpy(), "start": starts, "end": ends, "strand": strands}
    ).assign(line=lines)


def _attribute(described: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    names = "|".join(map(re.escape, (name, _SYNONYMS.get(name, name))))
    pattern = rf'(?:^|;)\s*(?:{names})\s+(?P<value>"[^"]*"|[^;\s]*)'
    values = pc.struct_field(pc.extract_regex(described, pattern), "value")
    return pc.utf8_trim(values.fill_null(""), '" ')


def _spans(parts: pd.DataFrame, key: str, within: str) -> pd.DataFrame:
    """From the first base to the last of the parts that share these, a chromosome and a strand."""
    same = list(dict.fromkeys([key, within, "chrom", "strand"]))
    rules = dict.fromkeys(parts.columns.drop(same), "first") | {"start": "min", "end": "max"}
    return parts[parts[key] != ""].groupby(same, sort=False, as_index=False).agg(rules)


def _loci(transcripts: pd.DataFrame, key: str) -> pd.DataFrame:
    """The spans of each run of overlapping transcripts."""
    ordered = transcripts.sort_values([key, "chrom", "strand", "start"])
    genes = [ordered[column] for column in (key, "chrom", "strand")]
    reached = ordered["end"].groupby(genes).cummax().groupby(genes).shift()
    runs = transcripts.assign(locus=(~(ordered["start"] < reached)).cumsum())
    return _spans(runs, key, "locus").drop(columns="locus")
