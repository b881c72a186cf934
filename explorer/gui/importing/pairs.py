"""Choosing between all pairs and landmarks, with what either would take."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from explorer.core.errors import InputError
from explorer.data.objects import Objects
from explorer.data.recipes.planning import Landmarks, Plan, plan_for
from explorer.data.recipes.recipe import Recipe
from explorer.gui.jobs import Jobs
from explorer.gui.widgets import Choice, column, label, tip

_PLANNING = "plan"
_COUNTS = (100, 300, 500, 1000, 2000)
FEWEST_OFFERED = 1000
_EXPLANATION = (
    "Comparing all pairs is exact, but ten times the objects take a hundred times as long. With "
    "landmarks, each object is compared with only some, and the other pairs are estimated from "
    "those. Automatic chooses by the size, the measure and the free memory."
)


class PairsChooser(QWidget):
    def __init__(self, jobs: Jobs, objects: Objects, recipe: Callable[[], Recipe]) -> None:
        super().__init__()
        self._jobs, self._objects, self._recipe = jobs, objects, recipe
        titles: dict[Landmarks, str] = {"auto": "Automatic", None: "All pairs (exact)"}
        titles |= {n: f"{n:,} landmarks" for n in _COUNTS if 2 * n < len(objects.items)}
        self.choice = Choice(titles, _EXPLANATION, self._on_pick)
        self.picked = False
        self.sentence = label(role="quiet", wrap=True)
        self.sentence.setMinimumHeight(3 * self.fontMetrics().height())
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setToolTip(tip(_EXPLANATION))
        self.setLayout(column(self.choice, self.sentence))

    def plan(self) -> None:
        objects, landmarks, sentence = self._objects, self.choice.value, self.sentence
        if len(objects.items) < FEWEST_OFFERED:
            return
        try:
            recipe = self._recipe()
        except InputError:
            return

        def show(plan: Plan) -> None:
            if isValid(sentence):
                sentence.setText(plan.refusal or plan.sentence)

        self._jobs.start(
            _PLANNING, "", lambda p: plan_for(objects, recipe, landmarks, p), show, quiet=True
        )

    def _on_pick(self, _: Landmarks) -> None:
        self.picked = True
        self.plan()
