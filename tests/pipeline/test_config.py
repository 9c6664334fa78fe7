import inspect
import re
from dataclasses import asdict

import pytest
import yaml

import npgene
from npgene.pipeline.config import load_config
from npgene.pipeline.process import bundled
from npgene.rank.options import PanelOptions
from npgene.rank.settings import CRITERIA, Settings

SCHEMA = yaml.safe_load(bundled("workflow/schemas/config.schema.yaml").read_text())["properties"]
LEAST = "expression: x.tsv\nscale: log\ncontrasts:\n  c: {column: t, protected: 1}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("x.tsv", "counts.tsv", "samples.tsv"):
        (tmp_path / name).touch()

    def load(text):
        (tmp_path / "config.yaml").write_bytes(text.encode())
        return load_config(tmp_path / "config.yaml")

    return load


def test_python_has_the_schemas_defaults(load):
    config = load(LEAST + "gene_sets: {files: x.tsv}")
    shared = config | {
        "alpha": config["alpha"][0],
        "permutations": 0,
        "scale": None,
        "panel": True,
        "certify": (),
    }
    shared |= config["gene_sets"] | config["genes"] | {"set_scorer": config["gene_sets"]["scorer"]}
    assert asdict(PanelOptions.of()) == config["panel"] | {"candidates": None}
    functions = npgene.rank_genes, npgene.rank_markers, npgene.rank_gene_sets, Settings.of
    for function in (*functions, npgene.rank_and_certify):
        expected = shared | (config["gene_sets"] if function is npgene.rank_gene_sets else {})
        for name, parameter in inspect.signature(function).parameters.items():
            if name in expected and name != "gene_sets" and parameter.default != parameter.empty:
                assert parameter.default == expected[name], name


def test_the_config_takes_every_scorer_of_the_registry_and_every_criterion(load):
    for name in npgene.LEARNERS:
        assert load(LEAST + f"genes: {{scorer: {name}}}")["genes"]["scorer"] == name
    with pytest.raises(npgene.InputError, match="'kde', but must be one of lda, mean, logistic"):
        load(LEAST + "gene_sets: {files: x.tsv, scorer: kde}")
    assert tuple(SCHEMA["rank_by"]["enum"]) == CRITERIA


def test_the_template_and_the_manual_are_true(load):
    template = bundled("config/template.yaml").read_text()
    head, defaults = template.split("# The defaults:")
    assert load(head + re.sub("(?m)^# ", "", defaults)) == load(template)
    manual = bundled("config/README.md").read_text()
    assert [key for key in SCHEMA if f"`{key}" not in manual] == []


def test_a_config_as_people_save_it(load):
    expected = load(LEAST + "alpha: [0.05]\nsplits: 10")
    assert (
        load("\ufeff" + (LEAST + "alpha: 5e-2\nsplits: 1e1\nsamples:").replace("\n", "\r\n"))
        == expected
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "alhpa: 0.1", "Unknown config key `alhpa`. Did you mean `alpha`?"),
        (
            LEAST.replace("protected", "protect"),
            "`protect` in `contrasts.c`. Did you mean `protected`",
        ),
        (LEAST.replace("scale: log", ""), "lacks `scale`: counts, log_counts"),
        (LEAST + "alpha: 5%", "`alpha` is '5%', but must be a number between 0 and 1"),
        (LEAST + "alpha: .nan", "must be a number"),
        (LEAST + "delta: 5", "`delta` is 5"),
        (LEAST + "genes: {scorer: wilcoxon}", "one of auto, kde, cutoff"),
        (LEAST + "holdout: 0.5", "auto, {fraction: 0.5} or"),
        (LEAST + "holdout: {column: site}", "auto, {fraction: 0.5} or"),
        (LEAST + "rank_by: cost_error", "needs `costs`"),
        (LEAST + "samples: absent.tsv", "`samples` names absent.tsv, which does not exist"),
        (LEAST + "scale: counts", "line 5: 'scale' is repeated"),
        (LEAST + "\tseed: 1", "line 5"),
        (LEAST + "  C: {column: t, protected: 2}", "would share a folder"),
        (LEAST + "  no: {column: t, protected: 2}", "Quote it"),
        (LEAST + "outdir: .\nsamples: c/samples.tsv", "where results are written"),
        (LEAST + "samples: '{a}.tsv'", "braces"),
        (LEAST + "shards: 100000", "from 1 to 1,000"),
        ("", "npgene init"),
        (LEAST.replace("1}", "1, Her2}"), "`Her2` stands in the config without a value"),
        (LEAST.replace("1}", "1, where: {site: A, B}}"), "in brackets"),
        (LEAST + "holdout: {column: site, value: A, B}", "in brackets"),
        pytest.param(LEAST + "alpha: " + "[" * 1000 + "]" * 1000, "nested too", id="brackets"),
        (LEAST + "alpha: &a [*a, *a, *a, *a]", "nested too deeply"),
    ],
)
def test_a_mistake_gets_one_message(load, text, message):
    with pytest.raises(npgene.InputError, match=re.escape(message)):
        load(text)
