"""The arguments and options that several commands take."""

import os
from pathlib import Path
from typing import Any

import click


class _HomePath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Shells leave the `~` of `--out=~/site` as it is."""
        return super().convert(os.path.expanduser(value), param, ctx)


# Whether a path can be read is a problem in the input, not in the command line.
PATH = _HomePath(path_type=Path, readable=False)

directory = click.argument("directory", metavar="[DIR]", default=".", type=PATH)
out = click.option(
    "--out", metavar="SITE", type=PATH, help="The site's folder.  [default: DIR/site]"
)
only = click.option(
    "--only", metavar="NAME", multiple=True, help="Only this comparison. May be repeated."
)
jobs = click.option(
    "--jobs", "-j", metavar="N", type=click.IntRange(min=1), help="Cores to use.  [default: all]"
)
