"""Samples that trained a rule never set its threshold."""

import numpy as np
import pytest

import npgene
from npgene import InputError
from tests.cohorts import logs

X, Y = logs()


@pytest.fixture(scope="module")
def result():
    return npgene.rank_and_certify(X, Y, protected="Tumour", alpha=0.1)


@pytest.mark.parametrize(
    "same",
    [X, X.add_prefix("renamed", axis=0), X.astype("f4").iloc[:, ::-1].reset_index(drop=True)],
)
def test_they_are_known_by_their_values_and_left_out(result, same, caplog):
    rule = result.recommended()
    moved = npgene.calibrate(rule, same, Y.to_numpy())
    assert moved.calibration_size == rule.calibration_size == 31
    assert f"{(result.samples['role'] == 'ranking').sum()} rows left out" in caplog.text
    assert npgene.calibrate(moved, same, Y.to_numpy()).calibration_size == 31
    assert "trained the rule" in str(rule.predict(same, Y.to_numpy()).notes)


def test_with_too_few_others_calibrating_is_refused(result):
    ranking = (result.samples["role"] == "ranking").to_numpy()
    with pytest.raises(InputError, match="there are 0, with 86 rows left out"):
        npgene.calibrate(result.recommended(), X[ranking], Y[ranking])


def test_the_same_names_on_another_platform_need_shared_subjects(result):
    rule, (new, _) = result.recommended(), logs(seed=1)
    with pytest.raises(InputError, match="Say `shared_subjects`"):
        npgene.calibrate(rule, new.rename(str.upper), Y.to_numpy())
    sizes = [
        npgene.calibrate(rule, new, Y, shared_subjects=s).calibration_size for s in (True, False)
    ]
    assert sizes == [31, 70]
    assert npgene.calibrate(rule, new.reset_index(drop=True), Y.to_numpy()).calibration_size == 70


def test_a_subject_is_known_under_new_sample_names():
    who = np.array([f"p{i}" for i in range(140)])
    rule = npgene.rank_and_certify(X, Y, protected="Tumour", alpha=0.1, subject=who).recommended()
    new = logs(seed=1)[0].add_prefix("later", axis=0)
    moved = npgene.calibrate(rule, new, Y.to_numpy(), subject=who, shared_subjects=True)
    assert moved.calibration_size == 31


def test_the_file_holds_no_name(result, tmp_path):
    result.recommended().save(tmp_path / "rule.json")
    assert '"s1' not in (tmp_path / "rule.json").read_text()
