"""The step that chooses a contrast's panel."""

import json
from pathlib import Path

import pandas as pd

from npgene.panel.panel import Panels, PanelTables
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.job import Files, log
from npgene.pipeline.steps.shared import Keys, load_analysis, save_tsv


def select(inputs: Files, outputs: Files, options: Keys, threads: int) -> None:
    analysis = load_analysis(inputs, options)
    panels = [each.panel for each in analysis.choose_panels(threads)]
    log.info("panels of %s genes", ", ".join(str(len(panel.genes)) for panel in panels))
    save_tsv(analysis.joined([panel.members for panel in panels]), outputs.members)
    save_tsv(analysis.joined([panel.curve for panel in panels]), outputs.curve)
    stored = [[p.members.to_dict("list"), p.curve.to_dict("list"), p.most_missing] for p in panels]
    outputs.panel.write_text(json.dumps(stored))


def load_panels(path: Path, analysis: Analysis) -> list[Panels]:
    panels = []
    for study, stored in zip(analysis.studies, json.loads(path.read_text()), strict=True):
        members, curve, most_missing = stored
        tables = PanelTables(pd.DataFrame(members), pd.DataFrame(curve), most_missing)
        panels.append(Panels(study, tables))
    return panels
