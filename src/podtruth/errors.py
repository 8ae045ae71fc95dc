"""Errors that reach the user as one message, with no traceback."""


class PodtruthError(Exception):
    """Something outside podtruth prevents a verdict. The message names the cause and the remedy."""

    exit_code = 3


class UsageError(PodtruthError):
    """The user's input cannot be used."""

    exit_code = 2
