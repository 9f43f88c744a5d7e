"""Whole models with random weights, and what one run of each does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass
class Network:
    model: Any
    inputs: Tensor
    targets: Tensor | None = None

    def predict(self, inputs: Tensor) -> Tensor:
        result = self.model(inputs)
        return result if isinstance(result, Tensor) else result[0]

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(self.predict(inputs).float(), targets)


def resnet(depth: int, batch: int, dtype: torch.dtype) -> Network:
    import torchvision

    model = getattr(torchvision.models, f"resnet{depth}")().to(dtype, memory_format=torch.channels_last)
    images = torch.randn(batch, 3, 224, 224, dtype=dtype).contiguous(memory_format=torch.channels_last)
    return Network(model, images, torch.randint(1000, (batch,)))


def bert(batch: int, length: int) -> Network:
    import transformers

    # Under its own name, attention gets a mask of all ones when it is traced, in a layout that keeps PyTorch
    # from its fused kernels. No mask is made for a name of the user's.
    transformers.AttentionInterface.register("unmasked", transformers.AttentionInterface()["sdpa"])
    config = transformers.BertConfig(num_labels=16, attn_implementation="unmasked")
    model = transformers.BertForSequenceClassification(config)
    return Network(model.bfloat16(), torch.randint(30000, (batch, length)), torch.randint(16, (batch,)))


def distilbert(batch: int, length: int) -> Network:
    import transformers

    model = transformers.DistilBertModel(transformers.DistilBertConfig())
    return Network(model, torch.randint(30000, (batch, length)))


class DecoderLayer(nn.Module):  # type: ignore[misc]
    """As in Llama 3 8B."""

    WIDTH, KEY_WIDTH, HEAD, HIDDEN = 4096, 1024, 128, 14336

    def __init__(self) -> None:
        super().__init__()
        linear = partial(nn.Linear, bias=False, dtype=torch.bfloat16)
        self.q, self.k, self.v = (linear(self.WIDTH, n) for n in (self.WIDTH, self.KEY_WIDTH, self.KEY_WIDTH))
        self.gate, self.up = (linear(self.WIDTH, self.HIDDEN) for _ in range(2))
        self.o, self.down = linear(self.WIDTH, self.WIDTH), linear(self.HIDDEN, self.WIDTH)
        self.first_norm, self.second_norm = (
            nn.RMSNorm(self.WIDTH, 1e-5, dtype=torch.bfloat16) for _ in range(2)
        )

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        def rotated(heads: Tensor) -> Tensor:
            low, high = heads.chunk(2, dim=-1)
            return heads * cos + torch.cat((-high, low), dim=-1) * sin

        h = self.first_norm(x)
        q, k, v = (
            each(h).unflatten(-1, (-1, self.HEAD)).transpose(1, 2) for each in (self.q, self.k, self.v)
        )
        o = functional.scaled_dot_product_attention(
            rotated(q), rotated(k), v, is_causal=True, enable_gqa=True
        )
        x = x + self.o(o.transpose(1, 2).flatten(2))
        h = self.second_norm(x)
        return x + self.down(functional.silu(self.gate(h)) * self.up(h))


class Decoder(nn.Module):  # type: ignore[misc]
    def __init__(self, layers: int, length: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DecoderLayer() for _ in range(layers))
        rates = 500000 ** -torch.arange(0, 1, 2 / DecoderLayer.HEAD)
        angles = torch.outer(torch.arange(length), rates).repeat(1, 2)
        self.cos, self.sin = nn.Buffer(angles.cos().bfloat16()), nn.Buffer(angles.sin().bfloat16())

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, self.cos, self.sin)
        return x


def llama(layers: int, batch: int, length: int) -> Network:
    return Network(
        Decoder(layers, length), torch.randn(batch, length, DecoderLayer.WIDTH, dtype=torch.bfloat16)
    )


ON_GPU: dict[str, Callable[[], Network]] = {
    "resnet50_inference": lambda: resnet(50, 128, torch.bfloat16),
    "bert_inference": lambda: bert(32, 512),
    "llama_inference": lambda: llama(8, 2, 2048),
    "resnet50_training": lambda: resnet(50, 128, torch.bfloat16),
    "bert_training": lambda: bert(32, 512),
}
ON_CPU: dict[str, Callable[[], Network]] = {
    "resnet18_inference": lambda: resnet(18, 8, torch.float32),
    "distilbert_inference": lambda: distilbert(8, 128),
}
