"""The Models list, the current model's scores, and what the last edit changed."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from explorer.charts.words.measures import FINDING_EXPLANATION, finding
from explorer.charts.words.scores import (
    CHECK_SCORE,
    NOT_TESTED,
    TRAINING_FIT,
    cautions,
    fit_meaning,
    gain_text,
    score_text,
)
from explorer.core.wording import counted
from explorer.gui.dialogs import Role, ask_buttons
from explorer.gui.map.view import Dragger
from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, Fold, button, column, frame, heading, label, row, tip
from explorer.gui.workspace import Workspace
from explorer.learning.class_weights import weights_phrase
from explorer.learning.methods.settings import GEOMETRY_EXPLANATION
from explorer.study.scorecard import Effect, Scorecard, effect, gain_over
from explorer.study.study import Study
from explorer.study.trained import TrainedModel

_MOST_ROWS = 4
_COMPARING = "gain"


def _brief(trained: TrainedModel) -> str:
    """Give a model's size in brackets, which is enough to tell two rows apart."""
    size = f"{len(trained.model.prototypes)}{f'×{trained.sparsity}' * bool(trained.sparsity)}"
    return f"({size}, edited)" if trained.clusters and trained.by_hand else f"({size})"


def _plain_summary(trained: TrainedModel) -> str:
    """Say what a model is without its method's terms, which the tooltip and the report give."""
    if trained.clusters and trained.clusters.threshold is not None:
        return trained.summary
    parts = [counted(len(trained.model.prototypes), trained.noun)]
    if count := trained.sparsity:
        parts.append(f"each of at most {counted(count, 'deciding case')}")
    if trained.clusters and (outliers := int(trained.clusters.clustering.outliers.sum())):
        parts.append(f"with {counted(outliers, 'outlier')}")
    if trained.clusters and trained.clusters.map_title:
        parts.append("found on the map")
    if weights := trained.model.class_weights:
        parts.append(weights_phrase(weights))
    return ", ".join(parts + ["edited by hand"] * trained.by_hand) + "."


class ModelList(QWidget):
    """The Models list in the left panel, where the current model is chosen."""

    def __init__(self, workspace: Workspace, scores: QWidget) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = Table("Models")
        self.table.row_chosen.connect(lambda row: workspace.change(lambda s: s.use_model(row)))
        self.details = label(role="quiet", wrap=True)
        self.finding = label(tooltip=FINDING_EXPLANATION, wrap=True)
        self._measures = Fold("Which measure it uses", self.finding)
        self.setLayout(column(heading("Models"), self.table, self.details, scores, self._measures))
        workspace.model_changed.connect(self._show_models)

    def _show_models(self) -> None:
        study, state = self._workspace.study, self._workspace.state
        assert study and state
        models = state.models
        self.setVisible(bool(models))

        def fit(row: int) -> str:
            if state.outdating(models[row]):
                return "outdated"
            scores = study.history.scores_of(models[row])
            return score_text(scores.training if scores else None)

        name = Column(
            "Model",
            lambda row: f"{state.title_of(row)} {_brief(models[row])}",
            tooltip=lambda row: models[row].summary,
        )
        score = Column(
            "Fit", fit, TRAINING_FIT, width=8, tooltip=lambda row: fit_meaning(models[row].model)
        )
        self.table.show_rows(
            len(models), [name, score] if any(map(fit, range(len(models)))) else [name]
        )
        self.table.fit_height(min(len(models), _MOST_ROWS))
        shown = self._workspace.trained
        self.table.choose_row(state.current if shown else None)
        self.details.setText(_plain_summary(shown) if shown else "")
        geometry = f"\n\n{GEOMETRY_EXPLANATION}" * bool(shown and shown.prototypes_decide)
        self.details.setToolTip(tip(shown.summary + geometry if shown else ""))
        self.finding.setText(finding(shown) if shown else "")
        self._measures.setVisible(bool(self.finding.text()))
        # That no measure tells the classes apart is a warning, and must not stay folded.
        if shown and shown.model.looked_random:
            self._measures.toggle.setChecked(True)


