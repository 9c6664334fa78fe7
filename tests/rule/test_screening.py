import anndata
import numpy as np
import pandas as pd
import pytest

from npgene import InputError, calibrate, predict, rank_and_certify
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
    [
        lambda X: X * np.log(2),
        lambda X: X + 3,
        lambda X: X + 1.5,
        lambda X: X - 0.5,
        lambda X: X - X.mean(),
        np.exp2,
    ],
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
    classifier = rule(counts, y, scale="counts", normalise="library")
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


def test_a_cohort_is_judged_by_what_its_size_can_show(classifier):
    X = logs(300, seed=1)[0]
    for some in (X, X[:300], X[300:], X[295:305], X + 0.1):
        assert predict(classifier, some).calls["call"].notna().mean() > 0.99
    uneven = X + np.random.default_rng(0).choice([-0.45, 0.45], 60)
    assert predict(classifier, uneven[:5]).calls["call"].notna().all()
    with pytest.raises(InputError, match=r"another scale.*`calibrate`"):
        predict(classifier, uneven)


def test_the_samples_of_a_shifted_cohort_get_no_call_one_at_a_time_either(classifier):
    X = logs(20, seed=1)[0] - 1.2
    for i in range(40):
        with pytest.raises(InputError, match="another scale"):
            predict(classifier, X.iloc[i])


def test_genes_that_are_matched_by_symbol_are_judged_too():
    (X, y), new = logs(), logs(seed=1)[0]
    var = pd.DataFrame({"symbol": X.columns}, [f"ENSG{i:011}" for i in range(60)])
    by_identifier = rule(anndata.AnnData(X.to_numpy(), y.to_frame(), var), "tissue")
    assert predict(by_identifier, new).calls.equals(predict(rule(X, y), new).calls)
    for moved in (new + 2, (new + 2).assign(g0=new["g0"])):
        with pytest.raises(InputError, match="another scale"):
            predict(by_identifier, moved)


@pytest.mark.parametrize("value", [0, 999])
def test_each_of_a_rules_genes_is_checked(value):
    X, y = logs(effect=0)
    X.iloc[:70, 40:46] += 1.5
    panel = rank_and_certify(X, y, protected="Tumour", alpha=0.1, top=0, panel={"size": 6})
    panel, new = panel.recommended(), X.copy()
    new.loc["s3", "g42"] = value
    assert predict(panel, new).calls["reason"].dropna().to_dict() == {3: "g42 is out of range"}
    with pytest.raises(InputError, match=f"'g42' is about {value},"):
        predict(panel, X.assign(g42=value))
    with pytest.raises(InputError, match="'g42' is 9 in every sample"):
        predict(panel, X.assign(g42=9)[:6])
    with pytest.raises(InputError, match="'g42' is about"):
        predict(panel, X.assign(g42=X["g42"] - 3))


def test_force_gives_the_calls_anyway_and_marks_them(classifier):
    X, y = logs(seed=1)
    assert predict(classifier, X, force=True).calls.equals(predict(classifier, X).calls)
    shifted = X - 1.5
    shifted.loc["s0", "g0"] = np.nan
    forced = predict(classifier, shifted, y, force=True)
    expected = classifier.score.score(shifted[["g0"]].to_numpy())
    np.testing.assert_array_equal(forced.calls["score"], expected)
    assert forced.calls["call"].isna().tolist() == [True] + [False] * 139
    assert forced.calls["reason"][1:].str.startswith("without guarantee: ").all()
    assert forced.performance.type1_error > 0.1 and "without guarantee" in str(forced.notes)


def test_a_rule_for_merged_rows_calls_no_subject_with_far_fewer():
    def replicated(rows, seed):
        X, y = logs(seed=seed)
        who = np.arange(140).repeat(rows)
        noise = np.random.default_rng(seed).normal(size=(len(who), 60))
        return X.iloc[who].reset_index(drop=True) + noise, y.to_numpy()[who], who

    X, y, who = replicated(4, 0)
    merged = rule(X, y, subject=who)
    X, y, who = replicated(np.r_[1, 2, 3, [4] * 137], 1)
    reasons = predict(merged, X, y, subject=who).calls["reason"].dropna()
    assert list(reasons.index) == [0, 1] and "far fewer rows" in reasons[0]
    assert predict(merged, X, subject="none").calls["call"].isna().all()

    X, y, who = replicated(np.tile([1, 4], 70), 0)
    for held, called in ((who % 2 == 1, 0), (who % 2 == 0, 1)):
        single = predict(rule(X, y, subject=who, holdout=held), X[who % 2 == 0], subject="none")
        assert single.calls["call"].notna().mean() == called

    X, y, who = replicated(np.r_[[1] * 10, [4] * 130], 0)
    with pytest.raises(InputError, match="merged from 4 rows or more"):
        predict(rule(X, y, subject=who), logs(seed=1)[0], subject="none")


def test_calibrating_takes_the_probe_with_the_highest_mean_in_any_order(classifier):
    X, y = logs(seed=1)
    X = X.add_prefix("new", axis=0).assign(dim=X["g5"] / 10).rename(columns={"dim": "g0"})
    for probes in (X, X.iloc[:, ::-1]):
        moved = calibrate(classifier, probes, y.to_numpy())
        assert predict(moved, probes, y.to_numpy()).performance.type2_error < 0.1


def test_features_at_a_floor_other_than_zero_do_not_hide_a_shift():
    def species(seed):
        X, y = logs(seed=seed)
        seen = np.random.default_rng(seed).random((len(X), 150)) < 0.05
        rare = pd.DataFrame(np.where(seen, -19.5, -20), X.index).add_prefix("rare")
        return X.join(rare), y

    X, y = species(0)
    classifier = rule(X, y, scale="other")
    assert not any(gene.startswith("rare") for gene in classifier.sites[0].reference.steady_genes)
    new = species(1)[0]
    assert predict(classifier, new).calls["call"].notna().all()
    new[new.filter(like="g").columns.difference(classifier.genes)] -= 0.5
    with pytest.raises(InputError, match="another scale"):
        predict(classifier, new)
