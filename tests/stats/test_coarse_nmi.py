import numpy as np
import pytest

from constellation_report.stats.coarse_nmi import Observed


@pytest.mark.parametrize("samples", [6, 40, 500])
@pytest.mark.parametrize("continuous", [False, True])
def test_the_cheap_bound_changes_no_answer(samples, continuous):
    generator = np.random.default_rng(samples)
    phenotype = generator.gamma(1, 1, samples) if continuous else np.arange(samples) % 2.0
    effects = np.linspace(0, 3, 60)[:, None]
    scores = generator.standard_t(2, (60, samples)) + effects * phenotype / phenotype.std()
    observed = Observed.of(scores, phenotype)
    labellings = np.vstack([np.arange(samples), generator.random((63, samples)).argsort()])
    labels, shuffles = observed.labels(labellings), labellings[:3]
    plain = observed.matched_by(labels, shuffles)
    assert plain[:, 0].all()
    assert not plain.all()
    assert (observed.matched_by(labels, shuffles, seldom=True) == plain).all()
