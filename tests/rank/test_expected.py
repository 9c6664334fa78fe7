import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse, stats

from benchmarks.guarantee import ranks
from npgene import rank_genes
from npgene.stats.separation import Sizes, error_and_auc
from npgene.stats.shrinkage import Posterior


def test_the_expected_error_keeps_its_promises_in_simulation():
    found = pd.DataFrame(map(ranks, range(60))).astype(float)
    means, margins = found.mean(), 3 * found.sem()
    assert means["a lone marker ranks first"] >= 0.95 - 2.5 * np.sqrt(0.05 * 0.95 / 60)
    assert means["the best expected error in noise"] == pytest.approx(0.9, abs=0.03)
    covered = "rank intervals that cover"
    assert means[covered] == pytest.approx(0.9, abs=margins[covered] + 0.02)
    assert abs(means["optimism"]) < 0.02 + margins["optimism"]


def test_the_posterior_is_that_of_a_known_prior():
    rng, sizes = np.random.default_rng(0), Sizes(0.1, 60, 60)
    truths = np.where(rng.random(50_000) < 0.1, 1.0, 0)
    posterior = Posterior(np.abs(rng.normal(truths, sizes.standard_error(truths))), sizes)
    x = np.array([0.45, 0.6, 0.75, 1.3])
    real, null = (
        0.1 * stats.norm.pdf(x, 1, sizes.standard_error(1)),
        1.8 * stats.norm.pdf(x, 0, sizes.standard_error(0)),
    )
    np.testing.assert_allclose(posterior.mean(x), real / (real + null), atol=0.08)


def test_the_error_and_auc_have_their_closed_forms():
    other = np.arange(200_000) % 2 == 1
    scores = np.random.default_rng(0).normal(size=(200_000, 1)) + other[:, None]
    expected = stats.norm.cdf([stats.norm.isf(0.1) - 1, 0.5**0.5])
    np.testing.assert_allclose(np.ravel(error_and_auc(scores.T, other, 0.1)), expected, atol=0.005)


def test_the_adjustment_depends_on_neither_order_storage_threads_nor_units():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = (rng.normal(size=(80, 500)) + rng.normal(size=(80, 1)) + np.outer(y, rng.random(500))).clip(
        0
    )
    X[rng.random(X.shape) < 0.002] = np.nan
    options = {
        "protected": 0,
        "alpha": [0.1, 0.2],
        "permutations": 3,
        "subject": np.arange(80) // 2,
    }
    table = rank_genes(X, y, **options, threads=1)
    for same in (sparse.csr_array(X), pd.DataFrame(X).iloc[:, ::-1], np.expm1(X)):
        assert_frame_equal(rank_genes(same, y, **options, threads=2), table, check_exact=True)
    first = table[:500]
    assert first["expected_type2_error"].is_monotonic_increasing
    assert first["rank"][:100].between(first["rank_lower"][:100], first["rank_upper"][:100]).all()


def test_auto_reports_the_columns_of_the_scorer_that_it_took():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, 6)) * (1 + np.outer(y, [0, 0, 0, 0, 4, 4])) + np.outer(
        y, [0, 1, 2, 3, 0, 1]
    )
    tables = {
        s: rank_genes(X, y, protected=0, scorer=s).set_index("feature")
        for s in ("auto", "kde", "cutoff")
    }
    assert tables["auto"]["scorer"].sort_index().tolist() == ["cutoff"] * 4 + ["kde"] * 2
    for gene, row in tables["auto"].iterrows():
        columns = ["type2_error", "classical_error", "auc"]
        assert row[columns].tolist() == tables[row["scorer"]].loc[gene, columns].tolist()
