"""Failures that the user can put right. They are shown as one line, with no traceback."""


class StraynodeError(Exception):
    """The message names the cause and, where there is one, the fix."""


class InputError(StraynodeError):
    """A file, a setting or an argument is wrong."""
