"""Where the package's own files and its cache lie."""

from __future__ import annotations

import json
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from constellation_report.notices import closed

if TYPE_CHECKING:
    from jinja2 import Environment

PACKAGE = Path(__file__).parent
# A wheel holds these folders inside the package; a checkout holds them at its top.
_ROOT = PACKAGE if (PACKAGE / "themes").is_dir() else PACKAGE.parents[1]

THEMES = _ROOT / "themes"
SAMPLE_PROJECTS = _ROOT / "sample_projects"
SHARED = json.loads((THEMES / "report/core/shared.json").read_text(encoding="utf-8"))
"""What Python, the scripts and the style sheets must agree on."""


@cache
def templates(theme: str) -> Environment:
    """Those in one folder of the themes."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(THEMES / theme),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["closed"] = closed
    return environment


def cache_folder() -> Path:
    """The user's cache folder for this program, which may not exist yet."""
    from platformdirs import user_cache_path

    chosen = os.environ.get("CONSTELLATION_REPORT_CACHE")
    return Path(chosen) if chosen else user_cache_path("constellation-report", appauthor=False)
