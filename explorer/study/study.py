"""The study: data with its models, maps and history, for the window and scripts alike."""

from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import amount, counted
from explorer.data.dataset import Dataset
from explorer.data.new_cases.arrival import Holds
from explorer.learning.clusters.clustering import SigmaSource
from explorer.learning.clusters.evidence import ClusterEvidence
from explorer.learning.health import Health, health_of, nearest_neighbour_accuracy
from explorer.learning.maps.projection import CLASSIFIER, project
from explorer.learning.novelty import checked_strictness
from explorer.study.added_objects import AddingObjects
from explorer.study.cluster_editing import ClusterEditing
from explorer.study.cluster_evidence import evidence_for
from explorer.study.clusters import Clusters
from explorer.study.data_edits import active_part, before_cleaning
from explorer.study.document import Draft, Snapshot
from explorer.study.handing_over import HandingOver
from explorer.study.history import History
from explorer.study.levels import supported_levels
from explorer.study.model_view import ModelView
from explorer.study.new_cases import NewCases, needed_objects
from explorer.study.sample_sheet import poorly_measured, shortfall
from explorer.study.state import State
from explorer.study.suggestions import Reviewing
from explorer.study.teaching import Teaching
from explorer.study.trained import ClusterFinder, Learner, TrainedModel, parent_of
from explorer.study.training import find_clusters, learn_prototypes, named_clusters, read_clusters
from explorer.study.types import Type, types_of

if TYPE_CHECKING:
    from explorer.study.archive.saving import StudyFiles


def _clusters_of(state: State) -> Clusters:
    if state.trained is None or state.trained.clusters is None:
        raise InputError("The current model is no clustering. Find clusters first.")
    return state.trained.clusters


