"""The main job. This module stays light, so that a build with nothing to do is quick."""

import os
from collections.abc import Sequence
from pathlib import Path

from constellation_report.building.request import Outcome, Request, done_already
from constellation_report.errors import Problems
from constellation_report.project.survey import Survey
from constellation_report.runtime.progress import Progress, silent


def build(
    path: str | os.PathLike[str] = ".",
    *,
    out: str | os.PathLike[str] | None = None,
    only: str | Sequence[str] = (),
    jobs: int | None = None,
    force: bool = False,
    journal: str | None = None,
    scheduler: str | None = None,
    replace: bool = False,
    progress: Progress = silent,
) -> Outcome:
    """Build a project's site, computing only the comparisons that changed.

    Parameters
    ----------
    path
        The project's folder.
    out
        The site's folder. By default it is `site` in the project.
    only
        The comparisons to build. By default all are built.
    jobs
        How many cores to use. By default all are used.
    force
        Compute even what has not changed.
    journal
        A preset for the figure files, in place of the project's.
    scheduler
        The address of a Dask scheduler to compute on.
    replace
        Replace another study's reports, if `out` holds any.
    progress
        A function that is called with a step's label, the pieces done and the pieces in all.

    Returns
    -------
    Outcome
        The folder `site`, its `comparisons`, any `warnings`, and the names of the comparisons
        that were `built`, `unchanged` or `removed`.

    Raises
    ------
    InputError
        With every problem in its `problems`, after the comparisons that have none are built.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import constellation_report as cr
    >>> cells = [f"{n % 2},{n % 2 * 3 + n / 40},{n / 10}" for n in range(40)]
    >>> with tempfile.TemporaryDirectory() as study:
    ...     _ = pathlib.Path(study, "cells.csv").write_text("\\n".join(["cluster,CD3,CD4", *cells]))
    ...     cr.build(study, jobs=1).built
    ('report',)
    """
    names = (only,) if isinstance(only, str) else tuple(only)
    request = Request(Path(path), out, names, jobs, force, journal, scheduler, replace)
    problems = Problems()
    with problems.gather():
        outcome = attempt_build(request, progress)
        problems.errors.extend(outcome.problems)
    problems.raise_any()
    return outcome


def attempt_build(request: Request, progress: Progress, survey: Survey | None = None) -> Outcome:
    """As `build`, but the problems of single comparisons are part of the outcome.

    A caller that gives a survey learns from it what the build looked at, even if the build fails.
    """
    if not survey and (outcome := done_already(request)):
        return outcome

    from constellation_report.building.plan import plan_project
    from constellation_report.building.update import update_site

    survey = survey or Survey.around(request.site.path)
    return update_site(plan_project(request.root, survey, request.journal), request, progress)
