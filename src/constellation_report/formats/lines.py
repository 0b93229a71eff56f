"""The text of a file, gzipped or not, in blocks of whole lines."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

from constellation_report.errors import InputError

MEGABYTE = 2**20
BLOCK_SIZE = 8 * MEGABYTE
LONGEST_LINE = 32 * MEGABYTE
LARGEST_WHOLE_TEXT = 512 * MEGABYTE
# A table of nearly all zeros packs about 100 to 1; a compression bomb about 1,000 to 1.
HIGHEST_RATIO = 300
ANY_RATIO_UP_TO = 4 * MEGABYTE

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
"""With any other among them, a short Western sheet is at times taken for that one."""
_GZIP = b"\x1f\x8b"
_SAMPLES = 16


@dataclass(frozen=True)
class Block:
    data: bytes
    """Valid UTF-8 with no byte-order mark, in which every line ends with a line feed."""
    line: int
    """The number of its first line in the file, from 1."""

    def lines(self, most: int = -1) -> list[str]:
        return self.data.decode().split("\n", most)[:-1]


def read_blocks(path: Path) -> Iterator[Block]:
    """The file in blocks of about 8 MB. A file with nothing but white space has none."""
    line, started = 1, False
    for data in _whole_lines(path):
        block = Block(_checked(path, data, line), line)
        line += block.data.count(b"\n")
        if not started and block.data.strip():
            _refuse_other_documents(path, block.data)
            started = True
        if started:
            yield block


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number and without its ending; at least one."""
    size, is_empty = 0, True
    for block in read_blocks(path):
        size += len(block.data)
        _limit_whole_text(path, size, LARGEST_WHOLE_TEXT)
        for number, text in enumerate(block.lines(), block.line):
            if text.strip():
                is_empty = False
                yield number, text
    if is_empty:
        raise empty_file(path)


def read_text(path: Path, *, most_bytes: int = LARGEST_WHOLE_TEXT) -> str:
    """The whole text, which may be empty, with line feeds as its line endings."""
    text = bytearray()
    for block in read_blocks(path):
        text += (b"" if text else b"\n" * (block.line - 1)) + block.data
        _limit_whole_text(path, len(text), most_bytes)
    return text.decode()


def estimate_lines(path: Path) -> int:
    """From samples of the file, so at once. For a gzip file it is a few times too low."""
    with reading(path), path.open("rb") as file:
        size, samples = path.stat().st_size, []
        if file.read(2) == _GZIP:
            samples.append(next(_chunks(path), b""))
        else:
            for place in range(_SAMPLES):
                file.seek(size * place // _SAMPLES)
                samples.append(file.read(min(MEGABYTE, size // _SAMPLES + 1)))
    sample = b"".join(samples)
    return size * max(sample.count(b"\n"), sample.count(b"\r")) // max(len(sample), 1)


def format_suffix(path: Path) -> str:
    """`gct` for `Data.GCT.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")


def has_suffix(path: Path, suffix: str) -> bool:
    """Whether a file is named for a format, even with the `.txt` that browsers and editors add."""
    return path.name.lower().removesuffix(".gz").removesuffix(".txt").endswith(f".{suffix}")


def empty_file(path: Path) -> InputError:
    return InputError("the file is empty.", "Export or download it again.", path=path)


def limit_unpacking(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(ANY_RATIO_UP_TO, HIGHEST_RATIO * packed):
        raise InputError(
            f"it unpacks to over {HIGHEST_RATIO} times its size, which real data does not.",
            "If you trust the file, unpack it and give it as plain text.",
            path=path,
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the system's refusal to read a file into a message."""
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is not a file.", "Name a file, not a folder.", path=path)
        yield
    except OSError as error:
        raise InputError(
            f"the file cannot be read: {error.strerror or error}.",
            "Check that it exists, that you may read it, and that no other program locks it.",
            path=path,
        ) from None


def _chunks(path: Path) -> Iterator[bytes]:
    with reading(path), path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP else file
        try:
            while chunk := stream.read(BLOCK_SIZE):
                limit_unpacking(path, file.tell(), stream.tell())
                yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(
                "the gzip file is cut short or damaged.", "Download or copy it again.", path=path
            ) from None


def _as_utf8(path: Path) -> Iterator[tuple[bytes, bool]]:
    """Each chunk, and whether it is the last. ASCII is the same in each encoding but UTF-16."""
    decoder = None
    for chunk, following in pairwise(chain(_chunks(path), [b""])):
        if decoder is None and not chunk.isascii():
            decoder = codecs.getincrementaldecoder(_encoding(chunk + following[:4]))()
        try:
            yield decoder.decode(chunk, not following).encode() if decoder else chunk, not following
        except UnicodeError:
            raise _not_text(path) from None


def _encoding(data: bytes) -> str:
    from chardet import detect

    return detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"] or "utf-8"


def _whole_lines(path: Path) -> Iterator[bytes]:
    rest = b""
    for chunk, is_last in _as_utf8(path):
        data = rest + chunk
        # A carriage return at the very end may be the first half of a CRLF.
        end = 1 + (data.rfind(b"\n") if b"\n" in data else data.rfind(b"\r", 0, -1))
        rest = data[end:]
        if max(len(rest), data.find(b"\n")) > LONGEST_LINE:
            raise InputError(
                f"a line is longer than the limit of {LONGEST_LINE // MEGABYTE} MB.",
                "Check that this is the right file.",
                path=path,
            )
        # The last chunk stays whole, so that a small file is always one block.
        if is_last:
            rest = data
        elif end:
            yield data[:end]
    # Old Windows programs end a file with Ctrl-Z.
    if rest := rest.removesuffix(b"\x1a"):
        yield rest if rest.endswith((b"\n", b"\r")) else rest + b"\n"


def _checked(path: Path, data: bytes, line: int) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        raise _not_text(path, line + data.count(b"\n", 0, data.find(b"\0")))
    return data if data.isascii() else data.replace(codecs.BOM_UTF8, b"")


def _not_text(path: Path, line: int | None = None) -> InputError:
    return InputError(
        "this is not text in UTF-8, UTF-16 or Windows-1252.",
        'Check that this is the right file. If it is, save it again: in Excel as "CSV UTF-8".',
        path=path,
        line=line,
    )


def _refuse_other_documents(path: Path, data: bytes) -> None:
    start = data[:4096].lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html", b"<head", b"<?xml")):
        raise InputError(
            "this is a web page, not a data file.",
            "Download the file itself: a page's link to it is often called Raw or Download.",
            path=path,
        )
    if start.startswith(b"version https://git-lfs."):
        raise InputError("this is a Git LFS pointer, not the data.", "Run git lfs pull.", path=path)
    if start.startswith(b"{\\rtf"):
        raise InputError("this is rich text (RTF).", "Save it as plain text.", path=path)


def _limit_whole_text(path: Path, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError(
            f"it holds more text than the limit of {most_bytes:,} bytes.",
            "Check that this is the right file.",
            path=path,
        )
