"""Telling markers from the other columns of a table of cells, by their names."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from constellation_report.formats.events import Channel
from constellation_report.formats.names import unused

# The patterns meet names in lower case, with one space for each run of punctuation.
_POPULATION = re.compile(
    r"\b((meta ?|sub)?cluster(s|ing)?|(sub)?populations?|cell ?types?|annotations?)"
    r"(ids?|labels?|names?)?\d*\b"
    r"|\b(leiden|louvain|flowsom|phenograph|x ?shift|k ?means)"
    r"|^(pop|(bulk )?labels?|class|subset|gate|phenotype|idents?|meta\d+)( ?(id|name))?$"
)
_SCATTER = re.compile(
    r"\b([vbr]|violet)?(fsc|ssc|bsc)\d?[ahw]?\b|^((fj)?comp )?(fs|ss)\b|scatter\b|light ?loss"
)
_BOOKKEEPING = re.compile(
    r"^(time(stamp|point)?|hdr|events?|unnamed|centroid|bead ?dist|n ?(counts?|genes|features?))\b"
    r"|^(orig(inal)?|omiq|som|sort)?"
    r" ?(cell|event|sample|file|batch|donor|patient|subject|object|image|roi|well|plate|row|tile)?"
    r" ?(id|ident|index|idx|no|num|number|name|count|length|barcode|node)?$"
    r"|^(center|offset|width|residual|area|condition|group|replicate|day|age|sex|[xyz])$"
    r"|^(t[lm]sw|region|[xy] tile|file ?(scattered|\d))$"
    r"|^(percent|pct|total counts|eccentricity|solidity|perimeter)\b"
    r"|\b(dist|centroid|pulse width|axis length)$"
)
_EMBEDDING = re.compile(
    r"umap|(\b|bh|opt|fit)(t|vi|opt|fit|h)? ?sne(\b|\d|[xy]\b)"
    r"|\b(pca|phate|trimap|pacmap|embedsom|diffmap)(\b|\d)"
)
_COMPONENT = re.compile(r"(pc|dc) ?\d+")
_PULSE_WIDTH = re.compile(r"[-.](W|Width)$")
_PULSE_HEIGHT = re.compile(r"(?<=[-.])H$")
_OTHER_ROLES = ("time", "index", "electronic volume")
_COMPENSATED = re.compile(r"(?:FJ)?Comp[-_.](.+)|<(.+)>")
_METALS = "Y|Pd|Cd|In|La|Ce|Pr|Nd|Sm|Eu|Gd|Tb|Dy|Ho|Er|Tm|Yb|Lu|Ir|Pt|Bi"
# Not after a bare `Cd`, where `Cd163` is the mouse gene.
_METAL = re.compile(
    rf"(?<![A-Za-z0-9])(?:(?!Cd\d+(?!D|\d))(?:{_METALS})(?:89|[12]\d\d)(?:D[id])?"
    rf"|(?:89|[12]\d\d)(?:{_METALS}))(?![a-z0-9])"
)


def _spellings(channel: Channel) -> list[str]:
    names = [channel.detector, channel.stain] if channel.stain else [channel.detector]
    return [re.sub(r"[\W_]+", " ", name).strip().lower() for name in names]


def is_population(channel: Channel) -> bool:
    return channel.role == "classification" or any(map(_POPULATION.search, _spellings(channel)))


def is_scatter(channel: Channel) -> bool:
    return channel.role.endswith("scatter") or any(map(_SCATTER.search, _spellings(channel)))


def is_metal(channel: Channel) -> bool:
    return bool(_METAL.search(f"{channel.detector} {channel.stain}"))


def compensated_from(channel: Channel) -> str | None:
    """The detector that FlowJo made this compensated channel from, if it did."""
    match = _COMPENSATED.fullmatch(channel.detector)
    return match and (match[1] or match[2])


def without_superseded(channels: Sequence[Channel], places: Sequence[int]) -> list[int]:
    """These places, less the channels whose compensated form is among them."""
    superseded = {compensated_from(channels[place]) for place in places}
    return [place for place in places if channels[place].detector not in superseded]


def measured(channels: Sequence[Channel], compensated: Collection[str] = ()) -> list[int]:
    """The places of the markers: not time, scatter, embeddings, clusters or bookkeeping.

    `compensated` are the detectors whose spillover has been undone since the file was read.
    """
    # PC5 and PC7 are dyes too, so principal components are known by their first.
    components = any(re.fullmatch("(pc|dc) ?[01]", _spellings(c)[0]) for c in channels)

    def is_marker(channel: Channel) -> bool:
        name = _spellings(channel)[-1]
        return not (
            channel.kind != "measurement"
            or is_population(channel)
            or is_scatter(channel)
            or channel.role in _OTHER_ROLES
            or _BOOKKEEPING.search(_spellings(channel)[0])
            or (name and _BOOKKEEPING.search(name))
            or channel.detector == "...1"  # What readr calls a column of row names.
            or _EMBEDDING.search(name)
            or (components and _COMPONENT.fullmatch(name))
            or _PULSE_WIDTH.search(channel.detector)
        )

    places = [place for place, channel in enumerate(channels) if is_marker(channel)]
    spilled = _still_spilled(channels, compensated)
    return [place for place in without_superseded(channels, places) if place not in spilled]


def _still_spilled(channels: Sequence[Channel], compensated: Collection[str]) -> set[int]:
    """Raw detectors beside unmixed dyes, and pulse heights whose areas alone are compensated."""
    unmixed = any(channel.role == "unmixed fluorescence" for channel in channels)
    clean = {*compensated, *map(compensated_from, channels)}
    return {
        place
        for place, channel in enumerate(channels)
        if (unmixed and channel.role == "raw fluorescence")
        or (channel.detector not in clean and _PULSE_HEIGHT.sub("A", channel.detector) in clean)
    }


def distinct_names(channels: Sequence[Channel]) -> list[str]:
    """Stain names, told apart where they repeat by the detector, or failing that by a number."""
    uses = Counter(channel.name for channel in channels)
    names: dict[str, None] = {}
    for channel in channels:
        by_detector = uses[channel.name] > 1 and channel.name != channel.detector
        name = f"{channel.name} ({channel.detector})" if by_detector else channel.name
        names[unused(name, "{} ({})", names.__contains__)] = None
    return list(names)


def marker_key(name: str) -> str:
    """What stays of a marker's name across panels: `HLA-DR`, `HLADR` and `174Yb_HLA_DR` agree."""
    return re.sub(r"[\s_.()-]+", "", _METAL.sub("", name)).casefold() or name


def find_channels(channels: Sequence[Channel], wanted: Sequence[str]) -> list[list[int]]:
    """The channels of each name, which is a stain, a detector or both; exact, or else loose."""
    exact: dict[str, list[int]] = {}
    for place, c in enumerate(channels if wanted else ()):
        both = (f"{c.detector} :: {c.stain}", f"{c.name} ({c.detector})") if c.stain else ()
        for name in {c.name, c.detector, *both}:
            exact.setdefault(name, []).append(place)
    loose: dict[str, set[int]] = {}
    for name, places in exact.items() if set(wanted) - set(exact) else ():
        loose.setdefault(marker_key(name), set()).update(places)
    return [exact.get(name) or sorted(loose.get(marker_key(name), ())) for name in wanted]
