import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

import npgene
from npgene.pipeline.config import load_config
from tests.cohorts import (
    SETS,
    cohort,
    npgene_command,
    read_tsv,
    tables,
    write_config,
    write_project,
)

ROOT = Path(__file__).parents[2]
PRESENT = {"certify", "plots", "report"}
CHECKED = {"split_samples"} | PRESENT
GENES, SETS_ = {"rank_genes", "merge_genes"}, {"rank_sets", "merge_sets"}
CONTRAST = {"split_samples", "select_panel"} | GENES | SETS_ | PRESENT
RUN = [sys.executable, "-m", "npgene", "run"]

# As much of a cluster's plugins as a dry run loads.
PLUGINS = {
    "snakemake_executor_plugin_site": """
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor as Executor
from snakemake_interface_executor_plugins.settings import CommonSettings
common_settings = CommonSettings(
    non_local_exec=True, implies_no_shared_fs=False, job_deploy_sources=False
)""",
    "snakemake_storage_plugin_site": """
from snakemake_interface_storage_plugins.storage_object import StorageObjectRead, StorageObjectWrite
from snakemake_interface_storage_plugins.storage_provider import StorageProviderBase
class StorageObject(StorageObjectRead, StorageObjectWrite): ...
class StorageProvider(StorageProviderBase): ...
StorageProvider.__abstractmethods__ = ()""",
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    config = write_project(folder, sets=SETS, holdout={"fraction": 0.5}, top=2, permutations=3)
    npgene_command(folder, "run", "config.yaml")
    return folder, config


@pytest.fixture
def project(finished, tmp_path):
    """A copy of a finished run, with its config."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    return tmp_path, finished[1]


def due(folder, *options):
    """The rules that a run would start, and for which contrasts."""
    done = npgene_command(folder, "run", "config.yaml", "-n", *options)
    text = done.stdout + done.stderr
    return set(re.findall(r"(?m)^rule (\w+):", text)) - {"all", "index"}, set(
        re.findall(r"contrast=(\w+)", text)
    )


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({}, set()),
        ({"top": 1}, PRESENT),
        ({"alpha": [0.3]}, CONTRAST),
        ({"seed": 1}, CONTRAST),
        ({"panel": {"size": 3}}, {"select_panel"} | PRESENT),
        ({"genes": {"scorer": "cutoff"}}, GENES | PRESENT),
        ({"gene_sets": {"files": ["sets.gmt"], "scorer": "mean"}}, SETS_ | CHECKED),
        ({"certify": ["g1"]}, CHECKED),
        ({"certify": ["g1"], "genes": {"scorer": "cutoff"}}, GENES | CHECKED),
    ],
)
def test_a_changed_setting_reruns_what_it_affects(project, change, rules):
    write_config(project[0], project[1] | change)
    assert due(project[0])[0] == rules


def test_the_outdir_alone_says_what_made_its_results(project):
    folder, config = project
    shutil.rmtree(folder / ".snakemake")
    assert due(folder)[0] == set()
    for alpha in (0.3, 0.2):  # there and back, by another path, asking for one file
        table = folder / "results/tumour/genes.tsv"
        write_config(folder, config | {"alpha": alpha, "outdir": str(folder / "results")})
        npgene_command(folder, "run", "config.yaml", "--rerun-triggers=mtime", "--", table)
        assert set(read_tsv(table)["alpha"]) == {alpha}


def test_a_dry_run_with_other_settings_changes_nothing(project):
    folder, config = project
    write_config(folder, config | {"seed": 1, "outdir": "new"})
    assert due(folder)[0] and not (folder / "new").exists()
    write_config(folder, config | {"seed": 1})
    assert due(folder)[0] == CONTRAST
    write_config(folder, config)
    assert due(folder)[0] == set()


def test_a_file_of_the_users_stops_the_run_before_it_starts(project):
    folder, config = project
    write_config(folder, config | {"seed": 1})
    (folder / "results/tumour/plots/mine.png").write_text("mine")
    before, snakefile = tables(folder / "results"), ROOT / "workflow/Snakefile"
    arguments = "-s", snakefile, "--configfile", "config.yaml", "-c1"
    assert (
        "plots/mine.png"
        in npgene_command(folder, *arguments, module="snakemake", check=False).stderr
    )
    assert tables(folder / "results") == before


@pytest.mark.parametrize(
    ("file", "refused"),
    [
        *((name, True) for name in ("genes.tsv", "plots/values.png", "classifiers/mine.json")),
        *((name, False) for name in ("notes.txt", "plots/.DS_Store", "drafts/genes.tsv")),
    ],
)
def test_only_what_npgene_wrote_may_be_replaced(project, monkeypatch, file, refused):
    monkeypatch.chdir(project[0])
    (path := Path("results/tumour", file)).parent.mkdir(exist_ok=True)
    path.write_text("mine")
    with pytest.raises(npgene.InputError, match=file) if refused else nullcontext():
        assert load_config(Path("config.yaml"))["outdir"] == "results"


def test_an_edited_table_of_the_first_release_is_refused_and_untouched(tmp_path):
    write_project(tmp_path)
    (results := tmp_path / "results/tumour").mkdir(parents=True)
    (results / "provenance.json").write_text('{"versions": {"npgene": "0.1.0"}}')
    (results / "genes.tsv").write_text("feature\tmy note\ng0\tlooks real\n")
    before = {file: file.read_bytes() for file in results.iterdir()}
    done = npgene_command(tmp_path, "run", "config.yaml", check=False)
    assert "would replace results/tumour/genes.tsv" in done.stderr
    assert {file: file.read_bytes() for file in results.iterdir()} == before


def test_records_in_their_released_format_still_say_which_files_are_npgenes(tmp_path):
    """Spelt out here, so that a change to both the writer and the reader fails."""
    write_project(tmp_path)
    for folder in ("results/tumour/plots", "results/.made/tumour"):
        (tmp_path / folder).mkdir(parents=True)
    digest = hashlib.sha256(b"earlier").hexdigest()
    records = {
        "merge_genes": {"recipe": "0123456789abcdef", "files": {"tumour/genes.tsv": digest}},
        "plots": {"recipe": None, "files": {"tumour/plots": None}},  # killed as it wrote
    }
    for job, record in records.items():
        (tmp_path / f"results/.made/tumour/{job}.json").write_text(json.dumps(record))
    for name in ("genes.tsv", "plots/values.png"):
        (tmp_path / "results/tumour" / name).write_text("earlier")
    assert "merge_genes" in due(tmp_path)[0]
    (tmp_path / "results/tumour/genes.tsv").write_text("edited")
    assert "genes.tsv" in npgene_command(tmp_path, "run", "config.yaml", check=False).stderr


def test_a_site_that_sets_memory_per_processor_gets_each_jobs_need(project):
    arguments = "-nF", "--cores=2", "--default-resources", "mem_mb_per_cpu=100"
    done = npgene_command(project[0], "run", "config.yaml", *arguments)
    prepare = re.search(r"rule prepare:.*?resources: (.*?)\n", done.stdout + done.stderr, re.S)
    assert "mem_mb_per_cpu=500" in prepare[1]


def test_a_cluster_needs_no_count_of_cores_and_its_storage_plugin_moves_nothing(project):
    folder, config = project
    for name, code in PLUGINS.items():
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text(code)
    write_config(folder, config | {"genes": {"scorer": "cutoff"}})
    site = "--executor=site", "--jobs=2", "--default-storage-provider=site"
    assert due(folder, *site)[0] == GENES | PRESENT


def test_a_new_contrast_leaves_the_others_alone(project):
    folder, config = project
    contrasts = config["contrasts"] | {"normal": {"column": "tissue", "protected": "Normal"}}
    write_config(folder, config | {"contrasts": contrasts})
    assert due(folder) == (CONTRAST, {"normal"})


def test_an_input_reruns_what_reads_it_even_when_replaced_by_an_older_file(project):
    folder, _ = project
    (folder / "sets.gmt").write_text("new\t\tg1\tg2\tg3\tg4\tg5\n")
    assert due(folder)[0] == {"match_sets"} | SETS_ | CHECKED
    cohort(seed=1)[0].T.to_csv(folder / "counts.tsv", sep="\t")
    os.utime(folder / "counts.tsv", (1e9, 1e9))
    assert due(folder)[0] == {"prepare", "match_sets"} | CONTRAST


def test_a_new_version_reruns_everything(project):
    folder, _ = project  # `python -m` takes the package from the working directory
    shutil.copytree(ROOT / "npgene", folder / "npgene")
    for name in ("workflow", "scripts"):
        (folder / name).symlink_to(ROOT / name)
    assert due(folder)[0] == set()
    with (folder / "npgene/report/templates/report.css").open("a") as template:
        template.write("p {}")
    assert due(folder)[0] == {"report"}
    source = folder / "npgene/__init__.py"
    source.write_text(source.read_text().replace(npgene.__version__, "99.0"))
    assert due(folder)[0] == {"prepare", "match_sets"} | CONTRAST


def test_nothing_stale_is_left(project):
    folder, config = project
    results = folder / "results/tumour"
    write_config(folder, config | {"top": 1})
    npgene_command(folder, "run", "config.yaml")
    files = {f"classifiers/{file.name}" for file in results.glob("classifiers/*.json")}
    assert files == set(read_tsv(results / "certified.tsv")["classifier"]) and len(files) == 3
    write_config(
        folder,
        {k: v for k, v in config.items() if k not in ("holdout", "gene_sets")} | {"panel": False},
    )
    npgene_command(folder, "run", "config.yaml")
    left = {file.name for file in results.iterdir()}
    assert left == {"genes.tsv", "samples.tsv", "plots", "report.html", "provenance.json"}
    assert not (results / "plots/bands.png").exists()


def test_the_holdouts_values_change_no_byte_of_the_rankings(project):
    folder, _ = project
    before, (X, _) = tables(folder / "results/tumour"), cohort()
    X[(read_tsv(folder / "results/tumour/samples.tsv")["role"] == "holdout").to_numpy()] += 30
    X.T.to_csv(folder / "counts.tsv", sep="\t")
    npgene_command(folder, "run", "config.yaml")
    after = tables(folder / "results/tumour")
    unchanged = {name for name in before if before[name] == after[name]}
    assert unchanged == {
        "genes.tsv",
        "gene_sets.tsv",
        "samples.tsv",
        "panel.tsv",
        "panel_curve.tsv",
    }


def test_two_runs_at_once_with_other_shards_and_threads_give_the_same_bytes(project):
    folder, config = project
    runs = []
    for shards in (1, 5):
        write_config(
            folder, config | {"shards": shards, "outdir": f"out {shards}"}, f"{shards}.yaml"
        )
        runs.append(subprocess.Popen([*RUN, f"{shards}.yaml", "--cores", "3"], cwd=folder))
    assert [run.wait() for run in runs] == [0, 0]
    assert tables(folder / "out 1") == tables(folder / "out 5") == tables(folder / "results")


def test_a_run_killed_in_each_rule_ends_with_the_same_tables(project):
    folder, _ = project
    expected = tables(folder / "results")
    shutil.rmtree(folder / "results")
    killed = set()
    while True:
        options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen(
            [*RUN, "config.yaml", "--cores", "1", "--verbose"], cwd=folder, **options
        ) as run:
            rule = None
            for line in run.stderr:
                rule = started[1] if (started := re.match(r"localrule (\w+):", line)) else rule
                if (log := re.match(r" +log: (.*)", line)) and rule not in killed:
                    while not (folder / log[1]).exists():  # the step opens it as it begins
                        assert run.poll() is None
                    os.killpg(run.pid, signal.SIGKILL)
                    killed.add(rule)
                    break
        if run.returncode != -signal.SIGKILL:
            break
    assert run.returncode == 0 and killed == {"prepare", "match_sets"} | CONTRAST | {"index"}
    assert tables(folder / "results") == expected


def test_a_second_run_into_the_same_outdir_is_refused(project):
    import fcntl

    folder, config = project
    before = tables(folder / "results")
    write_config(folder, config | {"top": 1})
    with (folder / "results/.work/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run" in npgene_command(folder, "run", "config.yaml", check=False).stderr
    assert tables(folder / "results") == before


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("counts.tsv", "\ng7\t", "\ng7\toops", "oops"),
        ("config.yaml", "protected: Tumour", "protected: Tumor", "Its labels are"),
        ("config.yaml", "fraction: 0.5", "fraction: 0.1", "holdout is too small"),
        ("sets.gmt", "\tg", "\tx", "sets name genes like 'x0'"),
    ],
)
def test_bad_input_shows_one_message_and_leaves_earlier_results(project, file, old, new, message):
    folder, _ = project
    before = tables(folder / "results")
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    done = npgene_command(folder, "run", "config.yaml", check=False)
    assert done.stderr.count("npgene: error:") == 1 and message in done.stderr
    assert "Traceback" not in done.stderr
    assert tables(folder / "results") == before


def test_a_misspelt_name_touches_nothing_and_its_mending_redoes_no_ranking(project):
    folder, config = project
    before = tables(folder / "results")
    write_config(folder, config | {"certify": ["g1x"], "seed": 1})
    assert "'g1x'" in npgene_command(folder, "run", "config.yaml", "-k", check=False).stderr
    assert tables(folder / "results") == before
    config = config | {"certify": ["noise"], "panel": {"include": ["g1", "g2"]}}
    write_config(folder, config)
    assert due(folder)[0] == {"select_panel"} | CHECKED
    npgene_command(folder, "run", "config.yaml")
    write_config(folder, config | {"top": 1, "panel": config["panel"] | {"size": 2}})
    assert due(folder)[0] == {"select_panel"} | PRESENT


def test_new_data_that_arrive_with_a_refused_config_are_ranked_once_it_is_mended(project):
    folder, config = project
    cohort(seed=1)[0].T.to_csv(folder / "counts.tsv", sep="\t")
    write_config(folder, config | {"top": 0, "panel": False})
    assert "nothing to certify" in npgene_command(folder, "run", "config.yaml", check=False).stderr
    write_config(folder, config)
    assert due(folder)[0] == CONTRAST


def test_as_a_module_of_another_workflow(project):
    folder, _ = project
    (folder / "Snakefile").write_text(
        f'configfile: "config.yaml"\n'
        f'module npgene:\n    snakefile: "{ROOT}/workflow/Snakefile"\n'
        f'    config: config | {{"outdir": "mine"}}\n'
        f"use rule * from npgene as npgene_*\n"
        f"rule mine:\n    default_target: True\n    input: rules.npgene_all.input\n"
    )
    npgene_command(folder, "--cores", "2", module="snakemake")
    assert tables(folder / "mine") == tables(folder / "results")
    (folder / "sets.gmt").write_text("")
    done = npgene_command(folder, "--cores", "2", module="snakemake", check=False)
    assert "npgene: error: sets.gmt is empty" in done.stderr
