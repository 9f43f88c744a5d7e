"""The workloads that convolve, all in half. Each takes a batch and the input's side as its sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, float16
from torch.nn import functional

import norms
from convolution_shapes import Layer
from graph import Value
from norms import EPSILON
from workloads import Case, Random, Workload, aten, has_cudnn


@dataclass
class Convolution:
    """A layer's tensors at some size, and its three directions in PyTorch and as nodes."""

    random: Random
    batch: int
    side: int
    layer: Layer
    layout: torch.memory_format

    def __post_init__(self) -> None:
        layer, output_side = self.layer, (self.side - 1) // self.layer.stride + 1
        self.shapes = {
            "x": (self.batch, layer.channels, self.side, self.side),
            "w": (layer.filters, layer.channels // layer.groups, layer.window, layer.window),
            "y": (self.batch, layer.filters, output_side, output_side),
        }
        self.stride, self.padding, self.dilation = [layer.stride] * 2, [layer.window // 2] * 2, [1, 1]
        self.depth = layer.channels // layer.groups * layer.window**2
        self.flops = 2 * self.batch * layer.filters * output_side**2 * self.depth

    def empty(self, role: str, dtype: torch.dtype, device: str | torch.device) -> Tensor:
        """Unlike `contiguous`, this gives the layout's strides to sizes of 1 too, which cuDNN goes by."""
        return torch.empty(self.shapes[role], dtype=dtype, device=device, memory_format=self.layout)

    def tensors(self, roles: str) -> list[Tensor]:
        drawn = [
            self.random.normal(
                *self.shapes[role], deviation=self.depth**-0.5 if role == "w" else 1, dtype=float16
            )
            for role in roles
        ]
        return [self.empty(role, float16, t.device).copy_(t) for role, t in zip(roles, drawn, strict=True)]

    def pytorch(self, x: Tensor, w: Tensor, bias: Tensor | None = None) -> Tensor:
        return functional.conv2d(x, w, bias, self.stride, self.padding, self.dilation, self.layer.groups)

    def pytorch_gradient(self, dy: Tensor, x: Tensor, w: Tensor, *, of_weights: bool) -> Tensor:
        geometry = (self.stride, self.padding, self.dilation, False, [0, 0], self.layer.groups)
        return aten.convolution_backward(dy, x, w, None, *geometry, [not of_weights, of_weights, False])[
            of_weights
        ]

    def node(self, kind: str, port: str, **inputs: Value) -> Value:
        """`port` is the result's: y, dx or dw."""
        graph = next(iter(inputs.values())).graph
        result = Value(graph, self.empty(port[-1], torch.float32, "meta"))
        graph.node(
            f"Convolution{kind}",
            inputs,
            {port: result},
            pre_padding=self.padding,
            post_padding=self.padding,
            stride=self.stride,
            dilation=self.dilation,
            conv_mode="CROSS_CORRELATION",
        )
        return result

    def graph(self, x: Value, w: Value) -> Value:
        return self.node("Fwd", "y", x=x, w=w)


def convolving(build: Callable[[Convolution], Workload]) -> Callable[..., Workload]:
    def sized(
        random: Random,
        batch: int,
        side: int,
        *,
        layer: Layer,
        layout: torch.memory_format = torch.channels_last,
    ) -> Workload:
        convolution = Convolution(random, batch, side, layer, layout)
        workload = build(convolution)
        workload.flops = convolution.flops
        return workload

    return sized


@convolving
def forward(c: Convolution) -> Workload:
    return Workload(c.tensors("xw"), c.pytorch, lambda x, w: c.graph(x, w).store(float16))


@convolving
def dgrad(c: Convolution) -> Workload:
    return Workload(
        inputs=c.tensors("yxw"),
        pytorch=lambda dy, x, w: c.pytorch_gradient(dy, x, w, of_weights=False),
        graph=lambda dy, _, w: c.node("Bwd", "dx", dy=dy, w=w).store(float16),
    )


@convolving
def wgrad(c: Convolution) -> Workload:
    return Workload(
        inputs=c.tensors("yxw"),
        pytorch=lambda dy, x, w: c.pytorch_gradient(dy, x, w, of_weights=True),
        graph=lambda dy, x, _: c.node("Wrw", "dw", x=x, dy=dy).store(float16),
    )


@convolving
def relu(c: Convolution) -> Workload:
    return Workload(
        inputs=c.tensors("xw"),
        pytorch=lambda x, w: c.pytorch(x, w).relu(),
        graph=lambda x, w: c.graph(x, w).apply("relu_fwd").store(float16),
    )


@convolving
def bias(c: Convolution) -> Workload:
    return Workload(
        inputs=[*c.tensors("xw"), c.random.normal(c.layer.filters, dtype=float16)],
        pytorch=c.pytorch,
        graph=lambda x, w, b: (c.graph(x, w) + b).store(float16),
    )


@convolving
def bias_relu(c: Convolution) -> Workload:
    def cudnn(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
        return torch.cudnn_convolution_relu(x, w, b, c.stride, c.padding, c.dilation, c.layer.groups)

    inputs = [*c.tensors("xw"), c.random.normal(c.layer.filters, dtype=float16)]
    return Workload(
        inputs=inputs,
        pytorch=lambda x, w, b: c.pytorch(x, w, b).relu(),
        eager=cudnn if has_cudnn(inputs[0]) else None,
        graph=lambda x, w, b: (c.graph(x, w) + b).apply("relu_fwd").store(float16),
    )


def normalized(c: Convolution, *, has_skip: bool) -> Workload:
    """Batchnorm inference and ReLU. PyTorch takes the variance, and the graph its inverse root."""

    def pytorch(x: Tensor, w: Tensor, mean: Tensor, variance: Tensor, *others: Tensor) -> Tensor:
        _, scale, shift, *skip = others
        y = functional.batch_norm(c.pytorch(x, w), mean, variance, scale, shift, eps=EPSILON)
        return sum(skip, y).relu()

    def graph(x: Value, w: Value, mean: Value, _: Value, *others: Value) -> object:
        inv_std, scale, shift, *skip = others
        y = norms.batchnorm_inference(c.graph(x, w), mean, inv_std, scale, shift)
        return sum(skip, y).apply("relu_fwd").store(float16)

    mean, variance, scale, shift = (c.random.near_one(c.layer.filters) for _ in range(4))
    parameters = [mean, variance, (variance + EPSILON).rsqrt(), scale, shift]
    return Workload([*c.tensors("xw"), *parameters, *c.tensors("y" if has_skip else "")], pytorch, graph)


batchnorm_relu = convolving(partial(normalized, has_skip=False))
batchnorm_add_relu = convolving(partial(normalized, has_skip=True))


def case_of(build: Callable[..., Workload], layer: Layer) -> Case:
    return Case(partial(build, layer=layer), (128, layer.side), (2, layer.side // 4))


CONVOLUTION_CASES = {
    "conv_3x3_bias_relu": case_of(bias_relu, Layer(128, 28, 128, 3)),
    "conv_1x1_bn_add_relu": case_of(batchnorm_add_relu, Layer(64, 56, 256, 1)),
    "conv_depthwise_7x7": case_of(bias, Layer(192, 28, 192, 7, groups=192)),
    "conv_stem_relu": case_of(relu, Layer(3, 224, 64, 7, stride=2)),
    "conv_3x3_dgrad": case_of(dgrad, Layer(128, 28, 128, 3)),
    "conv_3x3_wgrad": case_of(wgrad, Layer(128, 28, 128, 3)),
}
