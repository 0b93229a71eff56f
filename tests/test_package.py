import inspect
import re
import tomllib

import pytest

import constellation_report
from constellation_report.runtime.program import LIBRARIES
from tests.installing import ROOT


@pytest.mark.parametrize("name", constellation_report.__all__)
def test_public_name_is_the_function_or_class_itself(name):
    found = getattr(constellation_report, name)
    assert not inspect.ismodule(found)
    assert found.__name__ == name


def test_every_dependency_is_known_to_change_results_or_not():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needed = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    plumbing = {"click", "filelock", "loky", "platformdirs", "psutil", "rich", "threadpoolctl"}
    plumbing |= {"mkdocs"}  # Only the plugin uses it.
    assert needed - set(LIBRARIES) == plumbing
