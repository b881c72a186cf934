"""The usual size of an evaluation. `--help` reads it, so this module imports nothing."""

DEFAULT_FOLDS = 10
DEFAULT_PERMUTATIONS = 999
# The most objects for ten folds and for five. Among more, a model is fitted on samples and
# landmarks, so many folds would only repeat that work.
_MOST_OBJECTS, _MOST_UNASKED = (5_000, 10_000), (2_000, 3_500)


def default_folds(labelled: int, unasked: bool = False) -> int:
    """Choose the number of folds. A report that evaluates `unasked` saves time sooner."""
    for_ten, for_five = _MOST_UNASKED if unasked else _MOST_OBJECTS
    return DEFAULT_FOLDS if labelled <= for_ten else 5 if labelled <= for_five else 3
