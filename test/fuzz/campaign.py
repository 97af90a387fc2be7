"""usage: campaign.py FOLDER LIMIT TARGET...   Seeds each target's corpus, which is kept in FOLDER, and fuzzes it."""

import io
import os
import re
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parent.parent))
from common import ROOT, SCRATCH, VC4CC, run  # noqa: E402

EXAMPLE = ROOT / "examples" / "blur"
SMALL_KERNELS = [
    "kernel void a(global int *x, local float *y, int2 z) { *x = z.y; }",
    'constant char t[] = "abc"; constant char *constant p[] = {t, t + 1};\n'
    "kernel void b(global char *x) { *x = *p[*x]; }\n int f(int); kernel void c(global int *x) { *x = f(1); }",
]
RARE_IR = b"""func @f private_bytes=8 staging_rows=1 vpm_rows=2 object=0+8 {
entry:
    %lane = lane
    %odd = has_bit %lane, 43690
    %even = bnot %odd
    %x = select %even, %lane, 1
    %y = call.1 %x
    vpm_write 0, %y
    return
}
"""


def blob_seeds():
    for source in SMALL_KERNELS:
        run(VC4CC, "--keep-going", "-", "-o", SCRATCH / "seed.bin", input=source, check=True)
        yield (SCRATCH / "seed.bin").read_bytes()


def cache_entry_seeds():
    run(VC4CC, "cache", "add", SCRATCH / "seeds", EXAMPLE / "blur.cl", "-I", EXAMPLE, "-DX=1", check=True)
    return (path.read_bytes() for path in (SCRATCH / "seeds").rglob("*") if path.is_file())


def cases_seeds():
    yield (EXAMPLE / "cases.json").read_bytes()
    yield (b'{"source": "k.cl", "options": ["-DA"], "seed": 2, "oclgrind": false, "reference": "pocl", "cases": [{'
           b'"global": "4x2", "args": {"a": "random:3:1:9", "b": "range:2x2:-1:2", "c": [1e300, "nan"], "d": null}}]}')
    yield (b'{"args": {"a": "fill:2:-0x1p70"}, "tolerance": {"relative": 0.1, "absolute": 1}, "cases": [{"name": "n",'
           b'"source": "k", "kernel": "k", "global": [1], "local": 1, "offset": 0, "max_cycles": 9,'
           b'"options": ["--budget=1", "-D", "A", "--", "-"], "args": {"b": "random:2:0:18446744073709551615"},'
           b'"expect": {"a": "char:1 float3:1,2,3 long2:7 zeros:3 half:random:2"}}]}')


def ir_seeds():
    for name in ("saxpy", "reduce"):
        result = run(VC4CC, ROOT / f"bench/kernels/{name}.cl", "--dump-after=all", "-o", "/dev/null", check=True)
        functions = re.findall(r"^func .*?^}\n", result.stdout, re.MULTILINE | re.DOTALL)
        yield from (text.encode() for text in functions[:12:3])
    yield from (path.read_bytes().split(b"--- expect")[0] for path in sorted((ROOT / "test").rglob("*.ir")))
    yield RARE_IR


def names_seeds():
    return [b"_Z6vload4jPKU3AS1f", b"_Z5fractDv4_fPU3AS3S_", b"_Z10atomic_addPU3AS1Vii",
            b"_Z17wait_group_eventsiP9ocl_event", b"_Z12vstore_half2Dv2_fmPDh", b"_Z1f" + b"PU3AS1KDv4_f" * 12]


def npy_seeds():
    square = np.arange(6).reshape(2, 3)
    record = np.dtype([(("title", "a"), "u1"), ("b", ">f2", (3,)), ("c", "S2,i4", (2,))], align=True)
    arrays = (square.astype("<f4"), square.astype(">i2").T, square.astype("c8"), square > 1, np.half(1),
              np.zeros(2, "i4,f2,u1"), np.zeros((2, 2), record).T, np.zeros((1,) * 32, "c8"))
    for number, array in enumerate(arrays):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.asarray(array), (1 + number % 3, 0))
        yield file.getvalue()


def fuzz(folder, limit, target):
    corpus = folder / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(globals()[f"{target}_seeds"]()):
        (corpus / f"seed{number}").write_bytes(seed)
    seconds = os.times().children_user
    result = run(folder / f"fuzz_{target}", limit, "-seed=1", "-timeout=20", "-max_len=8192",
                 f"-artifact_prefix={folder}/{target}-", corpus, timeout=None)
    lines = result.stderr.splitlines()
    seconds = os.times().children_user - seconds
    print(f"{target}:", "\n".join(lines[-60:]) if result.returncode else f"{lines[-1]}, {seconds:.0f} of CPU",
          flush=True)
    return result.returncode == 0


if __name__ == "__main__":
    sys.exit(not all([fuzz(Path(sys.argv[1]), sys.argv[2], target) for target in sys.argv[3:]]))
