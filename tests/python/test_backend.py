"""What surrounds the operations: fallbacks, sizes, layouts, aliases, updates, random numbers and streams."""

import copy

import pytest

import hipfuse
from compiling import compiled, fallbacks, reports, torch

F, nn = torch.nn.functional, torch.nn
pytestmark = pytest.mark.usefixtures("fresh_torch")


def test_pytorch_runs_the_rest_and_the_report_says_why(device):
    def function(x):
        return (x.exp().cumsum(1) * 2).sort(0).values + x.sin().cumsum(0), (x.abs() * 100).to(torch.uint8)

    x = torch.randn(4, 5, device=device).clamp(-2, 2)
    torch.testing.assert_close(compiled(function)(x), function(x))
    (report,) = reports()
    assert report.plans == 3
    assert "2 x aten.cumsum.default: hipfuse has no such operation" in str(report)
    assert "1 x aten._to_copy.default: float32 may overflow uint8" in str(report)


def test_the_library_gives_its_own_reasons(device):
    x = torch.randn([2] * 9, device=device)
    torch.testing.assert_close(compiled(lambda x: (x * 2, x.sum().exp()))(x), (x * 2, x.sum().exp()))
    assert "8" in next(why for operation, why in reports()[0].fallbacks if operation == "aten.mul.Tensor")


def test_empty_tensors(device):
    def function(x, nothing):
        return torch.cat([nothing, x]) + nothing.sum(), nothing * 2

    arguments = torch.randn(2, 3, device=device), torch.empty(0, 3, device=device)
    torch.testing.assert_close(compiled(function)(*arguments), function(*arguments))
    assert "aten.cat.default" not in fallbacks()


def test_dynamic_sizes(device):
    def loss(x, w):
        return (F.linear(x, w).view(x.shape[0] * x.shape[1], -1)[1:] / x.shape[1]).square().sum()

    function, w = compiled(loss, dynamic=True), torch.randn(5, 8, device=device, requires_grad=True)
    for batch, length in ((2, 3), (4, 7), (2, 3)):
        x = torch.randn(batch, length, 8, device=device)
        found, expected = ((y := f(x, w), *torch.autograd.grad(y, w)) for f in (function, loss))
        torch.testing.assert_close(found, expected)
    assert [report.kind for report in reports()] == ["forward", "backward"] * 2
    assert not fallbacks()


def test_sizes_that_depend_on_data(device):
    def function(x):
        return (x * 2)[x > 0].exp().sum() + x.sum()

    x = torch.randn(9, device=device)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        torch.testing.assert_close(compiled(function)(x), function(x))
    assert "depends on data" in str(reports()[0])


def test_results_keep_their_strides_and_aliases(device):
    def function(x):
        y = x.permute(0, 2, 1).exp()
        return y, y[1].T, x[0], x.clone(), y.as_strided((2, 2), (1, 2))

    x = torch.randn(2, 3, 4, device=device)
    found, expected = compiled(function)(x), function(x)
    torch.testing.assert_close(found, expected, check_stride=True)
    storages = [tensor.untyped_storage().data_ptr() for tensor in (*found[:4], x)]
    assert storages[0] == storages[1] != storages[3] != storages[2] == storages[4]


def test_scatters_into_views(device):
    def function(x, row):
        repeated = row.expand(3, 4).slice_scatter(x[:1] * 2, 0, 0, 1)
        return repeated, x.select_scatter(row, 0, 1).as_strided((2,), (1,), 1)

    arguments = torch.randn(5, 6, device=device)[1:4, 1:5], torch.randn(4, device=device)
    torch.testing.assert_close(compiled(function)(*arguments), function(*arguments))


def test_inputs_at_any_address(device):
    function, x = compiled(lambda x: x * 2), torch.randn(70, device=device)
    for start in (0, 1, 2):
        torch.testing.assert_close(function(x[start : start + 64]), x[start : start + 64] * 2)


def test_an_input_that_starts_inside_an_element():
    x = torch.frombuffer(
        bytearray(b"\0" + torch.arange(4.0).numpy().tobytes()), dtype=torch.float32, offset=1
    )
    assert compiled(lambda x: x + 1)(x).tolist() == [1, 2, 3, 4]


def test_updates_come_after_the_reads(device):
    def swap(a, b):
        old = a * 1
        a.copy_(b.cumsum(0))
        b.add_(old)
        return old + 1

    eager = [torch.randn(5, device=device) for _ in range(2)]
    ours = copy.deepcopy(eager)
    torch.testing.assert_close([compiled(swap)(*ours), *ours], [swap(*eager), *eager])


def test_saved_images_may_reach_pytorch(device):
    def loss(x, w):
        return F.conv2d(x, w).tanh().cumprod(1).flatten(1).sum()

    x, w = (torch.randn(shape, device=device, requires_grad=True) for shape in ((2, 3, 5, 5), (4, 3, 2, 2)))
    found, expected = (torch.autograd.grad(f(x, w), (x, w)) for f in (compiled(loss), loss))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)


