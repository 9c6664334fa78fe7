from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import sparse

from npgene import InputError
from npgene.cohort.cohort import Reading
from npgene.cohort.contrast import Contrast, Holdout
from npgene.cohort.in_memory import cohort_from
from npgene.cohort.labels import Labels
from npgene.cohort.matrix import dense
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import HOLDOUT, RANKING, assign
from npgene.rank.holdout import draw_from_two
from npgene.rank.settings import Settings


def assigned(X=None, scale="other", **columns):
    options = {key: columns.pop(key) for key in ("other", "where") if key in columns}
    held, draw = columns.pop("held", None), columns.pop("draw", None)
    X = np.ones((len(columns["y"]), 1)) if X is None else X
    cohort = cohort_from(X, None, "other", columns)
    cohort = replace(cohort, reading=Reading(scale), totals=np.nansum(dense(X), axis=1))
    contrast = Contrast("y", "a", subject="who" if "who" in columns else None, **options)
    return cohort, assign(cohort, contrast, held, draw)


@pytest.mark.parametrize(
    "typed", ["yes", "01005", "1.10", "1", "None", "no", "0x1F", "1e3", "12:30"]
)
def test_a_label_is_found_whatever_yaml_made_of_it(typed):
    assert Labels(pd.Series([typed, "other", ""])).find(yaml.safe_load(typed)) == typed


def test_an_ambiguous_number_asks_for_quotes():
    labels = Labels(pd.Series(["1.1", "1.10"], name="dose"))
    assert labels.find("1.10") == "1.10"
    with pytest.raises(InputError, match="quotes"):
        labels.find(1.1)


def test_a_protected_label_spelled_otherwise_never_joins_the_other_class():
    assert assigned(y=["a", "\uff41", "\xa0A", "a+"])[1].units(RANKING).sizes == (3, 1)
    with pytest.raises(InputError, match=r"'a\.' looks like 'a'"):
        assigned(y=["a", "a.", "b"])


def test_every_sample_has_a_role():
    y = ["a", "A ", "a", "b", "None", "NA", None, "a", "b", "a"]
    where = {"site": "x"}
    X = np.array([[1]] * 9 + [[0]])
    _, samples = assigned(
        X, "counts", y=y, site=list("xxxxxxxyxx"), who=[*"12345678", "", "9"], where=where
    )
    assert samples.table["role"].tolist() == [
        *[RANKING] * 5,
        *("no label", "no label", "filtered out", "no subject", "no counts"),
    ]
    assert (samples.classes.protected, samples.classes.other) == ("a", "None or b")
    assert assigned(y=y, other=["b"])[1].left_out == {"no label": 2, "in neither class": 1}


def test_a_holdout_is_stratified_and_keeps_subjects_whole():
    who = np.r_[0:20, 0:20, 20:30, 30:60].repeat(2)
    y = np.repeat(list("abab"), [40, 40, 20, 60])
    draw = partial(
        draw_from_two, Contrast("y", "T", holdout=Holdout(fraction=0.3)), Settings.of(0.1)
    )
    _, samples = assigned(y=y, who=who, draw=draw)
    assert samples.units(HOLDOUT).sizes == (6 + 3, 6 + 9)
    assert (samples.table.groupby(who)["role"].nunique() == 1).all()


def test_a_subject_of_the_named_cohort_is_kept_out_of_the_ranking():
    _, samples = assigned(y=list("abab"), who=list("1123"), held=np.arange(4) == 0)
    assert samples.table["role"].tolist() == [
        HOLDOUT,
        "subject is in the holdout",
        RANKING,
        RANKING,
    ]


@pytest.mark.parametrize(
    "label",
    ["not reported", "Unknown", "[Discrepancy]", "-666", "Not_Available", "N/A", "'--", "#VALUE!"],
)
def test_words_for_no_label_join_no_class(label):
    assert assigned(y=["a", "b", label])[1].left_out == {"no label": 1}
    assert assigned(y=["a", "b", label], other=[label])[1].classes.others == (label,)


@pytest.mark.parametrize(
    "pair",
    [
        "Tumour/Tumor",
        "tumour/tumours",
        "Tumour/Tumuor",
        "case/cases",
        "non-responder/NonResponder",
        "1/1.0",
        "Primary_Tumour/primary_tumor",
        "leukaemia/leukemia",
        "Résistant/resistant",
        "Her2/HER-2",
    ],
)
def test_a_spelling_variant_of_the_protected_label_needs_other(pair):
    with pytest.raises(InputError, match="looks like"):
        Labels(pd.Series([*pair.split("/"), "x"])).others(pair.split("/")[0])


@pytest.mark.parametrize(
    "pair",
    [
        "LumA/LumB",
        "LuminalA/LuminalB",
        "Stage_II/Stage_III",
        "male/female",
        "typical/atypical",
        "ER+/ER-",
        "+/-",
        "treated/untreated",
        "KIRC/KIRP",
        "mild/wild",
        "grade1/grade2",
        "CD4/CD8",
        "1/-1",
        "0.5/5",
        "normal/None",
        "ND/T2D",
    ],
)
def test_labels_that_are_merely_similar_are_two_classes(pair):
    assert Labels(pd.Series(pair.split("/"))).others(pair.split("/")[0]) == pair.split("/")[1:]


def test_subjects_that_differ_by_case_are_neither_merged_nor_parted_unasked():
    with pytest.raises(InputError, match="'p1', 'P1' differ only by case"):
        assigned(y=list("abab"), who=["p1", "P1", "p2", "p3"])


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("scale", ["counts", "linear", "log"])
def test_rows_of_one_subject_and_class_are_merged_before_normalising(convert, missing, scale):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.poisson(2, (40, 9)) * 1.0).mask(rng.random((40, 9)) < missing)
    keys = {"y": rng.choice(list("ab"), 40), "who": rng.integers(0, 9, 40)}
    cohort, samples = assigned(convert(X.to_numpy()), scale, **keys)
    block = Prepared(cohort, samples.units(RANKING)).read(slice(0, 9))

    groups = list(keys.values())
    expected = X.groupby(groups, sort=False).mean()
    if scale == "counts":
        depths = X.notna().mul(X.sum(axis=1), axis=0).groupby(groups, sort=False).sum()
        expected = 1e6 * X.groupby(groups, sort=False).sum() / depths
    np.testing.assert_allclose(
        dense(block).T, expected if scale == "log" else np.log2(expected + 1)
    )
    assert sparse.issparse(block) == (convert is not np.array)


def test_counts_are_never_negative():
    with pytest.raises(InputError, match=r"gene 'g' is -2 in sample 's'.*scale: log"):
        cohort_from(pd.DataFrame({"f": [1, 1], "g": [0, -2]}, ["r", "s"]), None, "counts", {})
