"""The guarantee with subjects, batches and cohorts together, through the workflow's own path.

Two cohorts of counts are written to files, read and joined as a run does. Each patient has one to
three libraries, a third of the tumours come with their normal tissue, and one plate has only
tumours, whose markers are weaker. The certified rules then call 4,000 new patients.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from npgene.io.source import read_input
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.config import resolved, shared
from npgene.pipeline.outcome import Outcome
from npgene.pipeline.translation import options_from

ALPHA, GENES = 0.1, 40
PLATES = ["x", "y", "referral"]


def patients(seed: int, n: int, cohort: int, effects: np.ndarray) -> tuple[Any, pd.DataFrame]:
    """Counts and a sheet for n tumours and about as many normal tissues."""
    rng = np.random.default_rng([seed, n, cohort])
    who = np.r_[np.arange(n), np.arange(n // 3), n + np.arange(n // 2)]
    tumour = np.arange(len(who)) < n
    plate = rng.choice(2, who.max() + 1)[who]
    plate[tumour & (who >= n // 3) & (rng.random(len(who)) < 0.4)] = 2
    logs = rng.normal(0, 0.3, (who.max() + 1, GENES))[who] + rng.normal(0, 0.3, (len(who), GENES))
    logs += np.linspace(4, 8, GENES) + effects[cohort, plate]
    logs[:, :6] += np.where(plate == 2, 0.35, 0.55)[:, None] * tumour[:, None]
    rows = np.repeat(np.arange(len(who)), rng.integers(1, 4, len(who)))
    noise = rng.normal(0, 0.2, (len(rows), GENES)) + rng.normal(0, 0.3, (len(rows), 1))
    counts = pd.DataFrame(rng.poisson(np.exp(logs[rows] + noise))).add_prefix("g")
    columns = {"tissue": np.where(tumour, "Tumour", "Normal"), "patient": who}
    sheet = pd.DataFrame(columns | {"plate": np.array(PLATES)[plate]}).iloc[rows]
    return counts.add_prefix("s", axis=0), sheet.reset_index(drop=True).add_prefix("s", axis=0)


def one_cohort(seed: int) -> dict[str, float]:
    effects = np.random.default_rng(seed).normal(0, 0.1, (2, len(PLATES), GENES))
    with TemporaryDirectory() as folder:
        cohorts = {}
        for number, name in enumerate("ab"):
            counts, sheet = patients(seed, 75, number, effects)
            files = {key: f"{folder}/{name}_{key}.tsv" for key in ("expression", "samples")}
            counts.T.to_csv(files["expression"], sep="\t")
            sheet.to_csv(files["samples"], sep="\t")
            cohorts[name] = files | {"scale": "counts"}
        contrasts = {"c": {"column": "tissue", "protected": "Tumour"}}
        design = {"subject": "patient", "shared_subjects": False, "batch": "plate"}
        keys = {"alpha": ALPHA, "holdout": "auto", "top": 2, "permutations": 0, "seed": seed}
        config = resolved({"cohorts": cohorts, "contrasts": contrasts, **design, **keys}, False)
        cohort = read_input(config, Path(folder, "store"), 1, ())
        analysis = Analysis(cohort, options_from(shared().options_of(config, "c"))).check()
        rankings = analysis.rankings(analysis.measure(1))
        rules = Outcome(analysis, rankings, analysis.choose_panels(1)).files.values()

    new = [patients(seed, 2000, number, effects) for number in range(2)]
    missed = []
    for rule in rules:
        confusion: Any = 0
        for site, (counts, sheet) in zip(cohorts, new, strict=True):
            tumours = sheet[sheet["tissue"] == "Tumour"]
            found: Any = rule.predict(
                counts.loc[tumours.index], tumours["tissue"], subject=tumours["patient"], site=site
            ).performance
            confusion += found.confusion.to_numpy()[0]
        missed.append(confusion[1] / confusion.sum())
    return {"any rule breaks α": max(missed) > ALPHA, "type I error": missed[0]}


def main() -> None:
    print(pd.DataFrame(map(one_cohort, range(1000))).astype(float).mean().round(3).to_string())


if __name__ == "__main__":
    main()
