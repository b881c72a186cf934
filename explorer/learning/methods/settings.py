"""The kinds of settings that a method can have, and the settings that several methods share.

The window's form, the command's options and the exported script are built from these.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Values = Mapping[str, Any]
"""An estimator's parameters, by key."""


@dataclass(frozen=True, eq=False)
class Setting:
    """One parameter of an estimator. On the command line, a plain one is a number or a word."""

    key: str
    default: Any
    label: str = ""
    """Its title in the window, which leaves out a setting without one."""
    flag: str = ""
    """The command line leaves out a setting without one."""
    help: str = ""
    metavar: str = "N"
    advanced: bool = True
    applies: Callable[[Values], object] = lambda values: True
    """Whether it has an effect beside the other settings. If not, the window hides it."""
    otherwise: Any = None
    """Its value while it is hidden, if that is not the default."""
    needs_features: bool = False
    """Whether it is only for a table that is compared by Euclidean distance."""
    needs_alternatives: bool = False
    """Whether it is only for raw objects that a classifier may measure in other ways."""


@dataclass(frozen=True, eq=False)
class Count(Setting):
    """A whole number. The range is the window's."""

    least: int = 1
    most: int = 1000
    unset: str = ""
    """What the window calls a default that is no number."""
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Amount(Setting):
    """A dissimilarity in the data's own unit, or None."""

    unset: str = ""
    """What the window calls None."""


@dataclass(frozen=True, eq=False)
class PerClass(Count):
    """A setting that is one count for all classes, or one for each."""


@dataclass(frozen=True, eq=False)
class ByClass(Setting):
    """A number for each of some classes, or a word."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Options(Setting):
    """One of a few values, each with its title."""

    choices: Mapping[Any, str]
    takes_numbers: bool = False
    """Whether the command line and Python also take any other number."""


@dataclass(frozen=True, eq=False)
class Switch(Setting):
    """A setting that is either its default or the value `on`."""

    on: Any = True
    takes_word: bool = False
    """Whether its flag is followed by one of the two values."""


SEED = Count(
    "random_state",
    0,
    "Seed",
    "--seed",
    "The same seed gives the same model; another, a new start.",
    least=0,
    most=999_999,
)
N_CLUSTERS = Count(
    "n_clusters",
    None,
    "Clusters",
    "--clusters",
    "How many clusters, if you know.",
    metavar="K",
    advanced=False,
    applies=lambda values: (
        values["n_clusters"] or not values.get("threshold") or values["linkage"] == "ward"
    ),
    most=500,
    unset="Automatic",
)
MEDIAN = Switch(
    "median",
    False,
    "Prototypes are real cases",
    "--median",
    "Each prototype is one of your objects instead of a blend (median GLVQ, median neural gas). "
    "Easiest to read, and usually a little less accurate.",
)
VECTORS = Switch(
    "metric",
    "precomputed",
    "Learn on the features",
    "--vectors",
    "Each prototype is a point among the features themselves, as in the methods for plain vectors. "
    "The matrix is not used.",
    needs_features=True,
    on="euclidean",
)
DECIDING_CASES = Count(
    "n_exemplars",
    None,
    "Made of",
    "--exemplars",
    "Make each prototype of only this many real objects, its deciding cases, so that the model is "
    "nothing but cases that you can read.",
    metavar="K",
    advanced=False,
    applies=lambda values: not values["median"],
    most=50,
    unset="Any objects",
    unit="real cases",
)
TRAINING = Switch(
    "training",
    "batch",
    "The paper’s plain method",
    "--training",
    "Train as the paper does: on the dissimilarities as given, from a random start and, to "
    "classify, one object at a time. That is slower and less accurate.",
    on="paper",
    takes_word=True,
)
PATCHES = Options(
    "patch_size",
    None,
    "Patches",
    "--patch-size",
    "Go through the objects once, so many at a time, and carry the prototypes on as a few weighted "
    "objects. It needs little memory, and is a little less accurate.",
    choices={None: "None"} | {size: f"Of {size:,}" for size in (200, 500, 1000, 2000, 5000)},
    takes_numbers=True,
)
CLASS_WEIGHT = ByClass(
    "class_weights",
    None,
    flag="--class-weight",
    help="How many times a miss of a class counts. More of that class is then found, at the price "
    "of more false alarms.",
    metavar="ill=3,other=1|balanced",
)
LANDMARKS = Count(
    "n_landmarks",
    "auto",
    flag="--train-landmarks",
    help="Train on the dissimilarities to only this many objects.",
)

GEOMETRIES = {"auto": "Automatic", "given": "As given", "squared": "Squared", "rbf": "Local (RBF)"}
GEOMETRY_EXPLANATION = (
    "The geometry is what a prototype blends. Learned: places that training finds for the objects, "
    "so that the classes stand apart. The others are the dissimilarities as they are, their "
    "squares (right for a kernel matrix), or a form in which only near objects count (RBF). "
    "Automatic takes the learned one, unless another classifies held-back objects better."
)
