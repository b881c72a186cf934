"""What the rest of the program knows of a learning method.

A method's file defines a subclass of `Method`, and one instance of it called `METHOD`. The command
line's help and the window's start read every such file, and scikit-learn takes over a second to
import. So the file imports NumPy and the learners only inside its functions, and defines its
scikit-learn estimator inside `define_estimator`, which runs on first use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Protocol

from explorer.core.wording import counted, figure
from explorer.learning.methods.settings import (
    DECIDING_CASES,
    GEOMETRIES,
    LANDMARKS,
    MEDIAN,
    PATCHES,
    SEED,
    TRAINING,
    VECTORS,
    Setting,
    Values,
)

if TYPE_CHECKING:
    from explorer.core.arrays import Indices, Mask
    from explorer.core.matrix.protocol import Dissimilarities
    from explorer.core.progress import Progress
    from explorer.data.dataset import Dataset
    from explorer.learning.calibration import Relearn
    from explorer.learning.clusters.clustering import Clustering
    from explorer.learning.clusters.found import Found
    from explorer.learning.editing.weighting import Context
    from explorer.learning.model import Model

_ESTIMATORS: dict[str, type] = {}


@dataclass(frozen=True)
class Task:
    """What the user wants done. Several methods may do the same task."""

    key: str
    """As the command line names it."""
    title: str
    help: str


CLASSIFY = Task(
    "classify",
    "Classify",
    "Learn a few prototypes for each class, placed so as to tell the classes apart. Needs labels.",
)
TYPICAL_CASES = Task(
    "typical",
    "Find typical cases",
    "Spread prototypes over the data so that each object is near one. Needs no labels; with "
    "labels, each prototype takes its objects’ commonest class.",
)
CLUSTERS = Task(
    "clusters",
    "Find clusters",
    "Find groups of any shape, with nothing to tune. Needs no labels; with labels, the clusters "
    "are compared with them.",
)


@dataclass(frozen=True)
class Reference:
    """A published work."""

    cited: str
    """As it stands in a sentence."""
    text: str


RELATIONAL = Reference(
    "Hammer, Mokbel, Schleif and Zhu",
    "Hammer B, Mokbel B, Schleif F-M, Zhu X. Prototype-based classification of dissimilarity data.",
)
TOPOGRAPHIC = Reference(
    "Hammer and Hasenfuss 2010",
    "Hammer B, Hasenfuss A (2010). Topographic mapping of large dissimilarity data sets. "
    "Neural Computation 22(9): 2229–2284.",
)
NYSTROM = Reference(
    "Williams and Seeger 2001",
    "Williams C, Seeger M (2001). Using the Nyström method to speed up kernel machines. "
    "Advances in Neural Information Processing Systems 13: 682–688.",
)


def citation(*works: Reference) -> str:
    """Cite works in brackets, as they stand in a sentence."""
    return f"({'; '.join(work.cited for work in works)})"


class FoundClusters(Protocol):
    """A study's clustering, as a method describes it."""

    @property
    def fitted(self) -> Clustering: ...
    @property
    def clustering(self) -> Clustering: ...
    @property
    def found(self) -> Found | None: ...
    @property
    def singletons(self) -> Mask: ...
    @property
    def unit(self) -> str: ...
    @property
    def used_labels(self) -> bool: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    @property
    def map_title(self) -> str: ...
    @property
    def map_axes(self) -> tuple[int, ...]: ...
    @property
    def before_edits(self) -> FoundClusters | None: ...


def edited_summary(clusters: FoundClusters, before: str) -> str:
    """Describe edited clusters, given the summary of those that were found."""
    return f"{counted(clusters.clustering.count, 'cluster')}, edited by hand from {before}"


@dataclass(frozen=True, eq=False)
class Training:
    """One run of a method, with what it gave."""

    values: Values
    model: Model
    data: Dataset
    clusters: FoundClusters | None = None
    tuned: FoundClusters | None = None
    """The same clustering as it is now."""

    @property
    def prototypes(self) -> str:
        """The number of prototypes, in words."""
        return counted(len(self.model.prototypes), "prototype")

    def objects(self, labelled: bool = False) -> str:
        """Put the number of objects that training saw into words."""
        data = self.data
        seen = data.trainable & (data.classes.codes >= 0) if labelled else data.trainable
        text = counted(int(seen.sum()), "labelled object" if labelled else "object")
        accepted = int((data.trainable & ~seen & (data.training_codes >= 0)).sum())
        return text + f" and {accepted:,} with an accepted suggestion" * bool(accepted)

    @property
    def basis(self) -> str:
        """What the prototypes mix, in words."""
        geometry, features = self.model.geometry, on_features(self.values)
        values = "Euclidean distances between the features" if features else "dissimilarities"
        text = {
            "given": f"the {values} as given",
            "squared": f"the squared {values}",
            "rbf": f"a Gaussian (RBF) kernel of the {values}, of width {figure(geometry.scale)}",
        }[geometry.kind]
        if self.model.learned:
            text = f"a geometry learned from the {values} and the classes"
        count = self.values.get(LANDMARKS.key)
        ignored = self.values.get(PATCHES.key) or (features and geometry.kind == "squared")
        if ignored or not isinstance(count, int) or count >= self.model.n_objects:
            return text
        method = f"the Nyström method {citation(NYSTROM)}"
        return f"{text}, approximated in training from {count:,} landmarks by {method}"

    def majority_classes(self) -> Iterator[str]:
        """Yield the sentence on what the classes had to do with typical cases."""
        if not len(self.model.classes):
            yield "Labels played no part in placing the prototypes."
        else:
            yield (
                "The classes played no part in placing the prototypes; each afterwards took the "
                "commonest class among the objects nearest to it."
            )


