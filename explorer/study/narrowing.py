"""The data and a model with only some of their objects, so that nothing remains of the others."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PureWindowsPath

import numpy as np

from explorer.core.arrays import Indices, spaced
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.data.dataset import Dataset
from explorer.data.kinds import conformed, kind_of
from explorer.data.objects import QUANTILES, SORTED, WORDS, Objects, cells, picked, remembering
from explorer.data.recipe import Recipe
from explorer.data.recipes.alternatives import Alternatives
from explorer.data.recipes.measured import Measurer
from explorer.data.recipes.replaying import to_prepared
from explorer.learning.geometry import LearnedGeometry
from explorer.learning.model import Model, Prototype

_PROBES = 12


@dataclass(frozen=True, eq=False)
class Narrowing:
    """The objects that are `kept` of `n`, ascending, and their new numbers."""

    kept: Indices
    n: int
    forgets: bool = False
    """Whether recipes forget single values and words, and learn those again from the kept."""

    @property
    def is_whole(self) -> bool:
        return len(self.kept) == self.n

    @cached_property
    def places(self) -> Indices:
        """Each object's new number, or -1."""
        places = np.full(self.n, -1)
        places[self.kept] = np.arange(len(self.kept))
        return places

    def numbers(self, objects: Indices | Sequence[int]) -> Indices:
        """Renumber those of some objects that are kept."""
        places = self.places[np.asarray(objects, np.intp)]
        return places[places >= 0]

    def texts(self, texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(texts[at] for at in self.kept.tolist())

    def prototype(self, prototype: Prototype) -> Prototype:
        """Renumber a prototype that gives no weight to any other object."""
        held = self.places[prototype.support] >= 0
        return replace(
            prototype,
            support=self.numbers(prototype.support),
            weights=prototype.weights[held],
            banned=frozenset(self.numbers(list(prototype.banned)).tolist()),
            required=frozenset(self.numbers(list(prototype.required)).tolist()),
        )

    def terms(self, learned: LearnedGeometry) -> LearnedGeometry:
        terms = (replace(term, columns=self.places[term.columns]) for term in learned.terms)
        return replace(learned, terms=tuple(terms))

    def objects(self, objects: Objects) -> Objects:
        """Pick the objects. Of a pretrained model's folder only the name stays."""
        part = objects if self.is_whole else picked(objects, self.kept)
        if (known := part.embeddings) and PureWindowsPath(known.model).root:
            return replace(part, embeddings=replace(known, model=PureWindowsPath(known.model).name))
        return part

    def recipe(
        self, recipe: Recipe, objects: Objects, progress: Progress, among: Indices | None = None
    ) -> Recipe:
        """Let a recipe keep what it learnt from all `objects`, or from those `among` them."""
        if not self.is_whole and (among is None or (self.places[among] < 0).any()):
            recipe = self._settled(recipe, objects, among, progress)
        if self.forgets and recipe.learnt:
            telling = (SORTED, QUANTILES, WORDS)
            summaries = {key: v for key, v in recipe.learnt.items() if not key.endswith(telling)}
            recipe = replace(recipe, learnt=summaries)
        if folder := recipe.settings.get("model"):
            settings = {**recipe.settings, "model": PureWindowsPath(folder).name}
            return replace(recipe, settings=settings)
        return recipe

    def alternatives(self, model: Model, data: Dataset, progress: Progress) -> Alternatives | None:
        weighed, objects = model.alternatives, data.objects
        if weighed is None or objects is None or self.is_whole:
            return weighed
        among, passing = weighed.learnt_from, within(progress, 0, 0)
        recipes = {k: self.recipe(v, objects, passing, among) for k, v in weighed.recipes.items()}
        left = self.numbers(among)
        return Alternatives(recipes, left if len(left) else np.arange(len(self.kept)))

    def _settled(
        self, recipe: Recipe, objects: Objects, among: Indices | None, progress: Progress
    ) -> Recipe:
        """Follow the recipe once while it remembers, and test that it then needs no others."""
        keeping = replace(recipe, learnt=dict(recipe.learnt or {}))
        probes = picked(objects, spaced(np.arange(self.n), _PROBES))
        known, kind = remembering(objects, keeping.learnt), kind_of(objects)
        if among is None:
            # Reading new cases consults the known ones too.
            kind.new_case_notes(conformed(probes, known), known)
            if kind.is_text:
                kind.spell_like(list(probes.items), known)
        places, passing = spaced(np.arange(len(self.kept)), _PROBES), within(progress, 0.5, 0.5)
        whole = Measurer(objects, keeping, among).prepared(within(progress, 0, 0.5))
        due = to_prepared(whole, keeping, probes, self.kept[places], passing)
        settled = replace(keeping, learnt_from=None)
        part = Measurer(picked(objects, self.kept[places]), settled).prepared(passing)
        found = to_prepared(part, settled, probes, np.arange(len(places)), passing)
        if not np.allclose(found, due, 1e-4, 1e-5 * due.max()):
            raise InputError(
                "This measure gives other dissimilarities once objects are left out, so the model "
                "would decide differently. Choose another measure, or pass on the whole study."
            )
        return settled


def without_categories_of(objects: Objects, gone: Indices, recipe: Recipe | None) -> Objects:
    """Withhold the names of a table's categories that only the objects `gone` have."""
    # A table of costs goes by those names.
    if not (objects.levels and len(gone)) or (recipe and recipe.settings.get("substitution")):
        return objects
    table, levels = cells(objects), dict(objects.levels)
    rest = np.delete(table, gone, axis=0)
    for at, names in objects.levels.items():
        own = set(np.setdiff1d(table[gone, at], rest[:, at]).tolist())
        levels[at] = tuple(
            f"(withheld {code})" if code in own and not name.isdigit() else name
            for code, name in enumerate(names)
        )
    return replace(objects, levels=levels)


def renaming(names: Mapping[str, str]) -> Callable[[str], str]:
    """Make a function that replaces these names in a text. Bare numbers are taken for numbers."""

    def renamed(text: str) -> str:
        present = [name for name in names if name in text and name and not name.isdigit()]
        if not present:
            return text
        either = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
        return re.sub(rf"(?<![^\W_])(?:{either})(?![^\W_])", lambda found: names[found[0]], text)

    return renamed


def with_texts(model: Model, renamed: Callable[[str], str]) -> Model:
    """Rewrite the prototypes' names and notes. A name that is a class's stays."""
    classes = set(model.classes.tolist())
    prototypes = (
        replace(p, name=p.name if p.name in classes else renamed(p.name), note=renamed(p.note))
        for p in model.prototypes
    )
    return replace(model, prototypes=tuple(prototypes))
