import numpy as np
import pandas as pd
import pytest

from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.errors import InputError
from constellation_report.inputs.designing import design_of
from constellation_report.inputs.pools import design_columns, pools_of
from constellation_report.inputs.samples import Samples


def pooled(rows, **settings):
    settings = ConstellationSettings(column="state", **settings)
    table, settings = design_columns(pd.DataFrame(rows), "donor", settings, "cells")
    pools = pools_of(table, "donor", settings, "cells")
    return pools, design_of(pools.sheet, Samples("cells", pools.names), settings)


def test_donors_on_one_side_each_are_samples_and_no_blocks():
    pools, design = pooled({"donor": [1, 1, 2, 3, 4], "state": list("aaabb")})
    assert (list(pools.names), list(pools.of_row)) == (list("1234"), [0, 0, 1, 2, 3])
    assert design.description == "a (2) against b (2)"


def test_a_few_paired_donors_are_blocks_and_the_others_share_one():
    _, design = pooled({"donor": list("ppqrst"), "state": list("ababab")})
    assert list(design.columns["donor"]) == ["p", "p", *["unpaired"] * 4]


def test_another_block_is_adjusted_for():
    rows = {"donor": list("ppqqrrss"), "state": list("abababab")}
    _, design = pooled(rows | {"day": list("xyyxxxyy")}, block="day")
    assert design.conditions == ", within each donor, adjusted for day"
    _, design = pooled(rows | {"day": list("xxxxyyyy")}, block="day")
    assert design.model.degrees == 3


def test_values_that_where_keeps_make_one_pool():
    rows = {"donor": np.repeat(list("pqrs"), 3), "state": np.repeat(list("aabb"), 3)}
    pools, design = pooled(rows | {"organ": list("xyz") * 4}, where={"Organ": ["x", "y"]})
    assert list(pools.of_row[:6]) == [0, 0, -1, 1, 1, -1]
    assert design.description == "a (2) against b (2), where organ is x or y"


def test_a_covariate_must_be_the_same_in_most_cells_of_a_pool():
    rows = pd.DataFrame({"donor": list("ppqrst"), "state": list("aaabbb"), "sex": list("FMFFMF")})
    pools, design = pooled(rows.loc[rows.index.repeat([1, 99, 50, 50, 50, 50])], covariates="sex")
    assert (pools.sizes[0], design.columns["sex"][0]) == (100, "M")
    with pytest.raises(InputError, match="sex varies within the samples"):
        pooled(rows.loc[rows.index.repeat([99, 99, 50, 50, 50, 50])], covariates="sex")
