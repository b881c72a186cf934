"""Relational GLVQ and its variants: the classifier."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.learning.methods import neural_gas
from explorer.learning.methods.method import (
    CLASSIFY,
    NYSTROM,
    RELATIONAL,
    Method,
    Reference,
    Training,
    citation,
    on_features,
    reduced_to_nearest,
)
from explorer.learning.methods.settings import (
    CLASS_WEIGHT,
    DECIDING_CASES,
    GEOMETRIES,
    GEOMETRY_EXPLANATION,
    LANDMARKS,
    MEDIAN,
    PATCHES,
    SEED,
    TRAINING,
    VECTORS,
    Options,
    PerClass,
    Switch,
    Values,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from explorer.core.arrays import Indices
    from explorer.core.matrix.protocol import Dissimilarities
    from explorer.data.dataset import Dataset
    from explorer.learning.calibration import Relearn
    from explorer.learning.classifier import Trainer
    from explorer.learning.editing.weighting import Context
    from explorer.learning.geometry import Measures
    from explorer.learning.model import Model

_GUIDES_A_CLASS = 3
_SHARED_WITH_GAS = ("random_state", "median", "metric", "n_exemplars")

_GLVQ = Reference(
    "Sato and Yamada 1996",
    "Sato A, Yamada K (1996). Generalized learning vector quantization. Advances in Neural "
    "Information Processing Systems 8: 423–429.",
)
_SOFT = Reference(
    "Seo and Obermayer 2003",
    "Seo S, Obermayer K (2003). Soft learning vector quantization. Neural Computation 15(7): "
    "1589–1604.",
)
PER_CLASS = PerClass(
    "prototypes_per_class",
    "auto",
    "Per class",
    "--per-class",
    "Prototypes for each class. More can follow a varied class better; fewer are easier to read. "
    "Automatic tries several and keeps the fewest that do well.",
    advanced=False,
    most=100,
    unset="Automatic",
)
_RULE = Options(
    "exemplar_rule",
    "optimised",
    "Chosen as",
    "--exemplar-rule",
    "How deciding cases are chosen: to classify well, or simply as the prototype’s nearest "
    "objects.",
    applies=lambda values: values["n_exemplars"] and not values["median"],
    choices={"optimised": "Optimised", "nearest": "Nearest"},
)
_GEOMETRY = Options(
    "geometry",
    "auto",
    "Geometry",
    "--geometry",
    GEOMETRY_EXPLANATION,
    applies=lambda values: not on_features(values),
    otherwise="squared",
    choices={"auto": GEOMETRIES["auto"], "learned": "Learned"} | GEOMETRIES,
)
OWN_MEASURE = Switch(
    "own_measure",
    False,
    "Own measure only",
    "--own-measure",
    "Unless you chose the measure yourself, training also weighs other measures of your objects, "
    "and new cases must then come as objects too. Keep to the study’s own measure if they will "
    "come as dissimilarities.",
    applies=lambda values: _learns_geometry(values),
    needs_alternatives=True,
)
_COST = Options(
    "cost",
    "glvq",
    "Cost",
    "--cost",
    "What training improves: each object’s lead over its best rival (GLVQ), or the likelihood of "
    "its class (robust soft LVQ).",
    applies=lambda values: values["training"] == "batch",
    choices={"glvq": "GLVQ", "soft": "Soft LVQ"},
)


def _learns_geometry(values: Values) -> bool:
    """Tell whether these settings let training try a learned geometry of the dissimilarities."""
    automatic = values["geometry"] == "auto" and values["training"] != "paper"
    plain = on_features(values) or values["patch_size"] is not None
    return not plain and (automatic or values["geometry"] == "learned")


def _define_estimator() -> type:
    import numpy as np

    from explorer.core.matrix import limits
    from explorer.learning.class_weights import read_class_weight, weighed
    from explorer.learning.classifier import learn_classifier
    from explorer.learning.estimators.inputs import (
        counts_per_class,
        drawn_seed,
        for_data,
        objects_per_prototype,
        require_one_of,
    )
    from explorer.learning.estimators.patchwise import PatchEstimator
    from explorer.learning.estimators.relational import has_feature_space

    class RelationalGLVQ(PatchEstimator):
        """A classifier made of a few prototypes a class, learned from dissimilarities alone.

        Relational generalised learning vector quantisation [1]_ [2]_.

        Parameters
        ----------
        prototypes_per_class : int, "auto", mapping or sequence, default="auto"
            A mapping {class: count} gives one prototype to each class that it does not name. A
            sequence follows the order of `classes_`. No class gets more prototypes than objects.
        n_exemplars : int or None, default=None
            Reduce each prototype to at most this many objects, its deciding cases.
        exemplar_rule : {"optimised", "nearest"}, default="optimised"
            Choose those objects to classify well, or take the nearest as the paper does.
        geometry : {"auto", "learned", "given", "squared", "rbf"}, default="auto"
            What the prototypes mix: points that are learned from the classes, `D`, `D**2` or
            `1 - exp(-D**2 / (2 * sigma**2))`. "auto" takes the learned geometry unless a plain one
            does better on held-out objects. For a kernel or plain vectors, it is "squared".
        n_landmarks : int, "auto" or None, default="auto"
            Train and predict from the columns of this many training objects alone. None is exact.
            So is "auto", unless the data has landmarks or its pairs are too dear to measure.
        random_state : int, RandomState or None, default=0
            Draws the start, the validation folds and the landmarks.
        median : bool, default=False
            Each prototype is one real object.
        cost : {"glvq", "soft"}, default="glvq"
            The relative margin, or the likelihood of robust soft LVQ [3]_.
        training : {"batch", "paper"}, default="batch"
            Steps on all objects at once, or the paper's stochastic steps from a random start.
            With "paper", the geometry "auto" is `D` as given.
        metric : {"precomputed", "kernel", "euclidean"}, default="precomputed"
            `X` holds dissimilarities, a kernel matrix or plain vectors.
        patch_size : int or None, default=None
            Learn in one pass, from so many objects at a time, in constant memory. Patches use
            true entries, never landmarks.
        own_measure : bool, default=False
            In a study of raw objects whose measure you did not name, a learned geometry also weighs
            other measures, and new cases must then be raw objects too. True keeps to the study's
            own measure. `fit` has no other.
        class_weights : mapping, "balanced" or None, default=None
            {class: weight} makes a miss of that class count so many times; other classes count
            once. It moves the borders between the classes, and leaves the prototypes as they are.
            "balanced" makes each class as a whole count alike.

        Attributes
        ----------
        model_ : Model
            The trained prototypes, as a frozen value.
        classes_ : ndarray of shape (n_classes,)
            The classes seen in training.
        prototype_labels_ : ndarray of shape (n_prototypes,)
            Each prototype's class.
        coefficients_ : ndarray of shape (n_prototypes, n_objects)
            Each prototype's weights on the training objects.
        prototypes_ : ndarray of shape (n_prototypes, n_features)
            With metric="euclidean", each prototype's weighted mean of the vectors.

        References
        ----------
        .. [1] Hammer B, Mokbel B, Schleif F-M, Zhu X. Prototype-based classification of
           dissimilarity data.
        .. [2] Sato A, Yamada K (1996). Generalized learning vector quantization. Advances in
           Neural Information Processing Systems 8: 423–429.
        .. [3] Seo S, Obermayer K (2003). Soft learning vector quantization. Neural Computation
           15(7): 1589–1604.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import RelationalGLVQ
        >>> x = np.array([0.0, 1, 2, 10, 11, 12])
        >>> glvq = RelationalGLVQ().fit(abs(x[:, None] - x), list("aaabbb"))
        >>> glvq.predict([abs(9 - x)]).tolist()
        ['b']
        >>> (glvq.decision_function([abs(1 - x), abs(9 - x)]) > 0).tolist()
        [False, True]
        """

        def __init__(
            self,
            prototypes_per_class: int | str | Mapping[Any, int] | Sequence[int] = "auto",
            n_exemplars: int | None = None,
            exemplar_rule: str = "optimised",
            geometry: str = "auto",
            n_landmarks: int | str | None = "auto",
            random_state: Any = 0,
            median: bool = False,
            cost: str = "glvq",
            training: str = "batch",
            metric: str = "precomputed",
            patch_size: int | None = None,
            own_measure: bool = False,
            class_weights: Mapping[Any, float] | str | None = None,
        ) -> None:
            self.prototypes_per_class = prototypes_per_class
            self.n_exemplars = n_exemplars
            self.exemplar_rule = exemplar_rule
            self.geometry = geometry
            self.n_landmarks = n_landmarks
            self.random_state = random_state
            self.median = median
            self.cost = cost
            self.training = training
            self.metric = metric
            self.patch_size = patch_size
            self.own_measure = own_measure
            self.class_weights = class_weights

        @property
        def weighs_measures(self) -> bool:
            """Whether `learn` has a use for alternative measures."""
            return _learns_geometry(self.get_params()) and not self.own_measure

        def learn(
            self,
            dissimilarities: Dissimilarities,
            codes: Indices,
            classes: NDArray[Any],
            groups: Indices | None = None,
            progress: Progress = silent,
            alternatives: Measures | None = None,
        ) -> Model:
            require_one_of("exemplar_rule", self.exemplar_rule, "optimised", "nearest")
            require_one_of("cost", self.cost, "glvq", "soft")
            require_one_of("training", self.training, "batch", "paper")
            trainer, steps = _trainer_for(self.cost, self.training)
            weights = read_class_weight(self.class_weights, codes, classes)
            if self.patch_size is not None:
                return self._learn_by_patches(dissimilarities, codes, classes, groups, progress)
            kind, seed = self._kind(dissimilarities), drawn_seed(self.random_state)
            data = self._to_train_on(dissimilarities, kind, seed, progress)
            most = limits.TRAINING_PAIRS.most
            if self.training == "paper" and data.is_approximate and len(data) > most:
                raise InputError(
                    f"The paper’s training holds all pairs of objects, which is possible for "
                    f"{most:,} of them, and there are {len(data):,}. Use batch training."
                )
            model = learn_classifier(
                data,
                codes,
                classes,
                groups,
                kinds=self._kinds(kind),
                per_class=counts_per_class(self.prototypes_per_class, classes),
                n_cases=objects_per_prototype(self.n_exemplars, self.median),
                optimise_cases=self.exemplar_rule == "optimised",
                rng=np.random.default_rng(seed),
                progress=progress,
                trainer=trainer,
                steps=steps,
                alternatives=alternatives if self.weighs_measures else None,
            )
            if weights:
                model = weighed(model, weights, model.to_objects(data), codes)
            return for_data(model, data, dissimilarities, progress)

        def _for_patch(self, codes: Indices, as_guide: bool) -> PatchEstimator:
            if len(np.unique(codes)) == 1:
                # With no rival yet, the prototypes can only cover their class.
                shared = {key: getattr(self, key) for key in _SHARED_WITH_GAS}
                return neural_gas.METHOD.estimator(_GUIDES_A_CLASS, **shared)
            if as_guide and isinstance(self.prototypes_per_class, str):
                self.prototypes_per_class = _GUIDES_A_CLASS
            if self.geometry == "learned":
                raise InputError(
                    "A geometry is learned from all objects at once, and patches see only some. "
                    "Leave out one of the two settings; landmarks serve large data too."
                )
            if self.geometry == "auto" and self.metric == "precomputed":
                self.geometry = "given"
            return self

        def _kinds(self, kind: str) -> tuple[str, ...]:
            if kind != "auto":
                return (kind,)
            return ("given",) if self.training == "paper" else ("learned", "given", "rbf")

        def _kind(self, dissimilarities: Dissimilarities) -> str:
            require_one_of("geometry", self.geometry, "auto", "learned", "given", "squared", "rbf")
            kernel = dissimilarities.is_from_kernel or self.metric == "kernel"
            if kernel and self.geometry in ("learned", "given", "rbf"):
                raise InputError(
                    f"geometry is {self.geometry!r}, which needs each new object's similarity to "
                    "itself, and kernel rows do not hold that. Give 'auto' or 'squared', or turn "
                    "the kernel into distances and give metric='precomputed'."
                )
            kind = self.geometry
            if kind == "auto" and has_feature_space(dissimilarities, self.metric):
                kind = "squared"
            needs_all_pairs = kind not in ("learned", "squared") or self.training == "paper"
            n, most = len(dissimilarities), limits.TRAINING_PAIRS.most
            if dissimilarities.vectors is not None and needs_all_pairs and n > most:
                raise InputError(
                    f"These settings compare all pairs of vectors, which is possible for "
                    f"{most:,} of them, and there are {n:,}. Give geometry='squared' "
                    "and training='batch', which have no such limit."
                )
            return kind

    return RelationalGLVQ


def _trainer_for(cost: str, training: str) -> tuple[Trainer, int]:
    """Return the training function that the two settings name, and its number of steps."""
    from explorer.learning.classifier import train_glvq
    from explorer.learning.costs import SoftCost
    from explorer.learning.solvers import STEPS

    if training != "paper":
        return partial(train_glvq, cost=SoftCost) if cost == "soft" else train_glvq, STEPS
    if cost == "soft":
        raise InputError(
            "The paper’s training has its own cost, so it cannot use the soft one. Leave out "
            "one of the two settings."
        )
    from explorer.learning.stochastic import EPOCHS, train_stochastically  # It imports numba.

    return train_stochastically, EPOCHS


class GLVQ(Method):
    """Relational GLVQ as a study trains, edits and describes it."""

    name, key, task = "RelationalGLVQ", "glvq", CLASSIFY
    title, model_title = "Relational GLVQ", "Classifier"
    help = "Each prototype is a blend of objects of its class (relational GLVQ)."
    settings = (
        PER_CLASS,
        DECIDING_CASES,
        _RULE,
        _GEOMETRY,
        OWN_MEASURE,
        _COST,
        MEDIAN,
        VECTORS,
        TRAINING,
        PATCHES,
        CLASS_WEIGHT,
        LANDMARKS,
        SEED,
    )
    references = (RELATIONAL, _GLVQ, _SOFT, NYSTROM)
    define_estimator = staticmethod(_define_estimator)
    found = "The classifier has"

    def editing(self, values: Values, context: Context) -> Context:
        return replace(super().editing(values, context), soft=values["cost"] == "soft")

    def relearner(self, values: Values, model: Model) -> Relearn:
        """Keep the model's geometry and its count in each class, also where that is none."""
        import numpy as np

        from explorer.learning.classifier import learn_classifier

        n_cases = self.sparsity(values)
        counts = np.bincount(model.labels[model.labels >= 0], minlength=len(model.classes))
        trainer, steps = _trainer_for(values["cost"], values["training"])
        per_class = np.maximum(counts, 1)

        def in_its_geometry(
            data: Dissimilarities, codes: Indices, classes: Any, geometry: Any, *rest: Any
        ) -> Iterator[Callable[[], Model]]:
            return trainer(data, codes, classes, model.geometry, *rest)

        def relearn(data: Dissimilarities, codes: Indices, progress: Progress) -> Model:
            kept = np.where(counts[codes] > 0, codes, -1)
            return learn_classifier(
                data,
                kept if len(np.unique(kept[kept >= 0])) > 1 else codes,
                model.classes,
                None,
                # With one kind and the counts given, nothing is searched.
                kinds=["given"],
                per_class=per_class,
                n_cases=n_cases,
                optimise_cases=values["exemplar_rule"] != "nearest",
                rng=np.random.default_rng(0),
                progress=progress,
                trainer=in_its_geometry,
                steps=steps,
            )

        return relearn

    def variants(self, values: Values) -> list[str]:
        return ["soft LVQ"] * (values["cost"] == "soft")

    def paragraph(self, training: Training) -> Iterator[str]:
        import numpy as np

        from explorer.learning.costs import importances

        values, data = training.values, training.data
        variant, work = (
            ("robust soft", _SOFT) if values["cost"] == "soft" else ("generalised", _GLVQ)
        )
        counts = np.unique(training.model.labels, return_counts=True)[1]
        span = " to ".join(dict.fromkeys(map(str, (counts.min(), counts.max()))))
        yield (
            f"A nearest-prototype classifier with {training.prototypes} ({span} per class) was "
            f"trained on {training.objects(labelled=True)} by relational {variant} learning vector "
            f"quantisation {citation(work, RELATIONAL)}, using {training.basis}."
        )
        if training.model.learned:
            yield from _how_learned(training.model)
        steps = (
            "stochastic gradient steps from a random start"
            if values["training"] == "paper"
            else "full-batch gradient steps, starting from neural gas within each class"
        )
        yield f"Each prototype was a weighted mixture of objects of its class, fitted by {steps}."
        chosen = ["the kernel’s width"] * (values["geometry"] == "rbf")
        if values["geometry"] == "auto" and _learns_geometry(values):
            chosen.append("the geometry (learned, or the dissimilarities as given or in a kernel)")
        automatic = str(values["prototypes_per_class"]) == "auto"
        if automatic and not training.model.learned:
            chosen.append("the largest number of prototypes per class")
        if chosen:
            yield _how_chosen(data, chosen)
        codes = data.classes.codes[data.trainable & (data.classes.codes >= 0)]
        if values["training"] != "paper" and np.ptp(importances(codes)) > 1e-6:
            yield "Objects of rare classes were given more weight in training."
        if size := self.sparsity(values):
            if values["exemplar_rule"] == "nearest":
                yield reduced_to_nearest(size, "labelled object")
            else:
                objects = "one object" if size == 1 else f"at most {size} objects"
                yield (
                    f"Each prototype was then reduced to {objects} of its class, chosen to "
                    "minimise a cost of misclassification."
                )
        if automatic and counts.max() > 1:
            yield "Prototypes that barely lowered the cost were dropped."


