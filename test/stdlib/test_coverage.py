"""The built-ins that Clang's own header declares for this device all compile.

A seeded quarter of the nearly 8,000 declarations is tried; ALL_BUILTINS=1 tries every one.
"""

import os
import random
import re
import shutil

from common import TestCase

EXTENSIONS = ["cles_khr_int64"] + [f"cl_khr_{space}_int32_{kind}_atomics"
                                   for space in ("global", "local") for kind in ("base", "extended")]
CALLS_PER_KERNEL = 12


def argument(index, parameter):
    if "*" in parameter:
        space = re.search("global|local|constant|$", parameter)[0] or "private"
        return f"({parameter[:parameter.index('*') + 1]})in_{space}"
    name = re.match(r"(?:const )?((?:unsigned )?\w+)", parameter)[1]
    return "event" if name == "event_t" else f"*(global {name} *)(in_global + {128 * index})"


def statement(result, name, parameters):
    given = [parameter.strip() for parameter in parameters.split(",") if parameter.strip() not in ("", "void")]
    call = f"{name}({', '.join(argument(*numbered) for numbered in enumerate(given))});\n"
    return call if result in ("void", "event_t") else f"*(global volatile {result} *)out = {call}"


def kernel(number, statements):
    return (f"kernel void k{number}(global char *restrict out, global char *restrict in_global,"
            " local char *in_local, constant char *in_constant)\n"
            f"{{\nevent_t event = 0; long16 room = 0; private char *in_private = (private char *)&room;\n"
            f"{''.join(statements)}}}\n")


class Coverage(TestCase):
    def declarations(self, version):
        clang = shutil.which("clang-15") or self.skipTest("needs Clang 15's header")
        text = self.command(clang, "-x", "cl", "-target", "spir", f"-cl-std={version}", "-U__SPIR__", "-cl-no-stdinc",
                            "-Xclang", "-cl-ext=-all,+" + ",+".join(EXTENSIONS), "-include", "opencl-c.h", "-E", "-P",
                            os.devnull).stdout
        text = re.sub(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)|#.*", "", text)
        found = re.findall(r"(?<=[;}])\s*(\w+)\s+(\w+)\s*\(([^()]*)\)\s*(?=;)", text)
        return [declaration for declaration in found if not re.search("image|printf", declaration[1])]

    def compile_calls(self, declarations, version):
        calls = [statement(*declaration) for declaration in declarations]
        source = "".join(kernel(i, calls[i:i + CALLS_PER_KERNEL]) for i in range(0, len(calls), CALLS_PER_KERNEL))
        self.vc4cc("-w", f"-cl-std={version}", self.write("calls.cl", source), "-o", "calls.bin")

    def test_version_1_2(self):
        declared = self.declarations("CL1.2")
        self.assertGreater(len(declared), 7000)
        rng = random.Random(1)
        self.compile_calls([one for one in declared if "ALL_BUILTINS" in os.environ or rng.random() < 0.25], "CL1.2")

    def test_what_version_3_adds(self):
        older = {name for _, name, _ in self.declarations("CL1.2")}
        added = [declaration for declaration in self.declarations("CL3.0") if declaration[1] not in older]
        self.assertGreater(len(added), 100)
        self.compile_calls(added, "CL3.0")

    def test_vector_outputs_of_a_function_with_a_loop(self):
        self.compile_calls([one for one in self.declarations("CL1.2") if one[1] == "remquo"], "CL1.2")
