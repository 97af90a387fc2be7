"""Turns OpenCL C into each kind of module that vc4cc reads, and runs kernels that have come that way."""

import ctypes as c
import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from opencl import LIB, Device, OpenCLError, call, create

LIB.clCreateProgramWithBinary.restype = c.c_void_p

KINDS = ("bitcode", "unoptimized", "spir-v", "spir-1.2")
FORMS = ("source", *(f"{kind}/{bits}" for kind in KINDS for bits in (32, 64)))


def pipe(data: bytes, *command: str | Path) -> bytes:
    result = subprocess.run(command, input=data, capture_output=True)
    if result.returncode:
        raise OpenCLError(f"{command[0]} failed: {result.stderr.decode(errors='replace')[-600:]}")
    return result.stdout


def as_spir_1_2(text: str) -> str:
    """Respells Clang's IR as SPIR 1.2 has it: qualifiers before address spaces, and one list of kernels."""
    text = re.sub(r"P(U3AS\d)([VK]+)", r"P\2\1", text)
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", text, re.M))
    attachment = r" !((?:kernel_arg|reqd|vec_type|work_group)\w+) (!\d+)"
    kernels = []
    for line in re.findall(r"^define .*spir_kernel.*", text, re.M):
        name = line.split("@")[1].split("(")[0]
        facts = [f'!{{!"{key}", {nodes[node]}}}' for key, node in re.findall(attachment, line) if nodes[node]]
        kernels.append(f"!{{{', '.join([f'ptr @{name}', *reversed(facts)])}}}")
    listed = [f"!{100000 + number}" for number in range(len(kernels))]
    text = re.sub(attachment, "", text).replace(" convergent", "").replace(" noundef", "")
    text = re.sub(r"^(attributes #\d+ = \{) \}", r"\1 nounwind }", text, flags=re.M)
    lines = [f"!opencl.kernels = !{{{', '.join(listed)}}}", *(f"{a} = {b}" for a, b in zip(listed, kernels))]
    return text + "\n".join(lines) + "\n"


def make_module(source: bytes, form: str, options: str = "") -> bytes:
    kind, bits = form.split("/")
    clang = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-target", "spir" if bits == "32" else "spir64",
             "-cl-kernel-arg-info", "-emit-llvm", "-o", "-", "-", *options.split()]
    if kind == "spir-1.2":
        text = pipe(source, *clang, "-S", "-O2", "-Xclang", "-opaque-pointers").decode()
        return pipe(as_spir_1_2(text).encode(), "llvm-as-15", "-opaque-pointers")
    if kind == "spir-v":
        # The translator cannot take all that the optimizer makes.
        return pipe(pipe(source, *clang, "-c", "-O2", "-Xclang", "-disable-llvm-passes"), "llvm-spirv-15", "-o", "-")
    return pipe(source, *clang, "-c", "-O0" if kind == "unoptimized" else "-O2")


class FormDevice(Device):
    """Builds programs by way of `form`, with the compiler named by VC4RT_COMPILER."""

    def __init__(self, form: str = "source") -> None:
        super().__init__()
        self.form = form

    def build(self, source: bytes, name: str, options: str) -> c.c_void_p:
        if self.form != "source":
            source, options = make_module(source, self.form, options), ""
        with TemporaryDirectory() as folder:
            output = Path(folder) / "program.bin"
            pipe(source, os.environ["VC4RT_COMPILER"], *options.split(), "-", "-o", output)
            blob = output.read_bytes()
        program = create("ProgramWithBinary", self.context, 1, c.byref(self.id), c.byref(c.c_size_t(len(blob))),
                         c.byref(c.c_char_p(blob)), None)
        call("clBuildProgram", program, 1, c.byref(self.id), b"", None, None)
        return create("Kernel", program, name.encode())
