"""Write a fine-tuned transformer as a whole checkpoint, which sentence-transformers can open too."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from safetensors.numpy import save_file

from textkin.methods.pretrained.runtime.checkpoint import CONFIG_FILE, TOKENIZER_FILES, WEIGHT_FILES
from textkin.methods.pretrained.runtime.encoder import SentenceEncoder
from textkin.support.arrays import Floats

_BESIDE_CONFIGS = {
    "modules.json",
    "special_tokens_map.json",
    *(name for each in TOKENIZER_FILES for name in each),
}


def write_checkpoint(source: SentenceEncoder, tensors: Mapping[str, Floats], folder: Path) -> None:
    """The source's files, with these float32 tensors for its transformer."""
    checkpoint = source.checkpoint
    for place in filter(Path.is_dir, {checkpoint.folder, *(module.folder for module in checkpoint.modules)}):
        copy = folder / place.relative_to(checkpoint.folder)
        copy.mkdir(parents=True, exist_ok=True)
        for file in place.iterdir():
            is_dense_layer = file.name == WEIGHT_FILES[0] and place != checkpoint.body
            if is_dense_layer or file.name in _BESIDE_CONFIGS or CONFIG_FILE.fullmatch(file.name):
                shutil.copyfile(file, copy / file.name)
    body = checkpoint.body.relative_to(checkpoint.folder)
    save_file(dict(tensors), folder / body / WEIGHT_FILES[0], {"format": "pt"})
    types = {name: "float32" for name in ("dtype", "torch_dtype") if name in checkpoint.config}
    _write(folder / body / "config.json", checkpoint.config | types)

    # What was guessed about the source is true of this one, and must outlast the source's name.
    if any(source.prompts.values()) and not any((checkpoint.usage_config.get("prompts") or {}).values()):
        prompts = {"prompts": source.prompts, "default_prompt_name": "peer"}
        _write(folder / "config_sentence_transformers.json", checkpoint.usage_config | prompts)
    if len(checkpoint.modules) == 1:
        steps = enumerate([("Transformer", "/".join(body.parts)), ("Pooling", "1_Pooling")])
        modules = [
            {"idx": number, "name": str(number), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for number, (kind, path) in steps
        ]
        _write(folder / "modules.json", modules)
        width, (mode,) = checkpoint.config["hidden_size"], source.pooling.modes
        _write(
            folder / "1_Pooling" / "config.json", {"word_embedding_dimension": width, "pooling_mode": mode}
        )


def _write(path: Path, content: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content, ensure_ascii=False, indent=1), encoding="utf-8")
