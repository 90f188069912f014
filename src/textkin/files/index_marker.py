"""The file that makes a folder an index. It stands apart so that a plain search need load nothing else."""

import os
from pathlib import Path

MARKER = "textkin-index.json"


def is_index(path: Path) -> bool:
    return os.path.isfile(path / MARKER)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
