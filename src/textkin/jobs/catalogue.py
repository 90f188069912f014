"""Describe the methods that are on offer."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

from textkin.methods.base import Method
from textkin.methods.registry import Entry, entries


@dataclass(frozen=True)
class MethodInfo:
    """A neural method's properties import PyTorch, and are None or empty until it is installed."""

    name: str
    family: str
    summary: str
    #: False when `extra` still has to be installed.
    installed: bool
    extra: str | None
    #: What else it needs before it can score: a download, a resource, or training.
    needs: str | None
    encodes: bool

    @cached_property
    def _method(self) -> Method[Any] | None:
        entry = entries()[self.name]
        return None if entry.imports_torch and not self.installed else entry.method_class()()

    @property
    def symmetric(self) -> bool | None:
        return None if self._method is None else self._method.symmetric

    @property
    def settings(self) -> dict[str, Any]:
        """Each setting and its default."""
        return {} if self._method is None else self._method.settings.as_dict()

    @property
    def thresholds(self) -> dict[str, float]:
        return {} if self._method is None else asdict(self._method.thresholds)

    def to_dict(self) -> dict[str, Any]:
        names = [*(field.name for field in fields(self)), "symmetric", "settings", "thresholds"]
        return {name: getattr(self, name) for name in names}


def _describe(entry: Entry) -> MethodInfo:
    encodes = entry.method_class()().encodes if entry.encodes is None else entry.encodes
    return MethodInfo(
        entry.name, entry.family, entry.summary, entry.installed, entry.extra, entry.needs, encodes
    )


def list_methods() -> list[MethodInfo]:
    """Every method, whether or not its extra is installed."""
    return [_describe(entry) for entry in entries().values()]
