"""From a study's rankings and panel to its candidates and certificates."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from npgene.certify.calibration import Certificate, certify, cross_validate
from npgene.certify.candidates import Candidate, candidates_in
from npgene.certify.comparison import comparison_table
from npgene.panel.panel import Panels
from npgene.rank.kind import Kind
from npgene.rank.kinds import Ranked, RankedKind
from npgene.rank.signatures import signature_table, signatures_of
from npgene.rank.study import Study


@dataclass(frozen=True, eq=False)
class Conclusion:
    """All that was found about one protected class."""

    study: Study
    rankings: dict[RankedKind, Ranked]
    panel: Panels | None
    signatures: pd.DataFrame
    candidates: list[Candidate]
    certificates: list[Certificate]  # none without a holdout

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return comparison_table(self.study, self.certificates, self.panel)


def conclude(study: Study, rankings: dict[RankedKind, Ranked], panel: Panels | None) -> Conclusion:
    tables: dict[Kind, pd.DataFrame] = {kind: ranked.table for kind, ranked in rankings.items()}
    if panel:
        tables[panel] = panel.table
    signatures = signatures_of(study)
    ranked = signature_table(signatures)
    tables |= {each: ranked[ranked["feature"] == each.feature] for each in signatures}
    options = study.options.certify
    candidates = candidates_in(tables, options) if options else []
    certificates = []
    if study.contrast.holds_out:
        certificates = certify(study, candidates)
    elif study.contrast.crosses:
        certificates = cross_validate(study, candidates)
    return Conclusion(study, rankings, panel, ranked, candidates, certificates)
