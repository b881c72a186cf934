"""Formats 1 and 2 hold only the sentence of a note. Its fact is recovered as they are opened.

The patterns are the words that those formats were written with, whatever notes say today.
"""

import re
from dataclasses import replace

from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.data.examples import EXAMPLES
from explorer.data.notes import Fact, Note, Origin, Topic

_NUMBER = r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"
_COUNT, _VALUE, _HIGH = r"(?P<count>\d[\d,]*)", f"(?P<value>{_NUMBER})", f"(?P<high>{_NUMBER})"
_ORIGINS: dict[Origin, str] = {
    "labels": "Labels: ",
    "attached": "Attached objects: ",
    "added": "Added objects: ",
    "measure": r"(?=The features were standardised|The objects have \S+ unknown value"
    r'|".* (is|are) (all zero|empty)\.$|The (images|spectra) were compared at'
    r"|The series were stretched)",
}
_TOPICS: list[tuple[Topic, str]] = [
    ("averaged", rf"The matrix is not symmetric, .*? The largest difference is {_VALUE}, for"),
    ("averaged", rf"The two halves differed by rounding \({_VALUE} at most"),
    ("one-sided", rf"For {_COUNT} pairs? only one direction had a value"),
    ("subtracted", rf"The values are similarities\. .* as d = {_VALUE} - s\."),
    ("kernel", "The values are a kernel or scores"),
    ("diagonal", "The values were taken as distances, so the diagonal was set to zero"),
    ("clipped", "Values below zero by no more than rounding"),
    ("drop", rf"To be rid of {_COUNT} pairs? without a value, left out {_VALUE} object"),
    ("shortest-path", rf"Filled in {_COUNT} pairs? without a value by the shortest path"),
    ("most-distant", rf"Gave the largest dissimilarity, {_VALUE}, to {_COUNT} pair"),
    ("most-distant", rf"The list leaves out pairs that are too distant, here {_COUNT}\."),
    ("bridged", rf"Unknown values inside {_COUNT} of the series"),
    ("empty is zero", "No count is written as 0|As in the study's own table, an empty cell"),
    ("absent is zero", r"Rows with the same .* and 0 where it has no row\.$"),
    ("shades", rf"Pixel values from {_VALUE} to {_HIGH} were read as black to white"),
    ("capitals", rf"Small letters in {_COUNT} sequence"),
    ("ungapped", rf"Alignment gaps were removed from {_COUNT} sequence"),
    ("string column", r'The (?:sequences|texts) were taken from "(?P<name>.*)"\.$'),
    ("exactness", "The dissimilarities are (?:approximated from|exact)"),
    ("replicates", r'The column "(?P<name>.*)" marks \S+ groups? of replicates'),
    ("unused replicates", r'The column "(?P<name>.*)" may mark replicates'),
]
_FOUND = (
    "The classes in {} were found in these same dissimilarities, so any score on them is high by "
    "construction."
)


def with_facts(data: Dataset) -> Dataset:
    """A dataset of format 1 or 2, with all that its notes tell."""
    found = {title: "" for title in data.metadata if _FOUND.format(quoted(title)) in data.notes}
    notes = tuple(Note(sentence, _fact_in(sentence, data.title)) for sentence in data.notes)
    return replace(data, notes=notes, found_columns=found)


def _fact_in(sentence: str, title: str) -> Fact:
    for key, example in EXAMPLES.items():
        if (example.title, example.source) == (title, sentence):
            return Fact("example", name=key)
    fact = Fact()
    for origin, pattern in _ORIGINS.items():
        if start := re.match(pattern, sentence):
            fact, sentence = Fact(origin=origin), sentence[start.end() :]
            break
    for topic, pattern in _TOPICS:
        if told := re.match(pattern, sentence):
            named = told.groupdict()
            ends = (named[key] for key in ("value", "high") if key in named)
            values = tuple(float(text.replace(",", "")) for text in ends)
            count = int(named.get("count", "0").replace(",", ""))
            return Fact(topic, count, values, named.get("name", ""), fact.origin)
    return fact
