# The config, and the part of it that each rule depends on. Snakemake reruns a rule when its params
# change, so a rule gets every setting that affects its result, and none of a later stage.

import hashlib
import importlib.util
import re
from pathlib import Path

try:
    SETTINGS = resolve_config(
        config, Path(workflow.source_path("../schemas/config.schema.yaml")).read_text()
    )
    check_files(SETTINGS)
except ValueError as error:
    raise WorkflowError(str(error)) from None

CONTRASTS = {folder_of(name): name for name in SETTINGS["contrasts"]}
GENE_SETS = SETTINGS.get("gene_sets", {})
SHARDS = range(SETTINGS["shards"])
OUT = Path(SETTINGS["outdir"])
WORK, LOGS = OUT / ".work", OUT / "logs"


wildcard_constraints:
    contrast="|".join(map(re.escape, CONTRASTS)),
    shard=r"\d+",


def chosen(*keys):
    return {key: SETTINGS.get(key) for key in keys}


def ranking_settings(wildcards):
    name = CONTRASTS[wildcards.contrast]
    return {
        "name": name,
        "contrast": SETTINGS["contrasts"][name],
        "max_missing": SETTINGS["genes"]["max_missing"],
        **chosen("scale", "subject", "holdout", "seed"),
        **chosen("alpha", "delta", "rank_by", "splits", "permutations"),
    }


def set_settings():
    return {key: value for key, value in GENE_SETS.items() if key != "files"}


def settings_of_one_contrast(wildcards):
    name = CONTRASTS[wildcards.contrast]
    return SETTINGS | {"contrasts": {name: SETTINGS["contrasts"][name]}}


def with_sets(path):
    return path if GENE_SETS else []


def with_holdout(path):
    return path if "holdout" in SETTINGS else []


def files_in(path):
    return sorted(each for each in [path, *Path(path).rglob("*")] if each.is_file())


def stamps(*paths):
    """Sizes and times, which also show a file replaced by an older one, or edited in a folder."""
    files = [file for path in paths if path for file in files_in(Path(path))]
    seen = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(seen).encode()).hexdigest()


def npgene_version():
    """A digest of the installed package, version number included, found without importing it."""
    spec = importlib.util.find_spec("npgene")
    sources = sorted(Path(spec.origin).parent.rglob("*.py")) if spec and spec.origin else []
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


VERSION = npgene_version()
