# The config, and the part of it that each job depends on: its recipe. A recipe has every setting
# that affects the job's result, and none of a later stage.

import hashlib
import functools
import json
import os
import re
import uuid
from pathlib import Path

SCHEMA = load_schema(workflow.source_path("../schemas/config.schema.yaml"))
try:
    SETTINGS = resolve_config(config, SCHEMA)
    check_files(SETTINGS)
    CONTRASTS = {folder_of(name): name for name in SETTINGS["contrasts"]}
    if workflow.is_main_process:
        check_ownership(Path(SETTINGS["outdir"]), list(CONTRASTS))
except ValueError as error:
    raise WorkflowError(str(error)) from None

GENE_SETS = SETTINGS.get("gene_sets", {})
INPUTS = [path for _, path in input_files(SETTINGS)]
SHARDS = range(SETTINGS["shards"])
OUT = Path(SETTINGS["outdir"])
WORK, LOGS = OUT / ".work", OUT / "logs"


wildcard_constraints:
    contrast="|".join(map(re.escape, CONTRASTS)),
    shard=r"\d+",


def staged(options, *stages):
    stage = {key: each.get("stage") for key, each in SCHEMA["properties"].items()}
    kept = {key: value for key, value in options.items() if stage.get(key) in stages}
    if "gene_sets" in kept:  # its files are inputs
        kept["gene_sets"] = {key: value for key, value in GENE_SETS.items() if key != "files"}
    return kept


def options_for(*stages):
    """A contrast's options that every ranking depends on, and those of these stages."""
    return lambda w: staged(options_of(SETTINGS, CONTRASTS[w.contrast]), "input", None, *stages)


def options_to_check(wildcards):
    """Those of the rankings, and as much of `certify`, `top` and `panel` as could be refused."""
    panel, named = SETTINGS["panel"], SETTINGS["certify"]
    options = options_for("gene_sets")(wildcards)
    if named or not panel:
        options |= {"genes": SETTINGS["genes"], "top": min(SETTINGS["top"], 1), "certify": named}
    options |= {key: SETTINGS[key] for key in ("covariates", "signatures") if key in SETTINGS}
    if panel and (named or panel["include"] or panel["exclude"] or "candidates" in panel):
        largest = panel["max_size"] if panel["size"] == "auto" else panel["size"]
        size = min(largest, len(panel["include"]) or 1)  # all sizes that hold `include` are alike
        options["panel"] = panel | {"size": size, "max_size": size}
    return options


def settings_of_one_contrast(wildcards):
    name = CONTRASTS[wildcards.contrast]
    return SETTINGS | {"contrasts": {name: SETTINGS["contrasts"][name]}}


def with_sets(path):
    return path if GENE_SETS else []


def with_holdout(path):
    return path if "holdout" in SETTINGS else []


def stamps(*paths):
    return [stamp(Path(path)) for path in paths]


def package_digest(*patterns):
    files = sorted(file for each in patterns for file in PACKAGE.rglob(each)) if PACKAGE else []
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


VERSION = package_digest("*.py", "*.toml")
COHORT = {"label_columns": label_columns(SETTINGS), "cohort_stamps": stamps(*INPUTS)}
LISTS = candidates_file(SETTINGS) + signature_files(SETTINGS)  # of genes, which jobs read
SET_STAMPS = stamps(*GENE_SETS.get("files", []))


def recipe(job, step, **settings):
    """An input that tells a job what to do, and is new unless the job has done just that.

    Unlike `params`, this needs no memory outside the outdir and no rerun trigger but the time.
    """
    return lambda wildcards: recipe_file(recipe_text(wildcards, job, step, settings))


def checked_study(job, step, **settings):
    """The inputs of a job that waits for `split_samples`, but is not redone for its sake.

    Snakemake asks no job behind one that runs whether it is out of date, so `ancient` alone
    would keep stale results. It is given only to a job that has made this recipe from this cohort.
    """
    settings |= COHORT

    def samples(wildcards):
        path = WORK / "contrasts" / wildcards.contrast / "samples.txt"
        text = recipe_text(wildcards, job, step, settings)
        record = record_of(text)
        whole = all((OUT / name).exists() for name in record["files"])
        return ancient(path) if whole and record["recipe"] == digest_of(text) else path

    cohort = rules.prepare.output.cohort
    return {"cohort": cohort, "samples": samples, "recipe": recipe(job, step, **settings)}


def stand_in_for_refused_checks():
    """A refusal costs `split_samples` its output, without which Snakemake redoes the rankings."""
    for contrast in CONTRASTS:
        path = WORK / "contrasts" / contrast / "samples.txt"
        if os.access(path.parent, os.W_OK) and not path.exists():
            path.touch()
            os.utime(path, (1, 1))  # older than its inputs, so that the check runs again


if workflow.is_main_process:
    stand_in_for_refused_checks()


def recipe_text(wildcards, job, step, settings):
    given = {key: each(wildcards) if callable(each) else each for key, each in settings.items()}
    return json.dumps({"step": step, "version": VERSION, "job": job.format(**wildcards), **given})


def digest_of(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def record_of(text):
    return read_record(OUT / ".made" / f"{json.loads(text)['job']}.json")


@functools.cache
def recipe_file(text):
    content, digest = json.loads(text), digest_of(text)
    path = WORK / "recipes" / f"{content['job']}.{digest}.json"
    if workflow.dryrun and not (OUT / ".made").exists():
        return []
    if workflow.is_main_process and (record_of(text)["recipe"] != digest or not path.exists()):
        try:  # Snakemake passes over a newer input if it knows its checksum.
            write_whole(path, content | {"digest": digest, "nonce": uuid.uuid4().hex})
        except OSError as error:
            raise WorkflowError(f"Cannot write to `outdir` {OUT}: {error.strerror}.") from None
    return path
