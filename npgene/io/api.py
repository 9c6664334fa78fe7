"""Reading from Python."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from npgene.cohort.prepared import Prepared
from npgene.cohort.scales import check_scale, decoded
from npgene.cohort.units import Units
from npgene.io.source import Source
from npgene.parallel import thread_count

if TYPE_CHECKING:
    from anndata import AnnData


def read_expression(
    expression: str | Path,
    samples: str | Path | None = None,
    *,
    scale: str = "other",
    layer: str | None = None,
    sample_column: str | None = None,
    feature_column: str | None = None,
    value_column: str | None = None,
    annotation: str | Path | None = None,
    orientation: str | None = None,
) -> AnnData:
    """Read any expression file that the workflow reads, with its sample sheet, into an AnnData.

    The parameters are the config's keys. With the default `scale` the values are the file's.
    Labels are in `obs`, a second gene identifier is in `var["alias"]`, and whatever was left out
    or renamed is listed in `uns["notes"]`.
    """
    from anndata import AnnData

    source = Source(
        Path(expression),
        scale,
        None if samples is None else Path(samples),
        layer,
        sample_column,
        feature_column,
        value_column,
        None if annotation is None else Path(annotation),
        orientation,
    )
    cohort = source.read(None, thread_count(None))
    check_scale(cohort)
    values = Prepared(decoded(cohort), Units.each(len(cohort.samples)))
    aliases = {} if cohort.aliases is None else {"alias": np.asarray(cohort.aliases)}
    return AnnData(
        values.read(slice(0, len(cohort.genes))).T,
        obs=cohort.samples,
        var=pd.DataFrame(aliases, index=cohort.genes),
        uns={"notes": [str(note) for note in cohort.notes]},
    )
