import warnings

import numpy as np
import pandas as pd
import pytest

from constellation_report.notices import InputWarning


@pytest.fixture
def cells():
    """Transformed values of three markers in populations 0, 1 and 10."""
    random = np.random.default_rng(0)
    levels = np.repeat([[4, 3, 0], [4, 0, 0.5], [0, -0.5, 5]], [60, 40, 30], axis=0)
    values = levels + random.normal(size=levels.shape) * [0.3, 0.6, 0.9]
    frame = pd.DataFrame(values.round(3), columns=["CD3", "CD4", "CD19"])
    return frame.assign(cluster=np.repeat(["0", "1", "10"], [60, 40, 30]))


@pytest.fixture(autouse=True)
def notices_are_read_from_the_result():
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        yield
