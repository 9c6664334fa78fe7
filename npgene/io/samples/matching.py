"""Matching the samples of an expression file to the identifiers of a sample sheet."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from unicodedata import normalize

_ALIGNMENT = re.compile(r"\.(bam|sam|cram)$", re.I)
_ALIGNER_STEPS = re.compile(
    r"([._-]?Aligned\.(sortedByCoord\.|toTranscriptome\.)?out"
    r"|[._-](sorted|sort|markdup|dedup|rmdup|umi_dedup|aligned|filtered))+$",
    re.I,
)


def r_name(name: str) -> str:
    """The name as R's `make.names` spells it."""
    if not re.match(r"[^\W\d_]|\.(?!\d)", name):
        name = "X" + name
    return re.sub(r"[^\w.]", ".", name)


def _bam_names(path: str) -> list[str]:
    """What a sheet may call an alignment file, from the most specific name to the least."""
    if not _ALIGNMENT.search(path):
        return []
    file = re.split(r"[/\\]", path)[-1]
    stem = _ALIGNMENT.sub("", file)
    return [file, stem, _ALIGNER_STEPS.sub("", stem), stem.split(".")[0]]


def _folder(path: str) -> str:
    """The folder that holds an alignment file; "" for any other name."""
    parts = re.split(r"[/\\]", path)
    return parts[-2] if len(parts) > 1 and _ALIGNMENT.search(path) else ""


class Matcher:
    """Finds, for an identifier of the sheet, the samples that it may stand for."""

    def __init__(self, samples: Iterable[str]) -> None:
        self.samples = set(samples) - {""}

    def find(self, identifier: str) -> list[str]:
        if identifier in self.samples:
            return [identifier]
        identifier = normalize("NFC", identifier)  # macOS may store ü as u and an accent
        if (mangled := r_name(identifier)) in self.samples:
            return [mangled]
        return next((table[identifier] for table in self._spellings if identifier in table), [])

    def pairs(self, identifiers: Sequence[str]) -> set[tuple[int, str]]:
        """(row of the sheet, sample) for every match."""
        found = {name: self.find(name) for name in set(identifiers) - {""}}
        return {(row, s) for row, name in enumerate(identifiers) for s in found.get(name, ())}

    @cached_property
    def _spellings(self) -> list[dict[str, list[str]]]:
        """Lookups from another spelling to the samples that have it, the most specific first."""
        tables: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for sample in sorted(self.samples):
            composed = normalize("NFC", sample)
            for level, name in enumerate([composed, r_name(composed), *_bam_names(composed)]):
                tables[level][name].append(sample)
        # A folder names a sample only if it holds no other: `tumour/` names a class.
        folders = {_folder(sample): [sample] for sample in self.samples}
        return [*tables.values(), folders if len(folders) == len(self.samples) else {}]
