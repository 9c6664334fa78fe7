"""What the panel or certification would refuse is refused by the check before ranking."""

from pathlib import Path

import pytest

from npgene.errors import InputError
from npgene.io.source import read_input, read_sets
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.config import resolved, shared
from npgene.pipeline.translation import options_from
from npgene.rank import set_plan
from tests.cohorts import SETS, logs, write_project

FLAT = [f"g{i}" for i in range(20, 40)]


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = logs()
    X[FLAT] = 5.0
    return write_project(tmp_path, X, y, SETS, scale="log", holdout="auto")


def check(config):
    config = resolved(config)
    cohort = read_input(config, Path("store"), 1, [])
    options = options_from(shared().options_of(config, "tumour"))
    return Analysis(cohort, options, read_sets([Path("sets.gmt")], cohort)).check()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"panel": {"include": ["typo"]}}, "`include` names 'typo'"),
        ({"panel": {"include": ["g0", "g20"]}}, "'g20', which is constant"),
        ({"panel": {"include": ["g0", "g1"], "size": 1}}, "the panel at most 1"),
        ({"panel": {"candidates": ["typo"]}}, "`candidates` names 'typo'"),
        ({"panel": {"candidates": FLAT}}, "No gene can join"),
    ],
)
def test_a_bad_panel_is_refused(config, change, message):
    with pytest.raises(InputError, match=message):
        check(config | change)


def test_one_useful_candidate_is_enough(config):
    assert check(config | {"panel": {"candidates": [*FLAT, "g59"]}})


def test_a_set_over_the_limit_is_refused(config, monkeypatch):
    monkeypatch.setattr(set_plan, "LARGEST_SET", 7)
    with pytest.raises(InputError, match="A gene set has 8 genes"):
        check(config)


def test_too_few_samples_to_align_another_platform_are_refused(config):
    X, y = logs(seed=1)
    X[:74].add_prefix("new", axis=0).T.to_csv("new.tsv", sep="\t")
    y[:74].add_prefix("new").rename_axis("sample").to_csv("new_samples.tsv", sep="\t")
    old = {key: config.pop(key) for key in ("expression", "samples", "scale")}
    new = old | {"expression": "new.tsv", "samples": "new_samples.tsv"}
    config |= {"cohorts": {"old": old, "new": new}, "holdout": {"column": "cohort", "value": "new"}}
    with pytest.raises(InputError, match="another site needs 5"):
        check(config)
