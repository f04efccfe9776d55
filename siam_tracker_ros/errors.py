"""The one error that stands for bad input."""


class InputError(ValueError):
    """Something a user supplied cannot be used. The message names the cause."""
