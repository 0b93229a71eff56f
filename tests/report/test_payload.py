import zlib

import numpy as np

from constellation_report.report.payload import compress


def test_digits_and_repeats_are_packed_in_zlibs_format():
    numbers = np.random.default_rng(0).normal(size=100_000)
    digits = "\t".join(f"{number:.10g}" for number in numbers).encode()
    repeats = b"HALLMARK_APOPTOSIS\tnone\n" * 50_000
    for data in (digits, repeats):
        assert zlib.decompress(compress(data)) == data
    assert len(compress(digits)) < 1.05 * len(zlib.compress(digits, 3))
    assert len(compress(repeats)) < len(repeats) / 50
