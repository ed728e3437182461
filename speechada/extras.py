"""Importing the libraries that come with an extra."""

from importlib import import_module
from typing import Any

from speechada.errors import InputError


def require(module: str, extra: str, purpose: str) -> Any:
    """The module, or a message such as "a.m4a needs av" with the command that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs {error.name or module}: pip install 'speechada[{extra}]'"
        ) from None
