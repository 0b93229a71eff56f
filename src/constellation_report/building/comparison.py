"""One comparison: what it is made from, and the steps from there to its report."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import orjson

from constellation_report import __version__
from constellation_report.analyses.interface import Analysis, Context, Files, Inputs
from constellation_report.analyses.registry import ANALYSES
from constellation_report.analyses.section import Section
from constellation_report.building.result_cache import ResultCache
from constellation_report.errors import Problems
from constellation_report.notices import count
from constellation_report.project.places import is_provided
from constellation_report.project.settings import SectionSettings, placed
from constellation_report.project.settings_file import SettingsFile
from constellation_report.project.survey import checksum, is_settled
from constellation_report.report.contents import InputFile, Report
from constellation_report.runtime.program import digest
from constellation_report.runtime.workers import Workers

OVERVIEW_FILE = "overview.json"
"""In a report's folder: what each of its sections has to tell the front page."""


@dataclass(frozen=True)
class Part:
    """One analysis of a comparison."""

    name: str
    settings: SectionSettings
    files: Files
    follows: bool = False
    """Whether its data are the ranked genes of the parts before it."""

    @property
    def paths(self) -> list[Path]:
        return [path for paths in self.files.values() for path in paths]

    @property
    def sample_paths(self) -> list[Path]:
        """The files that are named after samples."""
        roles = self.analysis.sample_roles(self.files)
        return [path for role, paths in self.files.items() if role in roles for path in paths]

    @property
    def gives_ranked_genes(self) -> bool:
        return self.analysis.gives_ranked_genes and "phenotype" in self.files

    @property
    def analysis(self) -> Analysis[Any, Any]:
        return next(analysis for analysis in ANALYSES if analysis.name == self.name)


@dataclass(frozen=True)
class Comparison:
    name: str
    source: str
    """The folder that it comes from, which `compare` may turn into several comparisons."""
    title: str
    study: str
    authors: tuple[str, ...]
    notes: str
    credit: str
    journal: str
    context: Context
    parts: tuple[Part, ...]
    checksums: Mapping[Path, str]
    seen_at: int
    """The time from which the checksums were taken, in nanoseconds."""
    settings_files: tuple[SettingsFile, ...]
    """The nearest first, so that a message can name the line of a setting."""
    cache: ResultCache = field(default_factory=ResultCache)

    @property
    def folder(self) -> Path:
        return self.settings_files[0].path.parent

    @property
    def inputs(self) -> tuple[InputFile, ...]:
        """As the report lists them."""
        return tuple(file for part in self.parts for file in self._listed(part))

    @property
    def fingerprint(self) -> str:
        """Changes whenever its report could, and not with the project's place."""
        settings = [part.settings.model_dump(exclude_unset=True) for part in self.parts]
        text = (self.title, self.study, self.authors, self.notes, self.credit)
        return digest(text, self.journal, settings, list(map(self.result_key, self.parts)))

    def result_key(self, part: Part) -> str:
        """Changes whenever the part's statistics could."""
        display = set(part.analysis.display_settings)
        settings = part.settings.model_dump(exclude=display, exclude_unset=True)
        files = {
            role: [(self._place(path), self.checksums[path]) for path in paths]
            for role, paths in part.files.items()
        }
        leaders = [self.result_key(one) for one in self.parts if part.follows and not one.follows]
        return digest(part.name, self.context, settings, files, leaders)

    def is_steady(self) -> bool:
        """An input that was saved during the build may have been read in either state."""
        try:
            recent = (file for file in self.checksums if not is_settled(file.stat(), self.seen_at))
            return all(checksum(file) == self.checksums[file] for file in recent)
        except OSError:
            return False

    def placing(self, part: Part) -> AbstractContextManager[None]:
        return placed(self.settings_files, part.name)

    def load(self, part: Part, workers: Workers) -> Inputs:
        with self.placing(part):
            return part.analysis.load(part.files, part.settings, self.context, workers)

    def _place(self, path: Path) -> str:
        """The folders count too, since they may name the samples."""
        root = self.settings_files[-1].path.parent
        if is_provided(path):
            return path.name
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    def _listed(self, part: Part) -> Iterator[InputFile]:
        unnamed = part.analysis.sample_roles(part.files)
        for role, paths in part.files.items():
            if role not in unnamed:
                yield from (InputFile(part.name, role, p.name, self.checksums[p]) for p in paths)
        if checksums := sorted(self.checksums[path] for path in part.sample_paths):
            yield InputFile(part.name, "samples", count(len(checksums), "file"), digest(*checksums))


