"""The `npgene` command. Each command imports what it needs, so that `--help` is instant."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from npgene import __version__
from npgene.errors import InputError
from npgene.pipeline.process import collect_rarely

if TYPE_CHECKING:
    from npgene.rule.labelling import Labelling

_ABOUT = """\
Rank genes and gene sets by diagnostic power when one mistake is much worse than the other:
hold the type I error (a protected sample missed) under alpha, and rank by the type II error."""
_FIRST_STEPS = """\
first steps:
  npgene demo              run the breast cancer example, and see its findings
  npgene init              write config.yaml, to edit for your own cohort
  npgene check config.yaml && npgene run config.yaml"""
_SOURCE_KEYS = (
    *("expression", "samples", "layer", "sample_column", "feature_column", "value_column"),
    *("annotation", "orientation"),
)


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    ours, passed_on = _parted(sys.argv[1:] if arguments is None else arguments)
    options = parser.parse_args(ours)
    options.snakemake = getattr(options, "snakemake", []) + passed_on
    if options.command is None:
        parser.print_help()
        return 2
    collect_rarely()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        options.command(options)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"npgene: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


def _parted(arguments: list[str]) -> tuple[list[str], list[str]]:
    """For `demo` and `run`, everything from the first option on is Snakemake's."""
    options = [i for i, each in enumerate(arguments) if each.startswith("-")]
    if not options or arguments[0] not in ("demo", "run"):
        return arguments, []
    if arguments[options[0]] in ("-h", "--help"):
        return arguments, []
    return arguments[: options[0]], arguments[options[0] :]


def _demo(options: argparse.Namespace) -> None:
    from npgene.pipeline.launch import copy_example, run_workflow

    config = copy_example(options.folder)
    os.chdir(options.folder)
    run_workflow(config, options.snakemake)


def _init(options: argparse.Namespace) -> None:
    from npgene.pipeline.launch import write_template

    print(f"Wrote {write_template(options.folder)}. Edit it, then try it with `npgene check`.")


def _check(options: argparse.Namespace) -> None:
    from npgene.pipeline.config import load_config

    config = load_config(options.config)
    from npgene.pipeline.commands import check

    check(config)


def _run(options: argparse.Namespace) -> None:
    from npgene.pipeline.launch import run_workflow

    run_workflow(options.config, options.snakemake)


def _rank(options: argparse.Namespace) -> None:
    from npgene.pipeline.commands import rank

    contrast = _given(options, "column", "protected", "other", "each")
    contrast["where"] = _filters(options)
    if options.costs:
        contrast["costs"] = dict(zip(("protected", "other"), options.costs, strict=True))
    keys = (
        "scale",
        "normalise",
        "subject",
        "batch",
        "site",
        "alpha",
        "delta",
        "rank_by",
        "splits",
        "seed",
    )
    config = _given(options, *_SOURCE_KEYS, *keys) | {"contrasts": {"rank": contrast}}
    config |= {"genes": _given(options, "scorer", "max_missing"), "permutations": 0}
    rank(config, options.threads)


def _plan(options: argparse.Namespace) -> None:
    from npgene.certify.planning import Wish
    from npgene.pipeline import plan_command
    from npgene.pipeline.config import load_config
    from npgene.rank.settings import Settings
    from npgene.stats.order_statistics import check_probability

    if (options.config is None) == (options.auc is None):
        raise InputError("Give either the config of a pilot cohort, or --auc.")
    if options.plot:
        plan_command.check_plot(options.plot)
    given = _given(options, "alpha", "delta")
    for sensitivity in options.sensitivity or ():
        check_probability("--sensitivity", sensitivity, 0.9)
        given.setdefault("alpha", []).append(round(1 - sensitivity, 12))
    wish = Wish.of(options.holdout or "auto", options.specificity, options.sizes)
    if options.config:
        table = plan_command.from_pilot(load_config(options.config) | given, wish, options.holdout)
    else:
        settings = Settings.of(given.get("alpha", 0.05), given.get("delta", 0.05))
        table = plan_command.from_auc(options.auc, settings, wish)
    plan_command.show(table, options.plot)


