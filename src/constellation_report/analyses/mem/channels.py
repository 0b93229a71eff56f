"""Telling markers from the other columns of a table of cells, and choosing them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from constellation_report.analyses.mem.settings import MemSettings
from constellation_report.errors import InputError, InputErrors
from constellation_report.formats.cells import Channel
from constellation_report.formats.names import unused
from constellation_report.inputs.pools import named_like_donors
from constellation_report.notices import examples, suggestion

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
    r"|^(center|offset|width|residual|area|condition|group|replicate|visit|day|age|sex|[xyz])$"
    r"|^(t[lm]sw|region|[xy] tile|file ?(scattered|\d))$"
    r"|^(percent|pct|total counts|eccentricity|solidity|perimeter|doublet)\b"
    r"|\b(dist|centroid|pulse width|axis length)$"
    # What PeacoQC, flowAI and Seurat add, and BD's imaging sorters.
    r"|^(goodvsbad|peacoqc|flowai|remove from|(s|g2m) score$)"
    r"|^(saturated|sorted|phaseoffset|platelocation[xy]|waveformpresent|dropid)$"
    r"|eventwidth|\bimaging$"
)
_SNE = r"(\b|bh|opt|fit)(t|vi|opt|fit|h)? ?sne(\b|\d|[xy]\b)"
_EMBEDDING = re.compile(rf"umap|{_SNE}|\b(pca|phate|trimap|pacmap|embedsom|diffmap)(\b|\d)")
_COMPONENT = re.compile(r"(pc|dc) ?\d+")
_PULSE_WIDTH = re.compile(r"[-.](W|Width)$")
_PULSE_HEIGHT = re.compile(r"(?<=[-.])H$")
_MEASURED = ("measurement", "gene")
_OTHER_ROLES = ("time", "index", "electronic volume")
_COMPENSATED = re.compile(r"(?:FJ)?Comp[-_.](.+)|<(.+)>")
_HOUSEKEEPING = re.compile(
    r"\b(dna ?\d?|intercalator|iridium|hoechst\d*|dapi|draq\d|sytox?\d*|propidium|7 ?aad"
    r"|to ?pro ?\d|helix np"
    r"|live ?dead\w*|vi[ao]b\w*|viakrome\w*|fix(able|viab\w*)|dead|zombie\w*|ghost\w*|fv[sd]\d*"
    r"|cis ?(platin|pt)\d?"
    r"|(eq)?beads?\d*|barcod(e|es|ing)\d*|(bc|mcb) ?\d{1,3}"
    r"|ba?ckg(round)?\d*|\w\wbck|environ|blank|empty|unused|autofluo\w*|af color)\b"
    r"|^(l ?d|live|via)\b|^(pi|aqua|dcm|eq\d?|bc|af( a)?|unstained|none)( \d+)?$"
    r"|^(lead|barium|ca?esium|cerium|iodine|xenon|osmium|palladium|platinum|rhodium|tin|ir|pt)$"
)
_FILE = re.compile(r"(orig )?(file|ident|sample)( ?(id|name|no))?")
_ANTIBODY_METALS = "Y|Cd|In|La|Pr|Nd|Sm|Eu|Gd|Tb|Dy|Ho|Er|Tm|Yb|Lu|Bi"
# Beads, barcodes, DNA and viability stains, and what the water and the gas bring with them.
_OTHER_METALS = "Ce|Pd|Rh|Ir|Pt|Os|Te|Ba|Xe|Cs|Sn|Pb|Ru|Sr|As|Au|Ag|Hg|Mo|Sb|Ta|Tl|Hf|Re|Zr|BCKG"
_ELEMENT = f"(?:{_ANTIBODY_METALS}|{_OTHER_METALS})"
_MASS = r"(?:89|1\d\d|20\d)"
_ANY_MASS = r"(?:7[5-9]|[89]\d|1\d\d|20\d)"
_METAL = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    rf"(?:[A-Z][a-z]?|BCKG|1\d\d:){_ANY_MASS}[).]?D[id]"  # A detector: Er170Di, (Er170)Dd.
    rf"|(?!Cd\d+(?!\d)){_ELEMENT}{_MASS}\)?"  # But Cd163 is the mouse gene.
    rf"|{_ANY_MASS}(?:{_ELEMENT}|I|ArAr)"
    r")(?![a-z0-9])"
)
_ANTIBODY_METAL = re.compile(rf"(?<![A-Za-z])(?:{_ANTIBODY_METALS})(?![a-z])")
# Cytobank marks the channels of a viSNE map so.
_VISNE_MARK = re.compile(r"\s*\(v\)$")
_LAST_MASS = re.compile(rf"(?<=\w\w)(?<!^CD)(?<!miR)[-_. ]{_MASS}$")
_DYE = re.compile(
    r"(?<=\w)[-_ ](FITC|PE|APC|PerCP|ECD|PC[57]|(BU?V|BB|AF|Alexa|eF)\D{0,7}\d{3}|Pac\w*)\b.*"
)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name).strip().lower()


def _spellings(channel: Channel) -> list[str]:
    if channel.kind == "gene":
        return []
    return [
        _plain(channel.detector),
        *([_plain(channel.name)] * (channel.name != channel.detector)),
    ]


def is_sample(channel: Channel) -> bool:
    """Not a replicate's number, which does not say whether those of two conditions are a pair."""
    names = [name for name in _spellings(channel)[-1:] if not name.startswith("replicate")]
    return any(named_like_donors([name]) or _FILE.fullmatch(name) for name in names)


