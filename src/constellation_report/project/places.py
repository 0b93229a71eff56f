"""Where a project and its site may lie."""

import os
from pathlib import Path

from constellation_report.errors import InputError
from constellation_report.project import layout
from constellation_report.project.trust import real


def project_root(path: Path) -> Path:
    """The project's folder, given that or its settings file."""
    path = Path(os.path.expanduser(path))
    if path.name.lower() == layout.PROJECT_SETTINGS and path.is_file():
        return path.parent
    if not path.is_dir():
        raise InputError(
            "this is not a folder." if path.exists() else "there is no such folder.",
            "Name the project's folder, or start one with `constellation-report init`.",
            path=path,
        )
    above = real(path).parent
    if above.name == layout.COMPARISONS and (above.parent / layout.PROJECT_SETTINGS).is_file():
        raise InputError(
            "this is one comparison of a project, whose settings it needs.",
            f"Name the project's folder, {above.parent}, and add --only {real(path).name}.",
            path=path,
        )
    return path


def site_path(root: Path, out: str | os.PathLike[str] | None) -> Path:
    """The site's folder, which may not lie among the inputs."""
    site = root / layout.SITE if out is None else Path(os.path.expanduser(out))
    if out is None and site.is_symlink():
        raise InputError(
            f"this is a link to {real(site)}, and a project may not choose where a build writes.",
            "Remove the link, or name the folder with --out.",
            path=site,
        )
    inputs = (real(root / name) for name in (layout.COMPARISONS, *layout.SHARED))
    is_project = site.is_dir() and site.samefile(root)
    if is_project or any(real(site).is_relative_to(folder) for folder in inputs):
        raise InputError(
            "the site would lie among the project's inputs.",
            f"Give it a folder of its own, such as {root / layout.SITE}.",
            path=site,
        )
    if site.exists() and not site.is_dir():
        raise InputError("this is a file, and the site needs a folder.", "Use --out.", path=site)
    return site
