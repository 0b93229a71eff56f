"""Flow Cytometry Standard files, versions 2.0 to 3.2 (Spidlen et al., doi:10.1002/cyto.a.20825).

flowio 1.4 is not used, because it drops a keyword that follows an empty value such as a blank stain
name, does not check the number of events, and refuses 24-bit values (Cytek xP5) and blank offsets.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from constellation_report.errors import InputError, naming_file
from constellation_report.formats.cells import Channel, Columns, as_names
from constellation_report.formats.lines import reading
from constellation_report.notices import Notice, count

MOST_CHANNELS = 5_000
MOST_DATA_SETS = 1_536
_CHUNK_BYTES = 2**20
MOST_TEXT_BYTES = 16 * 2**20
_EXPORT_AGAIN = "Copy or export the file again."
_HEADER_BYTES = 58
_NAMING_KEYWORDS = ("GTI$SAMPLEID", "TUBE NAME", "$WELLID", "$SRC", "$SMNO")

Keywords = Mapping[str, str]
Segment = tuple[int, int]
"""The offsets of its first and last bytes."""


@dataclass(frozen=True)
class Spillover:
    detectors: tuple[str, ...]
    matrix: NDArray[np.float64]
    """(detectors, detectors): the share of each row's signal that each column receives.

    It is NaN where the file's is damaged, which matters only if it is to be applied.
    """


@dataclass(frozen=True)
class _Encoding:
    """How one channel is stored, and how that becomes a linear intensity."""

    kind: str
    width: int
    order: str
    full_scale: float
    decades: float
    at_zero: float
    gain: float

    @property
    def dtype(self) -> type[np.floating]:
        exact_in_32_bits = self.width == 4 if self.kind == "f" else self.full_scale <= 2**24
        return np.float32 if exact_in_32_bits else np.float64

    def decode(self, stored: NDArray[np.uint8]) -> NDArray[np.floating]:
        """Intensities from (events, width) bytes."""
        if self.kind == "f":
            values = stored.view(f"{self.order}f{self.width}")[:, 0]
            return values if self.gain == 1 else values / self.gain
        # Any whole number of bytes is allowed, and the bits above the range are not data.
        padded = np.zeros((len(stored), 8), np.uint8)
        padded[:, : self.width] = stored if self.order == "<" else stored[:, ::-1]
        mask = (1 << min((int(self.full_scale) - 1).bit_length(), 64)) - 1
        steps = padded.view("<u8")[:, 0] & np.uint64(mask)
        if self.decades:
            return self.at_zero * 10 ** (self.decades * steps / self.full_scale)
        return steps / self.gain


@dataclass(frozen=True)
class Fcs:
    """One data set of a file. Only the channels that are asked for are decoded."""

    path: Path
    name: str
    """Its sample or well, where the file has several data sets."""
    channels: tuple[Channel, ...]
    cytometer: str
    spillover: Spillover | None
    notices: tuple[Notice, ...]
    encodings: tuple[_Encoding, ...]
    start: int
    events: int
    known: Mapping[int, NDArray[np.floating]] = field(default_factory=dict)
    """Channels that were read already and corrected, by their places."""

    @property
    def digitised(self) -> bool:
        """Whether it holds integers, which no program has transformed since the instrument."""
        return any(encoding.kind == "i" for encoding in self.encodings)

    def read(self, names: Sequence[int], numbers: Sequence[int]) -> Columns:
        """The numbers are linear intensities, with gain and log amplification undone."""
        found = {**self._decode(sorted({*names, *numbers} - set(self.known))), **self.known}
        return [as_names(found[n]) for n in names], [found[n] for n in numbers]

    def _decode(self, places: Sequence[int]) -> dict[int, NDArray[np.floating]]:
        # The system hands out one large block of memory far faster than many small ones.
        types = Counter(self.encodings[n].dtype for n in places)
        blocks = {kind: iter(np.empty((size, self.events), kind)) for kind, size in types.items()}
        columns = {n: next(blocks[self.encodings[n].dtype]) for n in places}
        ends = np.cumsum([0, *(encoding.width for encoding in self.encodings)]).tolist()
        step = max(_CHUNK_BYTES // ends[-1], 1024)
        with reading(self.path), self.path.open("rb") as file, np.errstate(all="ignore"):
            file.seek(self.start)
            for first in range(0, self.events if places else 0, step):
                rows = min(step, self.events - first)
                chunk = np.frombuffer(file.read(rows * ends[-1]), np.uint8).reshape(rows, -1)
                for n, column in columns.items():
                    stored = chunk[:, ends[n] : ends[n + 1]]
                    column[first : first + rows] = self.encodings[n].decode(stored)
        return columns


def open_fcs(path: Path) -> list[Fcs]:
    """The file's data sets. The two of a Beckman LMD file hold the same events, and give one."""
    found: list[tuple[Fcs, Keywords]] = []
    with naming_file(path), reading(path), path.open("rb") as file:
        versions, origin = [], 0
        while True:
            versions.append(_read_segment(file, origin, origin + 5))
            found.append(_data_set(file, path, origin))
            keywords = found[-1][1]
            step = keywords.get("$NEXTDATA") and _number(keywords, "$NEXTDATA", most=2**40)
            # It counts from the start of this data set, as all offsets do.
            origin += int(step or 0)
            if not step or _read_segment(file, origin, origin + 2) != b"FCS":
                break
            if len(found) == MOST_DATA_SETS:
                raise InputError(
                    f"it holds more than the limit of {MOST_DATA_SETS:,} data sets.",
                    "Export the wells that you need as files of their own.",
                )
    sets = [data_set for data_set, _ in found]
    if versions == [b"FCS2.0", b"FCS3.0"] and sets[0].events == sets[1].events:
        return [_best_of_lmd(sets[0], sets[1], found[0][1])]
    return _named(sets, [keywords for _, keywords in found]) if len(sets) > 1 else sets