def _how_learned(model: Model) -> Iterator[str]:
    """Write the sentences on a learned geometry, and on the measures that it weighed."""
    from explorer.core.wording import percent
    from explorer.data.recipes.notes import describe

    assert model.learned
    shares, axes = model.learned.shares, "the main axes of a Gaussian kernel of the dissimilarities"
    if not shares:
        yield f"As no regression told the classes apart, each object’s place held only {axes}."
        return
    yield (
        f"Each object’s place joined {axes} with class scores from a blend of kernel ridge "
        "regressions. The blend was chosen, and the training objects were placed, by leave-one-out "
        "scores, with replicates and copies left out together."
    )
    if model.alternatives:
        recipes = model.alternatives.recipes
        words = {name: f"“{describe(recipe).rstrip('.')}”" for name, recipe in recipes.items()}
        used = (f"{words.get(name, 'the study’s own')} {percent(s)}" for name, s in shares.items())
        yield (
            f"The regressions could use {len(recipes) + 1} measures, prepared from the training "
            f"objects alone, and the blend’s shares were: {'; '.join(used)}."
        )


def _how_chosen(data: Dataset, chosen: Sequence[str]) -> str:
    """Write the sentence on the one or two settings that were left automatic."""
    import numpy as np

    from explorer.data.copies import kept_together, repeats_among
    from explorer.learning.search import validation_splits

    seen = data.trainable & (data.classes.codes >= 0)
    groups = None if data.group_codes is None else data.group_codes[seen]
    what = "T" + " and ".join(chosen)[1:] + (" were" if len(chosen) > 1 else " was")
    if not validation_splits(data.classes.codes[seen], groups, np.random.default_rng(0)):
        return f"{what} left at the default, as the objects were too few for validation."
    kept = kept_together(data.replicate_codes is not None, repeats_among(data.copy_codes, seen) > 0)
    together = f", with {kept} kept together" * bool(kept)
    return f"{what} chosen by validation within the training objects{together}."


METHOD = GLVQ()
