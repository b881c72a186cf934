"""The one exception for input that the program refuses."""


class InputError(ValueError):
    """A refusal of the user's input. Its message names the cause, the place and the remedy."""
