import re

import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import npgene
from tests.cohorts import SETS, cohort


def test_other_and_where_choose_samples_as_a_subset_would():
    X, y = cohort(120, 120)
    y = y.mask((np.arange(240) % 5 == 0) & (y == "Normal"), "Polyp")
    obs = pd.DataFrame({"tissue": y, "site": list("ABA") * 80})
    data = anndata.AnnData(X.to_numpy(float), obs, pd.DataFrame(index=X.columns))
    kept, options = (
        (y != "Polyp") & (obs["site"] == "A"),
        {"protected": "Tumour", "scale": "counts"},
    )
    for rank, sets in ((npgene.rank_genes, ()), (npgene.rank_gene_sets, (SETS,))):
        expected = rank(X[kept], y[kept], *sets, **options)
        assert expected["n_other"][0] == (kept & (y == "Normal")).sum()
        by_name = rank(data, "tissue", *sets, other="Normal", where={"site": "A"}, **options)
        by_mask = rank(X, y, *sets, other=["Normal"], where=obs["site"] == "A", **options)
        assert_frame_equal(by_name, expected)
        assert_frame_equal(by_mask, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priority": ["Tumour", "Polyp", "Normal"], "delta": 1.5}, "delta must be a number"),
        ({"each": True, "other": "Normal"}, "`other` needs `protected`"),
        ({"each": True, "names": {"other": "rest"}}, "`names` needs `protected`"),
        ({"protected": "Tumour", "names": {"grave": "x"}}, "`names` must be like"),
        ({"protected": "Tumour", "max_size": 3}, "give `panel={'max_size': 3}`"),
        ({"protected": "Tumour", "panel": {"size": 0}}, "size, unless it is 'auto'"),
        ({"protected": "Tumour", "scale": "tpm"}, "`scale` must be one of"),
    ],
)
def test_an_option_that_cannot_be_followed_is_refused(options, message):
    X, y = cohort()
    with pytest.raises(npgene.InputError, match=re.escape(message)):
        npgene.rank_and_certify(X, y.mask(np.arange(160) < 50, "Polyp"), alpha=0.3, **options)
