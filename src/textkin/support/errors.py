"""The one exception for mistakes in a call or its input, and helpers that word it."""

import importlib
from collections.abc import Iterable
from types import ModuleType

_MOST_CHOICES_SHOWN = 40


class TextkinError(ValueError):
    """A mistake in the call or the input. The message names the cause and the remedy."""


def unknown(kind: str, given: str, choices: Iterable[str], where: str = "") -> TextkinError:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    import difflib

    names = list(choices)
    nearest = difflib.get_close_matches(given, names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    place = f" {where}" if where else ""
    return TextkinError(f"There is no {kind} {given!r}{place}.{hint} Choose from: {listing(names)}.")


def listing(names: Iterable[str]) -> str:
    """Names joined for a message, with a count in place of a very long tail."""
    every = list(names)
    hidden = len(every) - _MOST_CHOICES_SHOWN
    shown = ", ".join(every[:_MOST_CHOICES_SHOWN]) or "(none)"
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional package, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise TextkinError(
            f"{purpose} needs the package {error.name!r}. Install it with: pip install 'textkin[{extra}]' "
            f"(in a clone: pip install '.[{extra}]')."
        ) from error
