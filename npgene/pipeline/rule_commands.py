"""The commands that take a rule to new samples: predict and calibrate."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from npgene.certify.recalibration import Recalibration, recalibrate
from npgene.cohort.cohort import Cohort
from npgene.errors import InputError
from npgene.io.results import write_tsv
from npgene.io.source import Source
from npgene.parallel import thread_count
from npgene.rule.classifier import Classifier
from npgene.rule.labelling import Labelling
from npgene.rule.rule import Rule
from npgene.rule.site import named_sites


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
        found = recalibrate(rule, cohort, labelling, options)
    found.rule.save(output)
    print(*found.lines, *found.cautions, sep="\n")
    print(f"Wrote {output}.")


@contextmanager
def _new_samples(rule: Rule, source: Source, labelling: Labelling) -> Iterator[Cohort]:
    """In a temporary store, and read as the rule's own cohort was, unless their scale is new."""
    first = rule.steps[0]
    named = named_sites(first.sites, np.array([labelling.site or ""]))[:, 0]
    usual = first.input.at(first.sites[named.argmax()])
    columns = [
        labelling.column,
        labelling.subject,
        labelling.site,
        *labelling.where,
        *usual.columns,
    ]
    genes = []
    for step in rule.steps:
        genes += [*step.genes, *step.sites[0].reference.steady_genes]
        genes += [name for file in step.input.names.files for name in file.identifiers.values()]
    with TemporaryDirectory(prefix="npgene-") as folder:
        yield source.read(
            Path(folder, "cohort"),
            thread_count(None),
            label_columns=[name for name in columns if name],
            like=usual.reading if source.scale in (None, usual.scale) else None,
            known_genes=genes,
        )
