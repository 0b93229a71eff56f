"""The constellation, as the build sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from constellation_report.analyses.constellation.reading import locating
from constellation_report.analyses.constellation.settings import (
    DATA_SETTINGS,
    MAP_SETTINGS,
    ConstellationSettings,
)
from constellation_report.analyses.interface import Analysis, Context, Files, RankedGenes, Reported

if TYPE_CHECKING:
    from constellation_report.analyses.constellation.inputs import ConstellationInputs
    from constellation_report.analyses.constellation.result import TestedSets
    from constellation_report.analyses.section import Section
    from constellation_report.project.lookup import Lookup
    from constellation_report.runtime.workers import Workers


class ConstellationAnalysis(Analysis[ConstellationSettings, "ConstellationInputs"]):
    name = "constellation"
    settings = ConstellationSettings
    triggers = locating.TRIGGERS
    display_settings = MAP_SETTINGS
    companions = locating.COMPANIONS
    data_settings = DATA_SETTINGS

    def locate(self, lookup: Lookup, settings: ConstellationSettings) -> Files:
        return locating.locate(lookup, settings)

    def load(
        self, files: Files, settings: ConstellationSettings, context: Context, workers: Workers
    ) -> ConstellationInputs:
        from constellation_report.analyses.constellation.reading.loading import load

        return load(files, settings, context, workers)

    def may_be_stray(self, lookup: Lookup, settings: ConstellationSettings) -> bool:
        if locating.has_only_counts(lookup, settings):
            return True
        if not (counts := locating.lone_counts(lookup, settings)):
            return False
        from constellation_report.analyses.constellation.reading.loading import lacks_genes

        return lacks_genes(counts, locating.locate(lookup, settings))

    def locate_for_ranked(self, lookup: Lookup, settings: ConstellationSettings) -> Files:
        return locating.locate_for_ranked(lookup, settings)

    def load_ranked(
        self,
        ranked: RankedGenes,
        files: Files,
        settings: ConstellationSettings,
        context: Context,
        workers: Workers,
    ) -> ConstellationInputs | None:
        from constellation_report.analyses.constellation.reading.loading import load_ranked

        return load_ranked(ranked, files, settings, context, workers)

    def compute(self, inputs: ConstellationInputs, workers: Workers) -> TestedSets:
        from constellation_report.analyses.constellation.compute import analyse

        return analyse(inputs, workers)

    def present(
        self,
        result: TestedSets,
        settings: ConstellationSettings,
        context: Context,
        workers: Workers,
    ) -> Section:
        from constellation_report.analyses.constellation.mapping import with_maps
        from constellation_report.analyses.constellation.present import section

        return section(with_maps(result, settings, workers), settings, context)

    def classes(self, files: Files, settings: ConstellationSettings) -> Sequence[str]:
        from constellation_report.analyses.constellation.reading.loading import list_classes

        return list_classes(files, settings)

    def values_of(
        self, column: str, files: Files, settings: ConstellationSettings
    ) -> Sequence[str]:
        from constellation_report.analyses.constellation.reading.loading import list_values

        return list_values(column, files, settings)

    def sample_roles(self, files: Files) -> Sequence[str]:
        return locating.SAMPLE_ROLES

    def overview(self, comparisons: Sequence[Reported]) -> Section | None:
        from constellation_report.analyses.constellation.overview import overview

        return overview(comparisons)


ANALYSIS = ConstellationAnalysis()
