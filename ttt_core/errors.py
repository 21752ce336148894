"""The one error that users are meant to read."""


class InputError(ValueError):
    """Input that cannot be used. The message names the file or setting, the cause and the remedy."""
