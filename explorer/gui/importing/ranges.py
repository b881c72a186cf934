"""Asking how a column of measurements should be cut into ranges."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from explorer.data.choices import ChoiceNeeded
from explorer.gui.dialogs import ChoiceDialog, TextDialog

OWN = "own"
OWN_CUTS = {OWN: "Cut at values that I type…"}


def ask_for_ranges(
    parent: QWidget, question: ChoiceNeeded, answer: Callable[[str], object]
) -> None:
    """`answer` gets a value for the option `ranges`."""

    def chosen(value: str) -> None:
        if value == OWN:
            ask_for_cuts(parent, answer)
        else:
            answer(value)

    ChoiceDialog(parent, question.question, question.choices | OWN_CUTS, chosen).open()


def ask_for_cuts(parent: QWidget, answer: Callable[[str], object]) -> None:
    def typed(text: str) -> None:
        cuts = (word.strip(",;").replace(",", ".") for word in text.replace(";", " ").split())
        answer(f"at={','.join(cuts)}")

    question = "Type the value at which each next range starts, with spaces between: 18.5 25 30"
    TextDialog(parent, question, (), typed).open()
