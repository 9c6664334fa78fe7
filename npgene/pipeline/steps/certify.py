"""The step that certifies the candidates, and writes the findings that the report shows."""

import pandas as pd

from npgene.pipeline.job import Files, log_lines
from npgene.pipeline.outcome import Outcome
from npgene.pipeline.overview import status_lines
from npgene.pipeline.steps.panel import load_panels
from npgene.pipeline.steps.shared import Keys, load_analysis, save_tsv
from npgene.rank.kinds import Ranked


def certify(inputs: Files, outputs: Files, options: Keys) -> None:
    analysis, rankings = load_analysis(inputs, options), []
    for paths in zip(inputs.ranked, inputs.chance, strict=True):
        tables, chances = (analysis.parted(pd.read_parquet(path)) for path in paths)
        rankings.append(list(map(Ranked, tables, chances, strict=False)))
    panels = load_panels(inputs.panel, analysis) if inputs.panel else []
    left_out = pd.read_parquet(inputs.left_out) if inputs.left_out else None
    outcome = Outcome(analysis, rankings, panels, left_out)

    save_tsv(analysis.samples, outputs.samples)
    if outputs.table:
        save_tsv(outcome.certified, outputs.table)
        save_tsv(outcome.comparison, outputs.comparison)
        log_lines(status_lines(outcome.certified, "features"))
        outputs.classifiers.mkdir(exist_ok=True)
        for name, rule in outcome.files.items():
            rule.save(outputs.classifiers.parent / name)
    if outputs.signatures:
        save_tsv(outcome.signatures, outputs.signatures)
    if outputs.by_batch:
        save_tsv(outcome.by_batch, outputs.by_batch)
    outcome.findings(options["name"]).save(outputs.findings)
