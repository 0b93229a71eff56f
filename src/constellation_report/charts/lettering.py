"""Text in charts: its width, its wrapping, and how numbers are written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_HALF_UP, Context
from functools import lru_cache
from os.path import commonprefix

from constellation_report.resources import SHARED

_P = SHARED["pValue"]
# Arial's advance widths in thousandths of the type size, rounded up within each group.
_WIDTH_GROUPS = {
    222: "ijl'",
    278: " !,./:;I[\\]ft|",
    355: '"()-r`{}',
    500: "Jcksvxyz*^",
    556: "0123456789#$?L_abdeghnopqu",
    611: "+<=>~FTZ−≤≥×",
    667: "&ABEKPSVXY",
    722: "CDHNRUw",
    778: "GOQ",
    833: "Mm",
    1015: "%@W…▲▼←→",
}
_WIDTHS = {letter: width for width, letters in _WIDTH_GROUPS.items() for letter in letters}
_BOLD = 1.1
_WORDS = re.compile(r"[^ _/-]*[ _/-]|[^ _/-]+")


def text_width(text: str, size: float, *, bold: bool = False) -> float:
    """The width in pixels of the longest line."""
    return _advance(text) * size / 1000 * (_BOLD if bold else 1)


@lru_cache(4096)
def wrap(text: str, width: float, size: float, *, bold: bool = False) -> str:
    """Break lines after a space, `_`, `/` or `-`, and inside a word that fits no line."""
    lines = [""]
    for word in _WORDS.findall(" ".join(text.splitlines())):
        fits = text_width(word.rstrip(), size, bold=bold) <= width
        for piece in [word] if fits else word:
            if lines[-1] and text_width((lines[-1] + piece).rstrip(), size, bold=bold) > width:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)


def shorten(text: str, width: float, size: float, *, bold: bool = False) -> str:
    """One line that ends in `…` if the text is wider. Only for a name given in full elsewhere."""
    if text_width(text, size, bold=bold) <= width:
        return text
    while text and text_width(text + "…", size, bold=bold) > width:
        text = text[:-1]
    return text + "…"


def shorten_apart(names: Sequence[str], width: float, size: float) -> list[str]:
    """Like `shorten`, but names that differ stay different: what tells them apart is kept."""
    cut = {name: shorten(name, width, size) for name in names}
    alike = defaultdict(list)
    for name, text in cut.items():
        alike[text].append(name)
    for group in (group for group in alike.values() if len(group) > 1):
        shared = commonprefix(group)  # noqa: RUF071 (names, not paths)
        start = re.sub(r"[^ _/-]{0,8}$", "", shared)
        tails = ["…" + name.removeprefix(start) for name in group]
        head = shorten(start, width - widest(tails, size), size).removesuffix("…")
        texts = [shorten(head + tail, width, size) for tail in tails]
        if len(set(texts)) < len(group):
            texts = [shorten(f"{n}: {name}", width, size) for n, name in enumerate(group, 1)]
        cut.update(zip(group, texts, strict=True))
    return [cut[name] for name in names]


def titles_within(titles: Sequence[str], lines: int, width: float, size: float) -> list[str]:
    """Shortened, and kept apart, until each wraps to at most this many bold lines."""
    cut, room = list(titles), lines * width
    while room > 0 and max(line_count(wrap(text, width, size, bold=True)) for text in cut) > lines:
        cut, room = shorten_apart(titles, room, size), room - size / 2
    return cut


def widest(texts: Iterable[str], size: float, *, bold: bool = False) -> float:
    return max((text_width(text, size, bold=bold) for text in texts), default=0)


def line_count(text: str) -> int:
    return text.count("\n") + 1


def number(value: float, digits: int = 2) -> str:
    """With `digits` decimals and a true minus sign; a dash where there is no value."""
    return "–" if value != value else f"{value:z.{digits}f}".replace("-", "−")


def tick_label(value: float, digits: int = 6) -> str:
    """At most `digits` significant digits, with no trailing zero: for axes, keys and settings."""
    return f"{float(f'{value:.{digits}g}'):z,.12g}".replace("-", "−")


@lru_cache(4096)
def p_value(value: float, *, bound: bool = False) -> str:
    """A p-value or an FDR, as `core/format.js` writes it. A bound is rounded up, to stay true."""
    if value != value:
        return "–"
    if value < _P["least"]:
        return f"<{_P['least']}"
    if bound:
        return "≤" + p_value(rounded_up(value))
    rounded = float(Context(_P["digits"], ROUND_HALF_UP).create_decimal(float(value)))
    if value >= _P["leastPlain"]:
        return f"{rounded:#.{_P['digits']}g}"
    return f"{rounded:.{_P['digits'] - 1}e}".replace("e-0", "e-")


def rounded_up(value: float) -> float:
    """To the digits of a p-value, from the ten that the tables give."""
    return float(Context(_P["digits"], ROUND_CEILING).create_decimal(f"{value:.10g}"))


@lru_cache(4096)
def _advance(text: str) -> int:
    return max(sum(map(_letter_advance, line)) for line in text.split("\n"))


def _letter_advance(letter: str) -> int:
    return _WIDTHS.get(letter) or (1000 if unicodedata.east_asian_width(letter) in "WF" else 722)
