"""The largest inputs that are read."""

from pathlib import Path

from npgene.errors import InputError

MAX_GENES = 3_000_000
MAX_SAMPLES = 5_000_000
MAX_VALUES = 50_000_000_000  # of a sparse matrix, only the stored ones count


def check_size(path: Path, genes: int, samples: int, values: int) -> None:
    for count, most, what in (
        (genes, MAX_GENES, "genes"),
        (samples, MAX_SAMPLES, "samples"),
        (values, MAX_VALUES, "values"),
    ):
        if count > most:
            raise InputError(
                f"{path} has at least {count:,} {what}, and the limit is {most:,}. "
                "Filter it, or split it into several files."
            )
