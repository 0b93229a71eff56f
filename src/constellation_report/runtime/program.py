"""A fingerprint of this program, so that an upgrade or an edit builds everything again."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from constellation_report.resources import PACKAGE, THEMES

LIBRARIES = (
    "altair",
    "anndata",
    "chardet",
    "deflate",
    "h5py",
    "jinja2",
    "markdown-it-py",
    "natsort",
    "numpy",
    "orjson",
    "pandas",
    "pillow",
    "pyarrow",
    "pybigtools",
    "pydantic",
    "pypdfium2",
    "pypng",
    "python-calamine",
    "pyyaml",
    "quickjs-ng",
    "scipy",
    "vl-convert-python",
    "xlsxturbo",
)
"""Those whose version can change a number, a figure or a page."""


def digest(*parts: object) -> str:
    """A SHA-256 of values that `repr` describes in full."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def program_fingerprint() -> str:
    return digest(_contents(PACKAGE), _contents(THEMES), library_versions())


def library_versions() -> dict[str, str]:
    """From the names of their metadata folders, which is many times quicker than reading them."""
    found: dict[str, str] = {}
    for folder in filter(None, sys.path):
        with suppress(OSError):
            for entry in sorted(os.listdir(folder)):  # noqa: PTH208
                if entry.endswith((".dist-info", ".egg-info")):
                    name, version, *_ = f"{entry.lower().rpartition('.')[0]}-".split("-")
                    found.setdefault(name.replace("_", "-"), version)
    return {library: found[library] for library in LIBRARIES if library in found}


def _contents(top: Path) -> str:
    total = hashlib.sha256()
    for folder, subfolders, names in os.walk(top):
        # A wheel holds the themes and the samples inside the package, and a checkout beside it.
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "themes", "sample_projects"})
        for name in sorted(names):
            total.update(name.encode() + Path(folder, name).read_bytes())
    return total.hexdigest()