def on_features(values: Values) -> bool:
    """Tell whether the settings ask to learn on a table's features, not the dissimilarities."""
    return bool(values.get(VECTORS.key) == VECTORS.on)


def reduced_to_nearest(size: int, noun: str) -> str:
    """Write the sentence on prototypes that were replaced by their nearest objects."""
    cases = (
        f"its nearest {noun}" if size == 1 else f"the even mixture of its {size} nearest {noun}s"
    )
    return f"Each prototype was then replaced by {cases}."


class Method:
    """A way to learn a model. The defaults suit prototypes that cover the data."""

    name: str
    """The name of its estimator in `explorer`, which saved studies hold."""
    key: str
    """As the command line names it."""
    title: str
    model_title: str
    """What the list of models calls one of its own, in a word or two."""
    help: str
    task: Task
    settings: tuple[Setting, ...]
    """Every parameter of its estimator."""
    references: tuple[Reference, ...]
    define_estimator: Callable[[], type]
    in_study: Values = MappingProxyType({})
    """The parameters that the window and the command line always give."""
    shows_graph = False
    """Whether the window joins neighbouring prototypes after training."""
    suits_counted_differences = False
    """Whether the window offers it first for data that count alleles or SNPs."""
    found = "The typical cases are"
    """The words that bring in its `summary` in a report."""

    @property
    def estimator(self) -> type:
        """The scikit-learn class."""
        if self.name not in _ESTIMATORS:
            defined = type(self).define_estimator()
            # Under its public name, which is where pickle looks for it.
            defined.__module__, defined.__qualname__ = "explorer", self.name
            # Two threads may get here at once, and must agree on one class.
            _ESTIMATORS.setdefault(self.name, defined)
        return _ESTIMATORS[self.name]

    def make(self, values: Values) -> Any:
        """Make an unfitted estimator for a study."""
        return self.estimator(**{**values, **self.in_study})

    def completed(self, values: Values) -> Values:
        """Fill in the defaults of the settings that an older study or a subclass lacks."""
        return {setting.key: setting.default for setting in self.settings} | dict(values)

    def sparsity(self, values: Values) -> int | None:
        """Return the most objects that one prototype may mix; None for any number."""
        return 1 if values.get(MEDIAN.key) else values.get(DECIDING_CASES.key)

    def editing(self, values: Values, context: Context) -> Context:
        """Add to a context the rules by which its models are edited, refined and grown."""
        return replace(context, sparsity=self.sparsity(values))

    def tuning(self, values: Values) -> Values:
        """Return the fields of a study's clustering that stay as they are when it is tuned."""
        return {}

    def relearner(self, values: Values, model: Model) -> Relearn:
        """Return a function that trains a like model on fewer objects, for calibration.

        By default, neural gas places as many prototypes, of as many objects each.
        """
        import numpy as np

        from explorer.learning.neural_gas import learn_neural_gas

        def relearn(data: Dissimilarities, codes: Indices, progress: Progress) -> Model:
            return learn_neural_gas(
                data,
                codes,
                model.classes,
                len(model.prototypes),
                np.random.default_rng(0),
                progress,
                kind=model.geometry.kind,
                n_cases=self.sparsity(values),
                median=bool(values.get(MEDIAN.key)),
                as_in_paper=values.get(TRAINING.key) == "paper",
            )

        return relearn

    def summary(self, values: Values, model: Model, clusters: FoundClusters | None) -> str:
        """Describe the model in one line, without a full stop."""
        parts = [counted(len(model.prototypes), "prototype")]
        if values.get(MEDIAN.key):
            parts.append("each a real case")
        elif deciding := values.get(DECIDING_CASES.key):
            parts.append(f"each of at most {counted(deciding, 'deciding case')}")
        geometry = f"geometry “{'Learned' if model.learned else GEOMETRIES[model.geometry.kind]}”"
        parts += ["on the features" if on_features(values) else geometry, *self.variants(values)]
        parts += ["the paper’s training"] * (values.get(TRAINING.key) == "paper")
        if size := values.get(PATCHES.key):
            parts.append(f"by patches of {size:,}")
        return ", ".join(parts)

    def variants(self, values: Values) -> list[str]:
        """List a few words for the summary on each of its own settings that matters."""
        return []

    def paragraph(self, training: Training) -> Iterator[str]:
        """Yield sentences for a paper on how the model was made."""
        raise NotImplementedError


def has_fixed_seed(values: Values) -> bool:
    """Tell whether training again would give the same model."""
    return hasattr(values.get(SEED.key), "__index__")


def shared_sentences(values: Values) -> Iterator[str]:
    """Yield the end of any method's paragraph: its patches and its seed."""
    if size := values.get(PATCHES.key):
        yield (
            f"Training took one pass over the objects in random patches of {size:,}, carrying the "
            "prototypes on as weighted exemplars; the final ones were made from the last patch "
            "and those exemplars."
        )
    if has_fixed_seed(values):
        yield f"The random seed was {values[SEED.key]}."
    elif SEED.key in values:
        yield "The random seed was not recorded."
