# arch: gfx942
# expect: none
# What nearly every test suite asks of PyTorch before its first launch.
import torch
import triton
import triton.language as tl


@triton.jit
def double(x, y):
    i = tl.arange(0, 256)
    tl.store(y + i, 2 * tl.load(x + i))


class Double(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        assert x.is_cuda and x.device.type == "cuda"
        y = torch.empty_like(x)
        with torch.cuda.device(x.device):
            double[(1,)](x, y)
        return y

    @staticmethod
    def backward(ctx, gradient):
        result = torch.empty(256, device=gradient.device)
        double[(1,)](gradient.contiguous(), result)
        return result


assert torch.cuda.is_available() and torch.version.hip and torch.cuda.is_bf16_supported()
assert torch.cuda.get_device_properties(0).gcnArchName.startswith("gfx942")
x = torch.randn(
    256, device="cuda", generator=torch.Generator("cuda").manual_seed(1), requires_grad=True
)
Double.apply(x).sum().backward()
torch.cuda.synchronize()
assert torch.equal(x.grad.cpu(), torch.full((256,), 2.0))
with torch.autocast("cuda", torch.bfloat16):
    assert torch.nn.Linear(8, 8).cuda()(x[:8]).dtype == torch.bfloat16
assert triton.testing.do_bench(lambda: Double.apply(x)) > 0
