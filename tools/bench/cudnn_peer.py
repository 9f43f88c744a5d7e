"""The same graph, node for node, through cuDNN's graph API (the package nvidia-cudnn-frontend, from 1.19)."""

import re
import time
from functools import cache
from typing import Any

import cudnn
import torch

from graph import Graph

PLANNING_SECONDS = 4  # after this long, no further candidate is compiled
CUDNN_ERRORS = (cudnn.cudnnGraphNotSupportedError, RuntimeError)

POINTWISE_METHODS = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "div": "div",
    "exp": "exp",
    "relu_fwd": "relu",
    "relu_bwd": "relu_backward",
    "swish_fwd": "swish",
    "gelu_fwd": "gelu",
    "gelu_approx_tanh_fwd": "gelu_approx_tanh",
}

# By kind of node: cuDNN's method, and our ports in the order of its operands and of its results.
METHODS = {
    "Matmul": ("matmul", "a b", "c"),
    "ConvolutionFwd": ("conv_fprop", "x w", "y"),
    "ConvolutionBwd": ("conv_dgrad", "dy w", "dx"),
    "ConvolutionWrw": ("conv_wgrad", "x dy", "dw"),
    "Reduction": ("reduction", "in", "out"),
    "RMSNorm": ("rmsnorm", "x scale bias epsilon", "y inv_rms"),
    "Layernorm": ("layernorm", "x scale bias epsilon", "y mean inv_variance"),
    "LayernormBackward": ("layernorm_backward", "dy x scale mean inv_variance", "dx dscale dbias"),
    "BatchnormInference": ("batchnorm_inference", "x mean inv_variance scale bias", "y"),
    "BatchnormBackward": ("batchnorm_backward", "dy x scale mean inv_variance", "dx dscale dbias"),
    "Batchnorm": (
        "batchnorm",
        "x scale bias prev_running_mean prev_running_variance epsilon momentum",
        "y mean inv_variance next_running_mean next_running_variance",
    ),
}
GEOMETRY = ("pre_padding", "post_padding", "stride", "dilation")  # a convolution's, named alike in both


class DeclinedError(Exception):
    pass


def reasons(error: Exception) -> str:
    """Each engine's first objection, out of pages of them."""
    firsts = re.findall(r'"engineId".*\n.*?Reason: (.{,80})', str(error))
    return "; ".join(dict.fromkeys(firsts)) or str(error)


def matmul_layout(tensor: torch.Tensor) -> tuple[list[int], list[int]]:
    """cuDNN multiplies tensors of rank 3 only."""
    missing = 3 - tensor.dim()
    return [1] * missing + list(tensor.shape), [tensor.numel()] * missing + list(tensor.stride())


def image_layout(tensor: torch.Tensor) -> tuple[list[int], list[int]]:
    """Its other engines want rank 4, where a row is the channels of an NHWC image of one pixel."""
    dims = list(tensor.shape) + [1] * (4 - tensor.dim())
    channels = dims[1]
    return dims, [channels, 1, channels, channels] if dims[2:] == [1, 1] else list(tensor.stride())


def own_layout(tensor: torch.Tensor) -> tuple[list[int], list[int]]:
    return list(tensor.shape), list(tensor.stride())


def method_and_ports(node: dict[str, Any]) -> tuple[str, str, str]:
    kind = node["type"].removesuffix("Attributes")
    if kind in METHODS:
        return METHODS[kind]
    if node.get("operation") in POINTWISE_METHODS:
        operands = " ".join(f"in_{index}" for index in range(len(node["inputs"])))
        return POINTWISE_METHODS[node["operation"]], operands, "out_0"
    raise DeclinedError(f"the benchmark does not translate {node.get('operation', kind)}")


