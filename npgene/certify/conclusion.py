"""From a study's rankings and panel to its candidates and certificates."""

from dataclasses import dataclass

import pandas as pd

from npgene.certify.calibration import Certificate, certify, cross_validate
from npgene.certify.candidates import Candidate, candidates_in
from npgene.panel.panel import Panels
from npgene.rank.kinds import Kind, Ranked, RankedKind
from npgene.rank.study import Study


@dataclass(frozen=True, eq=False)
class Conclusion:
    """All that was found about one protected class."""

    study: Study
    rankings: dict[RankedKind, Ranked]
    panel: Panels | None
    candidates: list[Candidate]
    certificates: list[Certificate]  # none without a holdout


def conclude(study: Study, rankings: dict[RankedKind, Ranked], panel: Panels | None) -> Conclusion:
    tables: dict[Kind, pd.DataFrame] = {kind: ranked.table for kind, ranked in rankings.items()}
    if panel:
        tables[panel] = panel.table
    options = study.options.certify
    candidates = candidates_in(tables, options) if options else []
    certificates = []
    if study.contrast.holds_out:
        certificates = certify(study, candidates)
    elif study.contrast.crosses and panel:
        certificates = cross_validate(panel, candidates)
    return Conclusion(study, rankings, panel, candidates, certificates)
