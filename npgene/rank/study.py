"""One contrast of one cohort: the one way from data to the values that are ranked."""

from collections import Counter
from functools import cached_property

import numpy as np

from npgene.cohort.batches import Adjusted
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import HOLDOUT, RANKING, Contrast, assign
from npgene.cohort.independence import check_copies, sign_of_cells
from npgene.cohort.matrix import dense, gene_blocks
from npgene.cohort.preparation import Preparation, describe_input
from npgene.cohort.prepared import Prepared
from npgene.cohort.scales import SCALES, check_depth, scaled
from npgene.errors import InputError, listing
from npgene.rank.measured import STATUS_TEXTS, Status, gene_statuses
from npgene.rank.settings import Options, Settings, picked


class Study:
    def __init__(self, cohort: Cohort, options: Options) -> None:
        self.options, self.scale = options, options["scale"] or "other"
        self.settings, self.contrast = Settings.of(options), Contrast(**picked(Contrast, options))
        self.cohort, self._given = scaled(cohort, options["scale"]), cohort
        self.part: tuple[int, str] | None = options.get("part")  # its number and label, of several
        terms = self.scale, self.settings.seed, self.settings.holdout_size
        self.samples = assign(self.cohort, self.contrast, *terms)

    @cached_property
    def ranking(self) -> Prepared:
        """The ranking samples' values."""
        return Prepared(self.cohort, self.samples.units(RANKING), self.scale)

    @cached_property
    def adjusted(self) -> Prepared:
        """The same for choosing features, which must not follow a batch."""
        units = self.ranking.units
        return self.ranking if units.batches is None else Adjusted(self.cohort, units, self.scale)

    @cached_property
    def holdout(self) -> Prepared:
        """The holdout's values, as `predict` will prepare them."""
        units = self.samples.units(HOLDOUT)
        if self.cohort.scales:
            return Prepared(self.cohort, units, self.scale)
        return self.preparation.matrix(self.cohort, units)

    @cached_property
    def preparation(self) -> Preparation:
        """Of new samples. Of several cohorts, they must be like the holdout's."""
        matrix, scale, layer = self.ranking, self.scale, self.options.get("layer")
        if self.cohort.scales and (held := self._cohorts(HOLDOUT)):
            matrix, scales = self.holdout, {self.cohort.scales[name] for name in held}
            if len({SCALES[each].unit and each for each in scales}) > 1:
                raise InputError(
                    "A rule has one scale, and the holdout's cohorts have "
                    f"{listing(sorted(scales))}. "
                    f"Hold one of them out: `holdout: {{column: cohort, value: {held[-1]}}}`."
                )
            scale, layer = min(scales), self.options["cohorts"][held[0]].get("layer")
        return describe_input(matrix, scale, self.samples, self.contrast, layer)

    @cached_property
    def changes_platform(self) -> bool:
        """Whether the holdout comes from other files than the ranking samples."""
        return bool(self.cohort.scales) and not set(self._cohorts(HOLDOUT)) & set(
            self._cohorts(RANKING)
        )

    def _cohorts(self, role: str) -> list[str]:
        return self.cohort.samples["cohort"].iloc[self.samples.units(role).rows].unique().tolist()

    @cached_property
    def cells(self) -> str | None:
        """Why the rows may not be independent, unless `subject` settles that."""
        return None if self.contrast.subject else sign_of_cells(self._given)

    def check(self) -> "Study":
        """Refuse samples whose ranking would be empty or wrong."""
        units, classes, holdout = self.ranking.units, self.samples.classes, self.contrast.holdout
        self.settings.check_sizes(classes, *units.sizes)
        other = units.other[units.unit]
        rows = {classes.protected: units.rows[~other], classes.other: units.rows[other]}
        check_depth(self._given, self.options["scale"], rows)
        if (holdout or self.settings.permutations) and self.cells:
            raise InputError(
                f"The rows look like cells or other repeats of a few donors: {self.cells}. Those "
                "are not independent, so certifying or a q-value needs `subject`: the donor's "
                "column, or `none` to say that the rows are independent."
            )
        # The first of several studies holds every sample, unless it leaves out some batches.
        if not self.cells and (self.contrast.batches or not (self.part and self.part[0])):
            everyone = self.samples.units(RANKING, HOLDOUT)
            matters = holdout or everyone.merges or not self.contrast.subject
            if matters and len(everyone.other) <= 20_000:
                check_copies(Prepared(self.cohort, everyone, self.scale))
        self._check_genes()
        if self.cohort.scales and holdout:
            _ = self.preparation
        return self

    def _check_genes(self) -> None:
        """Look until one gene can be ranked, which is nearly always in the first few."""
        matrix, other, found = self.ranking, self.ranking.units.other, []
        first = slice(0, min(8, matrix.shape[0]))
        for genes in [first, *gene_blocks(matrix, range(first.stop, matrix.shape[0]))]:
            values = dense(matrix.read(genes))
            values = np.where(np.isfinite(values), values, np.nan)
            present = np.array(
                [(~np.isnan(values[:, which])).sum(axis=1) for which in (~other, other)]
            )
            varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
            status = gene_statuses(matrix, genes, present, varies, self.settings.max_missing)
            resolved = self.settings.resolves(max(self.settings.alphas), present[0])
            status[(status == Status.OK) & ~resolved] = Status.TOO_FEW_SAMPLES_FOR_THIS_ALPHA
            if (status == Status.OK).any():
                return
            found += status.tolist()
        counts = Counter(STATUS_TEXTS[found]).most_common()
        raise InputError(
            f"No gene can be ranked ({'; '.join(f'{why}: {n:,}' for why, n in counts)}). Check the "
            "values, leave out samples that have few, or raise `max_missing` or alpha."
        )
