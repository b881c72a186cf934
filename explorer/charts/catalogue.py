"""Every figure that a study can show, by key."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from explorer.charts.encoding import encoding_titles, key_named
from explorer.charts.map_chart import map_chart
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.charts.plots.cards import Deck, cards_plot
from explorer.charts.plots.confusion import confusion_plot
from explorer.charts.plots.curves import cost_chart, exemplar_curve_chart
from explorer.charts.plots.dendrogram import DendrogramScene, dendrogram_plot
from explorer.charts.plots.heat_map import heat_map, heat_map_plot, order_titles
from explorer.charts.plots.reliance import reliance_plot
from explorer.charts.plots.roc import roc_chart
from explorer.charts.plots.sigma import sigma_plot
from explorer.charts.plots.spanning_tree import SpanningScene, spanning_plot, studied_tree
from explorer.charts.plots.state_sequences import has_states, state_sequences_plot
from explorer.charts.plots.trait_map import trait_map_plot
from explorer.charts.plots.trees import TreeStyle
from explorer.charts.sheets.evaluation import without_edits
from explorer.core.chart import Bounds, Plot, fixed_plot
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, Outcome
from explorer.study.classifier_map import chosen_plane
from explorer.study.comparison import Selection
from explorer.study.document import Document
from explorer.study.levels import counts_along_sigma
from explorer.study.map_cache import FIRST_MAP
from explorer.study.new_cases import NewCases
from explorer.study.readout import Readout
from explorer.study.scorecard import check_result
from explorer.study.state import State
from explorer.study.teaching import SuggestedLabels
from explorer.study.trained import TrainedModel
from explorer.study.trees import Hierarchy, hierarchy_of
from explorer.study.types import Type, types_of


@dataclass(frozen=True, eq=False)
class Showing:
    """A study at one moment, and how it is looked at. A background job may read it."""

    state: State
    data: Dataset
    readout: Readout | None = None
    map_kind: str = FIRST_MAP
    map_axes: tuple[int, int] = (0, 1)
    style: MapStyle = field(default_factory=MapStyle)
    selection: Selection = field(default_factory=Selection)
    """Its `exemplar_count` is the K of the cards."""
    map_zoom: Bounds | None = None
    heat_order: str | None = None
    """A key of `order_titles`; None for the first."""
    heat_zoom: Bounds | None = None
    outcome: int = 0
    """Which model of the cross-validation the confusion matrix is of."""
    cases: NewCases | None = None
    reliance_class: str | None = None
    """The class whose ranking of columns is drawn; None for that of the whole model."""
    classifier: TrainedModel | None = None
    """The model that lays out the classifier's map, from `Study.classifier_of`."""
    trees: TreeStyle = field(default_factory=TreeStyle)
    suggested: SuggestedLabels | None = None
    """The suggestions that the map shows, besides the accepted ones."""

    @property
    def check_result(self) -> CrossValidation | None:
        """Return the model's verdicts on its check set, if it has any that are not hidden."""
        state, readout = self.state, self.readout
        if not (readout and state.trained and state.is_checked(state.trained)) or state.hides_check:
            return None
        return check_result(readout, state.trained.title + " as edited" * state.trained.by_hand)

    @property
    def has_traits(self) -> bool:
        """Whether there are types or classes, and anything that could set them apart."""
        data = self.data
        return bool((self.readout or data.classes.names) and (data.objects or data.metadata))

    @cached_property
    def types(self) -> tuple[Type, ...]:
        """The model's prototypes or clusters with their traits; without a model, the classes."""
        return types_of(self.data, self.readout)

    def scene(self, progress: Progress = silent) -> MapScene:
        """Return what the map shows, computing the map if it is not cached."""
        plane = chosen_plane(self.state, self.classifier, self.map_kind, self.map_axes, progress)
        stale = not self.state.map_cache.is_of(self.data)
        return MapScene(
            self.data, plane, self.readout, self.style, self.cases, stale, suggested=self.suggested
        )

    def hierarchy(self, progress: Progress = silent) -> Hierarchy:
        """Return the tree that the dendrogram shows."""
        clusters = self.readout.clusters if self.readout else None
        return hierarchy_of(self.data, clusters, self.trees.linkage, progress)


