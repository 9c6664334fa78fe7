"""Check a config against the schema and fill in its defaults.

The Snakefile includes this file and the `npgene` command runs it, so it imports nothing of npgene.
"""

import bz2
import difflib
import gzip
import importlib.util
import itertools
import lzma
import math
import re
import tomllib
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import jsonschema
import yaml

SPEC = importlib.util.find_spec("npgene")  # none where the workflow is only linted
PACKAGE = Path(SPEC.origin).parent if SPEC and SPEC.origin else None
SCORERS = tomllib.loads((PACKAGE / "scorers/registry.toml").read_text("utf-8")) if PACKAGE else {}


def load_schema(path: Any) -> dict[str, Any]:
    schema = yaml.safe_load(Path(path).read_text("utf-8"))
    for section in ("genes", "gene_sets") if SCORERS else ():
        able = [name for name, entry in SCORERS.items() if section in entry or "learner" in entry]
        schema["properties"][section]["properties"]["scorer"]["enum"] = able
    keys = schema["properties"]
    inputs = {
        key: each for key, each in keys.items() if each.get("stage") == "input" and key != "cohorts"
    }
    keys["cohorts"]["additionalProperties"]["properties"] = inputs
    return schema


def resolve_config(config: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """The complete config, or a ValueError that says what would work."""
    _check_size(config)
    resolved = _completed(config, schema)
    own = schema["properties"]["cohorts"]["additionalProperties"]
    if "cohorts" not in resolved:
        schema = {**schema, "required": [*own["required"], *schema["required"]]}
    elif beside := [key for key in own["properties"] if key in resolved]:
        raise ValueError(f"`{beside[0]}` stands beside `cohorts`. Give it to each cohort instead.")
    problems = list(jsonschema.Draft202012Validator(schema).iter_errors(resolved))
    if problems:  # a misspelt key also leaves the right one missing, so it is reported first
        first = min(problems, key=lambda problem: problem.validator != "additionalProperties")
        raise ValueError(_explained(first))
    resolved["alpha"] = list(dict.fromkeys(resolved["alpha"]))
    folders: dict[str, str] = {}
    for name, contrast in resolved["contrasts"].items():
        if (twin := folders.setdefault(folder_of(name).casefold(), name)) != name:
            raise ValueError(f"Contrasts {twin!r} and {name!r} would share a folder. Rename one.")
        _check_contrast(name, contrast)
        if resolved["rank_by"] == "cost_error" and "costs" not in contrast:
            raise ValueError(f"`rank_by: cost_error` needs `costs` in the contrast {name!r}.")
    if resolved.get("covariates") and not resolved["panel"]:
        raise ValueError("`covariates` are part of the panel, and `panel` is false.")
    sets = resolved.get("gene_sets", {"files": [], "min_size": 0, "max_size": 0})
    if sets["min_size"] > sets["max_size"]:
        raise ValueError("`gene_sets.min_size` is above `max_size`. Lower it.")
    return resolved


def _check_contrast(name: str, contrast: Mapping[str, Any]) -> None:
    in_time = [key for key in ("time", "event", "within") if key in contrast]
    if in_time:
        if len(in_time) < 3:
            raise ValueError(f"The contrast {name!r} needs all of `time`, `event` and `within`.")
        if extra := {"column", "protected", "other", "each", "priority"} & set(contrast):
            raise ValueError(
                f"`{min(extra)}` cannot stand beside `time`, in the contrast {name!r}."
            )
        return
    if ("protected" in contrast) + bool(contrast.get("each")) + ("priority" in contrast) != 1:
        raise ValueError(f"The contrast {name!r} needs one of `protected`, `each` and `priority`.")
    two_classes = {"other", "names", "prevalence", "rule_in"}
    if "protected" not in contrast and (extra := two_classes & set(contrast)):
        raise ValueError(f"`{min(extra)}` needs `protected`, in the contrast {name!r}.")
    if "event_labels" in contrast:
        raise ValueError(f"`event_labels` needs `time`, in the contrast {name!r}.")


def check_files(config: Mapping[str, Any], workflow: bool = True) -> None:
    """The inputs must exist and, for the workflow, be safe from it."""
    named = input_files(config)
    named += [("gene_sets.files", path) for path in config.get("gene_sets", {}).get("files", [])]
    named += [("panel.candidates", path) for path in candidates_file(config)]
    named += [("signatures", path) for path in signature_files(config)]
    folders = (".work", ".made", *map(folder_of, config["contrasts"]))
    written = [Path(config["outdir"], folder).resolve() for folder in folders]
    for key, path in named:
        if workflow and re.search("[{}]", path):
            raise ValueError(f"Snakemake takes the braces in {path} for a wildcard. Rename it.")
        if workflow and any(map(Path(path).resolve().is_relative_to, written)):
            raise ValueError(f"{path} is where results are written. Move it, or change `outdir`.")
        if not Path(path).exists():
            raise ValueError(
                f"`{key}` names {path}, which does not exist. "
                f"Paths are relative to the working directory, {Path.cwd()}."
            )


def input_files(config: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The keys and paths of the files that hold the cohorts."""
    sources = config.get("cohorts", {"": config}).values()
    named = [
        (key, each[key])
        for each in sources
        for key in ("expression", "samples", "annotation")
        if key in each
    ]
    beside = [file for each in sources for file in _lists_beside(Path(each["expression"]))]
    return named + [("expression", str(file)) for file in beside]


def _lists_beside(matrix: Path) -> list[Path]:
    """The genes and cells of a Matrix Market file, as `npgene.io.expression.tenx` finds them."""
    if not matrix.is_file() or not _is_matrix_market(matrix):
        return []
    prefix, lists = re.sub(r"(count_)?(matrix|counts)?\.mtx.*", "", matrix.name), []
    for stem in ("features|genes", "barcodes|cells|cell_metadata"):
        name = re.compile(rf"(?!\.).*({stem})\.(tsv|csv|txt)(\.gz|\.bz2|\.xz)?")
        found = sorted(p for p in matrix.parent.iterdir() if name.fullmatch(p.name) and p.is_file())
        lists += [path for path in found if path.name.startswith(prefix)] or found
    return lists


def _is_matrix_market(path: Path) -> bool:
    for opener in (open, gzip.open, bz2.open, lzma.open):
        with suppress(OSError, EOFError, lzma.LZMAError, zlib.error), opener(path, "rb") as file:
            if b"%%MatrixMarket" in file.read(64):
                return True
    return False


def candidates_file(config: Mapping[str, Any]) -> list[str]:
    listed = (config["panel"] or {}).get("candidates")
    return [listed] if isinstance(listed, str) else []


def signature_files(config: Mapping[str, Any]) -> list[str]:
    return list(config.get("signatures", {}).values())


def options_of(config: Mapping[str, Any], contrast: str) -> dict[str, Any]:
    """The config with one contrast's own keys among the rest."""
    sites = ["cohort"] if "cohorts" in config else []
    if "site" in config and config["site"] not in sites:
        sites.append(config["site"])
    own = {"name": contrast, "max_missing": config["genes"]["max_missing"], "sites": sites}
    return {**config, **config["contrasts"][contrast], **own}


def label_columns(config: Mapping[str, Any]) -> list[str]:
    """Columns that are labels even if they hold numbers, where a plain table carries its own."""
    if all(map(_has_own_labels, config.get("cohorts", {"": config}).values())):
        return []
    contrasts = config["contrasts"].values()
    holdout = config.get("holdout")
    named = [
        config.get("subject"),
        config.get("batch"),
        config.get("site"),
        isinstance(holdout, Mapping) and holdout.get("column"),
    ]
    named += [each.get(key) for each in contrasts for key in ("column", "time", "event")]
    named += [
        *config.get("covariates", []),
        *(name for each in contrasts for name in each["where"]),
    ]
    return sorted({name for name in named if name})


def _has_own_labels(source: Mapping[str, Any]) -> bool:
    if "samples" in source or (path := Path(source["expression"])).is_dir():
        return True
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"


def folder_of(contrast: str) -> str:
    """A contrast's name, with "_" for what a path, a shell or a scheduler would act on."""
    return re.sub(r"[^\w .+-]|^[ .-]|[ .]$|^$", "_", contrast[:100])


def _check_size(config: Any) -> None:
    """YAML's aliases can make a short file endless."""
    level = [config]
    for _ in range(10):
        nested = (each for each in level if isinstance(each, Mapping | list | tuple))
        items = (x for each in nested for x in (each.values() if hasattr(each, "keys") else each))
        if len(level := list(itertools.islice(items, 100_001))) > 100_000:
            break
    if level:
        raise ValueError("The config is nested too deeply, or too long. Check its brackets.")


def _completed(value: Any, schema: Mapping[str, Any]) -> Any:
    """With defaults, a list for a lone item, and numbers that YAML took for text, like 5e-2."""
    kind = schema.get("type")
    value = {} if value is True and kind == ["object", "boolean"] else value
    if "object" in (kind or "") and isinstance(value, Mapping):
        known, rest = schema.get("properties", {}), schema.get("additionalProperties") or {}
        if any(isinstance(key, bool) for key in value):
            raise ValueError("YAML reads a key like yes, no, on or off as a truth value. Quote it.")
        if stray := [key for key, item in value.items() if item is None and key not in known]:
            raise ValueError(
                f"`{stray[0]}` stands in the config without a value. Between braces, a comma "
                "starts a new key, so put several labels or files in brackets: {other: [A, B]}."
            )
        given = {str(key): item for key, item in value.items() if item is not None}
        defaults = {key: each["default"] for key, each in known.items() if "default" in each}
        return {key: _completed(x, known.get(key, rest)) for key, x in (defaults | given).items()}
    if kind == "array":
        items = value if isinstance(value, list | tuple) else [value]
        return [_completed(item, schema["items"]) for item in items]
    if kind in ("number", "integer", ["integer", "string"]) and isinstance(value, str | float):
        try:
            number = float(value)
        except ValueError:
            return value
        if not math.isfinite(number):
            return str(value)
        return int(number) if kind != "number" and number.is_integer() else number
    return str(Path(value).expanduser()) if _is_home_path(value, schema) else value


def _is_home_path(value: Any, schema: Mapping[str, Any]) -> bool:
    return isinstance(value, str) and value.startswith("~/") and schema.get("type") == "string"


def _explained(problem: Any) -> str:
    place = ".".join(str(step) for step in problem.absolute_path if isinstance(step, str))
    within, schema = f" in `{place}`" if place else "", problem.schema
    if problem.validator == "additionalProperties":
        known = list(schema["properties"])
        key = next(key for key in problem.instance if key not in known)
        close = difflib.get_close_matches(key.casefold(), known, 1)
        guess = f" Did you mean `{close[0]}`?" if close else ""
        return f"Unknown config key `{key}`{within}.{guess} The keys are {', '.join(known)}."
    if problem.validator == "required":
        key = next(key for key in schema["required"] if key not in problem.instance)
        return f"The config lacks `{key}`{within}: {schema['properties'][key]['description']}."
    wanted = schema.get("description") or f"one of {', '.join(schema.get('enum', []))}"
    wanted = wanted if "description" in schema or "enum" in schema else "text, in quotes if need be"
    return f"`{place}` is {problem.instance!r}, but must be {wanted}."
