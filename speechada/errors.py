"""The errors that the command line shows as a message, with no traceback."""


class InputError(ValueError):
    """The user's input cannot be used. The message names the file, the line and the cure."""


class TrainingError(RuntimeError):
    """Training cannot go on, although its input passed every check."""
