"""The refusal that the user can lift by answering one question."""

from collections.abc import Mapping
from typing import Any

from explorer.core.errors import InputError


class ChoiceNeeded(InputError):
    """Loading goes on once the keyword `option` of `load` is set to a key of `choices`.

    `question` and the values of `choices` are worded for a dialog.
    """

    def __init__(self, option: str, question: str, choices: Mapping[str, str]) -> None:
        self.option = option
        self.question = question
        self.choices = dict(choices)
        candidates = "; ".join(f'"{value}" ({text})' for value, text in choices.items())
        super().__init__(f"{question} Set {option} to one of: {candidates}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.option, self.question, self.choices)
