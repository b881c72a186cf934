"""What prototypes are called until the user names them: "7a", "gut b", or "P1" without a class."""

import re
from collections import Counter
from dataclasses import replace
from itertools import count
from string import ascii_lowercase

from explorer.learning.model import NO_CLASS, Model, Prototype


def prototype_names(model: Model, letter: str = "P") -> tuple[str, ...]:
    totals = Counter(model.labels.tolist())
    taken = {prototype.name for prototype in model.prototypes}
    numbers = {label: count() for label in totals}

    def automatic(label: int) -> str:
        number = next(numbers[label])
        if label == NO_CLASS:
            return f"{letter}{number + 1}"
        name = str(model.classes[label])
        if totals[label] == 1 and number == 0:
            return name
        return name + ("" if name.isdigit() else " ") + _letters(number)

    names = []
    for prototype in model.prototypes:
        name = automatic(prototype.label)
        while not prototype.name and name in taken:
            name = automatic(prototype.label)
        names.append(prototype.name or name)
    return tuple(names)


def keeping_names(before: Model, after: Model) -> Model:
    """After an edit, "7b" must still be "7b", whichever prototypes came or went.

    Only one whose class has changed takes a new automatic name.
    """
    if [(p.id, p.label) for p in after.prototypes] == [(p.id, p.label) for p in before.prototypes]:
        return after
    names = zip(before.prototypes, prototype_names(before), strict=True)
    known = {prototype.id: (prototype, name) for prototype, name in names}

    def named(prototype: Prototype) -> Prototype:
        if prototype.id not in known:
            return prototype
        old, name = known[prototype.id]
        if old.label == prototype.label:
            return prototype if prototype.name == name else replace(prototype, name=name)
        automatic = re.fullmatch(re.escape(str(before.classes[old.label])) + " ?[a-z]{0,2}", name)
        return replace(prototype, name="") if automatic else prototype

    return replace(after, prototypes=tuple(map(named, after.prototypes)))


def _letters(number: int) -> str:
    """a to z, then aa, ab and so on."""
    rounds, place = divmod(number, len(ascii_lowercase))
    return (_letters(rounds - 1) if rounds else "") + ascii_lowercase[place]
