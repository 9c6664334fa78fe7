# The config, and the part of it that each job depends on: its recipe. A recipe has every setting
# that affects the job's result, and none of a later stage.

import hashlib
import functools
import json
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


def recipe(job, step, **settings):
    """An input that tells a job what to do, and is new unless the job has done just that.

    Unlike `params`, this needs no memory outside the outdir and no rerun trigger but the time.
    """

    def of(wildcards):
        given = {key: each(wildcards) if callable(each) else each for key, each in settings.items()}
        content = {"step": step, "version": VERSION, "job": job.format(**wildcards), **given}
        return recipe_file(json.dumps(content))

    return of


@functools.cache
def recipe_file(text):
    content, digest = json.loads(text), hashlib.sha256(text.encode()).hexdigest()[:16]
    path = WORK / "recipes" / f"{content['job']}.{digest}.json"
    if workflow.dryrun and not (OUT / ".made").exists():
        return []
    made = read_record(OUT / ".made" / f"{content['job']}.json")["recipe"]
    if workflow.is_main_process and (made != digest or not path.exists()):
        try:  # Snakemake passes over a newer input if it knows its checksum.
            write_whole(path, content | {"digest": digest, "nonce": uuid.uuid4().hex})
        except OSError as error:
            raise WorkflowError(f"Cannot write to `outdir` {OUT}: {error.strerror}.") from None
    return path
