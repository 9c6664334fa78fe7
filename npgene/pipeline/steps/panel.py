"""The step that chooses a contrast's panel."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from npgene.panel.panel import Panels, PanelTables
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.job import Files, log
from npgene.pipeline.steps.shared import Keys, load_analysis, save_tsv


def select(inputs: Files, outputs: Files, options: Keys, threads: int) -> None:
    analysis = load_analysis(inputs, options)
    chosen = analysis.choose_panels(threads)
    panels = [each.panel for each in chosen]
    log.info("panels of %s genes", ", ".join(str(len(panel.genes)) for panel in panels))
    save_tsv(analysis.joined([panel.members for panel in panels]), outputs.members)
    save_tsv(analysis.joined([panel.curve for panel in panels]), outputs.curve)
    outputs.panel.write_text(json.dumps([_stored(each) for each in chosen]))


def load_panels(path: Path, analysis: Analysis) -> list[Panels]:
    panels = []
    for study, stored in zip(analysis.studies, json.loads(path.read_text()), strict=True):
        members, curve, most_missing, scores, alone, beats_chance = stored
        tables = PanelTables(pd.DataFrame(members), pd.DataFrame(curve), most_missing)
        panels.append(Panels(study, tables, np.array(scores), np.array(alone), beats_chance))
    return panels


def _stored(chosen: Panels) -> list[Any]:
    panel = chosen.panel
    tables = panel.members.to_dict("list"), panel.curve.to_dict("list")
    scores = chosen.out_of_fold.tolist(), chosen.covariates_alone.tolist()
    return [*tables, panel.most_missing, *scores, chosen.beats_chance]
