"""bigWig files, read a stretch at a time."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from constellation_report.errors import InputError
from constellation_report.formats.lines import reading

SUFFIXES = ("bw", "bigwig")

Intervals = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]
"""Starts, ends and values."""

_BYTE_ORDERS = {b"\x26\xfc\x8f\x88": "<", b"\x88\x8f\xfc\x26": ">"}
_LARGEST_BLOCK = 2**28
_RECORD = np.dtype([("start", np.int64), ("end", np.int64), ("value", np.float64)])
_BASES_AT_ONCE = 2**20
_SHORT_RUN = 8


class BigWig:
    """An open file. A stretch may reach past its chromosome's ends."""

    def __init__(self, reader: Any, path: Path) -> None:
        self._reader, self._path = reader, path
        self.lengths: dict[str, int] = reader.chroms()

    def records(self, chrom: str, start: int, end: int) -> Iterator[Intervals]:
        """The intervals as the file has them, cut off at the ends of the stretch."""
        start, end = max(start, 0), min(end, self.lengths[chrom])
        if start < end:
            with _damage(self._path):
                found = np.fromiter(self._reader.records(chrom, start, end), _RECORD)
            yield found["start"].clip(start), found["end"].clip(max=end), found["value"]

    def runs(
        self, chrom: str, start: int, end: int, cuts: NDArray[np.int64] | None = None
    ) -> Iterator[Intervals]:
        """Runs of bases with one value: far quicker than `records` wherever intervals are short.

        Given `cuts`, covered bases with no cut between them may come as one run with
        their mean, which leaves the sum from any cut to any other as it is.
        """
        end = min(end, self.lengths[chrom])
        for first in range(max(start, 0), end, _BASES_AT_ONCE):
            last = min(first + _BASES_AT_ONCE, end)
            with _damage(self._path):
                bases = self._reader.values(chrom, first, last, fillna=None)
            bits = bases.view(np.int64)  # As bits, one uncovered base's NaN equals the next's.
            is_edge = np.concatenate([[True], bits[1:] != bits[:-1], [True]])
            short = np.count_nonzero(is_edge) * _SHORT_RUN > len(bases)
            if cuts is not None and short and not np.isinf(bases).any():
                edges, values = _pooled(bases, cuts[(first <= cuts) & (cuts < last)] - first)
            else:
                edges = np.flatnonzero(is_edge)
                values = bases[edges[:-1]]
            covered = ~np.isnan(values)
            yield first + edges[:-1][covered], first + edges[1:][covered], values[covered]


def _pooled(
    bases: NDArray[np.float64], cuts: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Edges at the cuts and wherever a gap begins or ends, and the means between them."""
    uncovered = np.isnan(bases)
    is_edge = np.concatenate([[True], uncovered[1:] != uncovered[:-1], [True]])
    is_edge[cuts] = True
    edges = np.flatnonzero(is_edge)
    return edges, np.add.reduceat(bases, edges[:-1]) / np.diff(edges)


@contextmanager
def open_bigwig(path: Path) -> Iterator[BigWig]:
    try:
        import pybigtools
    except ImportError:
        raise InputError(
            "bigWig files need pybigtools, which is installed with this program up to Python 3.13.",
            "Run pip install pybigtools, which may need Rust, or give the signal as bedGraph.",
            path=path,
        ) from None
    # Given a path, pybigtools would go by its extension, in one letter case.
    with reading(path), path.open("rb") as file:
        order = _BYTE_ORDERS.get(file.read(4))
        if order is None:
            raise InputError(
                "this is not a bigWig file.",
                "Download it again, unpack it if it is gzipped, or give it its format's extension.",
                path=path,
            )
        with _damage(path):
            _check_sizes(file, order)
            file.seek(0)
            bigwig = BigWig(pybigtools.open(file), path)
        yield bigwig


def _check_sizes(file: BinaryIO, order: str) -> None:
    """pybigtools allocates whatever sizes a file states, and a failure there ends the process.

    The layout is in the supplement of Kent et al. (2010), Bioinformatics 26:2204.
    """
    size = file.seek(0, os.SEEK_END)

    def read(layout: str, offset: int) -> tuple[int, ...]:
        file.seek(offset)
        return struct.unpack(order + layout, file.read(struct.calcsize(order + layout)))

    names, index, block_size = read("8xQ8xQ20xI", 0)
    name_size, chromosomes = read("8xI4xQ", names)
    fits = block_size <= _LARGEST_BLOCK and name_size * max(chromosomes, 1) <= size
    nodes, unread = [index + 48], size
    while fits and nodes:
        is_leaf, count = read("BxH", node := nodes.pop())
        numbers = read(("24xQ" if is_leaf else "16xQ") * count, node + 4)
        nodes += [] if is_leaf else numbers
        unread -= 4 + 24 * count  # An index larger than its file has a loop.
        fits = unread >= 0 and max(numbers, default=0) <= size
    if not fits:
        raise ValueError("a stated size exceeds the file's")


@contextmanager
def _damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in pybigtools' Rust is no Exception, and has no name.
        raise InputError(
            "the bigWig file is cut short or damaged.", "Download or copy it again.", path=path
        ) from error