def is_population(channel: Channel) -> bool:
    return channel.role == "classification" or any(map(_POPULATION.search, _spellings(channel)))


def is_scatter(channel: Channel) -> bool:
    return channel.role.endswith("scatter") or any(map(_SCATTER.search, _spellings(channel)))


def is_metal(channel: Channel) -> bool:
    return channel.kind != "gene" and bool(_METAL.search(f"{channel.detector} {channel.stain}"))


def embedding(channels: Sequence[Channel]) -> tuple[str, list[int]] | None:
    """`UMAP` or `t-SNE`, and the places of its two coordinates, if there is one."""
    for name, pattern in (("UMAP", "umap"), ("t-SNE", _SNE)):
        places = [
            place
            for place, channel in enumerate(channels)
            if channel.kind not in ("text", "gene")
            and re.search(pattern, channel.name.lower().replace("_", " "))
        ]
        if len(places) > 1:
            return name, places[:2]
    return None


def compensated_from(channel: Channel) -> str | None:
    """The detector that FlowJo made this compensated channel from, if it did."""
    match = _COMPENSATED.fullmatch(channel.detector)
    return match and (match[1] or match[2])


def without_superseded(channels: Sequence[Channel], places: Sequence[int]) -> list[int]:
    """These places, less the channels whose compensated form is among them."""
    superseded = {compensated_from(channels[place]) for place in places}
    # Guava stores each pulse's height twice: as it is, and as its logarithm.
    detectors = (channels[place].detector for place in places)
    superseded |= {f"{name[:-4]}HLog" for name in detectors if name.endswith("HLin")}
    return [place for place in places if channels[place].detector not in superseded]


def measured(channels: Sequence[Channel], compensated: Collection[str] = ()) -> list[int]:
    """The places of the markers: not time, scatter, embeddings, clusters or bookkeeping.

    `compensated` are the detectors whose spillover has been undone since the file was read.
    """
    if genes := [place for place, channel in enumerate(channels) if channel.kind == "gene"]:
        return genes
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
    places = [place for place in without_superseded(channels, places) if place not in spilled]
    return _staining(channels, places)


def _staining(channels: Sequence[Channel], places: Sequence[int]) -> list[int]:
    """Less DNA, viability, bead, barcode, background and empty channels."""
    stains = {place: _without_metal(channels[place].name) for place in places}
    panel = any(stain and is_metal(channels[place]) for place, stain in stains.items())

    def stains_cells(channel: Channel, stain: str) -> bool:
        if not stain and is_metal(channel):
            # Where no metal has a name, only the element says what it may carry.
            return not panel and bool(_ANTIBODY_METAL.search(channel.name))
        return not _HOUSEKEEPING.search(_plain(stain))

    return [place for place, stain in stains.items() if stains_cells(channels[place], stain)]


def _still_spilled(channels: Sequence[Channel], compensated: Collection[str]) -> set[int]:
    """Of a compensated panel, the channels that still hold other dyes' light.

    Those are raw detectors beside unmixed dyes, pulse heights whose areas alone are compensated,
    and spare detectors: outside the matrix, and with no stain where the others have one.
    """
    unmixed = any(channel.role == "unmixed fluorescence" for channel in channels)
    clean = {*compensated, *map(compensated_from, channels)}
    panel = [c for c in channels if c.detector in compensated or compensated_from(c)]
    stained = any(c.stain not in ("", c.detector) for c in panel)
    return {
        place
        for place, channel in enumerate(channels)
        if (unmixed and channel.role == "raw fluorescence")
        or (channel.detector not in clean and _PULSE_HEIGHT.sub("A", channel.detector) in clean)
        or (stained and channel not in panel and channel.name == channel.detector)
    }


def _without_metal(name: str) -> str:
    """`CD8a-146` of `CD8a-146(Nd146)Dd`; nothing of a metal alone."""
    name = _VISNE_MARK.sub("", name)
    if not _METAL.search(name):
        return name
    return re.sub(r"\(\)|\((?=[_ ]|$)|\($", "", _METAL.sub("", name)).strip("_-. :")


def marker_names(channels: Sequence[Channel]) -> list[str]:
    """The stains without their metals, told apart where they repeat by the detector or a number."""
    stains = [_without_metal(channel.name) for channel in channels]
    massed = 2 * sum(bool(_LAST_MASS.search(stain)) for stain in stains) > len(stains)
    short = [
        c.given
        or (_LAST_MASS.sub("", stain) if massed or is_metal(c) or stain != c.name else stain)
        or c.name
        for c, stain in zip(channels, stains, strict=True)
    ]
    uses = Counter(short)
    names: dict[str, None] = {}
    for channel, name in zip(channels, short, strict=True):
        if uses[name] > 1:
            has_stain = channel.name != channel.detector
            name = f"{name} ({channel.detector})" if has_stain else channel.name
        names[unused(name, "{} ({})", names.__contains__)] = None
    return list(names)


