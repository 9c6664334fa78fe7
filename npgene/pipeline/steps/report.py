"""The steps that draw the plots and write the pages."""

import json
import platform
import shutil
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import npgene
from npgene.pipeline.job import Files, log, log_lines

_LIBRARIES = "snakemake numpy scipy pandas pyarrow numba scikit-learn anndata"


def plots(inputs: Files, outputs: Files) -> None:
    from npgene.report.findings import Findings
    from npgene.report.plots import draw_all

    outputs.plots.mkdir(exist_ok=True)
    log_lines(draw_all(Findings.load(inputs.findings), outputs.plots))


def report(inputs: Files, outputs: Files, config: dict[str, Any]) -> None:
    from npgene.report.findings import Findings
    from npgene.report.page import render_page
    from npgene.report.summary import summary

    findings = Findings.load(inputs.findings)
    provenance = {
        "config": config,
        "seed": config["seed"],
        "sha256": {
            k: v for path in inputs.checksums for k, v in json.loads(path.read_text()).items()
        },
        "versions": _versions(),
        **findings.lines,
    }
    outputs.provenance.write_text(
        json.dumps(provenance, indent=1, ensure_ascii=False) + "\n", "utf-8"
    )
    outputs.page.write_text(render_page(findings, inputs.plots), "utf-8")
    outputs.summary.write_text(json.dumps(summary(findings)))
    log.info("report of %d bytes", outputs.page.stat().st_size)

    # What an earlier config made and this one does not would now mislead.
    folder = outputs.page.parent
    rules, sites = "holdout" in config, "site" in config or "cohorts" in config
    made = {
        "gene_sets.tsv": "gene_sets" in config,
        "signatures.tsv": config.get("signatures"),
        "panel.tsv": config["panel"],
        "panel_curve.tsv": config["panel"],
        "comparison.tsv": rules,
        "certified_by_batch.tsv": rules and (sites or "batch" in config),
        "left_out.tsv": rules and sites,
    }
    for name in (name for name, wanted in made.items() if not wanted):
        (folder / name).unlink(missing_ok=True)
    if "holdout" not in config and (folder / "certified.tsv").exists():
        shutil.rmtree(folder / "classifiers", ignore_errors=True)
        (folder / "certified.tsv").unlink()


def index(inputs: Files, outputs: Files, folders: list[str]) -> None:
    from npgene.report.templating import environment

    contrasts = {
        name: json.loads(path.read_text())
        for name, path in zip(folders, inputs.summaries, strict=True)
    }
    outputs.page.write_text(
        environment().get_template("index.html").render(contrasts=contrasts), "utf-8"
    )


def _versions() -> dict[str, str]:
    versions = {"npgene": npgene.__version__, "python": platform.python_version()}
    for library in _LIBRARIES.split():
        with suppress(PackageNotFoundError):  # a conda job borrows Snakemake from outside
            versions[library] = version(library)
    return versions
