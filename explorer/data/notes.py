"""Notes on the data: a sentence for the user, and the fact behind it for the program."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

Topic = Literal[
    "remark",  # Nothing depends on it.
    "example",  # `name` is its key.
    "averaged",  # The halves of a matrix; `values` has their largest difference.
    "one-sided",  # `count` pairs had a value in only one direction.
    "subtracted",  # Similarities, from the one number in `values`.
    "triangle",  # The halves held different quantities; `name` is the one that was used.
    "no diagonal",  # None told distances from similarities.
    "kernel",
    "diagonal",  # It was set to zero.
    "clipped",  # Negative rounding errors were set to zero.
    "drop",  # `count` pairs had no value; `values` has how many objects were left out.
    "shortest-path",  # `count` pairs had no value.
    "most-distant",  # `count` pairs had no value, and got the one in `values` if it is known.
    "bridged",  # Gaps in `count` series.
    "empty is zero",  # In a table of counts.
    "absent is zero",  # In a long table of counts.
    "shades",  # `values` are the pixel values of black and of white.
    "capitals",  # In `count` sequences.
    "ungapped",  # `count` sequences.
    "contigs",  # `count` files had several records, and each file is one object.
    "string column",  # `name` is the title of the column of sequences or texts.
    "exactness",
    "roles",  # Which columns are not compared.
    "taxa",  # How taxa were added up to a rank.
    "least depth",  # `count` samples had fewer reads than the one number in `values`.
    "replicates",  # The column `name` was taken to mark them.
    "averaged replicates",  # `count` spectra, by the column `name`.
    "range",  # New objects lie outside the known ones' range.
    "regrouped",  # What the `count` objects that were added did to clusters within a threshold.
    "unused replicates",  # The column `name` may mark them.
]
Origin = Literal["data", "measure", "labels", "attached", "added"]

_PREFIXES = {"labels": "Labels: ", "attached": "Attached objects: ", "added": "Added objects: "}


@dataclass(frozen=True)
class Fact:
    """What a note says, in a form that code can test."""

    topic: Topic = "remark"
    count: int = 0
    values: tuple[float, ...] = ()
    name: str = ""
    origin: Origin = "data"
    """The step that made the note. Taking a step again replaces its notes."""


class Note(str):
    """A sentence that carries its fact. Code looks at the fact, and never at the words."""

    fact: Fact

    def __new__(cls, sentence: str, fact: Fact | None = None) -> Self:
        note = super().__new__(cls, sentence)
        note.fact = fact or Fact()
        return note


def fact_of(note: str) -> Fact:
    """Return a note's fact; an empty one for a plain sentence."""
    return note.fact if isinstance(note, Note) else Fact()


def find_fact(notes: Iterable[str], topic: Topic) -> Fact | None:
    """What was noted on a topic in reading the data themselves."""
    facts = map(fact_of, notes)
    return next((fact for fact in facts if (fact.topic, fact.origin) == (topic, "data")), None)


def coming_from(origin: Origin, notes: Iterable[str], prefixed: bool = True) -> tuple[Note, ...]:
    """The notes, marked as those of one step."""
    prefix = _PREFIXES.get(origin, "") * prefixed
    return tuple(Note(prefix + note, replace(fact_of(note), origin=origin)) for note in notes)


def renewed(notes: Iterable[str], origin: Origin, new: Iterable[str]) -> tuple[str, ...]:
    """Put new notes in place of those that a step made earlier."""
    return *(note for note in notes if fact_of(note).origin != origin), *coming_from(origin, new)
