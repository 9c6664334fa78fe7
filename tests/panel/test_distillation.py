import numpy as np

from npgene import select_panel
from npgene.panel.distillation import fit_teacher


def test_fewer_genes_than_factors_are_penalised_alike():
    """The kernel is then singular, and the factors explain every gene."""
    other = np.arange(160) % 2 == 1
    Z = np.random.default_rng(0).normal(size=(160, 20)) + 0.5 * other[:, None]
    Z -= Z.mean(axis=0)
    shares = fit_teacher(Z, other).penalties / np.square(Z).sum(axis=0)
    np.testing.assert_allclose(shares, shares[0])


def test_the_first_of_duplicated_genes_is_taken():
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 101))
    X[:, 100] += 2 * y
    panel = select_panel(np.hstack([X] * 3), y, protected=0, alpha=0.1, size=1)
    assert panel.members.loc[0, ["gene", "stand_ins"]].tolist() == [100, "201, 302"]
