"""Pretrained transformer encoders, run with NumPy from a folder in Hugging Face's layout.

PyTorch would be a download of up to several gigabytes, and has no builds for some computers that
the program runs on. Only JSON and safetensors are read, so a folder can bring no code with it.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats

WEIGHTS = "model.safetensors"
# Little over half the patches of the usual 224, and so of the time.
_DINO_SIDE = 168
_MOST_PASSAGES = 16


class _Layer(NamedTuple):
    """What a family of models calls the parts of a layer."""

    attention: str
    first_norm: str
    second_norm: str
    widen: str
    narrow: str


_BERT = _Layer(
    "attention.self",
    "attention.output.LayerNorm",
    "output.LayerNorm",
    "intermediate.dense",
    "output.dense",
)
_VIT = _Layer(
    "attention.attention",
    "layernorm_before",
    "layernorm_after",
    "intermediate.dense",
    "output.dense",
)
_DINO = _Layer("attention.attention", "norm1", "norm2", "mlp.fc1", "mlp.fc2")


def settings_in(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


class Encoder(ABC):
    """The layers that all families share. States are (tokens, width)."""

    takes: str
    files: tuple[str, ...]
    families: Mapping[str, _Layer]

    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file

        self.config = settings_in(folder / "config.json")
        self.family = self.config["model_type"]
        self.names = self.families[self.family]
        if self.config["hidden_act"] != "gelu":
            raise ValueError(f"its activation is {self.config['hidden_act']}")
        if self.config.get("position_embedding_type", "absolute") != "absolute":
            raise ValueError("its positions are relative")
        # A model that was saved with a head has its family's name before each part.
        self.weights = {
            _plain_name(name, self.family.removeprefix("xlm-")): values.astype(np.float32)
            for name, values in load_file(folder / WEIGHTS).items()
        }

    @abstractmethod
    def __call__(self, item: Any) -> Floats:
        """Return the item's vector."""

    def layers(self) -> list[str]:
        return [f"encoder.layer.{at}." for at in range(self.config["num_hidden_layers"])]

    def linear(self, states: Floats, name: str) -> Floats:
        return states @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)

    def norm(self, states: Floats, name: str) -> Floats:
        centred = states - states.mean(axis=-1, keepdims=True)
        variance = np.square(centred).mean(axis=-1, keepdims=True)
        centred /= np.sqrt(variance + self.config["layer_norm_eps"])
        return centred * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def attend(self, states: Floats, layer: str) -> Floats:
        by_head = (len(states), self.config["num_attention_heads"], -1)
        query, key, value = (
            self.linear(states, f"{layer}{self.names.attention}.{part}")
            .reshape(by_head)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = (query * query.shape[-1] ** -0.5) @ key.swapaxes(1, 2)
        scores -= scores.max(axis=-1, keepdims=True)
        shares = np.exp(scores, out=scores)
        mixed = (shares @ value) / shares.sum(axis=-1, keepdims=True)
        joined = mixed.swapaxes(0, 1).reshape(states.shape)
        return self.linear(joined, f"{layer}attention.output.dense")

    def feed_forward(self, states: Floats, layer: str) -> Floats:
        wide = _gelu(self.linear(states, layer + self.names.widen))
        return self.linear(wide, layer + self.names.narrow)


def _plain_name(name: str, family: str) -> str:
    name = name.removeprefix(f"{family}.")
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def _gelu(x: Floats) -> Floats:
    """x Φ(x), to within 3e-5. The error function itself would take as long as all the rest."""
    squares = np.minimum(x * x, 36)
    return 0.5 * x * (1 + np.tanh(x * (0.797508 + squares * (0.0370056 - 0.000351517 * squares))))


class ImageEncoder(Encoder):
    """DINOv2 (Oquab et al. 2024) or ViT: the class token of the whole image, scaled to a square."""

    takes = "images"
    files = ("config.json", "preprocessor_config.json", WEIGHTS)
    families: Mapping[str, _Layer] = {"dinov2": _DINO, "vit": _VIT}

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        shades = settings_in(folder / "preprocessor_config.json")
        self.mean, self.spread = (np.float32(shades[key]) for key in ("image_mean", "image_std"))
        self.patch = self.config["patch_size"]
        side = _DINO_SIDE if self.family == "dinov2" else self.config["image_size"]
        self.grid = side // self.patch
        self.positions = _resized(self.weights["embeddings.position_embeddings"][0], self.grid)
        kernels = self.weights["embeddings.patch_embeddings.projection.weight"]
        self.weights["patches.weight"] = kernels.reshape(len(kernels), -1)
        self.weights["patches.bias"] = self.weights["embeddings.patch_embeddings.projection.bias"]

    def __call__(self, item: NDArray[np.uint8]) -> Floats:
        patches = self.linear(self._patches(item), "patches")
        states = np.concatenate([self.weights["embeddings.cls_token"][0], patches]) + self.positions
        for layer in self.layers():
            change = self.attend(self.norm(states, layer + self.names.first_norm), layer)
            states += change * self.weights.get(f"{layer}layer_scale1.lambda1", 1)
            change = self.feed_forward(self.norm(states, layer + self.names.second_norm), layer)
            states += change * self.weights.get(f"{layer}layer_scale2.lambda1", 1)
        return self.norm(states[0], "layernorm")

    def _patches(self, image: NDArray[np.uint8]) -> Floats:
        from PIL import Image

        grid, patch = self.grid, self.patch
        picture = Image.fromarray(image).convert("RGB")
        square = picture.resize((grid * patch,) * 2, Image.Resampling.BICUBIC)
        pixels = (np.asarray(square, np.float32) / 255 - self.mean) / self.spread
        tiles = pixels.reshape(grid, patch, grid, patch, 3).transpose(0, 2, 4, 1, 3)
        return tiles.reshape(grid * grid, -1)


def _resized(positions: Floats, grid: int) -> Floats:
    """The class token's position, then the patches' on another grid, by PyTorch's bicubic rule."""
    old = round((len(positions) - 1) ** 0.5)
    centres = (np.arange(grid) + 0.5) * old / grid - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    t = np.abs(taps - centres[:, None])
    cubic = np.where(t <= 1, 1.25 * t**3 - 2.25 * t**2 + 1, -0.75 * (t**3 - 5 * t**2 + 8 * t - 4))
    mixing = np.zeros((grid, old), np.float32)
    np.add.at(mixing, (np.arange(grid)[:, None], taps.clip(0, old - 1)), cubic)
    return np.concatenate([positions[:1], np.kron(mixing, mixing) @ positions[1:]])


class TextEncoder(Encoder):
    """BERT or RoBERTa, pooled as in Sentence-BERT (Reimers and Gurevych 2019).

    A text that is too long for the model is the mean of passages from all over it.
    """

    takes = "texts"
    files = ("config.json", "tokenizer.json", WEIGHTS)
    families = dict.fromkeys(("bert", "roberta", "xlm-roberta"), _BERT)

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        super().__init__(folder)
        skipped = 0 if self.family == "bert" else self.config["pad_token_id"] + 1
        self.positions = self.weights["embeddings.position_embeddings.weight"][skipped:]
        trained = settings_in(folder / "sentence_bert_config.json").get("max_seq_length")
        self.longest = min(trained or len(self.positions), len(self.positions))
        pooling = settings_in(folder / "1_Pooling" / "config.json")
        self.pooled = slice(1 if pooling.get("pooling_mode_cls_token") else None)
        written = settings_in(folder / "tokenizer.json") | {"truncation": None, "padding": None}
        parsed: Any = Tokenizer.from_str(json.dumps(written))
        # Releases from 1.0 on need this step. Other libraries still hold users to earlier ones.
        self.tokenizer = parsed.compile() if hasattr(parsed, "compile") else parsed

    def __call__(self, item: str) -> Floats:
        start, *words, end = self.tokenizer.encode(item.encode(errors="replace").decode()).ids
        count = max(1, -(-len(words) // (self.longest - 2)))
        passages = np.array_split(np.array(words, np.intp), count)
        chosen = np.linspace(0, count - 1, min(count, _MOST_PASSAGES)).round().astype(int)
        return np.mean([self._passage([start, *passages[at], end]) for at in chosen], axis=0)

    def _passage(self, tokens: list[int]) -> Floats:
        states = self.weights["embeddings.word_embeddings.weight"][tokens]
        states += self.positions[: len(tokens)]
        states += self.weights["embeddings.token_type_embeddings.weight"][0]
        states = self.norm(states, "embeddings.LayerNorm")
        for layer in self.layers():
            states += self.attend(states, layer)
            states = self.norm(states, layer + self.names.first_norm)
            states += self.feed_forward(states, layer)
            states = self.norm(states, layer + self.names.second_norm)
        return states[self.pooled].mean(axis=0)
