"""What was dropped, merged or matched loosely, and the wording that messages share."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Notice:
    """One sentence for the report and `check`, with every name that it is about.

    Reports are published, so a notice names a file by its name and never by its path.
    """

    text: str
    items: tuple[str, ...] = ()
    private: bool = False
    """Whether only `check` and Python's warnings may show the items, as for samples left out."""

    def published(self) -> "Notice":
        return Notice(self.text) if self.private else self

    def __str__(self) -> str:
        return f"{self.text} ({examples(self.items)})" if self.items else self.text


def notice_of(text: str, items: Iterable[object], *, private: bool = False) -> list[Notice]:
    """A notice about these items, or none if there are no items."""
    names = tuple(map(str, items))
    return [Notice(text, names, private)] if names else []


def count(number: int, singular: str, plural: str | None = None) -> str:
    """`1 gene`, `1,200 genes`."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def examples(names: Iterable[object], most: int = 5) -> str:
    """`A, B, C and 12 more`."""
    listed = [str(name) for name in names]
    shown = ", ".join(_shortened(name) for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def _shortened(name: str) -> str:
    """A damaged file may give a whole line of itself as a name. A path's end matters most."""
    return name if len(name) <= 200 else f"{name[:99]}…{name[-100:]}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that this one may be a misspelling of."""
    by_folded = {name.casefold(): name for name in known}
    found = get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[found[0]] if found else None


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    near = nearest(word, known)
    return f"Did you mean {near}?" if near else otherwise


def closed(title: str, mark: str) -> str:
    """A title with the mark that ends it, unless it ends in a question or exclamation mark."""
    return title if title.endswith(("?", "!")) else title.rstrip(".:") + mark


def printable(text: str) -> str:
    """Text from a user's file, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


class InputWarning(UserWarning):
    """Something was dropped, merged or matched loosely. `notice.items` has every name."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.notice = notice


def announce(notices: Iterable[Notice]) -> None:
    """Warn of each notice, at the line that called the public function."""
    for notice in dict.fromkeys(notices):
        warnings.warn(InputWarning(notice), stacklevel=3)
