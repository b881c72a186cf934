"""What a classifier was found to rely on, as a frozen value."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.wording import listed, quoted
from explorer.learning.evaluation.results import Folds


@dataclass(frozen=True, eq=False)
class Reliance:
    """How much a classifier loses on held-out objects when one of their parts is swapped.

    In an array with a row more than there are classes, the first row is for all objects.

    Attributes
    ----------
    noun : str
        What a part is, such as "column", "taxon" or "peak".
    names, classes : tuple of str
        The names of the parts, and of the classes.
    margin_lost : ndarray of shape (1 + n_classes, n_parts)
        The fall of the true class's mean margin, which runs from -1 through a tie at 0 to 1.
    uncertainty : ndarray of shape (1 + n_classes, n_parts)
        Half the width of its 95% interval; NaN for a class that lies in a single fold.
    accuracy_lost : ndarray of shape (1 + n_classes, n_parts)
        The fall of the accuracy, and of each class's recall.
    contrast : ndarray of shape (n_classes, n_parts)
        A class's mean less that of the other classes, in standard deviations; 0 for categories.
    accuracy, sizes : ndarray of shape (1 + n_classes,)
        The share that is right without any swap, and how many objects were tested in a repeat.
    folds : Folds
        Which objects were held out together.
    class_weights : mapping of str to float
        Those that the study's model decided by.
    """

    noun: str
    names: tuple[str, ...]
    classes: tuple[str, ...]
    margin_lost: Floats
    uncertainty: Floats
    accuracy_lost: Floats
    contrast: Floats
    accuracy: Floats
    sizes: Indices
    folds: Folds
    class_weights: Mapping[str, float] = field(default_factory=dict)

    def row_of(self, label: str | None) -> int:
        """Find a class's row in the arrays.

        Parameters
        ----------
        label : str or None
            A class, or None for all objects.

        Returns
        -------
        int

        Raises
        ------
        InputError
            If there is no such class.
        """
        if label is not None and label not in self.classes:
            raise InputError(
                f"There is no class {quoted(label)}. There are {listed(self.classes)}."
            )
        return 0 if label is None else 1 + self.classes.index(label)

    def order(self, label: str | None = None) -> Indices:
        """Number the parts, the most relied on first.

        Parameters
        ----------
        label : str, optional
            The class whose objects count; by default all do.

        Returns
        -------
        ndarray of shape (n_parts,)
        """
        return np.argsort(-self.margin_lost[self.row_of(label)], kind="stable")

    def ranking(self, label: str | None = None) -> list[tuple[str, float]]:
        """List the parts, the most relied on first.

        Parameters
        ----------
        label : str, optional
            The class whose objects count; by default all do.

        Returns
        -------
        list of (str, float)
            Each part's name and the margin that is lost without it.
        """
        lost = self.margin_lost[self.row_of(label)]
        return [(self.names[part], float(lost[part])) for part in self.order(label)]

    @property
    def tested_classes(self) -> list[str]:
        """The classes that had held-out objects."""
        return [label for label, size in zip(self.classes, self.sizes[1:], strict=True) if size]

    @property
    def beats_chance(self) -> bool:
        """Whether the balanced accuracy lies two standard errors above that of guessing."""
        present = self.sizes[1:] > 0
        chance, sizes = 1 / present.sum(), self.sizes[1:][present]
        error = chance * np.sqrt(np.sum(chance * (1 - chance) / sizes))
        return bool(self.accuracy[1:][present].mean() > chance + 2 * error)
