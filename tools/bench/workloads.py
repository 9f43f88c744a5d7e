"""What is measured: each workload as a function of its sizes, and the table of named rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, bfloat16, float8_e4m3fn, float16, float32
from torch.nn import functional

import mxfp8
import norms
from graph import Value
from norms import EPSILON, MOMENTUM
from peers import Peer

aten = torch.ops.aten


@dataclass
class Workload:
    """Every function takes the inputs. `graph` stores its outputs in the order of `reference`'s."""

    inputs: list[Tensor]
    pytorch: Callable[..., Any]
    graph: Callable[..., object]
    eager: Callable[..., Any] | None = None  # a quicker spelling for eager mode, if there is one
    reference: Callable[..., Any] | None = None  # gets float64 inputs; by default `pytorch`
    mismatch: Callable[..., str | None] | None = None  # for outputs that are not the reference's, rounded
    flops: int = 0
    reread_bytes: int = 0  # what even the best kernels must read a second time


class Random:
    """Inputs that are the same on every run."""

    def __init__(self, device: str) -> None:
        self.options = {"device": device, "generator": torch.Generator(device).manual_seed(0)}

    def normal(self, *shape: int, deviation: float = 1.0, dtype: torch.dtype = bfloat16) -> Tensor:
        return torch.randn(shape, **self.options).mul_(deviation).to(dtype)

    def nhwc(self, *shape: int) -> Tensor:
        return self.normal(*shape, dtype=float16).contiguous(memory_format=torch.channels_last)

    def one(self) -> Tensor:
        return torch.ones((), device=self.options["device"])

    def near_one(self, length: int) -> Tensor:
        return torch.rand(length, **self.options) + 0.5


def has_cudnn(tensor: Tensor) -> bool:
    """PyTorch calls an AMD GPU "cuda" too."""
    return tensor.is_cuda and not torch.version.hip


def bias_gelu(random: Random, rows: int, columns: int) -> Workload:
    return Workload(
        inputs=[random.normal(rows, columns), random.normal(columns)],
        pytorch=lambda x, bias: functional.gelu(x + bias),
        graph=lambda x, bias: (x + bias).apply("gelu_fwd").store(bfloat16),
    )


def swiglu(random: Random, rows: int, columns: int) -> Workload:
    return Workload(
        inputs=[random.normal(rows, columns), random.normal(rows, columns)],
        pytorch=lambda gate, up: functional.silu(gate) * up,
        graph=lambda gate, up: (gate.apply("swish_fwd") * up).store(bfloat16),
    )


