"""Opening files, labels and examples. The open study stays until the new data is complete."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import counted
from explorer.data.attaching import with_objects
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.examples import load_example
from explorer.data.importing import Importer, ImportOptions
from explorer.data.labels import with_labels
from explorer.data.loading import load
from explorer.data.new_cases.kept import KeptCases
from explorer.data.pretrained import DownloadNeeded
from explorer.data.recipe import Recipe
from explorer.data.recipes.measuring import measured, recipe_for
from explorer.data.recipes.notes import advice_on_extra
from explorer.data.recipes.planning import Landmarks, approximation_of, plan_for
from explorer.data.understanding import Understanding
from explorer.gui.banner import naming_file
from explorer.gui.dialogs import ask_files, ask_folder
from explorer.gui.importing.downloading import offer_download
from explorer.gui.importing.measure import MeasureDialog
from explorer.gui.importing.preview import ImportPreview
from explorer.gui.importing.reading import ask_reader
from explorer.gui.importing.roles_dialog import RolesDialog
from explorer.gui.preferences import Preferences
from explorer.gui.saving import Saver
from explorer.gui.workspace import CHANGING, OPENING, Source, Workspace
from explorer.study.added_objects import AddedObjects
from explorer.study.archive.reading import is_model, is_study
from explorer.study.model_file import open_model
from explorer.study.study import Study

_Attempt = tuple[Importer, ImportOptions]
_NO_COSTS = "A second file is taken for labels; a table of costs is chosen later, under Measure."


class Opener(QObject):
    example_opened = Signal(str)
    model_opened = Signal(object, Path)

    def __init__(
        self, window: QWidget, workspace: Workspace, preferences: Preferences, saver: Saver
    ) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences
        self._saver = saver

    @property
    def _folder(self) -> str:
        return self._preferences.text("folder")

    def ask_for_file(self) -> None:
        title = "Open a study, a model, a matrix or objects; a label table can be chosen too"
        ask_files(self._window, title, self._folder, self.open_files)

    def ask_for_folder(self) -> None:
        title = "Open a folder of spectra, images or other files"
        ask_folder(self._window, title, self._folder, self.open_file)

    def ask_for_labels(self) -> None:
        title = "Open a table of names and classes"
        ask_files(self._window, title, self._folder, lambda paths: self.open_labels(paths[0]))

    def ask_for_objects(self) -> None:
        title = "Attach sequences, series, texts or a table, matched by name"
        ask_files(self._window, title, self._folder, lambda paths: self.attach(paths[0]))

    def ask_for_object_folder(self) -> None:
        title = "Attach a folder whose files are named as the objects are"
        ask_folder(self._window, title, self._folder, self.attach)

    def ask_for_more_objects(self) -> None:
        title = "Add objects to the study; the model learns from them"
        ask_files(self._window, title, self._folder, lambda paths: self.add_objects(paths[0]))

    def ask_for_measure(self) -> None:
        dialog = MeasureDialog(self._window, self._workspace, self._folder)
        dialog.chosen.connect(self._measure_again)
        dialog.open()

    def _measure_again(self, recipe: Recipe, landmarks: Landmarks) -> None:
        jobs = self._workspace.jobs

        def refused(error: Exception) -> None:
            if isinstance(error, DownloadNeeded):
                again = partial(self._measure_again, recipe, landmarks)
                offer_download(self._window, jobs, CHANGING, error, again)
            else:
                jobs.failed.emit(error)

        self._workspace.change_data(
            "Change the measure", lambda data, p: measured(data, recipe, p, landmarks), refused
        )

    def open_files(self, paths: list[Path]) -> None:
        """One file, or one with its label table in either order."""
        if len(paths) > 2:
            self._workspace.jobs.failed.emit(
                InputError(
                    f"{len(paths)} files were given. Open one, with at most one label table. If "
                    "each file is an object, open their folder."
                )
            )
        elif len(paths) == 1:
            self.open_file(paths[0])
        else:
            larger, smaller = sorted(paths, key=_size, reverse=True)
            self.open_file(larger, ImportOptions(labels=smaller), may_swap=True)

    def open_file(
        self, path: Path, options: ImportOptions | None = None, may_swap: bool = False
    ) -> None:
        """A clean file opens at once, and one that took a guess shows the preview first."""
        if is_model(path):
            self._open_model(path)
            return
        if is_study(path):
            self._open_study(path)
            return
        options = options or ImportOptions()
        attempts = [(Importer(path), options)]
        if may_swap and options.labels:
            attempts.append((Importer(options.labels), replace(options, labels=path)))
        self._understand(attempts)

    def ask_for_roles(self) -> None:
        RolesDialog(self._window, self._workspace).open()

    def read_again(self) -> None:
        """Show the preview of the file that is open, as it was read."""
        source, data = self._workspace.source, self._workspace.data
        assert source and data
        options = source.options
        if not isinstance(options, ImportOptions):
            known = {field.name for field in fields(ImportOptions)}
            options = ImportOptions(**{key: options[key] for key in known.intersection(options)})
        self._understand([(Importer(source.path), options)], insist=True, like=data)

    def _understand(
        self, attempts: list[_Attempt], insist: bool = False, like: Dataset | None = None
    ) -> None:
        """Read by the first attempt that is not refused. `insist` shows even a clean file."""
        path = attempts[0][0].path

        def understand(progress: Progress) -> tuple[int, Understanding | ChoiceNeeded]:
            refusals = []
            for at, (importer, options) in enumerate(attempts):
                try:
                    return at, _confirmed_if_slow(importer.understand(options, progress), progress)
                except ChoiceNeeded as question:
                    return at, question.with_traceback(None)
                except InputError as refusal:
                    if len(attempts) == 1:
                        raise
                    refusals.append(str(refusal))
            raise InputError(f"{refusals[0]} {_NO_COSTS}")

        def review(result: tuple[int, Understanding | ChoiceNeeded]) -> None:
            at, found = result
            importer, options = attempts[at]
            if isinstance(found, ChoiceNeeded):

                def retry(choice: str) -> None:
                    answered = importer, options.answered(found, choice)
                    self._understand([answered, *attempts[at + 1 :]], insist=True)

                text = f"{importer.path.name}: {found.question}"
                ask_reader(self._window, ChoiceNeeded(found.option, text, found.choices), retry)
            elif insist or found.guessed or found.question:
                recipe = like.recipe if like and like.content == found.content else None
                self._preview(importer, options, found, recipe)
            else:
                self._measure(importer.path, options, found, None)

        def refused(error: Exception) -> None:
            self._workspace.jobs.failed.emit(naming_file(error, path))

        text = f"Opening {path.name}"
        self._workspace.jobs.start(OPENING, text, understand, review, on_error=refused)

    def _preview(
        self,
        importer: Importer,
        options: ImportOptions,
        found: Understanding,
        recipe: Recipe | None,
    ) -> ImportPreview:
        preview = ImportPreview(self._window, self._workspace.jobs, importer, self._folder)
        preview.confirmed.connect(partial(self._finish, importer))
        preview.start(options, found, recipe)
        return preview

    def _finish(
        self,
        importer: Importer,
        options: ImportOptions,
        found: Understanding,
        recipe: Recipe | None,
        landmarks: Landmarks,
    ) -> None:
        def refused(error: Exception) -> None:
            # A measure may refuse the values only now, and the user's choices must not be lost.
            if isinstance(error, InputError):
                self._preview(importer, options, found, recipe).show_problem(str(error))
            else:
                self._workspace.jobs.failed.emit(error)

        self._measure(importer.path, options, found, recipe, landmarks, refused)

    def _measure(
        self,
        path: Path,
        options: ImportOptions,
        found: Understanding,
        recipe: Recipe | None,
        landmarks: Landmarks = "auto",
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        def instead(measure: str) -> None:
            assert found.objects
            plain = recipe_for(found.objects, measure)
            self._measure(path, options, found, plain, landmarks, on_error)

        work = partial(found.finish, recipe, landmarks=landmarks)
        self._open(path, options, work, instead, on_error)

    def open_as_told(self, path: Path, **options: Any) -> None:
        """Without a preview: `options` are those of `load`."""

        def instead(measure: str) -> None:
            self.open_as_told(path, **options | {"measure": measure})

        self._open(path, options, lambda p: load(path, progress=p, **options), instead)

    def open_labels(self, path: Path, **answers: str) -> None:
        assert self._workspace.study
        data, began = self._workspace.study.state.base, self._workspace.moment

        def show(labelled: Dataset) -> None:
            if source := self._workspace.source:
                self._preferences.add_recent(source.path, path)
                given: dict[str, Any] = {"labels": path, **answers}
                options = (
                    replace(source.options, **given)
                    if isinstance(source.options, ImportOptions)
                    else {**source.options, **given}
                )
                self._workspace.source = Source(source.path, options)
            self._workspace.use_data(began, "Add labels", labelled)

        def again(option: str, value: str) -> None:
            self.open_labels(path, **answers | {option: value})

        def read(progress: Progress) -> Dataset:
            return with_labels(data, path, **answers)

        refused = partial(self._ask_or_refuse, again)
        self._workspace.jobs.start(CHANGING, f"Opening {path.name}", read, show, on_error=refused)

    def attach(self, path: Path) -> None:
        self._workspace.change_data(
            "Attach objects", lambda data, progress: with_objects(data, path, progress)
        )

    def open_example(self, key: str) -> None:
        self._workspace.jobs.start(
            OPENING,
            "Opening",
            lambda progress: load_example(key, progress),
            lambda data: self._saver.open(
                Study(data), None, partial(self.example_opened.emit, key)
            ),
        )

    def add_objects(self, path: Path | KeptCases, holds: Any = None) -> None:
        workspace = self._workspace
        assert workspace.study
        study, began = workspace.study.fork(), workspace.moment

        def adopt(grown: AddedObjects) -> None:
            if workspace.finish(began, lambda study: study.adopt_added(grown)):
                added = f"Added {counted(len(grown.added), 'object')}."
                workspace.noted.emit(" ".join([added, *grown.notes]))

        def work(progress: Progress) -> AddedObjects:
            return study.grown(path, progress, holds)

        def refused(error: Exception) -> None:
            if isinstance(error, DownloadNeeded):
                again = partial(self.add_objects, path, holds)
                offer_download(self._window, workspace.jobs, CHANGING, error, again)
            else:
                self._ask_or_refuse(lambda _, holds: self.add_objects(path, holds), error)

        name = path.name if isinstance(path, Path) else path.title
        workspace.jobs.start(CHANGING, f"Opening {name}", work, adopt, on_error=refused)

    def _ask_or_refuse(self, again: Callable[[str, str], object], error: Exception) -> None:
        if isinstance(error, ChoiceNeeded):
            ask_reader(self._window, error, partial(again, error.option))
        else:
            self._workspace.jobs.failed.emit(error)

    def _open_model(self, path: Path) -> None:
        def show(model: object) -> None:
            self._preferences.add_recent(path, None)
            self.model_opened.emit(model, path)

        self._workspace.jobs.start(OPENING, f"Opening {path.name}", partial(open_model, path), show)

    def _open_study(self, path: Path) -> None:
        remember = partial(self._preferences.add_recent, path, None)
        self._saver.read(path, lambda study: self._saver.open(study, path, remember))

    def _open(
        self,
        path: Path,
        options: ImportOptions | Mapping[str, Any],
        work: Callable[[Progress], Dataset],
        instead: Callable[[str], object],
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        labels = options.labels if isinstance(options, ImportOptions) else options.get("labels")

        def shown() -> None:
            self._workspace.source = Source(path, options)
            self._workspace.source_changed.emit()
            self._preferences.add_recent(path, Path(labels) if labels else None)
            data = self._workspace.data
            if data and (rough := approximation_of(data.dissimilarities)):
                self._workspace.noted.emit(f"{rough.sentence} Measure… changes that.")
            elif data:
                self._workspace.noted.emit(advice_on_extra(data.objects, data.recipe))

        def show(data: Dataset) -> None:
            self._saver.open(Study(data), None, shown)

        def refused(error: Exception) -> None:
            if isinstance(error, DownloadNeeded):
                again = partial(self._open, path, options, work, instead, on_error)
                offer_download(self._window, jobs, OPENING, error, again, instead)
            else:
                (on_error or jobs.failed.emit)(error)

        jobs = self._workspace.jobs
        jobs.start(OPENING, f"Opening {path.name}", work, show, on_error=refused)


def _confirmed_if_slow(found: Understanding, progress: Progress) -> Understanding:
    """Minutes of measuring are not begun unasked, even for a clean file."""
    if found.guessed or found.question or found.objects is None:
        return found
    plan = plan_for(found.objects, recipe_for(found.objects), progress=progress)
    return replace(found, guessed=plan.is_slow)


def _size(path: Path) -> float:
    """A label table is seldom the larger of the two, and never a folder."""
    return path.stat().st_size if path.is_file() else float("inf")
