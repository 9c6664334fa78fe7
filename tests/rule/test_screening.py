import numpy as np
import pandas as pd
import pytest

from npgene import InputError, predict, rank_and_certify
from tests.cohorts import logs

OPTIONS = {"protected": "Tumour", "alpha": 0.1, "top": 1, "panel": False}


def rule(X, y, **options):
    result = rank_and_certify(X, y, **OPTIONS, **options)
    return result.classifiers[result.certified.query("kind == 'gene'")["classifier"].iloc[0]]


@pytest.fixture(scope="module")
def classifier():
    return rule(*logs(), scale="log")


@pytest.mark.parametrize(
    "wrong",
    [lambda X: X * np.log(2), lambda X: X + 3, lambda X: X + 1.5, lambda X: X - X.mean(), np.exp2],
)
def test_a_cohort_on_another_scale_is_refused(classifier, wrong):
    with pytest.raises(InputError, match="another scale"):
        predict(classifier, wrong(logs(seed=1)[0]))


def test_a_sample_off_scale_gets_no_call_and_the_reason(classifier):
    X, _ = logs(seed=1)
    right = predict(classifier, X).calls
    X.iloc[0], X.iloc[1] = 2 ** X.iloc[0], X.iloc[1] + 3
    calls = predict(classifier, X).calls
    assert calls["reason"][:2].tolist() == ["off the classifier's scale"] * 2
    assert calls["call"][:2].isna().all() and calls["call"][2:].equals(right["call"][2:])
    assert all(len(predict(classifier, X.iloc[i]).calls.dropna()) for i in range(2, 30))


def test_the_rules_genes_alone_are_judged_too(classifier):
    X = logs(seed=1)[0][classifier.genes]
    assert predict(classifier, X).calls["call"].notna().all()
    with pytest.raises(InputError, match="another scale"):
        predict(classifier, X + 100)


def test_the_scale_is_that_of_the_holdout(caplog):
    X, y = logs()
    held = np.arange(len(X)) % 2 == 1
    shifted, new = rule(X + 2 * held[:, None], y, holdout=held), logs(seed=1)[0]
    assert "the holdout is shifted" in caplog.text
    assert predict(shifted, new + 2).calls["call"].notna().all()
    with pytest.raises(InputError, match="another scale"):
        predict(shifted, new)


def test_missing_values_count_against_the_library_as_absent_genes_do():
    X, y = logs()
    counts = (2**X).round()
    classifier = rule(counts, y, scale="counts")
    counts.iloc[0, -10:] = np.nan
    assert predict(classifier, counts).calls["reason"].dropna().to_dict() == {
        0: "missing values in much of the library"
    }
    counts.iloc[:, -10:] = np.nan
    with pytest.raises(InputError, match="Give the counts of all genes"):
        predict(classifier, counts)


def test_a_repeated_name_is_not_resolved_by_position_in_another_order():
    (X, y), (new, _) = logs(), logs(seed=1)
    expected = predict(rule(X, y), new).calls
    X, new = (each.rename(columns={"g29": "g0"}) for each in (X, new))
    classifier, swapped = rule(X, y), [29, *range(1, 29), 0, *range(30, 60)]
    assert predict(classifier, new).calls.equals(expected)
    for reordered in (new.iloc[:, ::-1], new.iloc[:, swapped]):
        with pytest.raises(InputError, match="Several rows are named 'g0'"):
            predict(classifier, reordered)


def test_a_patients_tumour_and_normal_tissue_are_never_merged():
    X, y = logs(72)
    patients = pd.Series([*range(70), 0, 1] * 2, X.index)
    classifier, (new, labels) = rule(X, y, subject=patients), logs(10, seed=1)
    pairs = np.tile(np.arange(10), 2)
    assert len(predict(classifier, new, labels, subject=pairs).calls) == 20
    assert len(predict(classifier, new, subject="none").calls) == 20
    for unlabelled in (None, labels.mask(pairs == 3)):
        with pytest.raises(InputError, match="may be different tissues"):
            predict(classifier, new, unlabelled, subject=pairs)