def add_rmsnorm(random: Random, rows: int, columns: int) -> Workload:
    def pytorch(x: Tensor, skip: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
        hidden = x + skip
        return hidden, functional.rms_norm(hidden, [columns], scale, EPSILON)

    return Workload(
        inputs=[random.normal(rows, columns), random.normal(rows, columns), random.normal(columns)],
        pytorch=pytorch,
        graph=lambda x, skip, scale: norms.rmsnorm((x + skip).store(bfloat16), scale).store(bfloat16),
    )


def layernorm_train(random: Random, rows: int, columns: int) -> Workload:
    def graph(x: Value, scale: Value, bias: Value) -> object:
        y, mean, inv_std = norms.layernorm(x, scale, bias, training=True)
        return y.store(bfloat16), mean.store(float32), inv_std.store(float32)

    return Workload(
        inputs=[random.normal(rows, columns), random.normal(columns), random.normal(columns)],
        pytorch=lambda x, scale, bias: aten.native_layer_norm(x, [columns], scale, bias, EPSILON),
        graph=graph,
    )


def layernorm_backward(random: Random, rows: int, columns: int) -> Workload:
    def pytorch(dy: Tensor, x: Tensor, scale: Tensor, *saved: Tensor) -> object:
        if x.is_cpu:  # PyTorch's CPU kernel wants the statistics in the scale's type
            saved = tuple(statistic.to(scale.dtype) for statistic in saved)
        return aten.native_layer_norm_backward(dy, x, [columns], *saved, scale, scale, [True, True, True])

    def graph(dy: Value, x: Value, scale: Value, *saved: Value) -> object:
        gradients = norms.backward("Layernorm", dy, x, scale, list(saved), normalized_dim_count=1)
        return [gradient.store(bfloat16) for gradient in gradients]

    dy, x = random.normal(rows, columns), random.normal(rows, columns)
    variance, mean = torch.var_mean(x.float(), dim=1, correction=0, keepdim=True)
    return Workload([dy, x, random.normal(columns), mean, (variance + EPSILON).rsqrt()], pytorch, graph)


def softmax(random: Random, rows: int, columns: int) -> Workload:
    def graph(x: Value) -> object:
        weights = (x - x.reduce_rows("max")).apply("exp")
        return (weights / weights.reduce_rows("add")).store(bfloat16)

    return Workload([random.normal(rows, columns)], lambda x: x.softmax(dim=-1), graph)


def rmsnorm_mxfp8(random: Random, rows: int, columns: int) -> Workload:
    def normalize(x: Tensor, scale: Tensor) -> Tensor:
        return functional.rms_norm(x, [columns], scale, EPSILON)

    return Workload(
        inputs=[random.normal(rows, columns), random.normal(columns)],
        pytorch=lambda x, scale: mxfp8.pytorch(normalize(x.float(), scale.float())),
        graph=lambda x, scale: mxfp8.store(norms.rmsnorm(x, scale)),
        reference=normalize,
        mismatch=mxfp8.mismatch,
    )


def relu_to_nhwc(random: Random, *shape: int) -> Workload:
    return Workload(
        inputs=[random.normal(*shape, dtype=float16)],
        pytorch=lambda x: x.relu().contiguous(memory_format=torch.channels_last),
        graph=lambda x: x.apply("relu_fwd").store(float16, torch.channels_last),
    )


def batchnorm_relu(random: Random, *shape: int, layout: torch.memory_format) -> Workload:
    """The parameters are those of `batchnorm_add_relu`."""

    def pytorch(x: Tensor, *parameters: Tensor) -> Tensor:
        return functional.batch_norm(x, *parameters, training=True, momentum=MOMENTUM, eps=EPSILON).relu()

    def graph(x: Value, *parameters: Value) -> object:
        y, mean, variance = norms.batchnorm_training(x, *parameters)
        return y.apply("relu_fwd").store(float16), mean.store(float32), variance.store(float32)

    x = random.normal(*shape, dtype=float16).contiguous(memory_format=layout)
    return Workload(
        inputs=[x, *(random.near_one(shape[1]) for _ in range(4))],
        pytorch=pytorch,
        graph=graph,
        reference=lambda *inputs: (pytorch(*inputs), inputs[1], inputs[2]),
        reread_bytes=x.nbytes,
    )


def batchnorm_add_relu(random: Random, *shape: int) -> Workload:
    """The parameters are the running mean and variance, which PyTorch updates in place, scale and bias."""

    def pytorch(x: Tensor, skip: Tensor, *parameters: Tensor) -> Tensor:
        y = functional.batch_norm(x, *parameters, training=True, momentum=MOMENTUM, eps=EPSILON)
        return (y + skip).relu()

    def graph(x: Value, skip: Value, *parameters: Value) -> object:
        y, mean, variance = norms.batchnorm_training(x, *parameters)
        return (y + skip).apply("relu_fwd").store(float16), mean.store(float32), variance.store(float32)

    x = random.nhwc(*shape)
    return Workload(
        inputs=[x, random.nhwc(*shape), *(random.near_one(shape[1]) for _ in range(4))],
        pytorch=pytorch,
        graph=graph,
        reference=lambda *inputs: (pytorch(*inputs), inputs[2], inputs[3]),
        reread_bytes=x.nbytes,
    )


def batchnorm_relu_backward(random: Random, *shape: int) -> Workload:
    def normalize(x: Tensor, mean: Tensor, inv_std: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
        return (x - mean[:, None, None]) * (inv_std * scale)[:, None, None] + bias[:, None, None]

    def pytorch(x: Tensor, dy: Tensor, mean: Tensor, inv_std: Tensor, scale: Tensor, bias: Tensor) -> object:
        dy = torch.where(normalize(x, mean, inv_std, scale, bias) > 0, dy, 0)
        wanted = [True, True, True]
        return aten.native_batch_norm_backward(dy, x, scale, None, None, mean, inv_std, True, EPSILON, wanted)

    def cudnn(x: Tensor, dy: Tensor, mean: Tensor, inv_std: Tensor, scale: Tensor, bias: Tensor) -> object:
        dy = aten.threshold_backward(
            dy, functional.batch_norm(x, mean, inv_std**-2, scale, bias, eps=1e-12), 0
        )
        reserve = x.new_empty(0, dtype=torch.uint8)
        return aten.cudnn_batch_norm_backward(x, dy, scale, None, None, mean, inv_std, EPSILON, reserve)

    def graph(x: Value, dy: Value, mean: Value, inv_std: Value, scale: Value, bias: Value) -> object:
        dy = dy.apply("relu_bwd", norms.batchnorm_inference(x, mean, inv_std, scale, bias))
        dx, dscale, dbias = norms.backward("Batchnorm", dy, x, scale, [mean, inv_std])
        return dx.store(float16), dscale.store(float32), dbias.store(float32)

    x, dy, parameters = (
        random.nhwc(*shape),
        random.nhwc(*shape),
        [random.near_one(shape[1]) for _ in range(4)],
    )
    # At the ReLU's step, rounding decides whether a gradient passes, so no x is left there.
    x.add_(normalize(x, *parameters).abs() < 1e-4)
    eager = cudnn if has_cudnn(x) else None
    return Workload([x, dy, *parameters], pytorch, graph, eager, reread_bytes=x.nbytes + dy.nbytes)


def matmul(random: Random, m: int, n: int, k: int, *, layout: str, dtype: torch.dtype) -> Workload:
    """`layout` has a letter for each operand: n for row-major, t for its transpose."""

    def operand(rows: int, columns: int, letter: str) -> Tensor:
        if letter == "t":
            return random.normal(columns, rows, dtype=dtype).T
        return random.normal(rows, columns, dtype=dtype)

    return Workload(
        inputs=[operand(m, k, layout[0]), operand(k, n, layout[1])],
        pytorch=torch.matmul,
        graph=lambda a, b: (a @ b).store(dtype),
        flops=2 * m * n * k,
    )


def gemm(random: Random, m: int, n: int, k: int) -> Workload:
    return Workload(
        inputs=[random.normal(m, k), random.normal(n, k)],
        pytorch=lambda x, w: x @ w.T,
        graph=lambda x, w: (x @ w.transposed()).store(bfloat16),
        flops=2 * m * n * k,
    )


def gemm_bias_gelu(random: Random, m: int, n: int, k: int) -> Workload:
    return Workload(
        inputs=[random.normal(m, k), random.normal(n, k, deviation=0.03), random.normal(n)],
        pytorch=lambda x, w, bias: functional.gelu(functional.linear(x, w, bias), approximate="tanh"),
        eager=lambda x, w, bias: torch._addmm_activation(bias, x, w.T, use_gelu=True),
        graph=lambda x, w, bias: (x @ w.transposed() + bias).apply("gelu_approx_tanh_fwd").store(bfloat16),
        flops=2 * m * n * k,
    )


def gemm_swiglu(random: Random, m: int, n: int, k: int) -> Workload:
    def graph(x: Value, gate: Value, up: Value) -> object:
        return ((x @ gate.transposed()).apply("swish_fwd") * (x @ up.transposed())).store(bfloat16)

    return Workload(
        inputs=[
            random.normal(m, k),
            random.normal(n, k, deviation=0.02),
            random.normal(n, k, deviation=0.02),
        ],
        pytorch=lambda x, gate, up: functional.silu(x @ gate.T) * (x @ up.T),
        graph=graph,
        flops=4 * m * n * k,
    )


def rmsnorm_gemm_swiglu(random: Random, m: int, n: int, k: int) -> Workload:
    inner = gemm_swiglu(random, m, n, k)

    def normalize(x: Tensor, scale: Tensor) -> Tensor:
        return functional.rms_norm(x, [k], scale, EPSILON)

    return Workload(
        inputs=[*inner.inputs, random.normal(k)],
        pytorch=lambda x, gate, up, scale: inner.pytorch(normalize(x, scale), gate, up),
        graph=lambda x, gate, up, scale: inner.graph(norms.rmsnorm(x, scale).rounded(bfloat16), gate, up),
        reference=lambda x, gate, up, scale: inner.pytorch(normalize(x, scale).bfloat16().double(), gate, up),
        flops=inner.flops,
    )


def gemm_add_layernorm(random: Random, m: int, n: int, k: int) -> Workload:
    def pytorch(x: Tensor, w: Tensor, skip: Tensor, bias: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
        return functional.layer_norm(functional.linear(x, w, bias) + skip, [n], scale, shift, EPSILON)

    def graph(x: Value, w: Value, skip: Value, bias: Value, scale: Value, shift: Value) -> object:
        return norms.layernorm(x @ w.transposed() + bias + skip, scale, shift)[0].store(bfloat16)

    matrices = [random.normal(m, k), random.normal(n, k, deviation=0.03), random.normal(m, n)]
    return Workload([*matrices, *(random.normal(n) for _ in range(3))], pytorch, graph, flops=2 * m * n * k)


def gemm_fp8_scaled(random: Random, m: int, n: int, k: int) -> Workload:
    """PyTorch's default is not the fast accumulation: partial sums move to float as they go."""

    def pytorch(x: Tensor, w: Tensor, x_scale: Tensor, w_scale: Tensor) -> Tensor:
        return torch._scaled_mm(x, w.T, x_scale, w_scale, out_dtype=bfloat16)

    matrices = [random.normal(rows, k, dtype=float8_e4m3fn) for rows in (m, n)]
    return Workload(
        inputs=[*matrices, random.one(), random.one()],
        pytorch=pytorch,
        graph=lambda x, w, x_scale, w_scale: (x @ w.transposed() * x_scale * w_scale).store(bfloat16),
        reference=lambda x, w, x_scale, w_scale: x @ w.T * x_scale * w_scale,
        flops=m * n * k,  # an FP8 operation takes half the time of the floor's bfloat16 one
    )


def batched_gemm_relu(random: Random, batch: int, m: int, n: int, k: int) -> Workload:
    return Workload(
        inputs=[random.normal(batch, m, k), random.normal(batch, k, n)],
        pytorch=lambda a, b: (a @ b).relu(),
        graph=lambda a, b: (a @ b).apply("relu_fwd").store(bfloat16),
        flops=2 * batch * m * n * k,
    )


@dataclass(frozen=True)
class Case:
    build: Callable[..., Workload]
    gpu_sizes: tuple[int, ...]
    host_sizes: tuple[int, ...]
    peers: tuple[Peer, ...] = (Peer.EAGER, Peer.COMPILED, Peer.CUDNN)


# A row whose name starts with "small_" is bound by launches, and is timed as many calls in a row.
CASES = {
    "mem_bias_gelu": Case(bias_gelu, (16384, 8192), (128, 1024)),
    "mem_swiglu": Case(swiglu, (8192, 14336), (64, 1792)),
    "mem_add_rmsnorm": Case(add_rmsnorm, (32768, 4096), (64, 4096)),
    "mem_layernorm_train": Case(layernorm_train, (131072, 768), (256, 768)),
    "mem_layernorm_backward": Case(layernorm_backward, (32768, 4096), (256, 1024)),
    "mem_softmax_long_rows": Case(softmax, (2048, 131072), (4, 131072)),
    "mem_rmsnorm_mxfp8": Case(rmsnorm_mxfp8, (32768, 4096), (64, 4096)),
    "mem_relu_nchw_to_nhwc": Case(relu_to_nhwc, (128, 256, 56, 56), (4, 64, 28, 28)),
    "mem_bn_train_add_relu": Case(batchnorm_add_relu, (128, 256, 56, 56), (4, 64, 28, 28)),
    "mem_bn_drelu_dbn": Case(batchnorm_relu_backward, (128, 256, 56, 56), (4, 64, 28, 28)),
    "small_bn_drelu_dbn": Case(batchnorm_relu_backward, (4, 32, 16, 16), (2, 32, 4, 4)),
    "small_add_rmsnorm": Case(add_rmsnorm, (8, 4096), (8, 256)),
    "gemm_square": Case(gemm, (4096, 4096, 4096), (256, 256, 256)),
    "gemm_bias_gelu": Case(gemm_bias_gelu, (16384, 3072, 768), (128, 384, 192)),
    "gemm_swiglu": Case(gemm_swiglu, (4096, 14336, 4096), (128, 448, 128)),
    "gemm_add_layernorm": Case(gemm_add_layernorm, (32768, 768, 768), (128, 192, 192)),
    "gemm_decode_swiglu": Case(rmsnorm_gemm_swiglu, (16, 14336, 4096), (16, 448, 1024)),
    "gemm_fp8_scaled": Case(gemm_fp8_scaled, (8192, 4096, 4096), (128, 128, 512)),
    "gemm_batched_relu": Case(batched_gemm_relu, (2048, 128, 256, 64), (4, 128, 256, 64)),
}

# Rows of the `cpu` device alone, at their full size.
CPU_CASES = {
    "blas_float_1024": Case(
        partial(matmul, layout="nn", dtype=float32), (), (1024, 1024, 1024), (Peer.OPENBLAS,)
    ),
}
