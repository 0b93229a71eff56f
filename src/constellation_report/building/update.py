"""Bringing a site up to date with a plan."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from constellation_report.analyses.interface import BuiltComparison, Reported
from constellation_report.analyses.registry import ANALYSES
from constellation_report.atomic import scratch_folder
from constellation_report.building.comparison import Comparison, overview_results
from constellation_report.building.drafting import draft_reports
from constellation_report.building.identity import Home, Identity, Origin, note_home, noted_home
from constellation_report.building.links import broken
from constellation_report.building.plan import Plan, anonymized, in_order, narrowed
from constellation_report.building.request import Request, last_built
from constellation_report.building.result_cache import ResultCache
from constellation_report.building.site_folder import (
    FRONT_PAGE,
    Manifest,
    SiteFolder,
    Written,
    checksums,
    names_in,
)
from constellation_report.errors import InputError, contained, writing_in
from constellation_report.notices import examples
from constellation_report.project.lookup import folded
from constellation_report.project.places import real
from constellation_report.runtime.processes import one_blas_thread
from constellation_report.runtime.program import digest
from constellation_report.runtime.progress import Progress


@dataclass(frozen=True)
class Changes:
    built: tuple[str, ...]
    unchanged: tuple[str, ...]
    removed: tuple[str, ...]
    failures: Mapping[str, Sequence[InputError]]
    warnings: tuple[str, ...]


def update_site(
    site: SiteFolder, whole: Plan, request: Request, program: str, progress: Progress
) -> Changes:
    """Draft all that changed in a folder elsewhere, and only then touch the site."""
    before = site.manifest()
    own = before.reports if _is_own(site, before, whole, request, program) else {}
    whole, misfits = _settle_anonymity(site, own, whole)
    plan = narrowed(whole, request.only, also=misfits)
    unchanged = tuple(
        one.name
        for one in plan.comparisons
        if not request.force and _is_current(site, own.get(one.name), _fingerprint(one, program))
    )
    cache = ResultCache.open(program, plan.root, site.path, reuse=not request.force)
    stale = [replace(one, cache=cache) for one in plan.comparisons if one.name not in unchanged]
    site.require_room([FRONT_PAGE, *(f"{one.name}/{FRONT_PAGE}" for one in stale)], before)
    with scratch_folder() as drafts, writing_in(drafts):
        failures = draft_reports(stale, drafts, request, progress)
        cache.trim()
        built = {
            one.name: _written(one, drafts, program) for one in stale if one.name not in failures
        }
        after, current = before, {*built, *unchanged}
        # A project in which nothing works is more likely damaged than emptied on purpose.
        if current:
            fitting = {name: report for name, report in own.items() if name not in misfits}
            reports = _kept(site, fitting, plan, keep_all=bool(request.only)) | built
            reports = {name: reports[name] for name in in_order(reports)}
            front, wanted = before.front, digest(program, plan.front_fingerprint, reports)
            if built or not _is_current(site, front, wanted):
                front = Written(wanted, _draft_front_page(plan, reports, site, drafts, progress))
            after = Manifest(front, reports)
            with writing_in(site.path):
                if after != before or any(drafts.iterdir()):
                    site.install(drafts, before, after)
                site.set_owner(plan.root)
            note_home(_owner(site), plan.root)
    return Changes(
        built=tuple(built),
        unchanged=unchanged,
        removed=tuple(name for name in before.reports if name not in after.reports),
        failures={**plan.failures, **failures},
        warnings=(
            *plan.warnings,
            *_anonymity_warnings(misfits, built, after, request),
            *(_site_warnings(site, plan, after, current) if current else ()),
        ),
    )


def _settle_anonymity(
    site: SiteFolder, reports: Mapping[str, Written], plan: Plan
) -> tuple[Plan, list[str]]:
    """The plan, and the misfits: reports that are anonymous where it is not, or the reverse."""
    # A killed build leaves no fingerprint on a report that it may have half replaced.
    whole = (name for name, report in reports.items() if report.fingerprint)
    anonymous = {name for name in whole if Origin.read(name, site.read).anonymous}
    # The settings that could not be read may be those that ask for it.
    if any(reports[name].source in plan.failures for name in anonymous):
        plan = anonymized(plan)
    return plan, [name for name in reports if (name in anonymous) != plan.anonymous]


def _is_own(site: SiteFolder, before: Manifest, plan: Plan, request: Request, program: str) -> bool:
    """Whether the site's reports are this study's. Another's may go only on request."""
    is_inside = real(site.path).is_relative_to(real(plan.root))
    if not before.front.files or (is_inside and site.owner in (None, site.mark_of(plan.root))):
        return True
    earlier = Identity.read(before.reports, site.read)
    wanted = {one.name: _fingerprint(one, program) for one in plan.comparisons}
    repeats = all(report.fingerprint == wanted.get(n) for n, report in before.reports.items())
    if plan.identity.continues(earlier, _home(site, plan.root), repeats=repeats):
        return True
    # A project that fails as a whole gives nothing to know it by, and changes nothing.
    if request.replace or not plan.comparisons:
        return False
    raise InputError(
        f"this folder holds the reports of another study: {earlier}.",
        "To keep both, give this one a folder of its own with --out. To replace those reports, "
        "or if they are this study's after all, add --replace.",
        path=site.path,
    )


