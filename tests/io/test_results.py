import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import npgene
from npgene.io.results import write_tsv
from tests.cohorts import cohort
from tests.io.layouts import WRITERS


def read_back(table, **options):
    file = io.BytesIO()
    write_tsv(table, file)
    return pd.read_csv(io.BytesIO(file.getvalue()), sep="\t", **options)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab\"'\t\n ,;é=", min_size=1), st.floats(allow_nan=False, allow_infinity=False))
def test_text_and_numbers_survive(text, number):
    table = pd.DataFrame({"text": ["x" + text], "number": [number]})
    assert_frame_equal(read_back(table, dtype={"number": float}), table, check_exact=True)


def test_a_formula_stays_text():
    names = ["=1+1", "+A1", "-A1", "@SUM(1)", " =1", "-1", "+", "HLA-A"]
    table = read_back(pd.DataFrame({"name": names, "score": -1.5, "none": None}))
    assert table["name"].tolist() == ["'" + name for name in names[:5]] + names[5:]
    assert (table["score"] == -1.5).all() and table["none"].isna().all()


@pytest.mark.parametrize("layout", WRITERS)
def test_one_cohort_gives_one_ranking_in_every_layout(tmp_path, layout):
    X, y = cohort(20, 20, genes=12)
    options = {"protected": "Tumour", "alpha": 0.2}
    expected = npgene.rank_genes(np.log2(X.div(X.sum(axis=1), axis=0) * 1e6 + 1), y, **options)
    files = WRITERS[layout](
        tmp_path, X.T.astype(float).rename_axis(columns=None), y.rename_axis(None)
    )
    data = npgene.read_expression(*files, scale="counts")
    table = npgene.rank_genes(data, "class", **options).drop(columns="symbol", errors="ignore")
    assert_frame_equal(table, expected, check_exact=True)
