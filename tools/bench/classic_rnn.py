#!/usr/bin/env python3
"""Times the classic API's LSTM beside PyTorch's, which on an NVIDIA GPU is cuDNN's.

Results are first checked against PyTorch in float64. Training is the forward pass and both backward passes.
The exit status is 1 if a row is wrong.
"""

import argparse
import copy
import os
import sys
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

import torch
from torch import Tensor

from accuracy import first_mismatch
from classic import DATA_TYPES, Library
from timing import Clock, CudaClock, HostClock

LSTM_MODE = 2
# Steps, batch, and the size of the input and the states.
SIZES = {"cuda": [(100, 64, 1024), (100, 16, 256)], "cpu": [(32, 16, 256)]}
NO_STATE = None, None
ROUNDINGS = 8  # the states are rounded at every step


def flattened(module: torch.nn.RNNBase, tensors: list[Tensor]) -> Tensor:
    """A tensor for each of the module's parameters, in the classic API's order: the biases come last."""
    named = zip((name for name, _ in module.named_parameters()), tensors, strict=True)
    return torch.cat([tensor.flatten() for _, tensor in sorted(named, key=lambda pair: "bias" in pair[0])])


class Classic:
    """A module's twin, which starts from states of 0."""

    def __init__(self, api: Library, module: torch.nn.RNNBase, x: Tensor, dy: Tensor) -> None:
        rnn, steps = api.create("RNNDescriptor"), len(x)
        form = module.hidden_size, module.num_layers, None, 0, module.bidirectional, LSTM_MODE
        api.call("SetRNNDescriptor_v5", rnn, *form, DATA_TYPES[x.dtype])
        self.w = flattened(module, [weight.detach() for weight in module.parameters()])
        self.y, self.dx, self.dw = torch.empty_like(dy), torch.empty_like(x), torch.empty_like(self.w)
        self.rooms: list[Tensor] = []

        def sequence(tensor: Tensor) -> tuple[object, c_void_p]:
            first, address = api.tensor(tensor[0])
            return (c_void_p * steps)(*[first] * steps), address

        def room(query: str) -> tuple[c_void_p, c_size_t]:
            api.call(query, api.handle, rnn, steps, sequence(x)[0], byref(size := c_size_t()))
            self.rooms.append(x.new_empty(size.value, dtype=torch.uint8))
            return c_void_p(self.rooms[-1].data_ptr()), size

        workspace, reserve = room("GetRNNWorkspaceSize"), room("GetRNNTrainingReserveSize")
        w, y, states = api.tensor(self.w), sequence(self.y), NO_STATE * 2
        forward = *sequence(x), *states, *w, *y, *states, *workspace
        data = *y, *sequence(dy), *states, *w, *states, *sequence(self.dx), *states, *workspace
        weights = *sequence(x), *NO_STATE, *y, *workspace, *api.tensor(self.dw)
        passes = {"ForwardTraining": forward, "BackwardData": data, "BackwardWeights": weights}
        self.inference = api.prepared("RNNForwardInference", rnn, steps, *forward)
        self.training = [api.prepared(f"RNN{name}", rnn, steps, *passes[name], *reserve) for name in passes]

    def infer(self) -> list[Tensor]:
        self.inference()
        return [self.y]

    def train(self) -> list[Tensor]:
        self.dw.zero_()
        for call in self.training:
            call()
        return [self.y, self.dx, self.dw]


class Peer:
    def __init__(self, module: torch.nn.RNNBase, x: Tensor, dy: Tensor) -> None:
        self.module, self.x, self.dy = module, x.detach().requires_grad_(), dy

    def infer(self) -> list[Tensor]:
        with torch.no_grad():
            return [self.module(self.x)[0]]

    def train(self) -> list[Tensor]:
        y = self.module(self.x)[0]
        return [y.detach(), *torch.autograd.grad(y, [self.x, *self.module.parameters()], self.dy)]


def measure(library: Library, steps: int, batch: int, size: int) -> bool:
    clock = library.clock
    dtype = torch.float16 if clock.device == "cuda" else torch.float32
    module = torch.nn.LSTM(size, size, num_layers=2).to(clock.device, dtype)
    x, dy = (torch.randn(steps, batch, size, device=clock.device, dtype=dtype) for _ in range(2))
    y, dx, *dw = Peer(copy.deepcopy(module).double(), x.double(), dy.double()).train()
    expected = [y, dx, flattened(module, dw)]
    ours, peer, is_right = Classic(library, module, x, dy), Peer(module, x, dy), True
    for kind, our_call, peer_call in ("infer", ours.infer, peer.infer), ("train", ours.train, peer.train):
        name, results = f"lstm_{kind}_{steps}x{batch}x{size}", our_call()
        if complaint := first_mismatch(results, expected[: len(results)], ROUNDINGS):
            print(f"{name:<26}{complaint}")
            is_right = False
            continue
        peer_time, our_time = clock.microseconds(peer_call), clock.microseconds(our_call)
        print(f"{name:<26}{our_time:>10.0f}{peer_time:>10.0f}{peer_time / our_time:>8.2f}", flush=True)
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the path of libhipdnn.so")
    parser.add_argument("--device", choices=SIZES, default="cuda")
    options = parser.parse_args()
    os.environ["HIPFUSE_DEVICE"] = "hip" if options.device == "cuda" and torch.version.hip else options.device
    os.environ.setdefault("HIPDNN_LOG_LEVEL", "error")
    torch.manual_seed(0)
    clock: Clock = CudaClock() if options.device == "cuda" else HostClock()
    library = Library(str(options.library.resolve()), "hipdnn", clock)
    print(clock.hardware(), f"{'microseconds':<26}{'hipfuse':>10}{'PyTorch':>10}{'ratio':>8}", sep="\n")
    verdicts = [measure(library, *sizes) for sizes in SIZES[options.device]]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
