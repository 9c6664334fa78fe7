import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import npgene
from npgene import InputError
from tests.cohorts import cohort

OPTIONS = {"protected": "Tumour", "alpha": 0.1, "scale": "counts"}


def globin(seed=0):
    """Only the first five genes differ, and take a third of the reads in Tumour."""
    rng, y = np.random.default_rng(seed), np.repeat(["Tumour", "Normal"], 60)
    means = np.random.default_rng(0).lognormal(5, 1, 300) * rng.gamma(10, 0.1, (120, 300))
    means[:60, :5] *= 0.5 * means[:, 5:].sum(axis=1).mean() / means[:, :5].sum(axis=1).mean()
    counts = rng.poisson(means * rng.uniform(0.5, 2, (120, 1)))
    return pd.DataFrame(counts).add_prefix("g"), y


def test_a_few_abundant_genes_do_not_make_the_rest_differ():
    ratios, totals = (
        npgene.rank_genes(*globin(), **OPTIONS, permutations=10, normalise=method)
        for method in (None, "library")
    )
    assert 5 <= (ratios["q_value"] <= 0.1).sum() < 15 and (totals["q_value"] <= 0.1).sum() > 250


def test_a_rule_normalises_one_sample_as_deseq2_would_with_the_training_samples_means():
    (X, y), (new, _) = globin(), globin(1)
    result = npgene.rank_and_certify(X + 1, y, **OPTIONS, top=0, panel={"size": 3})
    rule, training = result.recommended(), X[(result.samples["role"] == "ranking").to_numpy()] + 1
    reference = np.exp(np.log(training.div(training.sum(axis=1), axis=0)).mean())
    sizes = (new + 1).div(reference).median(axis=1)
    values = np.log2(1e6 * (new + 1).div(sizes, axis=0) + 1)[rule.genes].to_numpy()
    calls = rule.predict(new + 1).calls
    np.testing.assert_allclose(calls["score"], rule.score.score(values), atol=1e-3)
    assert rule.predict(new.iloc[7] + 1).calls["score"][0] == calls["score"][7]
    fewer = rule.predict((new + 1).drop(columns=new.columns[-100:].difference(rule.genes))).calls
    assert (fewer["call"] == calls["call"]).mean() > 0.9
    with pytest.raises(InputError, match="normalises by 300 genes, and needs half"):
        rule.predict(new[new.columns[:100].union(rule.genes)])


def test_cells_keep_the_library_size():
    rng, y = np.random.default_rng(0), np.repeat(["Tumour", "Normal"], 70)
    cells = sparse.csr_array(rng.poisson(rng.lognormal(-2, 1, 500), (140, 500)))
    rule = npgene.rank_and_certify(cells, y, **OPTIONS, subject="none", top=0).recommended()
    assert rule.input.normalise == "library"
    with pytest.raises(InputError, match="Use `normalise: library`"):
        npgene.rank_genes(cells, y, **OPTIONS, normalise="ratios")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normalise": "tmm"}, "must be 'ratios' or"),
        ({"normalise": "ratios", "scale": None}, "for counts"),
    ],
)
def test_a_method_that_cannot_be_followed_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        npgene.rank_genes(*cohort(), **OPTIONS | options)