class ScorePanel(QWidget):
    """The current model's scores, under the Models list."""

    cautioned = Signal(bool)

    def __init__(self, workspace: Workspace, train_again: Callable[[], object]) -> None:
        super().__init__()
        self._workspace, self._train_again = workspace, train_again
        self.training, self.check = label(role="title"), label(role="title")
        self._check_title = label(role="quiet")
        self._check = frame(column(self._check_title, self.check, spacing=0))
        self._check.setToolTip(tip(CHECK_SCORE))
        self._fit = frame(column(label("Training fit", "quiet"), self.training, spacing=0))
        self._figures = frame(row(self._fit, self._check, STRETCH, spacing=16))
        self.cautions = label(role="problem", wrap=True)
        self.set_aside = button(
            "Set aside a check set",
            self._set_aside,
            "Training fit flatters. This hides a fifth of each class from training and trains a "
            "new model, so that you see how it does on objects that it has never met. Do it before "
            "you correct anything by hand.",
        )
        self.gain = label(wrap=True)
        self.show_check = button(
            "Did my edits help?",
            workspace.show_check,
            "Show the check score, beside the one before your edits. Do it when you have finished: "
            "if you go on editing afterwards, the score is no longer independent.",
        )
        self.setLayout(
            column(self._figures, self.gain, self.show_check, self.cautions, self.set_aside)
        )
        workspace.model_changed.connect(self._show_scores)
        workspace.model_dragged.connect(self._show_scores)

    def _set_aside(self) -> None:
        def go_on() -> None:
            if self._workspace.change(Study.set_aside_check):
                self._train_again()

        if not (self._workspace.trained and self._workspace.trained.by_hand):
            go_on()
            return
        ask_buttons(
            self,
            "A check set",
            "The edited model has seen all objects, so no check set can score it. It stays in the "
            "list. A new model is trained without the check set, for you to edit and score.",
            {
                "Train a new one": (Role.AcceptRole, go_on),
                "Cancel": (Role.RejectRole, lambda: None),
            },
        )

    def _show_scores(self) -> None:
        workspace = self._workspace
        study, state, readout = workspace.study, workspace.state, workspace.readout
        assert study and state
        scores, dragging = Scorecard(), workspace.shows_draft
        if readout and state is study.state:
            scores = study.scores_of(readout) if dragging else study.note_scores()
        hidden = scores.check is not None and (state.hides_check or dragging)
        untested = scores.check is None and state.trained is not None and state.trained.by_hand
        self.training.setText(score_text(scores.training))
        self._fit.setToolTip(tip(fit_meaning(readout.model if readout else None)))
        self.check.setText("hidden" if hidden else score_text(scores.check) or "not tested")
        title = "Check (watched)" if scores.check_watched else "Check set"
        self._check_title.setText("On new objects" if untested else title)
        self._check.setToolTip(tip(NOT_TESTED if untested else CHECK_SCORE))
        self._check.setVisible(scores.check is not None or untested)
        self._figures.setVisible(scores.training is not None)
        self.show_check.setVisible(scores.check is not None and state.hides_check)
        if scores.check and hidden:
            scores = replace(scores, check=replace(scores.check, original=None))
        self.cautions.setText("\n\n".join(cautions(state, scores)) if readout else "")
        self.cautions.setVisible(bool(self.cautions.text()))
        self.cautioned.emit(bool(self.cautions.text()))
        self._show_gain(scores.check is not None and not hidden)
        self.set_aside.setVisible(scores.training is not None and not len(state.edits.check))

    def _show_gain(self, wanted: bool) -> None:
        workspace = self._workspace
        study, readout = workspace.study, workspace.readout
        workspace.jobs.cancel(_COMPARING)
        self.gain.hide()

        def show(text: str) -> None:
            self.gain.setText(text)
            self.gain.show()

        if wanted and study and readout and (earlier := study.before_edits()):
            workspace.jobs.start(
                _COMPARING,
                "",
                lambda _: gain_text(gain_over(earlier.model, readout)),
                show,
                quiet=True,
            )


class EffectBar(QWidget):
    """What the last edit changed, beside the tabs. Each count selects its objects."""

    def __init__(self, workspace: Workspace, dragger: Dragger) -> None:
        super().__init__()
        self._workspace, self._dragger = workspace, dragger
        self._effect: Effect | None = None
        self.text = label(role="quiet")
        self.buttons = {kind: QToolButton() for kind in ("better", "worse", "other")}
        meanings = ("now get their own class", "no longer get it", "changed in another way")
        for (kind, counter), meaning in zip(self.buttons.items(), meanings, strict=True):
            counter.setToolTip(tip(f"Select the objects that {meaning}."))
            counter.clicked.connect(lambda _=False, kind=kind: self._select(kind))
        layout = row(STRETCH, self.text, *self.buttons.values(), spacing=4)
        layout.setContentsMargins(0, 0, 6, 2)
        self.setLayout(layout)
        workspace.model_changed.connect(self._show_effect)
        workspace.model_dragged.connect(self._show_effect)

    def sizeHint(self) -> QSize:
        # A tab bar asks its corner only once, so the size cannot follow the content.
        metrics = self.fontMetrics()
        return QSize(50 * metrics.horizontalAdvance("0"), metrics.height() + 12)

    def _show_effect(self) -> None:
        workspace, live = self._workspace, self._dragger.live
        study, readout = workspace.study, workspace.readout
        self._effect = None
        if readout and live and workspace.shows_draft:
            self._effect = effect(live.start, readout)
        elif study and readout and workspace.state is study.state and not workspace.shows_draft:
            self._effect = study.last_effect()
        sizes = {kind: len(getattr(self._effect, kind, ())) for kind in self.buttons}
        for kind, counter in self.buttons.items():
            counter.setText(f"{sizes[kind]:,} {kind}")
            counter.setVisible(sizes[kind] > 0)
        changed = "This edit:" if any(sizes.values()) else "This edit changed no decision."
        self.text.setText(changed if self._effect else "")

    def _select(self, kind: str) -> None:
        self._workspace.select(objects=tuple(getattr(self._effect, kind).tolist()))
