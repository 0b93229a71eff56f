"""CLS phenotype files, which give one label or number for each sample, by position."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from constellation_report.errors import InputError
from constellation_report.formats.lines import has_suffix, read_lines
from constellation_report.formats.names import caseless
from constellation_report.formats.numbers import MISSING, is_number
from constellation_report.formats.xlsx import is_workbook
from constellation_report.notices import Notice, count, examples, notice_of

_COUNTS = re.compile(r"([0-9]{1,9})[\s,;]+([0-9]{1,9})(?:[\s,;]+[01])?")
_NUMERIC = re.compile(r"#\s*numeric", re.IGNORECASE)
_PADDING = " \t,;"

Lines = Sequence[tuple[int, str]]


@dataclass(frozen=True)
class Series:
    line: int
    values: tuple[str, ...]
    """Class names, or numbers as written; empty where a label is missing."""


@dataclass(frozen=True)
class Cls:
    source: Path
    series: Mapping[str, Series]
    """By name. Only a continuous file has more than one."""
    classes: tuple[str, ...] | None
    """In the order of the second line; None for a continuous file."""
    notices: tuple[Notice, ...] = ()


def is_cls(path: Path) -> bool:
    if has_suffix(path, "cls"):
        return True
    first = "" if is_workbook(path) else next(read_lines(path))[1].strip(_PADDING)
    return bool(_NUMERIC.fullmatch(first) or (_COUNTS.fullmatch(first) and " " in first))


def read_cls(path: Path) -> Cls:
    lines = [(n, text.strip(_PADDING)) for n, text in read_lines(path) if text.strip(_PADDING)]
    for place, (_, text) in enumerate(lines):
        if _NUMERIC.fullmatch(text.strip('"')):
            return Cls(path, _continuous(path, lines[place + 1 :]), None)
        if counts := _COUNTS.fullmatch(text.replace('"', "")):
            return _categorical(path, lines[place:], int(counts[1]), int(counts[2]))
        if not text.startswith("#"):
            break
    raise InputError(
        "a CLS file starts with its counts of samples and classes, as in 34 2 1, or #numeric.",
        "Add that line, or give a sample sheet named samples.csv.",
        path=path,
        line=lines[0][0] if lines else None,
    )


def _continuous(path: Path, lines: Lines) -> dict[str, Series]:
    values: dict[str, list[str]] = {}
    starts: dict[str, int] = {}
    name = "measure"
    for number, text in lines:
        if text.lstrip('"').startswith("#"):
            name = text.strip('"#' + _PADDING) or "measure"
            name += f" (line {number})" if name in values else ""
        else:
            starts.setdefault(name, number)
            alone = is_number(text) and " " not in text
            values.setdefault(name, []).extend([text] if alone else _words(text))
    series = {name: Series(starts[name], tuple(words)) for name, words in values.items()}
    if not series:
        raise InputError(
            "no values follow #numeric.",
            "Add a line such as #age, and then a line with one number for each sample.",
            path=path,
        )
    return series


def _words(text: str) -> list[str]:
    """Split at white space or, as a spreadsheet saves the line, at commas or semicolons."""
    parts = text.replace(";", " ").split()
    return [
        word for part in (parts if len(parts) > 1 else text.split(",")) if (word := _trim(part))
    ]


def _cells(text: str) -> list[str]:
    """Split where names hold spaces, which needs quotes or another delimiter."""
    mark = next((mark for mark in "\t;," if mark in text), None)
    parts = text.split(mark) if mark else re.findall(r'"[^"]*"|\S+', text)
    return [word for part in parts if (word := _trim(part))]


def _trim(word: str) -> str:
    word = word.strip(_PADDING)
    return word[1:-1].strip() if len(word) > 1 and word[0] == word[-1] == '"' else word


def _categorical(path: Path, lines: Lines, samples: int, classes: int) -> Cls:
    named = len(lines) > 1 and lines[1][1].lstrip('"').startswith("#")
    names = _class_names(path, *lines[1], classes) if named else []
    rest = [(number, text) for number, text in lines[1 + named :] if not text.startswith("# ")]
    known, split = set(names), _cells if any(" " in name for name in names) else _words
    labels = [word for _, text in rest for word in ([text] if text in known else split(text))]
    line = rest[0][0] if rest else lines[-1][0]
    if len(labels) != samples or not labels:
        raise InputError(
            f"{count(len(labels), 'label')}, but line {lines[0][0]} declares {samples:,}.",
            "Give one label for each sample, and correct the count.",
            path=path,
            line=line,
        )
    seen = [label for label in dict.fromkeys(labels) if label in known or label not in MISSING]
    meaning = _by_name(seen, names or seen) or _by_order(path, line, seen, names)
    values = tuple(meaning.get(label, "") for label in labels)
    guessed = [
        f"{label} is {name}"
        for label, name in meaning.items()
        if not label.isdigit() and caseless(label) != caseless(name)
    ]
    notices = notice_of(f"The labels in {path.name} take its class names in order.", guessed)
    series = {"class": Series(line, values)}
    return Cls(path, series, tuple(names or seen), tuple(notices))


def _class_names(path: Path, line: int, text: str, classes: int) -> list[str]:
    text = re.sub(r'^"\s*"', "", text.replace("#", "", 1)).strip(_PADDING)
    for names in (_words(text), _cells(text)):
        if len(set(names)) == len(names) == classes:
            return names
    raise InputError(
        f"{count(len(set(_words(text))), 'different class name')}, "
        f"but the line above declares {classes:,}.",
        "Name each class once, with no space inside a name, or correct the count.",
        path=path,
        line=line,
    )


def _by_name(labels: Sequence[str], names: Sequence[str]) -> dict[str, str] | None:
    """What the labels mean if each is a class's name."""
    known = {caseless(name): name for name in names}
    known = known if len(known) == len(names) else {}
    exact = set(names)
    meaning = {
        label: label if label in exact else known.get(caseless(label), "") for label in labels
    }
    return meaning if all(meaning.values()) else None


def _by_order(path: Path, line: int, labels: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """GSEA gives the first name to the first label seen, which stands if nothing denies it."""
    if len(labels) != len(names):
        raise InputError(
            f"{count(len(labels), 'different label')} ({examples(labels)}) for "
            f"{count(len(names), 'class', 'classes')} ({examples(names)}).",
            "Write each sample's class name as its label.",
            path=path,
            line=line,
        )
    first_seen = dict(zip(labels, names, strict=True))
    other = _other_reading(labels, names)
    if any(first_seen[label] != name for label, name in other.items()):
        raise InputError(
            "the labels can be read in two ways, and tools disagree. "
            f"In order of appearance, {_in_words(first_seen)}; "
            f"by the labels themselves, {_in_words(other)}.",
            "Write each sample's class name as its label.",
            path=path,
            line=line,
        )
    return first_seen


def _other_reading(labels: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Numbers count through the names; a word means the one name that it is short or long for."""
    if all(re.fullmatch(r"[+-]?[0-9]{1,9}(\.0*)?", label) for label in labels):
        return dict(zip(sorted(labels, key=float), names, strict=True))
    reading, folded = {}, {name: caseless(name) for name in names}
    for label in labels[:100]:
        word = caseless(label)
        alike = [
            name for name, key in folded.items() if key.startswith(word) or word.startswith(key)
        ]
        if len(alike) == 1:
            reading[label] = alike[0]
    return reading


def _in_words(meaning: Mapping[str, str]) -> str:
    return examples((f"{label} is {name}" for label, name in sorted(meaning.items())), 10)