def _predict(options: argparse.Namespace) -> None:
    from npgene.io.source import Source
    from npgene.pipeline.rule_commands import predict

    predict(options.classifier, Source.of(vars(options)), _labelling(options), options.force)


def _calibrate(options: argparse.Namespace) -> None:
    from npgene.certify.recalibration import Recalibration
    from npgene.io.source import Source
    from npgene.pipeline.rule_commands import calibrate

    shared = options.shared_subjects and options.shared_subjects == "true"
    share = _shares(options.protected_share) if options.protected_share else None
    changes = Recalibration(
        options.scale, options.alpha, options.delta, options.normalise, shared, share
    )
    source = Source.of(vars(options))
    calibrate(options.classifier, source, _labelling(options), changes, options.output)


def _labelling(options: argparse.Namespace) -> Labelling:
    from npgene.rule.labelling import Labelling

    site = getattr(options, "site", None)
    return Labelling(
        options.column, options.protected, options.other, options.subject, _filters(options), site
    )


def _shares(texts: list[str]) -> float | dict[str, float]:
    """One number, or each LABEL=SHARE."""
    try:
        shares = {text.rpartition("=")[0]: float(text.rpartition("=")[2]) for text in texts}
    except ValueError:
        shares = {}
    if len(shares) != len(texts) or ("" in shares and len(shares) > 1):
        raise InputError(
            f"--protected-share takes a number such as 0.3, or LABEL=SHARE for each class, not "
            f"{', '.join(texts)}."
        )
    return shares.get("", shares)


def _given(options: argparse.Namespace, *keys: str) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(options, key)) is not None}


