"""Running one step as a Snakemake job."""

import inspect
import json
import logging
import os
import pkgutil
import runpy
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import npgene
from npgene.errors import InputError
from npgene.pipeline.process import bundled, collect_rarely
from npgene.pipeline.warm import hand_over

log = logging.getLogger("npgene")


class Files(SimpleNamespace):
    """A rule's named inputs or outputs: each a Path, or a list of them where there may be none."""


def run_step(job: Any) -> None:
    collect_rarely()
    recipe = json.loads(Path(job.input.recipe).read_text("utf-8"))
    given = {"inputs": _files(job.input), "outputs": _files(job.output), "threads": job.threads}
    given |= recipe | dict(job.wildcards.items())
    work = partial(_run, given, list(map(Path, job.output)), job.log[0])
    raise SystemExit(hand_over(partial(_load, recipe["step"]), work))


@cache
def _load(step: str) -> None:
    """What later jobs will need too."""
    pkgutil.resolve_name(f"npgene.pipeline.steps.{step}")
    if step == "report:plots":
        import_module("npgene.report.plots")
    if step in ("panel:select", "rank:rank"):
        import_module("pyarrow.dataset")
        values = import_module("numpy").random.default_rng(0).normal(size=(80, 100))
        npgene.rank_genes(values, [0, 1] * 40, protected=0, threads=1)


def _run(given: dict[str, Any], outputs: list[Path], log_file: str) -> Any:
    """Call the recipe's step with the inputs, outputs, settings and wildcards that it names.

    Returns what to exit with.
    """
    logging.basicConfig(
        filename=log_file, filemode="w", encoding="utf-8", format="%(message)s", force=True
    )
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    try:
        step = pkgutil.resolve_name(f"npgene.pipeline.steps.{given['step']}")
        with _recorded(given, given["inputs"].recipe, outputs):
            step(**{key: given[key] for key in inspect.signature(step).parameters})
    except (InputError, OSError) as error:
        message = f"error: {' '.join(str(error).splitlines())}"
        log.error("%s", message)
        # As a module of another workflow, ours has no handler to repeat what the logs say.
        return 1 if "NPGENE_SHOWS_LOGS" in os.environ else f"npgene: {message}"
    except Exception:
        log.exception("The step failed.")
        return traceback.format_exc()
    return 0


@cache
def load_records() -> Any:
    """The functions of the workflow's `records.py`."""
    return SimpleNamespace(**runpy.run_path(str(bundled("workflow/records.py"))))


@contextmanager
def _recorded(recipe: dict[str, Any], path: Path, outputs: list[Path]) -> Iterator[None]:
    """Claim the job's results while it runs, and then record them and their recipe."""
    records = load_records()
    outdir = path.parents[recipe["job"].count("/") + 2]  # above .work/recipes
    record, work = outdir / ".made" / f"{recipe['job']}.json", outdir / ".work"
    results = [each for each in outputs if not each.is_relative_to(work)]
    earlier = records.read_record(record)["files"].items()
    kept = {name: digest for name, digest in earlier if digest and (outdir / name).exists()}

    def note(digest: str | None, files: dict[Path, Any]) -> None:
        named = {file.relative_to(outdir).as_posix(): each for file, each in files.items()}
        records.write_whole(record, {"recipe": digest, "files": kept | named})

    done = None
    note(done, dict.fromkeys(results))
    try:
        yield
        done = recipe["digest"]
    finally:
        note(done, {f: records.sha256(f) for each in results for f in records.files_in(each)})


def _files(named: Any) -> Files:
    def paths(value: Any) -> Path | list[Path]:
        return Path(value) if isinstance(value, str | os.PathLike) else list(map(Path, value))

    return Files(**{name: paths(value) for name, value in named.items()})


def log_lines(lines: list[str]) -> None:
    for line in lines:
        log.info("%s", line)
