"""Tiny transformers with seeded weights, saved as Hugging Face saves real ones.

With `transformers` installed, `python -m tests.tiny_models` prints what it makes of them.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

WIDTH, WIDE = 8, 16
WORDS = ["<s>", "<pad>", "</s>", "<unk>", "the", "cat", "dog", "sat", "ran", "and", "tax", "law"]
SENTENCE = "the cat sat and the dog ran"
IMAGE_FAMILIES = ("dinov2", "vit")
_LAYER_NAMES = {
    "dinov2": ("attention.attention", "norm1", "norm2", "mlp.fc1", "mlp.fc2"),
    "vit": ("attention.attention", "layernorm_before", "layernorm_after"),
    "bert": ("attention.self", "attention.output.LayerNorm", "output.LayerNorm"),
}


def picture(family):
    """Of the size that the model sees, so that no scaling comes into it."""
    side = 168 if family == "dinov2" else 56
    return np.random.default_rng(1).integers(0, 256, (side, side, 3), np.uint8)


def _shapes(family):
    names = _LAYER_NAMES.get(family, _LAYER_NAMES["bert"])
    attention, first, second, widen, narrow = (*names, "intermediate.dense", "output.dense")[:5]
    parts, bare = {}, {}
    for layer in ("encoder.layer.0.", "encoder.layer.1."):
        parts |= {f"{layer}{attention}.{x}": (WIDTH, WIDTH) for x in ("query", "key", "value")}
        parts |= {f"{layer}attention.output.dense": (WIDTH, WIDTH)}
        parts |= {layer + first: (WIDTH,), layer + second: (WIDTH,)}
        parts |= {layer + widen: (WIDE, WIDTH), layer + narrow: (WIDTH, WIDE)}
        if family == "dinov2":
            bare |= {f"{layer}layer_scale{at}.lambda1": (WIDTH,) for at in (1, 2)}
    if family in IMAGE_FAMILIES:
        parts["layernorm"] = (WIDTH,)
        parts["embeddings.patch_embeddings.projection"] = (WIDTH, 3, 14, 14)
        bare["embeddings.cls_token"] = (1, 1, WIDTH)
        bare["embeddings.position_embeddings"] = (1, 17, WIDTH)
    else:
        parts["embeddings.LayerNorm"] = (WIDTH,)
        for table, rows in (("word", len(WORDS)), ("position", 12), ("token_type", 2)):
            bare[f"embeddings.{table}_embeddings.weight"] = (rows, WIDTH)
    for name, shape in parts.items():
        bare |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return bare


def _tokenizer():
    def special(word):
        return {"SpecialToken": {"id": word, "type_id": 0}}

    text = {"Sequence": {"id": "A", "type_id": 0}}
    ends = {w: {"id": w, "ids": [WORDS.index(w)], "tokens": [w]} for w in ("<s>", "</s>")}
    return {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 4, "strategy": "LongestFirst"},
        "added_tokens": [],
        "normalizer": None,
        "decoder": None,
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [special("<s>"), text, special("</s>")],
            "pair": [text, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": ends,
        },
        "model": {
            "type": "WordPiece",
            "unk_token": "<unk>",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: at for at, word in enumerate(WORDS)},
        },
    }


def tiny_model(folder, family, seed=0):
    from safetensors.numpy import save_file

    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    weights = {
        name: (rng.normal(size=shape) / (25 if len(shape) == 4 else 1.5)).astype(np.float32)
        for name, shape in _shapes(family).items()
    }
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    config = {"model_type": family, "hidden_act": "gelu", "layer_norm_eps": 1e-6}
    config |= {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 2}
    config |= {"intermediate_size": WIDE, "mlp_ratio": 2, "image_size": 56, "patch_size": 14}
    config |= {"vocab_size": len(WORDS), "max_position_embeddings": 12, "pad_token_id": 1}
    files = {
        "config": config,
        "preprocessor_config": {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4]},
        "sentence_bert_config": {"max_seq_length": 10},
        "tokenizer": _tokenizer(),
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def _by_transformers(folder, family):
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(folder).eval().requires_grad_(False)
    if family in IMAGE_FAMILIES:
        pixels = (picture(family) / 255 - [0.4, 0.5, 0.6]) / [0.2, 0.3, 0.4]
        return model(torch.tensor(pixels).float().permute(2, 0, 1)[None]).last_hidden_state[0, 0]
    tokens = [WORDS.index(word) for word in f"<s> {SENTENCE} </s>".split()]
    return model(torch.tensor([tokens])).last_hidden_state[0].mean(0)


if __name__ == "__main__":
    for family in (*IMAGE_FAMILIES, "bert", "roberta", "xlm-roberta"):
        with tempfile.TemporaryDirectory() as place:
            vector = _by_transformers(tiny_model(Path(place), family), family)
            print(f'"{family}": {[round(value, 4) for value in vector.tolist()]},')
