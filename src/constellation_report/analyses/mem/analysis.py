"""Marker Enrichment Modeling, as the build sees it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from constellation_report.analyses.interface import Analysis, Context, Files, Reported
from constellation_report.analyses.mem.locate import NAMES, files_for
from constellation_report.analyses.mem.settings import MemSettings
from constellation_report.errors import InputError
from constellation_report.project.lookup import Lookup

if TYPE_CHECKING:
    from constellation_report.analyses.mem.read import MemInputs
    from constellation_report.analyses.mem.result import Mem
    from constellation_report.analyses.section import Section
    from constellation_report.runtime.workers import Workers


class MemAnalysis(Analysis[MemSettings, "MemInputs"]):
    name = "mem"
    settings = MemSettings
    triggers = NAMES
    data_settings = ("cells",)
    display_settings = ("label_threshold", "merge_threshold", "fdr")

    def locate(self, lookup: Lookup, settings: MemSettings) -> Files:
        if settings.cells:
            return files_for(lookup.resolve(settings.cells, setting="cells"), lookup, settings)
        if path := lookup.find(NAMES, setting="cells"):
            return files_for(path, lookup, settings)
        raise InputError(
            "there are no cells to score.",
            "Add cells.csv, cells.fcs or a folder named cells, or name a file here.",
            setting="cells",
        )

    def load(
        self, files: Files, settings: MemSettings, context: Context, workers: Workers
    ) -> MemInputs:
        from constellation_report.analyses.mem.read import read_inputs
        from constellation_report.analyses.mem.study import study_in

        return read_inputs(study_in(files, settings), workers).published(context.anonymize)

    def compute(self, inputs: MemInputs, workers: Workers) -> Mem:
        from constellation_report.analyses.mem.compute import EVERY_THRESHOLD, compute

        return compute(inputs, EVERY_THRESHOLD, workers)

    def present(
        self, result: Mem, settings: MemSettings, context: Context, workers: Workers
    ) -> Section:
        from constellation_report.analyses.mem.present import present

        shown = {key: getattr(settings, key) for key in self.display_settings}
        return present(replace(result, settings=result.settings.model_copy(update=shown)))

    def sample_roles(self, files: Files) -> Collection[str]:
        return ("samples", "labels") if "samples" in files else ()

    def classes(self, files: Files, settings: MemSettings) -> Sequence[str]:
        from constellation_report.analyses.mem.study import classes_in, study_in

        return classes_in(study_in(files, settings))

    def values_of(self, column: str, files: Files, settings: MemSettings) -> Sequence[str]:
        from constellation_report.analyses.mem.study import study_in, values_in

        return values_in(study_in(files, settings), column)

    def overview(self, comparisons: Sequence[Reported]) -> Section | None:
        from constellation_report.analyses.mem.overview import overview

        return overview(comparisons)


ANALYSIS = MemAnalysis()
