"""What marks a file as a study, and what is raised when its content breaks the format."""

FORMAT = "prototype-explorer study"
VERSION = 3
"""Raise it whenever anything new is stored, and go on reading every earlier one."""
SUFFIX = ".study"
HEADER = "study.json"
RECORDS = "records.jsonl"
ALIGNMENT = 64
"""A stored array starts at a multiple of this in the file, so that it can be mapped."""


class Damaged(Exception):
    """Its message is a clause, such as "a map does not fit the data"."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Damaged(complaint)
