import numpy as np
import pytest

from npgene.stats import site_effects
from npgene.stats.site_effects import CellMoments, common_gains, fit_effects, unlikeness


def test_offsets_are_those_of_least_squares_with_the_class(monkeypatch):
    monkeypatch.setattr(site_effects, "GAIN_PRIOR", 0.001)
    rng = np.random.default_rng(0)
    sites = rng.integers(3, size=300)
    classes = np.where(sites == 2, 0, rng.integers(3, size=300))  # the last has one class
    values = rng.normal(size=(300, 4)) + classes[:, None]
    values = values * np.array([1, 3, 0.5])[sites, None] + rng.normal(0, 5, (3, 4))[sites]
    values[rng.random(values.shape) < 0.1] = np.nan
    moments = CellMoments.of(values, sites, classes)
    offsets, gains = fit_effects(moments, common_gains(moments)).relative_to(0)

    design = np.column_stack([np.eye(3)[sites], np.eye(3)[classes][:, 1:]])
    for gene, x in enumerate(values.T):
        seen = ~np.isnan(x)
        cells = [[x[seen & (sites == s) & (classes == c)] for c in range(3)] for s in range(3)]
        cells = [[each for each in site if len(each)] for site in cells]
        sds = [
            np.sqrt(sum(len(c) * c.var() for c in site) / sum(len(c) - 1 for c in site))
            for site in cells
        ]
        np.testing.assert_allclose(gains[:, gene], np.divide(sds, sds[0]), rtol=1e-3)
        fitted = np.linalg.lstsq(design[seen], (x / gains[sites, gene])[seen])[0]
        expected = gains[:, gene] * (fitted[:3] - fitted[0])
        np.testing.assert_allclose(offsets[:, gene], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "share_apart"),
    [
        (lambda x: x, (0, 0.05)),
        (lambda x: x + np.resize([0.3, -0.3], 200), (0.95, 1)),
        (lambda x: x + 2 * (np.arange(200) == 0), (0.95, 1)),
        (lambda x: 1.6 * x, (0.95, 1)),
    ],
)
def test_sites_are_told_apart_only_if_they_differ(change, share_apart):
    rng, second, apart = np.random.default_rng(0), np.arange(120) >= 60, []
    for _ in range(40):
        classes = (rng.random(120) < np.where(second, 0.8, 0.2)).astype(int)
        noise = rng.normal(size=(120, 200)) + 0.15 * rng.normal(size=(120, 1))
        noise[second] = change(noise[second])
        apart.append(unlikeness(noise + classes[:, None], second, classes) >= 1)
    assert share_apart[0] <= np.mean(apart) <= share_apart[1]
