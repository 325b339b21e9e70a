"""The error that stands for a user's mistake."""


class InputError(ValueError):
    """Bad input. The message names the file or setting, the cause and, where known, the fix."""
