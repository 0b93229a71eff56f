import gzip

import pytest

from constellation_report.errors import InputError
from constellation_report.formats import lines


@pytest.fixture
def file(tmp_path):
    def write(data):
        (tmp_path / "data.txt").write_bytes(data)
        return tmp_path / "data.txt"

    return write


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("block_size", [1, 2, 3, 7, 1000])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_lines_do_not_depend_on_endings_blocks_or_gzip(file, monkeypatch, ending, block_size, pack):
    monkeypatch.setattr(lines, "BLOCK_SIZE", block_size)
    path = file(pack(ending.join(["\ufeffa é".encode(), b"", b"b\tc", "细胞".encode()])))
    assert list(lines.read_lines(path)) == [(1, "a é"), (3, "b\tc"), (4, "细胞")]
    assert lines.read_text(path) == "a é\n\nb\tc\n细胞\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "the file is empty"),
        (" \n\u00a0".encode(), "the file is empty"),
        (b"a\nb\0\n", "line 2: this is not text in UTF-8"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "this is not text"),
        ("a\tb\n".encode("utf-16")[:-1], "this is not text"),
        (gzip.compress(b"gene\t1\n" * 100, mtime=0)[:-12], "cut short"),
        (gzip.compress(b"gene\t1\n" * 100, mtime=0)[:12] + b"\xff" * 40, "damaged"),
        (gzip.compress(b"gene\t1\n", mtime=0)[:-8] + b"\0" * 8, "damaged"),
        (b"\n<!DOCTYPE html><html>", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"{\\rtf1\\ansi", "rich text"),
    ],
)
def test_unreadable_file_is_named_with_the_cause(file, data, message):
    with pytest.raises(InputError, match=rf"(?s)data\.txt.*{message}"):
        list(lines.read_lines(file(data)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("before", [0, 31, 500])
@pytest.mark.parametrize("name", ["é", "37°C", "±5 µg", "ÄÖÜß", "“naïve” – ½"])
def test_text_is_the_same_in_excels_encodings(file, monkeypatch, encoding, before, name):
    monkeypatch.setattr(lines, "BLOCK_SIZE", 64)
    written = "a\n" * before + f"a{name}\n"
    assert lines.read_text(file(written.replace("\n", "\r\n").encode(encoding))) == written


def sheet(word, rows):
    """Eight samples, of which some have this word."""
    groups = [word] * rows + ["control"] * (8 - rows)
    return "sample,group\n" + "".join(f"S{n},{group}\n" for n, group in enumerate(groups))


@pytest.mark.parametrize("rows", [1, 4])
def test_short_western_sheet_stays_right(file, rows):
    words = (
        "10 µM|5µg|5\xa0µg|4 °C|37\xa0°C|traité|à jeun|Größe|OPÇÃO|créés|Alzheimer’s|wild–type|"
        "2×|10³|5 ‰|WT…|Matrigel™|œil|niño|Tromsø|ng·ml"
    )
    for word in words.split("|"):
        assert lines.read_text(file(sheet(word, rows).encode("cp1252"))) == sheet(word, rows)


@pytest.mark.parametrize("block_size", range(1, 16))
def test_utf8_without_a_mark_may_be_cut_anywhere_by_a_block(file, monkeypatch, block_size):
    monkeypatch.setattr(lines, "BLOCK_SIZE", block_size)
    for text in ("a,é细胞😀,µ\n", "😀对照\n", "ab контроль\n"):
        assert lines.read_text(file(text.encode())) == text


def test_missing_file_and_folder_get_a_message(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        lines.read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="not a file"):
        lines.read_text(tmp_path)


def test_gzip_bomb_is_refused_long_before_its_end(file):
    member = gzip.compress(b"0\n" * 2**22)
    unpacked = 0
    with pytest.raises(InputError, match="unpacks to over 300 times"):
        for block in lines.read_blocks(file(member * 1000)):
            unpacked += len(block.data)
    assert unpacked <= 10 * lines.BLOCK_SIZE


def test_endless_line_and_long_text_are_refused(file, monkeypatch):
    with pytest.raises(InputError, match="limit of 10 bytes"):
        lines.read_text(file(b"a line\n" * 2), most_bytes=10)
    monkeypatch.setattr(lines, "LONGEST_LINE", 10)
    with pytest.raises(InputError, match="a line is longer"):
        lines.read_text(file(b"x" * 11))
    with pytest.raises(InputError, match="a line is longer"):
        lines.read_text(file(b"x" * 11 + b"\ny\n"))
