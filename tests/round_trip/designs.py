"""Study designs that cover every pair of options, and their files.

To cover a new option, add its choices to `OPTIONS` and say in `config_of` what they mean.
"""

from itertools import combinations, product

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

OPTIONS = {
    "scale": ["counts", "log_counts", "linear", "intensities", "log", "other"],
    "normalise": ["default", "library"],
    "layout": ["table", "samples in rows", "h5ad", "layer", "folder", "value column"],
    "subject": ["none", "replicates", "pairs"],
    "batch": ["none", "plate"],
    "site": ["none", "centres that are alike", "centres that differ"],
    "cohorts": ["one", "two", "two with the same names", "two on different scales"],
    "where": ["none", "labels", "bounds"],
    "values": ["complete", "missing", "a wild sample"],
    "holdout": ["auto", "fraction", "column", "cohort", "cross"],
    "contrast": ["one label", "several labels", "bounds", "each", "priority", "in time"],
    "panel": ["genes", "covariates", "a gene excluded"],
    "signature": ["none", "one"],
    "question": ["rule out", "rule in", "prevalence of the other class"],
}
CONTRASTS = {
    "one label": {"column": "tissue", "protected": "Met", "other": ["Normal"]},
    "several labels": {
        "column": "tissue",
        "protected": ["Met", "Primary"],
        "names": {"protected": "cancer"},
    },
    "bounds": {"column": "grade", "protected": {"at_least": 3}},
    "each": {"column": "tissue", "each": True},
    "priority": {"column": "tissue", "priority": ["Met", "Primary", "Normal"]},
    "in time": {"time": "months", "event": "status", "within": 24},
}
QUESTIONS = {
    "rule out": {},
    "rule in": {"rule_in": 0.35, "prevalence": 0.1},
    "prevalence of the other class": {"positive": "other", "prevalence": 0.3},
}
HOLDOUTS = {
    "auto": "auto",
    "cross": "cross",
    "fraction": {"fraction": 0.5},
    "column": {"column": "phase", "value": "late"},
    "cohort": {"column": "cohort", "value": "b"},
}
WHERE = {"none": {}, "labels": {"site": ["A", "B"]}, "bounds": {"age": {"at_least": 35}}}
GENES = pd.Index([f"g{i}" for i in range(40)], name="gene")
SUBJECTS = 60  # in each class


def possible(design):
    counts = design.get("scale", "counts") in ("counts", "log_counts")
    if design.get("normalise") == "library" and not counts:
        return False
    several = design.get("contrast") in ("each", "priority")
    if several and design.get("question", "rule out") != "rule out":
        return False
    return not (design.get("holdout") == "cohort" and design.get("cohorts") == "one")


def pairs_in(design):
    return set(combinations(design.items(), 2))


def all_pairs():
    pairs = (
        ((first, a), (second, b))
        for first, second in combinations(OPTIONS, 2)
        for a, b in product(OPTIONS[first], OPTIONS[second])
    )
    return {pair for pair in pairs if possible(dict(pair))}


def covering_designs(seed=0):
    """Each is, of some random ones, that with most pairs of choices that are not yet covered."""
    rng, wanted, designs = np.random.default_rng(seed), all_pairs(), []
    while wanted:
        drawn = [
            {option: choices[rng.integers(len(choices))] for option, choices in OPTIONS.items()}
            | dict(min(wanted))
            for _ in range(100)
        ]
        designs.append(max(filter(possible, drawn), key=lambda each: len(pairs_in(each) & wanted)))
        wanted -= pairs_in(designs[-1])
    return designs


