"""The method of an index before it is fitted, and how to tell whether a caller means the same one."""

import copy
import json
from dataclasses import asdict
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from textkin.files.model_folder import StoredModel
from textkin.index.folder import file_checksum
from textkin.methods.base import Method, Thresholds
from textkin.methods.registry import load
from textkin.text.word_lists import WordLists


def recipe_of(method: Method[Any]) -> dict[str, Any]:
    return {
        "method": method.name,
        "settings": method.settings.changed(),
        "thresholds": asdict(method.thresholds),
        "word_lists": method.word_lists.replacements,
    }


def unfitted(recipe: dict[str, Any]) -> Method[Any]:
    method = load(recipe["method"], **recipe["settings"])
    method.thresholds, method.word_lists = Thresholds(**recipe["thresholds"]), WordLists(recipe["word_lists"])
    return method


def with_word_lists(method: Method[Any], replacements: dict[str, str]) -> Method[Any]:
    twin = copy.copy(method)
    twin.word_lists = WordLists(replacements)
    return twin


def _contents(folder: Path) -> list[int]:
    return [file_checksum(path) for path in sorted(folder.rglob("*")) if path.is_file()]


def fingerprint_of(model: StoredModel) -> str:
    digest = blake2b(
        json.dumps(model.description, sort_keys=True, default=_contents).encode(), digest_size=16
    )
    for array in model.arrays.values():
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    for part in model.parts.values():
        digest.update(fingerprint_of(part).encode())
    return digest.hexdigest()