def _home(site: SiteFolder, root: Path) -> Home:
    if site.owner is None:
        return Home.HERE if last_built(root, site) else Home.UNKNOWN
    home = noted_home(_owner(site), root)
    return Home.HERE if home is Home.UNKNOWN and site.owner == site.mark_of(root) else home


def _owner(site: SiteFolder) -> str:
    """The mark is of a relative path, which other sites may share, so the site's place is added."""
    return f"{real(site.path)} {site.owner}"


def _fingerprint(comparison: Comparison, program: str) -> str:
    return digest(program, comparison.source, comparison.fingerprint)


def _is_current(site: SiteFolder, written: Written | None, wanted: str) -> bool:
    return written is not None and written.fingerprint == wanted and site.is_whole(written)


def _written(comparison: Comparison, drafts: Path, program: str) -> Written:
    return Written(
        fingerprint=_fingerprint(comparison, program) if comparison.is_steady() else "",
        files=checksums(drafts, names_in(drafts, comparison.name)),
        title=comparison.title,
        source=comparison.source,
        analyses=tuple(part.name for part in comparison.parts),
    )


def _kept(
    site: SiteFolder, earlier: Mapping[str, Written], plan: Plan, *, keep_all: bool
) -> dict[str, Written]:
    """The earlier reports that stay unless they are replaced: a failure keeps its last good one."""
    names = {comparison.name for comparison in plan.comparisons}
    return {
        name: report
        for name, report in earlier.items()
        if (keep_all or name in names or report.source in plan.failures) and site.has_all(report)
    }


def _anonymity_warnings(
    misfits: Sequence[str], built: Collection[str], after: Manifest, request: Request
) -> Iterator[str]:
    why = "The setting anonymize has changed, and no site may be part anonymous"
    if request.only and (again := [n for n in misfits if n in built and n not in request.only]):
        yield f"{why}, so these were built too: {examples(again)}."
    if gone := [name for name in misfits if name not in after.reports]:
        yield f"{why}, so these are removed until they are built again: {examples(gone)}."
    if any(name in after.reports and name not in built for name in misfits):
        yield "The setting anonymize has changed, but the site is still as it was before that."


def _site_warnings(
    site: SiteFolder, plan: Plan, manifest: Manifest, current: Collection[str]
) -> Iterator[str]:
    others = manifest.reports.keys() - current
    if older := in_order(name for name in others if not overview_results(site.path / name)):
        yield (
            f"Another release built {examples(older)}. The front page leaves such a report out of "
            "its comparisons until it is built again."
        )
    for link in broken(plan.links, manifest.files, site.path):
        yield str(link.problem(manifest.files))


def _draft_front_page(
    plan: Plan, reports: Mapping[str, Written], site: SiteFolder, drafts: Path, progress: Progress
) -> Mapping[str, str]:
    from constellation_report.report.site import Study, write_site

    listed = [
        BuiltComparison(name, one.title, (drafts if (drafts / name).is_dir() else site.path) / name)
        for name, one in reports.items()
    ]
    results = [(one, overview_results(one.folder)) for one in listed]
    groups = (
        [Reported(one.name, one.title, r[a.name]) for one, r in results if a.name in r]
        for a in ANALYSES
    )
    progress("Writing the front page", 0, 1)
    with contained(site.path / FRONT_PAGE), one_blas_thread():
        overviews = (a.overview(group) for a, group in zip(ANALYSES, groups, strict=True) if group)
        study = Study(
            plan.title,
            tuple(listed),
            tuple(filter(None, overviews)),
            plan.authors,
            plan.text,
            plan.credit,
        )
        write_site(study, drafts)
    progress("Writing the front page", 1, 1)
    own = [file.name for file in drafts.iterdir() if file.is_file()]
    return checksums(drafts, [*sorted(own), *_draft_attachments(plan, reports, drafts)])


def _draft_attachments(plan: Plan, reports: Mapping[str, Written], drafts: Path) -> Iterator[str]:
    """A link into a report's folder means that report's file, whatever the project holds."""
    taken = set(map(folded, reports))
    for name, file in plan.attachments.items():
        if folded(name.partition("/")[0]) not in taken:
            (drafts / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, drafts / name)
            yield name