def draw(design, seed):
    """Samples × genes as the files will have them, and the sample sheet."""
    rng = np.random.default_rng(seed)
    grade = np.repeat([3, 2, 1], SUBJECTS)
    patient = np.arange(len(grade))
    if design["subject"] == "pairs":  # half of the normal tissues are a tumour patient's
        patient[-SUBJECTS // 2 :] = rng.choice(2 * SUBJECTS, SUBJECTS // 2, replace=False)
    sheet = pd.DataFrame(
        {
            "tissue": np.array(["", "Normal", "Primary", "Met"])[grade],
            "grade": grade,
            "person": [f"p{each}" for each in patient],
            "plate": rng.choice(["x", "y"], len(grade)),
            "centre": np.array(["north", "south"])[patient // 4 % 2],
            "site": rng.choice(["A", "B", "C"], len(grade), p=[0.5, 0.4, 0.1]),
            "age": rng.integers(30, 80, len(grade)),
            "months": np.where(grade == 3, 5, 25) + patient % 15,
            "status": np.where(grade == 1, "Alive", "Dead"),
            "smoker": rng.choice(["never", "former", "current", "NA"], len(grade)),
            "phase": np.where(patient % 4 < 2, "early", "late"),
            "study": np.where((patient % 2 == 1) & (design["cohorts"] != "one"), "b", "a"),
        }
    )
    sheet.loc[(grade == 1) & (patient % 5 == 0), "months"] = 10  # censored early
    if design["cohorts"] == "two with the same names":
        sheet["person"] = [f"p{each // 2}" for each in patient]
    logs = np.linspace(5, 13, len(GENES)) + rng.normal(0, 0.6, (len(grade), len(GENES)))
    logs[:, :4] += 0.9 * (grade == 3)[:, None]
    logs[:, 4:8] += 0.9 * (grade == 2)[:, None]
    logs[sheet["study"] == "b"] += rng.normal(0, 0.3, len(GENES))
    if design["site"] == "centres that differ":
        logs[sheet["centre"] == "south"] += rng.normal(0, 0.7, len(GENES))

    repeats = 1 if design["subject"] == "none" else rng.choice([1, 1, 2], len(grade))
    rows = np.repeat(np.arange(len(grade)), repeats)
    sheet = sheet.iloc[rows].set_axis(pd.Index([f"s{i}" for i in range(len(rows))], name="sample"))
    logs = logs[rows] + rng.normal(0, 0.2, (len(rows), len(GENES)))
    if design["values"] == "a wild sample":
        logs[::60] += rng.choice([-4, 4], len(GENES))
    values = pd.DataFrame(on_scale(logs, design["scale"], rng), sheet.index, GENES)
    in_b = (sheet["study"] == "b").to_numpy()
    values[in_b] = on_scale(logs[in_b], scale_of(design, "b"), rng)
    if design["values"] == "missing":
        values.iloc[:, :12] = values.iloc[:, :12].mask(rng.random((len(rows), 12)) < 0.04)
    return values, sheet


def scale_of(design, study):
    if design["cohorts"] == "two on different scales" and study == "b":
        return "counts" if design["scale"] in ("log", "other") else "log"
    return design["scale"]


def on_scale(logs, scale, rng):
    if scale in ("counts", "log_counts"):
        counts = rng.poisson(2**logs * rng.uniform(0.5, 2, (len(logs), 1))).astype(float)
        return counts if scale == "counts" else np.log2(counts + 1).round(4)
    if scale == "intensities":
        return np.where(rng.random(logs.shape) < 0.04, 0, 2 ** (logs + 10)).round(1)
    return (2**logs if scale == "linear" else logs).round(4)


def write(folder, design, values, sheet):
    """One cohort's files, and the keys that name them. Other values lie where a default looks."""
    folder.mkdir(parents=True)
    layout, decoy = design["layout"], values.iloc[:, ::-1].to_numpy()
    scale = scale_of(design, sheet["study"].iloc[0]).replace("intensities", "linear")
    keys = {"scale": scale, "expression": str(folder / "values")}
    if layout == "samples in rows":
        pd.concat([sheet, values], axis=1).to_csv(keys["expression"])
        return keys
    if layout in ("h5ad", "layer"):
        data = anndata.AnnData(values.to_numpy(), sheet, pd.DataFrame(index=GENES))
        if layout == "layer":
            data.layers["kept"], data.X = sparse.csr_matrix(data.X), decoy
            keys["layer"] = "kept"
        data.write_h5ad(keys["expression"])
        return keys

    keys["samples"] = str(folder / "sheet.tsv")
    sheet.to_csv(keys["samples"], sep="\t")
    if layout == "table":
        values.T.to_csv(keys["expression"], sep="\t")
        return keys
    column = "TPM" if scale == "linear" else "expected_count"
    if layout == "value column":
        column = keys["value_column"] = "FPKM"
    (folder / "values").mkdir()
    headings = ["expected_count", "TPM", "FPKM"]
    for name, right, wrong in zip(values.index, values.to_numpy(), decoy, strict=True):
        lines = [
            "\t".join(["gene_id", "transcript_id(s)", "length", "effective_length", *headings])
        ]
        for gene, a, b in zip(GENES, right, wrong, strict=True):
            cells = [str(a if heading == column else b) for heading in headings]
            lines.append("\t".join([gene, f"t{gene}", "1000", "900", *cells]))
        (folder / "values" / f"{name}.genes.results").write_text("\n".join(lines) + "\n")
    return keys


def config_of(design, sources):
    """`sources` has the keys of each cohort."""
    contrast = CONTRASTS[design["contrast"]] | {"where": WHERE[design["where"]]}
    contrast |= QUESTIONS[design["question"]]
    config = {"cohorts": sources} if design["cohorts"] != "one" else dict(sources["a"])
    config |= {"contrasts": {"c": contrast}, "holdout": HOLDOUTS[design["holdout"]]}
    config |= {"alpha": 0.3, "top": 1, "panel": {"max_size": 4}, "permutations": 0}
    if design["normalise"] != "default":
        config["normalise"] = design["normalise"]
    if design["cohorts"] == "two with the same names":
        config["shared_subjects"] = False
    if design["subject"] != "none":
        config["subject"] = "person"
    if design["batch"] != "none":
        config["batch"] = design["batch"]
    if design["site"] != "none":
        config["site"] = "centre"
    if design["panel"] == "covariates":
        config["covariates"] = ["age", "smoker"]
    if design["panel"] == "a gene excluded":
        config["panel"]["exclude"] = ["g0"]
    if design["signature"] != "none":
        config["signatures"] = {"published": "weights.tsv"}
    return config
