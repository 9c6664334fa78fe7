"""The commands that take a rule to new samples: predict and calibrate."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from npgene.certify.recalibration import TRAINED, Recalibration, recalibrate
from npgene.cohort.cohort import Cohort, Note
from npgene.errors import InputError
from npgene.io.results import write_tsv
from npgene.io.source import Source
from npgene.parallel import thread_count
from npgene.rule.classifier import Classifier
from npgene.rule.labelling import Labelling
from npgene.rule.rule import Rule


def predict(file: Path, source: Source, labelling: Labelling, force: bool) -> None:
    rule = Classifier.load(file)
    with _new_samples(rule, source, labelling) as cohort:
        prediction = rule.predict_cohort(cohort, labelling, force)
    write_tsv(prediction.calls, sys.stdout.buffer)
    sys.stdout.flush()
    for note in prediction.notes:
        print(note, file=sys.stderr)
    if prediction.performance:
        print(prediction.performance, file=sys.stderr)
    elif source.samples and prediction.calls["call"].notna().any():
        print("To judge these calls, name the sheet's labels with --column.", file=sys.stderr)


def calibrate(
    file: Path, source: Source, labelling: Labelling, options: Recalibration, output: Path
) -> None:
    if output.exists():
        raise InputError(f"{output} exists. Remove it, or name another file.")
    rule = Classifier.load(file)
    with _new_samples(rule, source, labelling) as cohort:
        steps = recalibrate(rule, cohort, labelling, options)
    rule.with_steps([step.classifier for step in steps]).save(output)
    for step in steps:
        new, errors = step.classifier, step.errors
        print(new.rule)
        print(
            f"{new.classes.protected} missed: at most {errors.type1_bound:.1%}, with "
            f"{100 - 100 * new.delta:g}% confidence, from {new.calibration_size} samples"
        )
        print(
            f"{new.classes.other} flagged: about {errors.holdout_type2_error:.1%}, an estimate "
            "from the samples that aligned the genes"
        )
        if step.left_out:
            print(Note(TRAINED, step.left_out))
        if errors.no_call:
            print(f"No call: {errors.no_call:.1%} of the samples, which are in neither error")
        if not new.beats_guessing:
            print("This rule is not shown to beat guessing.")
    print(f"Wrote {output}.")


@contextmanager
def _new_samples(rule: Rule, source: Source, labelling: Labelling) -> Iterator[Cohort]:
    """In a temporary store, and read as the rule's own cohort was, unless their scale is new."""
    usual = rule.steps[0].input
    columns = [labelling.column, labelling.subject, *labelling.where, *usual.columns]
    genes = []
    for step in rule.steps:
        genes += [*step.genes, *step.reference.steady_genes]
        genes += [name for file in step.input.names.files for name in file.identifiers.values()]
    with TemporaryDirectory(prefix="npgene-") as folder:
        yield source.read(
            Path(folder, "cohort"),
            thread_count(None),
            label_columns=[name for name in columns if name],
            like=usual.reading if source.scale in (None, usual.scale) else None,
            known_genes=genes,
        )
