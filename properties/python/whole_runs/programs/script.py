"""Written for a card. One kernel spills into a neighbour; the other two are right."""

import ctypes
import subprocess
import sys

import torch
import triton
import triton.language as tl


@triton.jit
def fill(y):
    tl.store(y + tl.arange(0, 64), 1.0)


both = torch.zeros(2, 63, device="cuda")
fill[(1,)](both[0])
print("landed:", both[1, 0].item())
try:
    fill[(1,)](torch.zeros(64))
except ValueError as error:
    print(error)

# One tensor is older than the library, and one is younger.
x = torch.arange(64.0, device="cuda")
source = ctypes.c_void_p(x.data_ptr())
library = ctypes.CDLL(sys.argv[1])
y = torch.empty(64, device="cuda")
library.negate(source, ctypes.c_void_p(y.data_ptr()), torch.cuda.current_stream())
print("negated:", y.sum().item())

torch.compiler.reset()
print("compiled:", torch.compile(lambda x: (2 * x).sum(), mode="reduce-overhead")(x).item())
print(subprocess.check_output(["rocminfo"], text=True))
print(subprocess.check_output(["rocm-smi"], text=True))
print("HIP", subprocess.check_output(["hipconfig", "--version"], text=True), torch.version.hip)
