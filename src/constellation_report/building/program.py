"""A fingerprint of this program, so that an upgrade or an edit builds everything again."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from constellation_report.project.survey import digest
from constellation_report.resources import PACKAGE, THEMES

# The libraries whose version can change a number, a figure or a page.
_LIBRARIES = [
    "altair",
    "anndata",
    "jinja2",
    "markdown_it_py",
    "mkdocs",
    "numpy",
    "pandas",
    "pillow",
    "pyarrow",
    "pybigtools",
    "pypdfium2",
    "python_calamine",
    "scipy",
    "vl_convert_python",
    "xlsxwriter",
]


def program_fingerprint() -> str:
    return digest(_contents(PACKAGE, ".py"), _contents(THEMES, ""), _library_versions())


def _contents(top: Path, suffix: str) -> str:
    total = hashlib.sha256()
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
        for name in sorted(names):
            if name.endswith(suffix):
                total.update(name.encode() + Path(folder, name).read_bytes())
    return total.hexdigest()


def _library_versions() -> list[str]:
    """From the names of their metadata folders, which is many times quicker than reading them."""
    found: dict[str, str] = {}
    for folder in filter(None, sys.path):
        with suppress(OSError):
            for name in sorted(os.listdir(folder)):  # noqa: PTH208
                library = name.lower().partition("-")[0]
                if library in _LIBRARIES and name.endswith((".dist-info", ".egg-info")):
                    found.setdefault(library, name.lower())
    return sorted(found.values())
