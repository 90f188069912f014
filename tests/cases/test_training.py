import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_no_model_depends_on_the_hash_seed():
    pytest.importorskip("torch")
    pytest.importorskip("zh_core_web_sm", reason="needs spaCy's parsers: run .ci/install-parsers")
    command = [sys.executable, Path(__file__).with_name("train_every_model.py")]
    # A GPU's sums come in no fixed order.
    first, second = (
        json.loads(
            subprocess.check_output(
                command, env=os.environ | {"PYTHONHASHSEED": seed, "CUDA_VISIBLE_DEVICES": ""}
            )
        )
        for seed in "12"
    )
    assert first == second
    assert {name for name, scores in first.items() if len(set(scores)) > 1} == set(first) > {"dssm", "lda"}
