"""Passing on a study's model, or a copy of the study, with no more in it than is needed."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from explorer.core.errors import InputError
from explorer.core.files import refuse_input
from explorer.core.progress import Progress, silent, within
from explorer.learning.evaluation.results import Score
from explorer.learning.methods.settings import DECIDING_CASES
from explorer.study.document import Draft
from explorer.study.evaluation import Evaluating, Evaluator
from explorer.study.new_cases import needed_objects
from explorer.study.training import learn_prototypes

if TYPE_CHECKING:
    from explorer.study.archive.saving import StudyFiles
    from explorer.study.model_file import ModelFile
    from explorer.study.shared_copy import SharedCopy

_CASES_A_PROTOTYPE = 3


@dataclass(frozen=True, eq=False)
class SmallerModel:
    """A model of deciding cases that could be passed on in place of the current one.

    Attributes
    ----------
    draft : Draft
        The model, for `add_model` or `pack_model`.
    n_needed, n_now : int
        How many objects it needs, and how many the current model does.
    accuracy, accuracy_now : Score or None
        Of its settings and of the current model's, cross-validated on the same folds. None for a
        model without classes.
    by_hand : bool
        Whether the current model was edited, which neither the new one nor the scores reflect.
    """

    draft: Draft
    n_needed: int
    n_now: int
    accuracy: Score | None
    accuracy_now: Score | None
    by_hand: bool


class HandingOver(Evaluating):
    """The methods of a study that pass it on."""

    if TYPE_CHECKING:

        @property
        def files(self) -> StudyFiles: ...

    def export_model(
        self,
        path: str | PathLike[str],
        progress: Progress = silent,
        *,
        numbers: bool = False,
        overwrite: bool = False,
    ) -> "ModelFile":
        """Write the current model to a small file of its own, for `explorer.open_model`.

        Parameters
        ----------
        path : str or path-like
            Where to write, such as "flowers.model".
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        numbers : bool
            Replace the objects' names by their numbers in the study, counted from 1.
        overwrite : bool
            Replace a file that is there already.

        Returns
        -------
        ModelFile
            What was written.

        Raises
        ------
        InputError
            If there is no model, it needs excluded objects, or the file exists.
        """
        self._guard(Path(path), overwrite)
        model = self.pack_model(numbers, within(progress, 0, 0.9))
        self.save_model(model, path, within(progress, 0.9, 1), overwrite=overwrite)
        return model

    def pack_model(
        self, numbers: bool = False, progress: Progress = silent, draft: Draft | None = None
    ) -> "ModelFile":
        """Take out what classifying needs, to be looked at before `save_model`.

        Parameters
        ----------
        numbers : bool
            Replace the objects' names by their numbers in the study, counted from 1.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        draft : Draft, optional
            A model to take in place of the current one, such as that of `smaller_model`.

        Returns
        -------
        ModelFile
            All that the file would hold.
        """
        from explorer.study.model_file import packed

        state = replace(draft.before, models=(draft.trained,), current=0) if draft else self.state
        needed_objects(state)
        readout = self.readout_of(state, within(progress, 0, 0))
        assert readout
        return packed(state, readout, numbers, progress)

    def save_model(
        self,
        model: "ModelFile",
        path: str | PathLike[str],
        progress: Progress = silent,
        *,
        overwrite: bool = False,
    ) -> None:
        """Write a packed model.

        Parameters
        ----------
        model : ModelFile
            What `pack_model` returned.
        path : str or path-like
            Where to write.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        overwrite : bool
            Replace a file that is there already, but never this study or its inputs.
        """
        from explorer.study.archive.model_records import write_model

        write_model(model, Path(path), progress, self._guard(Path(path), overwrite))

    @property
    def has_smaller_model(self) -> bool:
        """Whether the current model's method could also make one of deciding cases."""
        now = self.state.trained
        return bool(
            now and now.is_built_in and DECIDING_CASES in now.rules.settings and not now.sparsity
        )

    def smaller_model(
        self, progress: Progress = silent, repeats: int | None = None
    ) -> SmallerModel | None:
        """Train the current model's like from a few deciding cases, without changing the study.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        repeats : int, optional
            How often to draw the folds, as in `evaluate`.

        Returns
        -------
        SmallerModel or None
            None if the method has no deciding cases, or they would be no fewer.
        """
        state, now = self.state, len(needed_objects(self.state))
        old, data = state.trained, self.data_of(state)
        assert old
        if not self.has_smaller_model:
            return None
        present, wanted = old.estimator(data.classes.names), old.estimator(data.classes.names)
        wanted.set_params(**{DECIDING_CASES.key: _CASES_A_PROTOTYPE})
        readout = learn_prototypes(data, wanted, within(progress, 0, 0.2))
        settings = MappingProxyType(wanted.get_params())
        new = replace(old, model=readout.model, settings=settings, by_hand=False)
        new = replace(new, base=state.base, edits=state.edits)
        if (count := len(needed_objects(state.with_trained(new)))) >= now:
            return None
        scores: list[Score | None] = [None, None]
        if old.is_classifier:
            both = {"the smaller model": wanted, "the present model": present}
            result = (
                Evaluator(state, repeats=repeats)
                .accuracy(both, False, within(progress, 0.2, 1))
                .result
            )
            scores = [result.accuracy(outcome) for outcome in result.outcomes]
        return SmallerModel(
            Draft(state, new, readout), count, now, scores[0], scores[1], old.by_hand
        )

    def droppable_columns(self) -> tuple[str, ...]:
        """List the columns that a shared copy can do without.

        Returns
        -------
        tuple of str
            The titles of all metadata but the classes in use.
        """
        from explorer.study.shared_copy import droppable

        return droppable(self.state)

    def shared_copy(
        self, drop_columns: Iterable[str] = (), progress: Progress = silent
    ) -> "SharedCopy":
        """Copy the study without its history and excluded objects, for `save_copy`.

        Parameters
        ----------
        drop_columns : iterable of str
            Some of `droppable_columns`, which are left out too.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        SharedCopy
            The copy, with a list of what was left out.
        """
        from explorer.study.shared_copy import shared_copy

        columns = [drop_columns] if isinstance(drop_columns, str) else list(drop_columns)
        return shared_copy(
            self.state, self.map_choice, len(self.history.entries) - 1, columns, progress
        )

    def save_copy(
        self,
        path: str | PathLike[str],
        progress: Progress = silent,
        *,
        drop_columns: Iterable[str] = (),
        copy: "SharedCopy | None" = None,
        overwrite: bool = False,
    ) -> "SharedCopy":
        """Save a copy for sharing: without the history, excluded objects and chosen columns.

        Parameters
        ----------
        path : str or path-like
            Where to save.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        drop_columns : iterable of str
            Some of `droppable_columns`.
        copy : SharedCopy, optional
            What `shared_copy` returned, if it has been made already.
        overwrite : bool
            Replace a file that is there already, but never this study or its inputs.

        Returns
        -------
        SharedCopy
            What was saved.

        Raises
        ------
        InputError
            If a column cannot be dropped, or the file exists.
        """
        from explorer.study.archive.writing import write_archive

        approve = self._guard(Path(path), overwrite)
        copy = copy or self.shared_copy(drop_columns, within(progress, 0, 0.7))
        write_archive(
            copy.snapshot, Path(path), within(progress, 0.7, 1), None, {}, "never", approve
        )
        return copy

    def _guard(self, path: Path, overwrite: bool) -> Callable[[Path], None]:
        """Refuse a place that holds something of worth, and give a check for the last moment."""

        def require_free(_: Path) -> None:
            if not overwrite and os.access(path, os.F_OK):
                raise InputError(
                    f"“{path}” exists already. Choose another name, or replace it with "
                    "overwrite=True."
                )

        refuse_input(path, self.files.inputs(self.snapshot()))
        if self.files.expected(path) is not None and os.access(path, os.F_OK):
            raise InputError(f"“{path}” is this study’s own file. Choose another name.")
        require_free(path)
        return require_free
