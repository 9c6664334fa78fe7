"""Counting what a reader leaves out or changes."""

from collections.abc import Sequence

from npgene.cohort.cohort import Note

_EXAMPLES = 5


class Notes(list[Note]):
    def add(self, what: str, names: Sequence[str]) -> None:
        if names:
            self.append(Note(what, len(names), tuple(filter(None, names[:_EXAMPLES]))))
