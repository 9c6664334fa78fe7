"""Nobody counts twice, or stands on both sides of the holdout."""

import anndata
import numpy as np
import pandas as pd
import pytest

import npgene
from npgene import InputError
from tests.cohorts import analysis_of, logs

OPTIONS = {"protected": "Tumour", "alpha": 0.2}


def two_cohorts(rename=lambda name: name, **columns):
    (X, y), (Z, _) = logs(40), logs(40, seed=1)
    sheet = y.to_frame().assign(**columns)
    return {"a": (X, sheet, "log"), "b": (Z.rename(rename), sheet.rename(rename), "log")}


@pytest.mark.parametrize(
    ("cohorts", "keys"),
    [
        (two_cohorts(), {}),
        (two_cohorts(str.upper), {"subject": "none"}),
        (two_cohorts("b{}".format, who=range(80)), {"subject": "who"}),
    ],
)
def test_a_name_in_two_cohorts_needs_shared_subjects(tmp_path, cohorts, keys):
    with pytest.raises(InputError, match="Say `shared_subjects: true`"):
        analysis_of(tmp_path, cohorts, **keys)
    apart, one = (
        analysis_of(tmp_path, cohorts, **keys, holdout={"fraction": 0.5}, shared_subjects=shared)
        for shared in (False, True)
    )
    assert apart.studies[0].ranking.units.sizes == (40, 40)
    assert one.studies[0].ranking.units.sizes == (20, 20)
    roles = one.samples["role"].tolist()
    assert [role == "ranking" for role in roles[:80]] == [role == "ranking" for role in roles[80:]]
    assert not one.studies[0].modeller.calibration.units.merges


def test_the_same_people_on_another_platform_cannot_be_the_holdout(tmp_path):
    holdout = {"column": "cohort", "value": "b"}
    with pytest.raises(InputError, match="every ranking sample's subject is in the holdout"):
        analysis_of(tmp_path, two_cohorts(), holdout=holdout, shared_subjects=True)


def test_patients_who_are_merely_numbered_alike_need_no_subject(tmp_path):
    cohorts = two_cohorts("b{}".format, patient=range(80))
    with pytest.raises(InputError, match="Say `shared_subjects: true`"):
        analysis_of(tmp_path, cohorts, holdout="auto")
    assert analysis_of(tmp_path, cohorts, holdout="auto", shared_subjects=False).studies


@pytest.mark.parametrize(
    "heading", ["patient", "Patient ID", "case_id", "_PATIENT", "patient id:ch1"]
)
@pytest.mark.parametrize("twin", [1, 100])  # in the same class, and in the other
def test_one_repeated_patient_needs_subject_before_a_guarantee_or_a_q_value(heading, twin):
    X, y = logs()
    who = np.where(np.arange(140) == twin, 0, np.arange(140))
    data = anndata.AnnData(
        X.to_numpy(), pd.DataFrame({"tissue": y, heading: who, "specimen": y.index})
    )
    rule = npgene.rank_and_certify(data, "tissue", **OPTIONS, subject=heading).recommended()
    assert len(npgene.rank_genes(data, "tissue", **OPTIONS)) == 60
    for refused in (
        lambda: npgene.rank_and_certify(data, "tissue", **OPTIONS),
        lambda: npgene.rank_and_certify(data, "tissue", **OPTIONS, subject="specimen"),
        lambda: npgene.rank_genes(data, "tissue", **OPTIONS, permutations=1),
    ):
        with pytest.raises(InputError, match=f"same {heading!r}, such as '0'"):
            refused()
    new = anndata.AnnData(logs(seed=1)[0].to_numpy(), pd.DataFrame({"tissue": y, "donor": who}))
    with pytest.raises(InputError, match="same 'donor'"):
        npgene.calibrate(rule, new, "tissue")


def test_a_sample_name_that_repeats_is_one_person_too():
    X, y = logs()
    with pytest.raises(InputError, match="same sample name, such as 's0'"):
        npgene.rank_and_certify(X.rename({"s1": "s0"}), y.to_numpy(), **OPTIONS)


@pytest.mark.parametrize("heading", ["patient_id", None])
def test_one_patient_is_found_under_another_heading_or_as_a_samples_name(tmp_path, heading):
    cohorts = two_cohorts("b{}".format)
    cohorts["b"][1]["patient"] = cohorts["a"][1].index.str.upper()
    if heading:
        cohorts["a"][1][heading] = cohorts["a"][1].index
    with pytest.raises(InputError, match="Say `shared_subjects: true`"):
        analysis_of(tmp_path, cohorts, subject="none")
    with pytest.raises(InputError, match="cohort 'a' has no column 'patient'"):
        analysis_of(tmp_path, cohorts, subject="patient")