def build_comparison(comparison: Comparison, out: Path, workers: Workers, cores: int) -> None:
    """`cores` are those of this machine that no other comparison will use."""
    from constellation_report.report.figures import open_press

    with open_press(cores) as press:
        from constellation_report.report.write import write_report

        workers = replace(workers, keep=comparison.cache.kept)
        report = _report(comparison, workers)
        write_report(report, out, press, workers)
    results = {name: dict(one.for_overview) for name, one in report.sections.items()}
    record = {"version": __version__, "sections": results}
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    (out / OVERVIEW_FILE).write_bytes(orjson.dumps(record, lambda a: a.tolist(), options))


def overview_results(report_folder: Path) -> Mapping[str, Mapping[str, Any]]:
    """By analysis. There are none in a report of another release, whose form may differ."""
    try:
        record = orjson.loads((report_folder / OVERVIEW_FILE).read_bytes())
        return record["sections"] if record["version"] == __version__ else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _report(comparison: Comparison, workers: Workers) -> Report:
    sections = _sections(comparison, workers)
    return Report(
        title=comparison.title,
        sections=sections,
        inputs=tuple(file for file in comparison.inputs if file.analysis in sections),
        study=comparison.study,
        authors=comparison.authors,
        notes=comparison.notes,
        credit=comparison.credit,
        folder=comparison.name,
        journal=comparison.journal,
        settings={
            "organism": comparison.context.organism,
            "anonymize": comparison.context.anonymize,
            "journal": comparison.journal,
        },
    )


def _sections(comparison: Comparison, workers: Workers) -> dict[str, Section]:
    results, sections = _results(comparison, workers), {}
    for part in comparison.parts:
        if (result := results.pop(part.name)) is not None:
            with comparison.placing(part):
                present = part.analysis.present
                sections[part.name] = present(result, part.settings, comparison.context, workers)
    return sections


def _results(comparison: Comparison, workers: Workers) -> dict[str, Any]:
    """Every input is read before anything is computed, so that a problem shows early."""
    cache = comparison.cache
    results = {part.name: cache.get(comparison.result_key(part)) for part in comparison.parts}
    missing = [part for part in comparison.parts if results[part.name] is None]
    problems, loaded = Problems(), {}
    for part in (part for part in missing if not part.follows):
        with problems.gather():
            loaded[part.name] = comparison.load(part, workers)
    problems.raise_any()
    for part in missing:
        with comparison.placing(part):
            if part.follows:
                inputs = _following(comparison, part, results, workers)
            else:
                inputs = loaded.pop(part.name)
            results[part.name] = None if inputs is None else part.analysis.compute(inputs, workers)
        if inputs is not None and comparison.is_steady():
            cache.put(comparison.result_key(part), results[part.name])
    return results


def _following(
    comparison: Comparison, part: Part, results: Mapping[str, Any], workers: Workers
) -> Inputs | None:
    """The inputs of a part that follows: the ranked genes of the first part that has any."""
    for leader in (one for one in comparison.parts if not one.follows):
        if ranked := leader.analysis.ranked_genes(results[leader.name]):
            context = comparison.context
            return part.analysis.load_ranked(ranked, part.files, part.settings, context, workers)
    return None