class Study(Reviewing, HandingOver, AddingObjects, ClusterEditing, Teaching):
    """Data with its models, maps, edits and undo history.

    Each edit is one undo step. Prototypes count from 0, and objects are given by number or by name.
    Long work comes in two halves, such as `learn` and `add_model`: the first changes nothing, so it
    may run in a background thread while the study is in use.

    Parameters
    ----------
    data : Dataset
        What `explorer.load` returns.
    exclude_poor : bool, optional
        Whether isolates with few called loci are excluded, as a first step that can be undone.
        By default they are, unless most would go: then all are kept, with a note.

    Attributes
    ----------
    history : History
        Every step, also those that were undone.
    map_choice : tuple
        The current map's kind and its two axes.
    opening_note : str
        What a new study did about poorly measured objects, if it had any.
    keeps_poor : bool
        Whether it kept them only because most are such. `exclude_poorly_measured` excludes them.

    Raises
    ------
    InputError
        If `data` is no dataset.
    """

    def __init__(self, data: Dataset, exclude_poor: bool | None = None) -> None:
        super().__init__(data)
        self.opening_note, self.keeps_poor = "", False
        poor = None if exclude_poor is False else poorly_measured(data)
        if poor is None or not poor.excluded_at_start:
            return
        left = len(data) - len(poor.objects)
        self.keeps_poor = not exclude_poor and left < max(len(poor.objects), 2)
        if not self.keeps_poor:
            self.exclude_poorly_measured()
        done = (
            "So few others are left that all were kept."
            if self.keeps_poor
            else "The study excludes them."
        )
        self.opening_note = f"{shortfall(data, poor)} {done}"

    @classmethod
    def open(
        cls,
        path: str | PathLike[str],
        progress: Progress = silent,
        *,
        matrix: str | PathLike[str] | None = None,
    ) -> Self:
        """Open a saved study with its whole history.

        Parameters
        ----------
        path : str or path-like
            The study's file.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        matrix : str or path-like, optional
            The new place of the matrix file that the study links to.

        Returns
        -------
        Study
            The study as it was saved.

        Raises
        ------
        MatrixMoved
            If a linked matrix is not found.
        InputError
            If the file is damaged or is no study.
        """
        from explorer.study.archive.saving import StudyFiles

        files = StudyFiles()
        study = cls.of(files.read(Path(path), progress, Path(matrix) if matrix else None))
        study.files = files
        return study

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        """Make a study from a snapshot.

        Parameters
        ----------
        snapshot : Snapshot
            What `snapshot` returned.

        Returns
        -------
        Study
            A study with that history and map.
        """
        study = cls(snapshot.entries[0].state.base, exclude_poor=False)
        study.history = History(snapshot.entries, snapshot.place, snapshot.replaced)
        study.map_choice, study.kept_cases = snapshot.map_choice, snapshot.cases
        return study

    @cached_property
    def files(self) -> "StudyFiles":
        """The files that the study has opened or saved."""
        from explorer.study.archive.saving import StudyFiles

        return StudyFiles()

    def save(
        self,
        path: str | PathLike[str],
        progress: Progress = silent,
        *,
        link: bool = False,
        overwrite: bool = False,
    ) -> None:
        """Save the study as one file. An earlier file stays whole until the new one is.

        Parameters
        ----------
        path : str or path-like
            Where to save.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        link : bool
            Refer to a large matrix's .npy file instead of holding a copy.
        overwrite : bool
            Replace the file even if something else has changed it.

        Raises
        ------
        StudyChanged
            If the file has changed since this study opened or saved it.
        InputError
            If the file cannot be written, or the data was read from it.
        """
        self.files.write(self.snapshot(), Path(path), progress, link=link, overwrite=overwrite)

    @property
    def model(self) -> ModelView | None:
        """The current model, or None before any training."""
        trained, readout = self.state.trained, self.readout
        return ModelView(trained, readout) if trained and readout else None

    def train(
        self, estimator: Learner, progress: Progress = silent, on_map: bool = False
    ) -> ModelView:
        """Train a model and make it the current one.

        Parameters
        ----------
        estimator : estimator
            The method and its settings. It stays unfitted itself.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        on_map : bool
            Cluster the distances on the current map instead of the true dissimilarities.

        Returns
        -------
        ModelView
            The new `model`.

        Raises
        ------
        InputError
            If the estimator's settings do not suit the data.
        """
        self.add_model(self.learn(estimator, progress, on_map))
        assert self.model
        return self.model

    def learn(self, estimator: Learner, progress: Progress = silent, on_map: bool = False) -> Draft:
        """Train a model for `add_model`, without changing the study.

        Parameters
        ----------
        estimator : estimator
            The method and its settings. It stays unfitted itself.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        on_map : bool
            Cluster the distances on the current map instead of the true dissimilarities.

        Returns
        -------
        Draft
            The trained model.
        """
        state = self.state
        data = self.data_of(state)
        if on_map and not isinstance(estimator, ClusterFinder):
            raise InputError("Only a clustering can be found on the map. Train without on_map.")
        if isinstance(estimator, ClusterFinder):
            if on_map and self.map_choice[0] == CLASSIFIER and self.classifier_of(state):
                raise InputError(
                    "The classifier’s map was laid out from the classes, so clusters on it would "
                    "only repeat them. Choose another map, or cluster the true dissimilarities."
                )
            plane = self.plane_of(state, within(progress, 0, 0)) if on_map else None
            readout = find_clusters(data, estimator, plane, progress)
        else:
            readout = learn_prototypes(data, estimator, progress)
        method, settings = type(estimator).__name__, MappingProxyType(estimator.get_params())
        trained = TrainedModel(
            *(readout.model, method, settings, state.base, state.edits, readout.clusters),
            parent=parent_of(estimator),
        )
        return Draft(state, trained, readout)

    def add_model(self, draft: Draft) -> None:
        """Add a trained model and make it current. Earlier models stay, with their edits.

        Parameters
        ----------
        draft : Draft
            What `learn` returned.

        Raises
        ------
        InputError
            If the objects or their measure have changed since.
        """
        trained = draft.trained
        if trained.base.dissimilarities is not self.state.base.dissimilarities:
            raise InputError(
                "The objects or their measure have changed since this model was learned. Train "
                "again."
            )
        self.remember(draft.readout)
        models = (*self.state.models, trained)
        text = f"Train model {len(models)}: {counted(len(trained.model.prototypes), trained.noun)}"
        self.history.push(text, replace(self.state, models=models, current=len(models) - 1))

    def use_model(self, index: int) -> None:
        """Make another of the study's models the current one.

        Parameters
        ----------
        index : int
            The model, counted from 0 in the order of training.

        Raises
        ------
        InputError
            If there is no such model.
        """
        count = len(self.state.models)
        if not 0 <= index < count:
            raise InputError(f"There is no model {index}: this study has {count}, counted from 0.")
        if index != self.state.current:
            self.history.push_or_amend(
                f"Switch to model {index + 1}", replace(self.state, current=index)
            )

    def tune(self, sigma: float | None = None, outlier_share: float | None = None) -> None:
        """Give the current clustering another sigma or share of outliers.

        Clusters that were found without contours are replaced by those of support vector
        clustering, at the recommended value of any setting that is not given.

        Parameters
        ----------
        sigma : float or None
            The kernel's width; None keeps the present one.
        outlier_share : float or None
            The share of objects that may lie outside all clusters; None keeps the present one.

        Raises
        ------
        InputError
            If the current model is no clustering.
        """
        self.adopt_tuned(self.tuned(sigma, outlier_share))

    def tuned(
        self,
        sigma: float | None,
        outlier_share: float | None,
        source: SigmaSource = "hand",
        progress: Progress = silent,
    ) -> Draft:
        """Tune the current clustering for `adopt_tuned`, without changing the study.

        Parameters
        ----------
        sigma : float or None
            The kernel's width; None keeps the present one.
        outlier_share : float or None
            The share of objects that may lie outside all clusters; None keeps the present one.
        source : {"auto", "criterion", "grid", "hand"}
            How sigma was chosen, for the report.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        Draft
            The tuned model, whose clusters keep the names that the user gave.
        """
        state = self.state
        codes = self.data_of(state).classes.codes
        tuned = _clusters_of(state).tuned(sigma, outlier_share, source, codes, progress)
        return self._with_clusters(state, tuned)

    def choose_level(self, n_clusters: int | None = None) -> None:
        """Merge or divide the current clusters to another of their nested levels.

        Parameters
        ----------
        n_clusters : int or None
            The level's number of clusters; None is the recommended level.

        Raises
        ------
        InputError
            If the current model is no clustering, or has no such level.
        """
        self.adopt_tuned(self.at_level(n_clusters))

    def supported_levels(self) -> tuple[int, ...]:
        """List the current clustering's well-supported levels, for `choose_level`.

        Returns
        -------
        tuple of int
            Their numbers of clusters, ascending. In each, a gap or a valley of density parts every
            cluster from the others. The recommended level need not be among them.
        """
        found = _clusters_of(self.state).found
        return supported_levels(found) if found else ()

    def at_level(self, n_clusters: int | None = None) -> Draft:
        """Prepare another level for `adopt_tuned`, without changing the study.

        Parameters
        ----------
        n_clusters : int or None
            The level's number of clusters; None is the recommended level.

        Returns
        -------
        Draft
            The model at that level, whose clusters keep the names that the user gave.
        """
        state = self.state
        return self._with_clusters(state, _clusters_of(state).at_level(n_clusters))

    def group_within(self, threshold: float) -> None:
        """Cut the tree of the current hierarchical clustering at another threshold.

        Parameters
        ----------
        threshold : float
            Groups merge up to and including this dissimilarity.

        Raises
        ------
        InputError
            If the current model takes no threshold, or no two objects are so near.
        """
        self.adopt_tuned(self.grouped_within(threshold))

    def grouped_within(self, threshold: float) -> Draft:
        """Prepare another threshold for `adopt_tuned`, without changing the study.

        Parameters
        ----------
        threshold : float
            Groups merge up to and including this dissimilarity.

        Returns
        -------
        Draft
            The model at that threshold, whose clusters keep the names that the user gave.
        """
        state = self.state
        return self._with_clusters(state, _clusters_of(state).within(threshold))

    def _with_clusters(self, state: State, clusters: Clusters) -> Draft:
        found = clusters.found
        assert state.trained and found
        past = (entry.state.trained for entry in self.history.entries[: self.history.place + 1])
        steps = [t for t in past if t and t.clusters and found.is_same_run(t.clusters.found)]
        readout = read_clusters(self.data_of(state), clusters, named_clusters(steps))
        trained = replace(state.trained, model=readout.model, clusters=clusters)
        if found.linkage:
            # Its settings say where the tree is cut, so that they would make it again.
            count = clusters.fitted.count if clusters.threshold is None else None
            cut = {"threshold": clusters.threshold, "n_clusters": count}
            trained = replace(trained, settings=MappingProxyType({**trained.settings, **cut}))
        return Draft(state, trained, readout)

    def adopt_tuned(self, draft: Draft) -> None:
        """Put a tuned clustering in place of the current one, or beside one that was edited.

        Parameters
        ----------
        draft : Draft
            What `tuned` or `at_level` returned.

        Raises
        ------
        InputError
            If the model or the data have changed since.
        """
        self._require_unchanged(draft, "Tune the clusters again.")
        self.remember(draft.readout)
        text = f"Tune to {counted(len(draft.trained.model.prototypes), 'cluster')}"
        if (clusters := draft.trained.clusters) and clusters.threshold is not None:
            text = f"Group within {amount(clusters.threshold, clusters.unit)}"
        state = self.state
        if state.trained and state.trained.by_hand:
            # Edits belong to the clusters that they were made on, so those stay as a model.
            models = (*state.models, replace(draft.trained, by_hand=False))
            state = replace(state, models=models, current=len(models) - 1)
            self.history.push(f"{text}, as model {len(models)}", state)
        else:
            self.history.push(text, state.with_trained(draft.trained))

    def needed_objects(self) -> Indices:
        """List the objects that the current model compares a new case with.

        Returns
        -------
        ndarray of int
            Their numbers, ascending.

        Raises
        ------
        InputError
            If there is no model, or it was found on a map.
        """
        return needed_objects(self.state)

    def classify(
        self, source: Any, progress: Progress = silent, *, holds: Holds | None = None
    ) -> NewCases:
        """Classify new cases with the current model.

        Parameters
        ----------
        source : path, list, array or data frame
            Raw objects, or their dissimilarities to the study's objects; or `kept_cases`.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        holds : {"objects", "dissimilarities", "similarities"}, optional
            What the source holds, where that is ambiguous.

        Returns
        -------
        NewCases
            Each case's class, confidence and nearest known objects.

        Raises
        ------
        ChoiceNeeded
            If the source is ambiguous and `holds` is not given.
        InputError
            If there is no model, or the cases do not fit the study's data.
        """
        from explorer.study.classifying import classify

        state = self.state
        needed_objects(state)
        readout = self.readout_of(state, within(progress, 0, 0))
        assert readout
        return classify(state, readout, source, holds, progress)

    @property
    def strictness(self) -> float:
        """The share of ordinary new cases that may be flagged as unlike anything."""
        return self.state.strictness

    def set_strictness(self, share: float) -> None:
        """Choose how readily new cases are flagged as unlike anything. No model is trained again.

        Parameters
        ----------
        share : float
            The share of ordinary cases that may be flagged, from 0.001 to 0.5; at first 0.05. A
            larger one catches more cases of unknown classes.

        Raises
        ------
        InputError
            If the share is out of range.
        """
        if (share := checked_strictness(share)) != self.strictness:
            text = f"Flag up to {100 * share:g}% of ordinary cases"
            self.history.push(text, replace(self.state, strictness=share))

    def types(self) -> tuple[Type, ...]:
        """Describe what sets each prototype or cluster apart; without a model, each class.

        Returns
        -------
        tuple of Type
            In the model's order, each with its members, traits and a suggested name.
        """
        return types_of(self.data, self.readout)

    def cluster_evidence(self, progress: Progress = silent) -> ClusterEvidence:
        """Find out how real the current clusters are.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        ClusterEvidence
            Each cluster's `separation` from the others, and its `stability` in subsamples.
        """
        state = self.state
        if state.trained is None or state.trained.clusters is None:
            raise InputError("The current model is no clustering. Find clusters first.")
        return evidence_for(self.data_of(state), state.trained.clusters, progress)

    def health(self, progress: Progress = silent) -> Health:
        """Examine the matrix: eigenvalues, triangles, duplicates and nearest neighbours.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        Health
            The findings on the objects that are studied.
        """
        state = self.state
        data, mapping = self.data_of(state), within(progress, 0, 0.5)
        part = active_part(data)
        if state.map_cache.is_of(data):
            pcoa = state.map_cache.projection("pcoa", mapping)
        else:
            pcoa = project("pcoa", part.dissimilarities, mapping)
        health = health_of(part, pcoa, within(progress, 0.5, 0.8))
        if original := before_cleaning(data):
            accuracy = nearest_neighbour_accuracy(active_part(original), within(progress, 0.8, 1))
            health = replace(health, original_accuracy=accuracy)
        return health
