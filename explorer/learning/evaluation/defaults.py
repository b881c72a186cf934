"""The usual size of an evaluation. `--help` reads it, so this module imports nothing."""

DEFAULT_FOLDS = 10
DEFAULT_PERMUTATIONS = 999