def _filters(options: argparse.Namespace) -> dict[str, list[str]]:
    filters: dict[str, list[str]] = {}
    for text in options.where:
        column, equals, label = text.partition("=")
        if not equals:
            raise InputError(f"--where takes COLUMN=LABEL, not {text!r}.")
        filters.setdefault(column, []).append(label)
    return filters


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "npgene",
        description=_ABOUT,
        epilog=_FIRST_STEPS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"npgene {__version__}")
    parser.set_defaults(command=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(function: Any, about: str) -> Any:
        added = commands.add_parser(function.__name__[1:], help=about, description=about)
        added.set_defaults(command=function)
        return added.add_argument

    passed_on = {"nargs": argparse.REMAINDER, "metavar": "SNAKEMAKE ARGS"}
    passed_on["help"] = (
        "such as -n or --cores 8; --slurm submits the jobs; --verbose shows Snakemake"
    )
    folder = {"type": Path, "nargs": "?", "metavar": "DIR", "help": "default: %(default)s"}

    add = command(_demo, "copy the breast cancer example to a folder and run it")
    add("folder", default=Path("npgene-demo"), **folder)
    add("snakemake", **passed_on)
    add = command(_init, "write a commented config.yaml to start from")
    add("folder", default=Path(), **folder)
    add = command(_check, "read the inputs; show classes, exclusions and the alpha within reach")
    add("config", type=Path, metavar="CONFIG")
    add = command(_run, "run the workflow: rankings, classifiers and a report")
    add("config", type=Path, metavar="CONFIG")
    add("snakemake", **passed_on)

    add = command(_rank, "rank genes in one process, without permutations; TSV on stdout")
    _add_source(add)
    add("--column", required=True, help="the column of labels")
    add(
        "--protected",
        metavar="LABEL",
        action="append",
        help="the class that must not be missed; may be repeated",
    )
    add("--each", action="store_true", default=None, help="protect each label in turn instead")
    add("--batch", metavar="COLUMN", help="rank within the batches of this column")
    add("--site", metavar="COLUMN", help="and within the sites of this one")
    add(
        "--scale",
        required=True,
        help="what the values are: counts, log_counts, linear, log or other",
    )
    several = {"nargs": "+", "action": "extend"}
    add("--other", metavar="LABEL", help="default: every other label", **several)
    add("--alpha", help="type I errors to rank at; default: 0.05", **several)
    add("--scorer", help="auto (the default), cutoff, kde, or a learner such as logistic")
    add("--costs", nargs=2, metavar=("PROTECTED", "OTHER"), help="of each kind of mistake")
    for key in ("normalise", "rank-by", "delta", "splits", "seed", "max-missing"):
        add(f"--{key}", help="as in the config")
    add("--threads", type=int, help="default: all processors")

    add = command(_plan, "how many samples a study needs, from an AUC or a pilot; TSV on stdout")
    add("config", type=Path, nargs="?", metavar="CONFIG", help="of a pilot cohort")
    add("--auc", type=float, help="of a fixed score, in place of a pilot")
    add("--sensitivity", type=float, help="such as 0.9; one less alpha", **several)
    add("--alpha", type=float, help="default: the config's, or 0.05", **several)
    add("--specificity", type=float, help="the wanted one, such as 0.7")
    add("--delta", type=float, help="default: the config's, or 0.05")
    add("--sizes", type=int, metavar="N", help="numbers of protected samples", **several)
    add("--holdout", choices=("auto", "cross"), help="that the study after a pilot will have")
    add("--plot", type=Path, metavar="FILE", help="also draw the plan, as PNG, PDF or SVG")

    add = command(_predict, "call samples with a classifier; TSV on stdout")
    add("classifier", type=Path, metavar="CLASSIFIER", help="a JSON file from classifiers/")
    _add_source(add)
    add(
        "--column", help="labels to judge the calls by, on stderr; default: the classifier's column"
    )
    _add_spellings(add)
    add(
        "--site",
        metavar="NAME_OR_COLUMN",
        help="where the samples are from; default: the classifier's column, or else the best fit",
    )
    add(
        "--force",
        action="store_true",
        help="call samples unlike the classifier's own, unguaranteed",
    )

    add = command(_calibrate, "move a classifier to a new site or platform, by samples from there")
    add("classifier", type=Path, metavar="CLASSIFIER", help="a JSON file from classifiers/")
    _add_source(add)
    add("--column", help="the column of labels, if there are any; default: the classifier's")
    add(
        "--protected-share",
        metavar="SHARE",
        action="append",
        help="in place of labels, such as 0.3; err high. For a cascade, LABEL=SHARE, repeated",
    )
    _add_spellings(add)
    for key, kind in (("scale", str), ("alpha", float), ("delta", float)):
        add(f"--{key}", type=kind, help="default: the classifier's")
    add("--normalise", help="for counts: ratios or library; default: as the counts allow")
    add(
        "--shared-subjects",
        choices=("true", "false"),
        help="whether a name that also trained the classifier is the same person",
    )
    add("--output", type=Path, required=True, metavar="NEW.json")
    return parser


def _add_spellings(add: Any) -> None:
    add(
        "--protected", metavar="LABEL", action="append", help="if these labels spell it differently"
    )
    add(
        "--other",
        metavar="LABEL",
        nargs="+",
        action="extend",
        help="the same; with --protected, by default every other label",
    )


def _add_source(add: Any) -> None:
    add(
        "expression",
        metavar="EXPRESSION",
        help="a table, h5ad, R or GEO file, or a folder or archive of per-sample files",
    )
    add("--samples", metavar="SHEET", help="the sample sheet, unless the file carries the labels")
    add("--where", action="append", default=[], metavar="COLUMN=LABEL", help="use only these rows")
    add("--subject", metavar="COLUMN", help="merge the rows of one subject and class")
    add("--layer", help="the matrix to take, where the file has several")
    add("--sample-column", metavar="COLUMN", help="that identifies samples in the sheet")
    add("--feature-column", metavar="COLUMN", help="that identifies genes")
    add("--value-column", metavar="NAME", help="such as TPM, where a sample has several values")
    add("--annotation", metavar="FILE", help="symbols for the genes, or genes for the transcripts")
    add("--orientation", help="genes_in_rows or genes_in_columns")
