"""The base of trained methods whose setting `paper` chooses between two sets of defaults."""

from collections.abc import Mapping
from typing import Any, ClassVar

from textkin.methods.base import Method
from textkin.methods.settings import SettingsType, join_spec


class FollowsPaper(Method[SettingsType]):
    #: Where the paper's configuration differs from the defaults.
    PAPER: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self.settings.as_dict()["paper"]:
            super().__init__(**{**self.PAPER, **settings})
        self.fitted = False

    @property
    def spec(self) -> str:
        """Under `paper=true`, only what departs from the paper."""
        if not (own := self.settings.as_dict())["paper"]:
            return super().spec
        papers = type(self)(paper=True).settings.as_dict()
        return join_spec(self.name, {"paper": True} | {n: v for n, v in own.items() if v != papers[n]})