def showing_of(study: Document) -> Showing:
    """Take a study as it is now, for its figures and tables.

    An export shows the results on the check set, so the study stops hiding them.

    Parameters
    ----------
    study : Study
        The study to show.

    Returns
    -------
    Showing
        Its data, current model and chosen map.
    """
    study.show_check()
    classifier = study.classifier_of(study.state)
    return Showing(study.state, study.data, study.readout, *study.map_choice, classifier=classifier)


def _map(showing: Showing, progress: Progress) -> Plot:
    return fixed_plot(map_chart(showing.scene(progress), showing.selection, showing.map_zoom))


def _cards(showing: Showing, progress: Progress, deciding: bool = False) -> Plot:
    assert showing.readout
    return cards_plot(Deck(showing.readout, showing.selection, progress, showing.types, deciding))


def _traits(showing: Showing, progress: Progress) -> Plot:
    if not (readout := showing.readout):
        return trait_map_plot(showing.types, "class")
    return trait_map_plot([showing.types[at] for at in readout.by_class], readout.noun)


def _heat_map(showing: Showing, progress: Progress) -> Plot:
    orders = order_titles(showing.data, showing.readout)
    by = showing.heat_order or next(iter(orders))
    if by not in orders:
        raise InputError(f"This heat map has no order “{by}”. Choose from: {', '.join(orders)}.")
    heat = heat_map(showing.data, showing.readout, showing.state.map_cache, by, progress)
    return heat_map_plot(heat, showing.heat_zoom)


def _dendrogram(showing: Showing, progress: Progress) -> Plot:
    data, readout = showing.data, showing.readout
    scene = DendrogramScene(data, readout, showing.hierarchy(progress), showing.trees)
    return dendrogram_plot(scene, showing.selection.objects_in(readout))


def _spanning_tree(showing: Showing, progress: Progress) -> Plot:
    data, readout, style = showing.data, showing.readout, showing.trees
    scene = SpanningScene(data, readout, studied_tree(data, style, progress), style)
    return spanning_plot(scene, showing.selection.objects_in(readout))


def _confusion(showing: Showing, progress: Progress) -> Plot:
    evidence = showing.state.latest(CrossValidation)
    assert evidence
    result = without_edits(showing.state, evidence).result
    outcomes = result.outcomes
    if not 0 <= showing.outcome < len(outcomes):
        raise InputError(f"Choose an evaluated model from 0 to {len(outcomes) - 1}.")
    return confusion_plot(result, outcomes[showing.outcome])


def _with_roc(showing: Showing) -> tuple[CrossValidation, Outcome] | None:
    evidence = showing.state.latest(CrossValidation)
    outcome = evidence and roc_outcome(evidence.result, showing.outcome)
    return (evidence.result, outcome) if evidence and outcome else None


def roc_outcome(result: CrossValidation, place: int) -> Outcome | None:
    """Choose the model whose ROC curve is shown: the chosen one, or for a baseline the first."""
    candidates = (*result.outcomes[place : place + 1], result.outcomes[0])
    return next(filter(result.has_roc, candidates), None)


def _roc(showing: Showing, progress: Progress) -> Plot:
    shown = _with_roc(showing)
    assert shown
    return replace(fixed_plot(roc_chart(*shown)), height_for=lambda width: width)


def _check_confusion(showing: Showing, progress: Progress) -> Plot:
    result = showing.check_result
    assert result
    return confusion_plot(result, result.outcomes[0])


def _against_k(showing: Showing, progress: Progress) -> Plot:
    evidence = showing.state.latest(ExemplarCurve)
    assert evidence
    return fixed_plot(exemplar_curve_chart(evidence.result))


def _reliance(showing: Showing, progress: Progress) -> Plot:
    evidence = showing.state.latest(Reliance)
    assert evidence
    return reliance_plot(evidence.result, showing.reliance_class)


def _sigma(showing: Showing, progress: Progress) -> Plot:
    clusters = showing.readout.clusters if showing.readout else None
    assert clusters and clusters.found and clusters.fitted.sphere
    sphere = clusters.fitted.sphere
    share, count = sphere.outlier_share, clusters.fitted.count
    counts = counts_along_sigma(clusters.found, share, progress)
    return sigma_plot(clusters.found, sphere.sigma, share, count, counts)


def _cost(showing: Showing, progress: Progress) -> Plot:
    assert showing.readout
    return fixed_plot(cost_chart(showing.readout.model.costs))


@dataclass(frozen=True)
class _Entry:
    title: str
    make: Callable[[Showing, Progress], Plot]
    offered: Callable[[Showing], object] = lambda showing: True
    remedy: str = ""