def _data_set(file: BinaryIO, path: Path, origin: int) -> tuple[Fcs, Keywords]:
    keywords, declared = _read_keywords(file, origin)
    numbers = range(1, int(_number(keywords, "$PAR", least=1, most=MOST_CHANNELS)) + 1)
    encodings = tuple(_encoding(keywords, n) for n in numbers)
    event_bytes = sum(encoding.width for encoding in encodings)
    start, events = _locate_events(declared, keywords, event_bytes, path.stat().st_size - origin)
    channels = tuple(
        Channel(
            keywords.get(f"$P{n}N") or f"P{n}",
            keywords.get(f"$P{n}S", ""),
            role=keywords.get(f"$P{n}TYPE", "").lower().replace("_", " "),
        )
        for n in numbers
    )
    disagree = Notice(
        "An FCS file gives two places for its events. The one that fits their number was read.",
        (path.name,),
        private=True,
    )
    cytometer, notices = keywords.get("$CYT", ""), (disagree,) * (len(declared) > 1)
    spillover = _spillover(keywords, channels)
    fcs = Fcs(path, "", channels, cytometer, spillover, notices, encodings, origin + start, events)
    return fcs, keywords


def _named(sets: Sequence[Fcs], keywords: Sequence[Keywords]) -> list[Fcs]:
    """By the first keyword that tells all the data sets apart, or else by number."""
    choices = ([own.get(key, "") for own in keywords] for key in _NAMING_KEYWORDS)
    numbers = [str(number + 1) for number in range(len(sets))]
    names = next((n for n in choices if len(set(filter(None, n))) == len(sets)), numbers)
    return [replace(fcs, name=name) for fcs, name in zip(sets, names, strict=True)]


def _best_of_lmd(shown: Fcs, linear: Fcs, keywords: Keywords) -> Fcs:
    """An LMD file has its events as plotted, compensated and in 10 bits, and then as measured.

    The second set is finer, but has no stains' names. It serves if it can be named from the first,
    and compensated as that was.
    """

    def detector(channel: Channel) -> str:
        """`FL3` for both `FL3 INT LOG` and `FL3-A`, but not for a pulse's height or width."""
        match = re.fullmatch(r"(FL\d+)(?:[ -](?:A|INT|LIN|LOG))*", channel.detector.upper())
        return match[1] if match else channel.detector

    stains = {detector(c): c.stain for c in shown.channels if c.stain not in ("", c.detector)}
    channels = tuple(replace(c, stain=stains.get(detector(c), c.stain)) for c in linear.channels)
    if linear.spillover:
        compensable = not any(name.startswith(("FS", "SS")) for name in linear.spillover.detectors)
    else:
        compensable = not any(k[:4] == "$DFC" and v.strip("0.") for k, v in keywords.items())
    if compensable and stains.keys() <= set(map(detector, channels)):
        return replace(linear, channels=channels)
    return shown


