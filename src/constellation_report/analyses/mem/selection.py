"""Choosing the population column and the markers of a source of cells."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from constellation_report.analyses.mem import channels as naming
from constellation_report.analyses.mem.settings import MemSettings
from constellation_report.errors import InputError, Problems
from constellation_report.formats.events import Channel
from constellation_report.notices import examples, suggestion

MOST_MARKERS = 2_000


@dataclass(frozen=True)
class Selection:
    population: int | None
    markers: dict[str, int]
    """Each marker's channel, by a name that no other marker has."""
    unused: tuple[str, ...]
    """The columns of numbers that were not taken for markers, where the settings named none."""


def select(
    channels: Sequence[Channel],
    settings: MemSettings,
    *,
    grouped: bool,
    compensated: Collection[str],
) -> Selection:
    """`grouped` says that the populations are known without a column."""
    problems = Problems()
    population, places = None, []
    with problems.gather():
        if settings.population or not grouped:
            population = _population(channels, settings.population)
    with problems.gather():
        places = _markers(channels, settings, compensated)
    problems.raise_any()
    places = [place for place in places if place != population]
    _check_count(places, channels)
    names = naming.distinct_names([channels[place] for place in places])
    taken = {population, *places}
    unused = (
        channel.detector if channel.name in names else channel.name
        for place, channel in enumerate(channels)
        if place not in taken and channel.kind == "measurement" and not settings.markers
    )
    return Selection(population, dict(zip(names, places, strict=True)), tuple(filter(None, unused)))


def unknown_name(kind: str, wanted: str, known: Iterable[str], setting: str) -> InputError:
    names = list(known)
    fix = suggestion(wanted, names, f"Choose from {examples(names, 40)}.")
    return InputError(f"there is no {kind} {wanted}.", fix, setting=setting)


def _population(channels: Sequence[Channel], wanted: str | None) -> int:
    if wanted:
        found = _named(channels, [wanted], "population")
    else:
        found = [place for place, channel in enumerate(channels) if naming.is_population(channel)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{len(found)} columns could hold the populations: "
            f"{examples((channels[place].name for place in found), 10)}.",
            "Name one of them here." if not wanted else "Give them different names.",
            setting="population",
        )
    likely = sorted(channels, key=lambda channel: channel.kind == "measurement")
    raise InputError(
        "no column's name says that it holds the populations. The columns are "
        f"{examples((channel.name for channel in likely), 40)}.",
        "Name the column here, or put one file for each population in a folder named cells.",
        setting="population",
    )


def _markers(
    channels: Sequence[Channel], settings: MemSettings, compensated: Collection[str]
) -> list[int]:
    if settings.markers:
        places = naming.without_superseded(channels, _named(channels, settings.markers, "markers"))
    else:
        places = naming.measured(channels, compensated)
    excluded = set(_named(channels, settings.exclude, "exclude"))
    places = [place for place in places if place not in excluded]
    if words := [channels[place].name for place in places if channels[place].kind == "text"]:
        raise InputError(
            f"{examples(words)} must hold numbers to be a marker, but holds text.",
            "Correct the column, or leave it out.",
            setting="markers",
        )
    return places


def _named(channels: Sequence[Channel], names: Sequence[str], setting: str) -> list[int]:
    """The channels of these names, in the order of the columns."""
    problems, places = Problems(), set()
    for name, found in zip(names, naming.find_channels(channels, names), strict=True):
        places.update(found)
        if not found and len(problems.errors) < 10:
            known = (channel.name for channel in channels)
            problems.errors.append(unknown_name("column", name, known, setting))
    problems.raise_any()
    return sorted(places)


def _check_count(places: Sequence[int], channels: Sequence[Channel]) -> None:
    if not places:
        raise InputError(
            f"no column is a marker. The columns are {examples((c.name for c in channels), 40)}.",
            "Name the columns of numbers to score here.",
            setting="markers",
        )
    if len(places) > MOST_MARKERS:
        raise InputError(
            f"{len(places):,} columns would be markers, and the limit is {MOST_MARKERS:,}.",
            "List a panel of markers here. The table needs one row for each cell.",
            setting="markers",
        )
