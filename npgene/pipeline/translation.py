"""From a config's keys to the options that the Python functions fill too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from npgene.cohort.contrast import Contrast, Holdout
from npgene.cohort.follow_up import EVENT, NO_EVENT, FollowUp
from npgene.cohort.labels import as_text
from npgene.rank.options import CertifyOptions, GeneOptions, Options, PanelOptions
from npgene.rank.set_plan import SetOptions
from npgene.rank.settings import Settings
from npgene.rank.signatures import checked_weights


def options_from(keys: Mapping[str, Any]) -> Options:
    """From a resolved config with one contrast's keys among the rest.

    A job's recipe lacks the keys of the stages that it does not depend on.
    """
    settings = Settings.of(
        alpha=keys["alpha"],
        delta=keys["delta"],
        splits=keys["splits"],
        seed=keys["seed"],
        rank_by=keys["rank_by"],
        costs=keys.get("costs"),
        max_missing=keys["max_missing"],
        permutations=keys["permutations"],
    )
    return Options(
        _contrast(keys),
        settings,
        genes=GeneOptions(keys["genes"]["scorer"]) if "genes" in keys else None,
        gene_sets=set_options(keys["gene_sets"]) if "gene_sets" in keys else None,
        panel=_panel_options(keys["panel"]) if keys.get("panel") else None,
        certify=CertifyOptions(keys["top"], keys["certify"]) if "top" in keys else None,
        normalise=keys.get("normalise"),
        covariates=keys.get("covariates", ()),
        signatures=_signatures(keys.get("signatures", {})),
    )


def set_options(keys: Mapping[str, Any]) -> SetOptions:
    return SetOptions(keys["scorer"], keys["min_size"], keys["max_size"], keys["random_sets"])


def _contrast(keys: Mapping[str, Any]) -> Contrast:
    holdout = keys.get("holdout")
    if holdout is not None:
        holdout = (
            Holdout(cross=holdout == "cross") if isinstance(holdout, str) else Holdout(**holdout)
        )
    follow_up = None
    classes: tuple[Any, Any, Any] = (keys.get("column"), keys.get("protected"), keys.get("other"))
    if "time" in keys:
        labels = tuple(as_text(keys.get("event_labels", [])))
        follow_up = FollowUp(keys["time"], keys["event"], keys["within"], labels)
        classes = follow_up.column, EVENT, NO_EVENT
    return Contrast(
        *classes,
        each=keys.get("each", False),
        priority=keys.get("priority", ()),
        names=keys.get("names", {}),
        where=keys["where"],
        subject=keys.get("subject"),
        shared_subjects=keys.get("shared_subjects"),
        sites=keys["sites"],
        batch=keys.get("batch"),
        holdout=holdout,
        follow_up=follow_up,
        positive=keys.get("positive", "protected"),
        prevalence=keys.get("prevalence"),
        rule_in=keys.get("rule_in"),
    )


def _panel_options(keys: Mapping[str, Any]) -> PanelOptions:
    candidates = keys.get("candidates")
    if isinstance(candidates, str):
        from npgene.io.gene_sets import read_gene_list

        candidates = read_gene_list(Path(candidates))
    return PanelOptions(
        keys["size"], keys["max_size"], keys["include"], candidates, keys["exclude"]
    )


def _signatures(files: Mapping[str, str]) -> dict[str, Any]:
    if not files:
        return {}
    from npgene.io.gene_sets import read_weights

    return {name: checked_weights(name, read_weights(Path(path))) for name, path in files.items()}
