import numpy as np
import pytest
from scipy import sparse, stats

from npgene.scorers import comparison
from npgene.scorers.gene_order import sort_genes


def awkward(n, dtype):
    rng = np.random.default_rng(n)
    x = rng.normal(size=n)
    genes = [
        x,
        np.exp(8 * x),
        rng.poisson(0.7, n) * rng.choice([-1, 1], n),
        np.r_[1e30, -1e30, x[2:]],  # the rest share one coarse key
        np.where(x > 1, np.nan, np.where(x < -2, -np.inf, x.round(1))),
        np.r_[np.finfo(dtype).max, np.finfo(dtype).min, x[2:] * 1e-30],
        1e15 + rng.integers(0, 40, n),
    ]
    return np.array(genes, dtype)


@pytest.mark.parametrize("form", [np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n", [16, 257, 40_000])
def test_genes_are_in_order_whatever_their_values(n, dtype, form):
    X = awkward(n, dtype)
    genes = sort_genes(form(X))
    for gene, x in enumerate(X):
        edges = genes.edges[genes.firsts[gene] :][: genes.distinct[gene] + 1]
        span = slice(genes.starts[gene], genes.starts[gene] + edges[-1])
        values, finite = np.append(x, 0)[genes.samples[span]], x[np.isfinite(x)]
        assert (values[1:] >= values[:-1]).all()
        assert np.array_equal(np.unique(values), np.unique(finite))
        assert genes.distinct[gene] == len(set(finite))
        assert np.array_equal(edges[:-1], np.unique(values, return_index=True)[1])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_classes_are_compared_as_scipy_does(form):
    X, rng = awkward(300, np.float64)[[0, 2, 4, 6]], np.random.default_rng(1)
    labels = rng.random((19, 300)) < np.linspace(0.2, 0.8, 19)[:, None]
    compared = [comparison.compare(sort_genes(form(X)), np.arange(4), each) for each in labels]
    for i, gene in np.ndindex(19, len(X)):
        x = X[gene] - (1e15 if gene == 3 else 0)
        a, b = x[np.isfinite(x) & ~labels[i]], x[np.isfinite(x) & labels[i]]
        effect = stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b))
        gaps = (stats.ks_2samp(a, b, side, "asymp").statistic for side in ("less", "greater"))
        assert compared[i][gene] == pytest.approx([len(a), len(b), effect, *gaps], abs=1e-4)