ALIASES = {"cards": "exemplars"}
_COLOURED = ("map", "spanning-tree")
_PLOTS = {
    "map": _Entry("Map", _map),
    "exemplars": _Entry("Cards of the types", _cards, lambda s: s.readout, "Train a model"),
    "deciding-cases": _Entry(
        "Deciding cases",
        partial(_cards, deciding=True),
        lambda s: s.readout and s.state.trained and s.state.trained.sparsity,
        "Train a model with deciding cases",
    ),
    "traits": _Entry(
        "Distinctive columns by type",
        _traits,
        lambda s: s.has_traits,
        "Train a model on objects that have columns or metadata",
    ),
    "states": _Entry(
        "State sequences",
        lambda showing, progress: state_sequences_plot(showing.data, showing.readout),
        lambda s: has_states(s.data),
        "Open state sequences",
    ),
    "heat-map": _Entry("Heat map", _heat_map),
    "dendrogram": _Entry("Dendrogram", _dendrogram),
    "spanning-tree": _Entry("Minimum spanning tree", _spanning_tree),
    "confusion": _Entry(
        "Confusion matrix", _confusion, lambda s: s.state.latest(CrossValidation), "Evaluate"
    ),
    "roc": _Entry("ROC curve", _roc, _with_roc, "Evaluate a model of two classes"),
    "check-confusion": _Entry(
        "Confusion on the check set",
        _check_confusion,
        lambda s: s.check_result,
        "Set aside a check set and train",
    ),
    "against-k": _Entry(
        "Accuracy against K",
        _against_k,
        lambda s: s.state.latest(ExemplarCurve),
        "Measure the accuracy against K",
    ),
    "reliance": _Entry(
        "What the model relies on",
        _reliance,
        lambda s: s.state.latest(Reliance),
        "Rank what the model relies on",
    ),
    "sigma": _Entry(
        "Sigma curve",
        _sigma,
        lambda s: s.readout and s.readout.can_be_tuned,
        "Find clusters",
    ),
    "cost": _Entry(
        "Cost curve",
        _cost,
        lambda s: s.readout and len(s.readout.model.costs) > 1,
        "Train a classifier or find typical cases",
    ),
}


def plot_titles(showing: Showing) -> dict[str, str]:
    """List the figures that a study can show.

    Parameters
    ----------
    showing : Showing
        The study, from `showing_of`.

    Returns
    -------
    dict of str to str
        Each figure's title, by its key.
    """
    return {key: entry.title for key, entry in _PLOTS.items() if entry.offered(showing)}


def coloured_map_titles(showing: Showing) -> dict[str, str]:
    """List the map in each of its colourings, so that panels of one figure can differ."""
    colourings = encoding_titles(showing.data, showing.readout)
    return {f"map:{key}": f"Map by {title}" for key, title in colourings.items()}


def plot_of(key: str, showing: Showing, progress: Progress = silent) -> Plot:
    """Make one of a study's figures.

    Parameters
    ----------
    key : str
        A key of `plot_titles`, such as "map". The map and the spanning tree take a colouring after
        a colon, as in "map:pH".
    showing : Showing
        The study, from `showing_of`.
    progress : callable, optional
        Called with each step of the work. It may raise `Cancelled`.

    Returns
    -------
    Plot
        The figure, for `save_figure` or `figure_bytes`.

    Raises
    ------
    InputError
        If the study has no such figure.
    """
    plain, _, wanted = key.partition(":")
    if wanted and plain in _COLOURED:
        colours = key_named(wanted, showing.data, showing.readout) or ""
        titles = encoding_titles(showing.data, showing.readout)
        recoloured = replace(
            showing,
            style=replace(showing.style, colour_by=colours, marker_by=None),
            trees=replace(showing.trees, colour_by=colours),
        )
        plot = plot_of(plain, recoloured, progress)
        return replace(plot, title=f"{plot.title} by {titles.get(colours, wanted)}")
    key = ALIASES.get(key, key)
    if key not in _PLOTS:
        keys = ", ".join(plot_titles(showing))
        raise InputError(f"There is no figure “{key}”. This study has: {keys}.")
    entry = _PLOTS[key]
    if not entry.offered(showing):
        raise InputError(f"This study has no figure “{key}” yet. {entry.remedy} first.")
    return replace(entry.make(showing, progress), key=key, title=entry.title)
