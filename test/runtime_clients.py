"""What the tests of the runtime, on this machine and under qemu, share."""

import functools

from common import ROOT, SCRATCH, VC4CC, run

KERNELS = ROOT / "test/runtime/kernels.cl"
API_OUTPUT = 2 * "item 26 1a,ff 6.50 111669149696\n" + "item 1 1,ff 0.25 4294967296\n" + "14 passed, 0 failed\n"


@functools.cache
def kernel_blob():
    blob = SCRATCH / "kernels.bin"
    result = run(VC4CC, "--keep-going", "-w", KERNELS, "-o", blob)
    assert blob.exists(), result.stderr
    return blob
