"""The commands that look at a cohort in one process: check and rank."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from npgene.cohort.cohort import Cohort
from npgene.cohort.gene_sets import GeneSets
from npgene.errors import InputError, about
from npgene.io.results import write_tsv
from npgene.io.source import read_input, read_sets
from npgene.parallel import thread_count
from npgene.pipeline import overview
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.config import Config, resolved, shared
from npgene.pipeline.translation import options_from, set_options
from npgene.rank.measured import Status


def check(config: Config) -> None:
    """Describe every contrast before raising the error of any."""
    with opened(config, thread_count(None)) as cohort:
        _show(config.get("expression", "cohorts"), overview.cohort_lines(cohort))
        sets, problems = None, []
        if "gene_sets" in config:
            sets = read_sets([Path(file) for file in config["gene_sets"]["files"]], cohort)
            _show("gene sets", overview.coverage_lines(sets, set_options(config["gene_sets"])))
        for name in config["contrasts"]:
            try:
                with about(f"Contrast {name!r}"):
                    _check_contrast(config, name, cohort, sets)
            except InputError as error:
                problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))


def rank(config: Config, threads: int | None) -> None:
    """Rank the genes of the config's one contrast."""
    config, threads = resolved(config, workflow=False), thread_count(threads)
    options = options_from(shared().options_of(config, *config["contrasts"]))
    with opened(config, threads) as cohort:
        analysis = Analysis(cohort, options).check()
        table = analysis.table(threads)
    lines = overview.cohort_lines(cohort) + analysis.lines()
    print(*lines, *overview.status_lines(table, "genes"), sep="\n", file=sys.stderr)
    write_tsv(table, sys.stdout.buffer)


def _check_contrast(config: Config, name: str, cohort: Cohort, sets: GeneSets | None) -> None:
    from npgene.panel.panel import plan_for

    options = options_from(shared().options_of(config, name))
    candidates = (
        config["top"] + len(config["certify"]) + bool(options.panel) + len(options.signatures)
    )
    if sets and options.gene_sets:
        candidates += min(config["top"], (options.gene_sets.statuses(sets) == Status.OK).sum())
    analysis = Analysis(cohort, options, sets)
    lines = analysis.remarks
    for study in analysis.studies:
        lines += overview.sample_lines(study) + overview.reach_lines(study, candidates)
    _show(f"contrast {name}", lines)
    analysis.check()
    if options.panel:
        print(f"  {plan_for(cohort, options.panel, options.settings.max_missing)}")


@contextmanager
def opened(config: Config, threads: int) -> Iterator[Cohort]:
    """The cohort in a temporary store, so that memory stays bounded."""
    with TemporaryDirectory(prefix="npgene-") as folder:
        yield read_input(config, Path(folder, "cohort"), threads, shared().label_columns(config))


def _show(title: str, lines: list[str]) -> None:
    print(title, *lines, sep="\n  ")
