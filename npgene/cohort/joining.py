"""Several cohorts as one: the genes that all have, with the values that each file has."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort, Note
from npgene.cohort.matrix import JoinedMatrix, SelectedMatrix, library_sizes
from npgene.cohort.names import order_of, stem
from npgene.cohort.probes import best_rows
from npgene.cohort.scales import judged_reading
from npgene.errors import InputError, listing


@dataclass(frozen=True)
class SharedGenes:
    names: pd.Index
    rows: Ints  # cohorts × genes: where each is in each cohort
    totals: Floats  # per sample of all cohorts, over these genes, as a rule will take them


def shared_genes(cohorts: Mapping[str, Cohort]) -> SharedGenes:
    """By the first cohort's names or by its aliases, whichever the others have more of."""
    first = next(iter(cohorts.values()))
    choices = [first.genes] if first.aliases is None else [first.genes, first.aliases]
    matches = [_in_all(names, list(cohorts.values())) for names in choices]
    if len(matches) > 1 and _symbols_differ(list(cohorts.values()), matches[0][1]):
        del matches[0]
    names, rows = max(matches, key=lambda match: len(match[0]))
    if names.empty:
        examples = "; ".join(f"{name} has {listing(c.genes[:2])}" for name, c in cohorts.items())
        raise InputError(
            f"The cohorts share no gene: {examples}. Give them one kind of identifier, with each "
            "cohort's `feature_column` or `annotation`."
        )
    totals = [
        library_sizes(cohort.matrix, own) if cohort.reading.scale == "counts" else cohort.totals
        for cohort, own in zip(cohorts.values(), rows, strict=True)
    ]
    return SharedGenes(names, rows, np.concatenate(totals))


def join(cohorts: Mapping[str, Cohort], shared: SharedGenes) -> Cohort:
    """No value is copied or changed. The column `cohort` says where each sample came from."""
    what = f"genes are in all {len(cohorts)} cohorts, and are the only ones used"
    notes = [Note(what, len(shared.names))]
    parts, aliases, start = {}, None, 0
    for (name, cohort), rows in zip(cohorts.items(), shared.rows, strict=True):
        n = len(cohort.samples)
        matrix = SelectedMatrix(cohort.matrix, rows)
        totals = shared.totals[start : start + n]
        reading = judged_reading(cohort)
        parts[name] = Cohort(
            matrix,
            cohort.genes[rows],
            cohort.samples,
            totals,
            reading=reading,
            file_order=cohort.order,
        )
        start += n

        notes.append(Note(f"genes × {n:,} samples in {name}", len(cohort.genes)))
        names = shared.names[cohort.repeated[rows] | _share_an_alias(cohort, shared.names, rows)]
        if len(names):
            what = f"genes have several rows in {name}, of which that with the highest mean is used"
            notes.append(Note(what, len(names), tuple(names[:5])))
        notes += [replace(note, what=f"{note.what}, in {name}") for note in cohort.notes]
        if aliases is None and cohort.symbols is not None:
            symbols = cohort.symbols[rows]
            aliases = None if symbols.equals(shared.names) else symbols

    whole = JoinedMatrix(tuple(part.matrix for part in parts.values()))
    samples = _all_samples(cohorts)
    return Cohort(whole, shared.names, samples, shared.totals, aliases, tuple(notes), parts=parts)


def _in_all(names: pd.Index, cohorts: list[Cohort]) -> tuple[pd.Index, Ints]:
    """Those of the names that every cohort has, and their row in each."""
    distinct = [name for name in dict.fromkeys(map(stem, names.tolist())) if name]
    by_list: dict[tuple[str, str], Ints] = {}  # files of one platform take the same probes
    rows = []
    for cohort in cohorts:
        key = cohort.order, "" if cohort.aliases is None else order_of(cohort.aliases)
        if key not in by_list:
            by_list[key] = best_rows(cohort, distinct)
        rows.append(by_list[key])
    kept = np.all([(own >= 0) & ~pd.Index(own).duplicated(keep=False) for own in rows], axis=0)
    return pd.Index(distinct, dtype=str)[kept], np.array(rows)[:, kept]


def _symbols_differ(cohorts: list[Cohort], rows: Ints) -> bool:
    """Whether rows of one identifier are mostly other genes, as where platforms number theirs."""
    pairs = zip(cohorts, rows, strict=True)
    symbols = [c.symbols[own].str.casefold() for c, own in pairs if c.symbols is not None]
    for other in symbols[1:]:
        named = (symbols[0] != "") & (other != "")
        if (symbols[0] != other)[named].sum() > named.sum() / 2:
            return True
    return False


def _share_an_alias(cohort: Cohort, names: pd.Index, rows: Ints) -> Bools:
    """Which of these genes were found by an alias that other rows have too."""
    if cohort.aliases is None:
        return np.zeros(len(rows), bool)
    return cohort.aliases.duplicated(keep=False)[rows] & (cohort.genes[rows] != names)


def _all_samples(cohorts: Mapping[str, Cohort]) -> pd.DataFrame:
    """A name that is in several cohorts gets its cohort's in front."""
    tables = [cohort.samples.assign(cohort=name) for name, cohort in cohorts.items()]
    samples = pd.concat(tables).fillna("")
    twice = samples.index.duplicated(keep=False)
    names = samples.index.where(~twice, pd.Index(samples["cohort"]) + ":" + samples.index)
    return samples.set_axis(names.rename("sample"))
