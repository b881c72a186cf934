"""The options that say how a file is to be read, and their checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.wording import listed, quoted
from explorer.data.changed_roles import (
    checked_roles,
    column_with,
    further_roles,
)
from explorer.data.choices import ChoiceNeeded
from explorer.data.kinds import KINDS
from explorer.data.matrices.symmetry import REMEDIES
from explorer.data.matrices.written import Kind
from explorer.data.ranges import Cutting

Content = str
"""Either "matrix" or a key of `KINDS`."""

CONTENT_TITLES: Mapping[Content, str] = {"matrix": "A ready matrix"} | {
    name: kind.title for name, kind in KINDS.items()
}


@dataclass(frozen=True)
class ImportOptions:
    """How to read a file. None leaves a matter to the program.

    Parameters
    ----------
    labels, label_column, group_column, kind, missing, content, transpose, ranges : optional
        As in `load`.
    sheet, columns, rank, least_depth, triangle, top, header, aligned, average : optional
        As in `load`.
    """

    labels: str | Path | None = None
    label_column: str | None = None
    group_column: str | None = None
    kind: Kind | None = None
    missing: str | None = None
    content: Content | None = None
    transpose: bool | str | None = None
    ranges: Cutting | None = None
    sheet: str | None = None
    columns: Mapping[str, str] | str | None = None
    rank: str | None = None
    least_depth: float | None = None
    triangle: str | None = None
    top: float | None = None
    header: bool | str | None = None
    aligned: bool | str | None = None
    average: bool | None = None

    def with_roles(self, columns: Mapping[str, str] | str) -> "ImportOptions":
        """Return the options with further roles, which override the earlier ones.

        Parameters
        ----------
        columns : mapping of str to str, or str
            As in `load`.

        Returns
        -------
        ImportOptions
        """
        new, label, group = checked_roles(columns), self.label_column, self.group_column
        single = set(new.values())
        return replace(
            self,
            columns=further_roles(checked_roles(self.columns), new),
            label_column=None if "class" in single or label in new else label,
            group_column=None if "replicate" in single or group in new else group,
        )

    def answered(self, question: ChoiceNeeded, choice: str) -> "ImportOptions":
        """Return the options with the answer to a question.

        Parameters
        ----------
        question : ChoiceNeeded
        choice : str
            One of its `choices`.

        Returns
        -------
        ImportOptions
        """
        if question.option == "columns":
            return self.with_roles(choice)
        return replace(self, **{question.option: choice})  # type: ignore[arg-type]


def settled(options: ImportOptions) -> ImportOptions:
    """Check the options, and give each matter one form."""
    _require_one_of("kind", options.kind, ("distance", "similarity"))
    _require_one_of("missing", options.missing, list(REMEDIES))
    _require_one_of("content", options.content, list(CONTENT_TITLES))
    roles = checked_roles(options.columns)
    return replace(
        options,
        transpose=yes_or_no("transpose", options.transpose),
        columns=roles,
        label_column=column_with(roles, "class", options.label_column),
        group_column=column_with(roles, "replicate", options.group_column),
    )


def yes_or_no(option: str, value: bool | str | None) -> bool | None:
    """The answer to a question comes as text."""
    if isinstance(value, str):
        _require_one_of(option, value, ("True", "False"))
        return value == "True"
    return value


def _require_one_of(option: str, value: str | None, allowed: Sequence[str]) -> None:
    if value is not None and value not in allowed:
        raise InputError(f"{option} cannot be {quoted(str(value))}. Use one of {listed(allowed)}.")
