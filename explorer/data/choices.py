"""The refusal that the user can lift by answering one question."""

from collections.abc import Mapping
from typing import Any

from explorer.core.errors import InputError


class ChoiceNeeded(InputError):
    """A refusal to load that is lifted by setting one option.

    Attributes
    ----------
    option : str
        The keyword of `load` to set.
    question : str
        What the user is asked, worded for a dialog.
    choices : dict of str to str
        Each value that the option can take, with its explanation.
    """

    def __init__(self, option: str, question: str, choices: Mapping[str, str]) -> None:
        self.option = option
        self.question = question
        self.choices = dict(choices)
        candidates = "; ".join(f'"{value}" ({text})' for value, text in choices.items())
        super().__init__(f"{question} Set {option} to one of: {candidates}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.option, self.question, self.choices)
