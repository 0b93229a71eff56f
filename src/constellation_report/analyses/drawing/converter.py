"""vl-convert, with its fonts in the order in which it reads them fastest."""

import os
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from platformdirs import site_data_dir, user_data_dir

_NO_FONTS = Path(__file__).with_name("no_fonts.conf")


@cache
def converter() -> ModuleType:
    import vl_convert

    if sys.platform == "linux":
        _list_installed_fonts_last(vl_convert)
    return vl_convert


def _list_installed_fonts_last(vl_convert: ModuleType) -> None:
    """So that its own Liberation Sans, which is in memory, goes before an installed copy.

    It opens an installed font's file again for every letter, which makes text six times slower.
    It reads the configuration once, when it is first given a folder.
    """
    installed = site_data_dir("fonts", multipath=True).split(os.pathsep)
    usual = os.environ.get("FONTCONFIG_FILE")
    os.environ["FONTCONFIG_FILE"] = str(_NO_FONTS)
    try:
        for folder in (*installed, user_data_dir("fonts"), os.path.expanduser("~/.fonts")):
            vl_convert.register_font_directory(folder)
    finally:
        del os.environ["FONTCONFIG_FILE"]
        os.environ.update({} if usual is None else {"FONTCONFIG_FILE": usual})