def test_takes_the_batch_norm_of_rocm():
    def norm(operation, x, w, mean, variance):
        return operation(x, w, w, mean, variance, True, 0.1, 1e-5)[0], mean, variance

    eager = [torch.rand(shape) for shape in ((2, 3, 4, 4), 3, 3, 3)]
    found = compiled(norm)(torch.miopen_batch_norm, *copy.deepcopy(eager))
    torch.testing.assert_close(found, norm(torch.native_batch_norm, *eager))
    assert fallbacks() == {"aten.copy_.default"}


def test_dropout(device):
    function = compiled(lambda x: (F.dropout(x, 0.25), F.dropout(x, 0.25)))
    x = torch.ones(200, 200, device=device, requires_grad=True)
    runs = []
    for seed in (1, 2, 1):
        torch.manual_seed(seed)
        runs.append(function(x))
    first, second = runs[0]
    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (first == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    for other in (second, runs[1][0]):
        assert (first != other).float().mean().item() == pytest.approx(2 * 0.25 * 0.75, abs=0.02)
    assert torch.equal(first, runs[2][0])
    torch.testing.assert_close(torch.autograd.grad(first.sum(), x)[0], first)
    assert not fallbacks()


def test_attention_drops_the_same_weights_in_both_directions(device):
    q = torch.zeros(1, 2, 64, 64, device=device)
    v = torch.eye(64, device=device).repeat(1, 2, 1, 1).requires_grad_()
    weights = compiled(F.scaled_dot_product_attention)(q, q, v, dropout_p=0.5)
    assert weights.unique().tolist() == [0, 2 / 64]
    torch.testing.assert_close(torch.autograd.grad(weights, v, v)[0], weights.mT)


def test_autocast_and_checkpoints(device):
    layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0, batch_first=True, device=device)
    x = torch.randn(2, 5, 16, device=device, requires_grad=True)

    def loss(x):
        with torch.autocast(device, torch.bfloat16):
            return (torch.utils.checkpoint.checkpoint(layer, x, use_reentrant=False) * x.cos()).sum()

    found, expected = (torch.autograd.grad(f(x), x)[0] for f in (compiled(loss), loss))
    assert (found - expected).norm() < 0.02 * expected.norm()
    assert not fallbacks()


@pytest.mark.parametrize(
    ("options", "mask"),
    [({}, None), ({"norm_first": True}, "src_mask"), ({"activation": "gelu"}, "src_key_padding_mask")],
)
def test_an_encoder_layer_in_inference(options, mask, device):
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True, device=device, **options).eval()
    x = torch.randn(3, 3, 16, device=device)
    masks = {mask: torch.ones(3, 3, dtype=torch.bool, device=device).triu(1)} if mask else {}
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.normal_(0, 0.3)
        found = compiled(layer)(x, **masks).cpu()
        # On a GPU, PyTorch's own layer approximates GELU by tanh.
        expected = layer.cpu()(x.cpu(), **{name: mask.cpu() for name, mask in masks.items()})
    torch.testing.assert_close(found, expected)
    assert not fallbacks()


def test_attention_in_a_branch(device):
    def loss(q, k):
        attend = F.scaled_dot_product_attention
        return torch.cond(q.sum() > 0, lambda: attend(q, k, k).sin().sum(), lambda: (q * k).sum())

    q, k = (torch.rand(1, 2, 4, 8, device=device, requires_grad=True) for _ in range(2))
    expected = F.scaled_dot_product_attention(q, k, k).sin().sum()
    found, expected = ((y, *torch.autograd.grad(y, (q, k))) for y in (compiled(loss)(q, k), expected))
    torch.testing.assert_close(found, expected)


def test_attention_under_a_transform(device):
    slope = torch.func.grad(lambda q, k: F.scaled_dot_product_attention(q, k, k).square().sum())
    q, k = torch.randn(2, 1, 2, 4, 8, device=device)
    torch.testing.assert_close(compiled(slope)(q, k), slope(q, k))


def test_other_backends_keep_their_attention():
    q = torch.randn(1, 1, 4, 8)
    for function in (
        compiled(F.scaled_dot_product_attention),
        torch.compile(lambda *qkv: F.scaled_dot_product_attention(*qkv), backend="aot_eager"),
    ):
        torch.testing.assert_close(function(q, q, q), F.scaled_dot_product_attention(q, q, q))


def test_plans_take_pytorch_tensors(device):
    graph = hipfuse.Graph()
    x = graph.input("x", (64, 32), torch.bfloat16)
    graph.output("y", (x @ x.permute(1, 0)).apply("tanh_fwd") @ x)
    plan, x = graph.compile(device), (torch.randn(64, 32, device=device) / 4).bfloat16()
    torch.testing.assert_close(
        plan(x=x, y=torch.empty_like(x))["y"], (x @ x.T).tanh() @ x, rtol=0.02, atol=0.02
    )
    with pytest.raises(TypeError, match="pass a tensor"):
        plan(x=x)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_runs_on_the_current_stream_and_can_be_captured():
    def layer(x):
        return (x @ x).softmax(0) @ x

    function, x, graph = compiled(layer), torch.randn(256, 256, device="cuda") / 8, torch.cuda.CUDAGraph()
    function(x)
    with torch.cuda.graph(graph):
        y = function(x)
    x.normal_().div_(8)
    graph.replay()
    torch.testing.assert_close(y, layer(x))