class Translation:
    """A pygraph over the same memory as the graph."""

    def __init__(self, graph: Graph, handle: int) -> None:
        # Without the version, the package looks for a CUDA runtime of its own, and fails if there are two.
        major, minor = torch.cuda.get_device_capability()
        self.pygraph = cudnn.pygraph(
            intermediate_data_type=cudnn.data_type.FLOAT,
            compute_data_type=cudnn.data_type.FLOAT,
            handle=handle,
            sm_version=10 * major + minor,
        )
        self.values = {uid: value for value, uid in graph.uids.items()}
        multiplies = any(node["type"] == "MatmulAttributes" for node in graph.nodes)
        self.convolves = any("conv_mode" in node for node in graph.nodes)
        is_channels_first = self.convolves and graph.inputs[0].tensor.stride(1) != 1
        self.layout = matmul_layout if multiplies else own_layout if is_channels_first else image_layout
        self.tensors: dict[int, Any] = {}  # cuDNN's, by our uid
        self.memory: dict[Any, torch.Tensor] = {}  # by cuDNN's tensor
        for node in graph.nodes:
            self.add_node(node)
        self.pygraph.validate()
        self.pygraph.build_operation_graph()

    def operand(self, uid: int) -> Any:
        if uid not in self.tensors:
            value = self.values[uid]
            is_constant = value.constant is not None
            memory = torch.tensor([value.constant]) if is_constant else value.tensor
            tensor = self.pygraph.tensor(*self.layout(memory), memory.dtype, is_pass_by_value=is_constant)
            self.tensors[uid], self.memory[tensor] = tensor, memory
        return self.tensors[uid]

    def describe_result(self, result: Any, memory: torch.Tensor) -> None:
        dims, strides = self.layout(memory)
        result.set_dim(dims).set_stride(strides).set_data_type(memory.dtype)
        if not memory.is_meta:
            result.set_output(True)
            self.memory[result] = memory

    def add_pointwise_batchnorm(self, node: dict[str, Any]) -> None:
        """Its convolutions fuse with pointwise nodes, and not with a norm."""
        uid = node["outputs"]["y_tensor_uid"]
        result = self.operand(node["inputs"]["x_tensor_uid"])
        for method, port in (("sub", "mean"), ("mul", "inv_variance"), ("mul", "scale"), ("add", "bias")):
            result = getattr(self.pygraph, method)(result, self.operand(node["inputs"][f"{port}_tensor_uid"]))
            result.set_data_type(torch.float32)
        self.tensors[uid] = result
        self.describe_result(result, self.values[uid].tensor)

    def add_attention(self, node: dict[str, Any]) -> None:
        ports = {key.removesuffix("_tensor_uid"): self.operand(uid) for key, uid in node["inputs"].items()}
        options = {"attn_scale": node["attn_scale_value"], "generate_stats": False}
        if "attn_mask" in ports:
            options["bias"] = ports["attn_mask"]
        if "dropout_probability" in node:
            options["dropout"] = (node["dropout_probability"], ports["seed"], ports["offset"])
        if "right_bound" in node:
            options["diagonal_band_right_bound"] = node["right_bound"]
        if "left_bound" in node:  # cuDNN's counts the diagonal too
            options["diagonal_band_left_bound"] = node["left_bound"] + 1
        uid = node["outputs"]["o_tensor_uid"]
        self.tensors[uid], _ = self.pygraph.sdpa(q=ports["q"], k=ports["k"], v=ports["v"], **options)
        self.describe_result(self.tensors[uid], self.values[uid].tensor)

    def add_node(self, node: dict[str, Any]) -> None:
        if node["type"] == "SdpaAttributes":
            self.add_attention(node)
            return
        method, operand_ports, result_ports = method_and_ports(node)
        if method == "batchnorm_inference" and self.convolves:
            self.add_pointwise_batchnorm(node)
            return
        uids = [node["inputs"].get(f"{port}_tensor_uid") for port in operand_ports.split()]
        arguments = [uid and self.operand(uid) for uid in uids]
        if method == "batchnorm_backward":  # it declines a gradient that is wider than x, even a virtual one
            arguments[0].set_data_type(arguments[1].get_data_type())
        if "forward_phase" in node:
            phases = cudnn.norm_forward_phase
            arguments.insert(0, phases.TRAINING if len(node["outputs"]) > 1 else phases.INFERENCE)
        if "mode" in node:
            arguments.append(getattr(cudnn.reduction_mode, node["mode"].upper()))
        geometry = {key: node[key] for key in GEOMETRY if key in node}
        returned = getattr(self.pygraph, method)(*arguments, **geometry)
        results = returned if isinstance(returned, list) else [returned]
        for port, result in zip(result_ports.split(), results, strict=True):
            if uid := node["outputs"].get(f"{port}_tensor_uid"):
                self.tensors[uid] = result
                self.describe_result(result, self.values[uid].tensor)
            elif result is not None:  # a batchnorm always writes its statistics
                scale = self.values[node["inputs"]["scale_tensor_uid"]].tensor
                self.describe_result(result, torch.empty_like(scale))


@cache
def shared_handle() -> int:
    return int(cudnn.create_handle())


class CudnnPlan:
    """The first plan that builds, in the order of cuDNN's heuristic. Like hipfuse's, it is not tuned."""

    def __init__(self, graph: Graph) -> None:
        try:
            translation = Translation(graph, shared_handle())
            self.pygraph, self.memory = translation.pygraph, translation.memory
            self.pygraph.create_execution_plans([cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK])
            self.pygraph.check_support()
        except CUDNN_ERRORS as error:
            raise DeclinedError(reasons(error)) from None
        self.index = self.build_first()
        size = self.pygraph.get_workspace_size_plan_at_index(self.index)
        self.workspace = torch.empty(max(size, 1), dtype=torch.uint8, device=graph.device)

    def build_first(self) -> int:
        deadline, reason = time.monotonic() + PLANNING_SECONDS, "there is no candidate"
        for index in range(self.pygraph.get_execution_plan_count()):
            try:
                self.pygraph.build_plan_at_index(index)
                return index
            except CUDNN_ERRORS as error:
                reason = str(error)
            if time.monotonic() > deadline:
                raise DeclinedError(f"no plan was built in {PLANNING_SECONDS} s: {reason}")
        raise DeclinedError(reason)

    def execute(self, stream: int) -> None:
        cudnn.set_stream(shared_handle(), stream)
        self.pygraph.execute_plan_at_index(self.memory, self.workspace, self.index, shared_handle())
