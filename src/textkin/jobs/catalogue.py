"""Describe the methods that are on offer."""

from dataclasses import asdict, dataclass
from typing import Any

from textkin.methods.registry import Entry, entries


@dataclass(frozen=True)
class MethodInfo:
    name: str
    family: str
    summary: str
    #: False when `extra` still has to be installed.
    installed: bool
    extra: str | None
    #: What else it needs before it can score: a download, a resource, or training.
    needs: str | None
    encodes: bool
    symmetric: bool
    #: Each setting and its default.
    settings: dict[str, Any]
    thresholds: dict[str, float]


def _describe(entry: Entry) -> MethodInfo:
    method = entry.method_class()()
    facts = entry.name, entry.family, entry.summary, entry.installed, entry.extra, entry.needs
    return MethodInfo(
        *facts, method.encodes, method.symmetric, method.settings.as_dict(), asdict(method.thresholds)
    )


def list_methods() -> list[MethodInfo]:
    """Every method, whether or not its extra is installed."""
    return [_describe(entry) for entry in entries().values()]