def _encoding(keywords: Keywords, n: int) -> _Encoding:
    datatype = (keywords.get(f"$P{n}DATATYPE") or keywords.get("$DATATYPE", "")).upper()
    bits = _number(keywords, f"$P{n}B") if datatype in ("I", "F", "D") else 0
    if bits not in {"I": range(8, 65, 8), "F": [32], "D": [64]}.get(datatype, []):
        raise InputError(
            f"channel {n} is stored in a form that cannot be read "
            f"($DATATYPE {datatype[:9]!r}, $P{n}B {keywords.get(f'$P{n}B', '')[:9]!r}).",
            "Export it as FCS 3.0 or 3.1 with floating-point values.",
        )
    whole = datatype == "I"
    full_scale = _number(keywords, f"$P{n}R", least=1) if whole else 0
    decades, at_zero = _amplification(keywords, f"$P{n}E") if whole else (0, 1)
    gain = _gain(keywords, f"$P{n}G")
    kind, order = "i" if whole else "f", _byte_order(keywords)
    return _Encoding(kind, int(bits) // 8, order, full_scale, decades, at_zero, gain)


def _gain(keywords: Keywords, key: str) -> float:
    """flowCore leaves the keyword in a file whose values it has divided by it, or transformed."""
    spent = "FLOWCORE_FCSPNGTRANSFORM" in keywords or keywords.get("TRANSFORMATION") == "custom"
    return 1 if spent or not keywords.get(key) else _number(keywords, key) or 1


def _amplification(keywords: Keywords, key: str) -> tuple[float, float]:
    """Decades of a log amplifier, and its value at 0. The standard reads `4,0` as `4,1`."""
    decades, _, at_zero = (keywords.get(key) or "0,0").partition(",")
    span = _number({key: decades}, key, most=20)
    return span, _number({key: at_zero or "0"}, key) or 1


def _byte_order(keywords: Keywords) -> str:
    order = re.sub(r"[\s,]", "", keywords.get("$BYTEORD", ""))
    if not order or not ("12345678".startswith(order) or "87654321".endswith(order)):
        raise InputError(f"the byte order {order[:9]!r} cannot be read.", _EXPORT_AGAIN)
    return "<" if order.startswith("1") else ">"


def _locate_events(
    declared: set[Segment], keywords: Keywords, event_bytes: int, file_bytes: int
) -> tuple[int, int]:
    """The first byte of the events and their number, where the sizes prove that all are there."""
    room = max((min(end + 1, file_bytes) - start for start, end in declared), default=0)
    held = max(room, 0) // event_bytes
    events = int(_number(keywords, "$TOT")) if "$TOT" in keywords else held
    needed = events * event_bytes
    if not events and not held:
        return 0, 0
    spare = [(start, end + 1 - start - needed) for start, end in declared]
    spare = [(start, extra) for start, extra in spare if start + needed <= file_bytes]
    # Many programs give the byte after the last as the end, and a few a wrong one altogether.
    fitting = {start for start, extra in spare if extra in (0, 1)}
    padded = {start for start, extra in spare if 0 <= extra < event_bytes}
    last = {start for start, _ in spare if start + needed == file_bytes}
    for starts in (fitting, last, padded):
        if len(starts) == 1:
            return starts.pop(), events
    if held != events:
        raise InputError(
            f"it declares {count(events, 'event')} but holds {held:,}.",
            f"It may have been cut short. {_EXPORT_AGAIN}",
        )
    raise InputError("its offsets disagree on where the events start.", _EXPORT_AGAIN)


def _spillover(keywords: Keywords, channels: tuple[Channel, ...]) -> Spillover | None:
    """The matrix of `$SPILLOVER`, or of BD's `SPILL`: a count, the names, then the rows."""
    keys = ("$SPILLOVER", "SPILL", "SPILLOVER", "$SPILL")
    size, *fields = next(filter(None, map(keywords.get, keys)), "0").rstrip(",").split(",")
    by_number = {str(number): channel.detector for number, channel in enumerate(channels, 1)}
    try:
        names, numbers = [name.strip() for name in fields[: int(size)]], fields[int(size) :]
        if not numbers:  # MACSQuant lists the names alone when nothing is compensated.
            return None
        matrix = np.array(numbers, dtype=np.float64).reshape(len(names), len(names))
    except ValueError:
        return Spillover((), np.full((1, 1), np.nan))
    return Spillover(tuple(by_number.get(name, name) for name in names), matrix)


def _read_keywords(file: BinaryIO, origin: int) -> tuple[Keywords, set[Segment]]:
    """The keywords in upper case, and each place that they or the header give for the events."""

    def content(segment: Segment) -> bytes:
        start, end = segment
        return _read_segment(file, origin + start, origin + end) if start >= _HEADER_BYTES else b""

    file.seek(origin)
    segment, data = _header_segments(file.read(_HEADER_BYTES))
    if not (text := content(segment)):
        raise InputError("the FCS keywords are missing or cut short.", _EXPORT_AGAIN)
    keywords = _parse_keywords(text)
    supplement = content(_segment(keywords, "STEXT"))
    if supplement[:1] == text[:1]:  # Some instruments keep their own XML there.
        keywords = _parse_keywords(supplement) | keywords
    if keywords.get("$MODE", "L").upper() != "L":
        raise InputError("it holds histograms, not events.", "Export it in list mode.")
    return keywords, {segment for segment in (data, _segment(keywords, "DATA")) if segment[0]}


def _header_segments(header: bytes) -> tuple[Segment, Segment]:
    """Where the keywords and the events lie. Large files leave the latter 0 or blank."""
    fields = [header[start : start + 8].strip() or b"0" for start in range(10, 42, 8)]
    if not re.match(rb"FCS[23]\.\d", header) or not all(field.isdigit() for field in fields):
        raise InputError(
            "this is not an FCS file: it does not start with an FCS 2 or FCS 3 header.",
            "Unpack it if it is compressed; otherwise export it again.",
        )
    text_start, text_end, data_start, data_end = map(int, fields)
    return (text_start, text_end), (data_start, data_end)


def _read_segment(file: BinaryIO, start: int, end: int) -> bytes:
    """The segment's bytes, or none unless all of them are there."""
    if not start < end < start + MOST_TEXT_BYTES:
        return b""
    file.seek(start)
    content = file.read(end - start + 1)
    return content if len(content) >= end - start else b""


def _parse_keywords(text: bytes) -> dict[str, str]:
    """A doubled delimiter stands for itself, except after a keyword, where it is an empty value."""
    mark = text[:1]
    pair = rb"([^D]++)(?:D((?:[^D](?:[^D]++|DD)*+)?)|$)".replace(b"D", b"\\x%02x" % text[0])
    return {
        _decode(key).upper(): _decode(value.replace(mark * 2, mark))
        for key, value in re.findall(pair, text)
    }


def _decode(text: bytes) -> str:
    """UTF-8 is the rule since FCS 3.1; older files hold Windows text."""
    try:
        return text.decode().strip(" \t\r\n\0")
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace").strip()


def _number(keywords: Keywords, key: str, *, least: float = 0, most: float = 2.0**64) -> float:
    if key not in keywords:
        raise InputError(f"the FCS keyword {key} is missing.", _EXPORT_AGAIN)
    try:
        if least <= (value := float(keywords[key])) <= most:
            return value
    except ValueError:
        pass
    raise InputError(f"the FCS keyword {key} cannot be {keywords[key][:40]!r}.", _EXPORT_AGAIN)


def _segment(keywords: Keywords, name: str) -> Segment:
    offsets = [keywords.get(f"${side}{name}", "") for side in ("BEGIN", "END")]
    start, end = (int(text) if re.fullmatch("0*[0-9]{1,15}", text[:40]) else 0 for text in offsets)
    return start, end
