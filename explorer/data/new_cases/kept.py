"""New cases as they were read, so that any later model can judge them without their file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from explorer.core.arrays import Floats
from explorer.data.dataset import Dataset
from explorer.data.new_cases.arrival import Arrival, Block, Known
from explorer.data.new_cases.matching import matched
from explorer.data.notes import fact_of
from explorer.data.objects import Objects


@dataclass(frozen=True, eq=False)
class KeptCases:
    """Either raw `objects`, or `values`: dissimilarities to the objects named in `known`."""

    title: str
    names: tuple[str, ...]
    labels: tuple[str, ...] | None
    notes: tuple[str, ...]
    columns: Mapping[str, tuple[str, ...]]
    study_size: int
    """How many objects the study had without them."""
    objects: Objects | None = None
    known: tuple[str, ...] = ()
    values: Floats | None = None
    absent_is_distant: bool = False

    @property
    def is_numbered(self) -> bool:
        return self.names == tuple(str(row + 1) for row in range(len(self.names)))

    def are_in(self, data: Dataset) -> bool:
        """Whether they have been added to the study, which numbers anew those without names."""
        later = data.names[self.study_size :]
        return len(later) >= len(self.names) and (self.is_numbered or {*self.names} <= {*later})

    def arrival(self, known: Known) -> Arrival:
        """Hand them over as a reader would, for the data and the model of today."""
        title = known.class_title(list(self.columns))
        labels = known.spelled(self.columns[title]) if title else self.labels
        names = None if self.is_numbered and known.joining else self.names
        if self.values is None:
            return Arrival(names, self.objects, None, labels, self.notes, self.columns)
        # The blank keeps a case from being taken for the known object of its name.
        rows = [f"{name} " for name in self.names]
        block = Block(rows, self.known, self.values, absent_is_distant=self.absent_is_distant)
        found = matched(block, known, "dissimilarities")
        notes = (*self.notes, *found.notes)
        return replace(found, names=names, labels=labels, notes=notes, columns=self.columns)


def kept_cases(title: str, measured: Arrival, data: Dataset) -> KeptCases:
    """Keep cases as they were read, and of their `measured` form what took long to make."""
    assert measured.names is not None
    read = measured.as_read or measured
    notes = tuple(note for note in read.notes if fact_of(note).topic != "most-distant")
    kept = KeptCases(title, measured.names, read.labels, notes, read.columns, len(data))
    if read.given:
        known = tuple(data.names[at] for at in read.given[0])
        sparse = len(notes) < len(read.notes)
        return replace(kept, known=known, values=read.given[1], absent_is_distant=sparse)
    assert read.objects and measured.objects
    vectors = measured.objects.embeddings
    pretrained = vectors if vectors and vectors.checksum else None
    return replace(kept, objects=replace(read.objects, embeddings=pretrained))
