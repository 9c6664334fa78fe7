"""Everything that a user can ask of an analysis. Each part is checked once, when it is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from npgene.cohort.contrast import Contrast
from npgene.cohort.labels import one_or_more
from npgene.cohort.normalisation import check_method
from npgene.errors import InputError, check_count, listing
from npgene.rank.set_plan import SetOptions, check_scorer
from npgene.rank.settings import Settings

# Limits on cost.
LARGEST_PANEL = 200
MOST_TOP = 100


@dataclass(frozen=True)
class GeneOptions:
    scorer: Any

    def __post_init__(self) -> None:
        check_scorer(self.scorer)


@dataclass(frozen=True)
class PanelOptions:
    size: int | str
    max_size: int
    include: Sequence[Any]
    candidates: Sequence[Any] | None  # None for all genes
    exclude: Sequence[Any] = ()

    def __post_init__(self) -> None:
        check_count("max_size", self.max_size, 1, LARGEST_PANEL)
        if self.size != "auto":
            check_count("size, unless it is 'auto',", self.size, 1, LARGEST_PANEL)

    @classmethod
    def of(
        cls,
        size: int | str = "auto",
        max_size: int = 20,
        include: Any = (),
        candidates: Any = None,
        exclude: Any = (),
    ) -> PanelOptions:
        """Where a list of genes may also be one gene."""
        listed = None if candidates is None else one_or_more(candidates)
        return cls(size, max_size, one_or_more(include), listed, one_or_more(exclude))

    @classmethod
    def from_mapping(cls, panel: Any) -> PanelOptions:
        keys = [each.name for each in fields(cls)]
        if not isinstance(panel, Mapping) or not set(panel) <= set(keys):
            raise InputError(f"panel's options must be a dict of {listing(keys)}, not {panel!r}.")
        return cls.of(**panel)


@dataclass(frozen=True)
class CertifyOptions:
    top: int  # of each ranking
    named: Sequence[Any]  # features that are certified whatever their rank

    def __post_init__(self) -> None:
        check_count("top", self.top, 0, MOST_TOP)


@dataclass(frozen=True)
class Options:
    """One contrast's. A stage whose options are None is not run."""

    contrast: Contrast
    settings: Settings
    genes: GeneOptions | None = None
    gene_sets: SetOptions | None = None
    panel: PanelOptions | None = None
    certify: CertifyOptions | None = None
    normalise: str | None = None  # of counts; None leaves it to them
    covariates: Sequence[str] = ()  # columns that are always in the panel
    signatures: Mapping[str, Sequence[tuple[Any, float]]] = field(default_factory=dict)  # weights

    def __post_init__(self) -> None:
        check_method(self.normalise)
        contrast, follow_up = self.contrast, self.contrast.follow_up
        outcome = [contrast.column, *((follow_up.time, follow_up.event) if follow_up else ())]
        for name in self.covariates:
            if name.casefold() in map(str.casefold, outcome):
                raise InputError(f"The covariate {name!r} is the outcome itself. Leave it out.")
            if self.covariates.count(name) > 1:
                raise InputError(f"The covariate {name!r} is named twice.")
