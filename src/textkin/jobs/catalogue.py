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
    #: These and the rest are None or empty for a neural method until PyTorch is installed.
    encodes: bool | None
    symmetric: bool | None
    #: Each setting and its default.
    settings: dict[str, Any]
    thresholds: dict[str, float]


def _describe(entry: Entry) -> MethodInfo:
    facts = entry.name, entry.family, entry.summary, entry.installed, entry.extra, entry.needs
    if entry.extra == "train" and not entry.installed:
        return MethodInfo(*facts, None, None, {}, {})
    method = entry.method_class()()
    return MethodInfo(
        *facts, method.encodes, method.symmetric, method.settings.as_dict(), asdict(method.thresholds)
    )


def list_methods() -> list[MethodInfo]:
    """Every method, whether or not its extra is installed."""
    return [_describe(entry) for entry in entries().values()]