def marker_key(name: str) -> str:
    """What stays of a marker's name across panels: `HLA-DR`, `HLADR` and `174Yb_HLA_DR` agree."""
    stain = _DYE.sub("", _LAST_MASS.sub("", _without_metal(name)))
    return re.sub(r"[\s_.()-]+", "", stain or name).casefold() or name


def find_channels(channels: Sequence[Channel], wanted: Sequence[str]) -> list[list[int]]:
    """The channels of each name, which is a stain, a detector or both; exact, or else loose."""
    exact: dict[str, list[int]] = {}
    for place, c in enumerate(channels if wanted else ()):
        stains = {c.given, c.stain, _without_metal(c.stain)} - {"", c.detector}
        both = (f"{c.detector} :: {c.stain}", *(f"{s} ({c.detector})" for s in stains))
        for name in {c.name, c.stain or c.detector, c.detector, *(both if stains else ())}:
            exact.setdefault(name, []).append(place)
    loose: dict[str, set[int]] = {}
    for name, places in exact.items() if set(wanted) - set(exact) else ():
        loose.setdefault(marker_key(name), set()).update(places)
    return [exact.get(name) or sorted(loose.get(marker_key(name), ())) for name in wanted]


def renamed(
    channels: Sequence[Channel], names: Mapping[str, str]
) -> tuple[list[Channel], set[str]]:
    """The channels under their new names, and the old names that were found."""
    found = dict(zip(names, find_channels(channels, list(names)), strict=True))
    given = {place: names[old] for old, places in found.items() for place in places}
    listed = [replace(c, given=given[n]) if n in given else c for n, c in enumerate(channels)]
    return listed, {old for old, places in found.items() if places}


def named(channels: Sequence[Channel], names: Sequence[str], setting: str) -> list[list[int]]:
    """The channels of each of the names in a setting, all of which must be there."""
    found = find_channels(channels, names)
    known = [channel.name for channel in channels]
    lacking = [name for name, places in zip(names, found, strict=True) if not places]
    if lacking:
        raise InputErrors([unknown_name("column", name, known, setting) for name in lacking[:10]])
    return found


def unknown_name(kind: str, wanted: str, known: Iterable[str], setting: str) -> InputError:
    names = list(filter(None, known))
    fix = suggestion(wanted, names, f"Choose from {examples(names, 40)}.")
    return InputError(f"there is no {kind} {wanted}.", fix, setting=setting)


def population_column(
    channels: Sequence[Channel], wanted: str | None, *, needed: bool = False
) -> int | None:
    """The column of that name, or else the only one that is named like populations."""
    if wanted:
        (found,) = named(channels, [wanted], "population")
    else:
        # FlowSOM writes each cell's place on its tree as FlowSOM_x and FlowSOM_y.
        found = [
            place
            for place, channel in enumerate(channels)
            if is_population(channel) and not _plain(channel.name).endswith((" x", " y"))
        ]
    if len(found) > 1:
        raise InputError(
            f"{len(found)} columns could hold the populations: "
            f"{examples((channels[place].name for place in found), 10)}.",
            "Name one of them here." if not wanted else "Give them different names.",
            setting="population",
        )
    if needed and not found:
        likely = sorted(channels, key=lambda channel: channel.kind in _MEASURED)
        raise InputError(
            "no column's name says that it holds the populations. The columns are "
            f"{examples(filter(None, (channel.name for channel in likely)), 40)}.",
            "Name the column here, or a file of one label for each cell. Or put one file for each "
            "population in a folder named cells.",
            setting="population",
        )
    return found[0] if found else None


def choose_markers(
    channels: Sequence[Channel],
    usual: Sequence[int],
    settings: MemSettings,
    taken: Collection[int | None],
) -> tuple[dict[str, int], list[str]]:
    """The markers that the settings list, or else the usual ones; less the columns `taken`.

    With the markers' places come the other columns of numbers, unless the settings listed some.
    """
    listed = sorted(set(chain(*named(channels, settings.markers, "markers"))))
    excluded = {*taken, *chain(*named(channels, settings.exclude, "exclude"))}
    places = [n for n in without_superseded(channels, listed) or usual if n not in excluded]
    if words := [channels[place].name for place in places if channels[place].kind == "text"]:
        raise InputError(
            f"{examples(words)} must hold numbers to be a marker, but holds text.",
            "Correct the column, or leave it out.",
            setting="markers",
        )
    if not places:
        raise InputError(
            f"no column is a marker. The columns are {examples((c.name for c in channels), 40)}.",
            "Name the columns of numbers to score here.",
            setting="markers",
        )
    markers = dict(zip(marker_names([channels[place] for place in places]), places, strict=True))
    used = range(len(channels)) if settings.markers else {*taken, *places}
    return markers, [
        channel.detector if channel.name in markers else channel.name
        for place, channel in enumerate(channels)
        if place not in used and channel.kind in _MEASURED and channel.name
    ]
