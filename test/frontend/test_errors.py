"""Each fault in an input is named, with its place."""

import random
import struct

from common import SANITIZED, VC4CC, run
from frontend_case import SPIR, FrontendCase
from modules import make_module

GOOD = b"kernel void k(global float *a) { a[get_global_id(0)] = sqrt(a[0]); }"


def spirv(*instructions, version=0x10000):
    words = [0x07230203, version, 0, 10, 0]
    for opcode, *operands in instructions:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return struct.pack(f"<{len(words)}I", *words)


class Source(FrontendCase):
    def test_recursion(self):
        source = "int odd(int);\nint even(int n) { return n ? odd(n - 1) : 1; }\n" \
                 "int odd(int n) { return n ? even(n - 1) : 0; }\nkernel void k(global int *a) { *a = even(*a); }"
        self.refused(source, "in.cl:3:29: error: in kernel 'k': recursive call of 'even'", "\n" + " " * 28 + "^\n")

    def test_an_undefined_function_names_its_caller(self):
        source = "float sqroot(float);\nfloat half_of(float x) { return sqroot(x) / 2; }\n" \
                 "kernel void k(global float *a) { *a = half_of(*a); }"
        self.refused(source, "in.cl:2:33: error", "undefined function 'sqroot' from 'half_of'", "'sqrt(float)'")

    def test_code_that_never_runs_may_call_anything(self):
        self.compile("void missing(void);\nvoid maybe(int c) { if (c) missing(); }\nkernel void k(void) { maybe(0); }")

    def test_images_fail_only_where_used(self):
        source = "kernel void unused(read_only image2d_t i, sampler_t s, global int *a) { *a = 1; }\n" \
                 "kernel void used(read_only image2d_t i, global int *a) { *a = get_image_width(i); }"
        self.refused(source, "in.cl:2:63: error: in kernel 'used'", "does not support images")
        self.assertIn("warning: kernel 'used' is left out", self.compile(source, "--keep-going"))
        self.assertEqual([bool(kernel.get("failure")) for kernel in self.kernels()], [False, True])

    def test_a_one_line_program_is_clipped(self):
        """Clang itself shows all of a line up to 4,096 bytes, and nothing of a longer one."""
        for count in (50, 500):
            padding = "typedef int T; " * count
            for body in ("nothing;", "void g(void); g();"):
                source = f"#pragma clang diagnostic ignored \"-Wtypedef-redefinition\"\n" \
                         f"{padding}kernel void k(void) {{ {body} }} {padding}"
                _, excerpt, marks = self.refused(source).splitlines()[:3]
                self.assertLess(len(excerpt), 200)
                self.assertRegex(excerpt[marks.index("^"):], r"^(nothing|g\(\))")

    def test_limits(self):
        self.refused(b" " * (16 * 1024 * 1024 + 1), "limit of 16 MiB")
        self.refused("kernel void k(global int *a) { *a = " + "(" * 300 + "1" + ")" * 300 + "; }", "maximum of 256")
        chain = "".join(f"int f{n + 1}(int x) {{ return f{n}(x) + 1; }}\n" for n in range(300))
        self.refused(f"int f0(int x) {{ return x; }}\n{chain}kernel void k(global int *a) {{ *a = f300(*a); }}",
                     "nested deeper than the limit of 256")
        tree = "".join(f"void f{n + 1}(void) {{ f{n}(); f{n}(); }}\n" for n in range(40))
        self.refused(f"void f0(void) {{ barrier(1); }}\n{tree}kernel void k(void) {{ f40(); }}", "too large")
        self.refused("kernel __attribute__((reqd_work_group_size(32, 16, 1))) void k(void) {}", "512 work-items")
        self.refused("typedef struct { int a[2000]; } S; kernel void k(S s) {}", "limit of 4096 bytes")

    @staticmethod
    def doubling(text, times):
        return f"#define A0 {text}\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(times))

    def test_a_macro_that_doubles_itself(self):
        self.write('é "h".h', "\n" * 20 + "kernel void k(global int *a) { A40 }")
        self.refused(self.doubling(f"*a += 0x{100 * '0'}1;", 40) + '#include <é "h".h>', 'é "h".h:21: error: macros',
                     "the limit is 20 MiB", options=["-I."])

    def test_a_macro_that_doubles_nothing(self):
        if SANITIZED:
            self.skipTest("a sanitized build sets no limits on memory")
        self.refused(self.doubling("", 40) + "A40", "in.cl: error: macros", "256 MiB of memory")

    def test_a_slow_expansion_below_the_limit(self):
        self.assertEqual(self.compile(self.doubling("", 21) + "A21 kernel void k(void) {}"), "")

    def test_the_device_has_no_optional_types(self):
        self.assertEqual(self.compile("#if defined cl_khr_fp64 || defined cl_khr_fp16 || defined __IMAGE_SUPPORT__\n"
                                      "#error\n#endif\nkernel void k(global float *a) { *a *= 0.1; }"), "")
        self.refused("kernel void k(global double *a) { *a += 1; }", "requires cl_khr_fp64")


class Modules(FrontendCase):
    def test_another_target(self):
        self.refused('target triple = "x86_64-pc-linux-gnu"\n', "for the target 'x86_64-pc-linux-gnu'")

    def test_no_kernels(self):
        self.assertIn("warning: the module has no kernels", self.compile(SPIR + "define void @f() { ret void }"))

    def test_bad_text(self):
        self.refused(SPIR + "define spir_kernel void @k() {\n  oops\n}", "in.ll:3:3: error", name="in.ll")
        self.refused(SPIR + "define spir_kernel void @k() {\n %a = add i32 %a, 1\n ret void\n}", "malformed")

    def test_an_unknown_built_in(self):
        module = SPIR + """
            declare double @_Z3expd(double)
            define double @_ZN4math4growEd(double %x) {
              %y = call double @_Z3expd(double %x)
              ret double %y
            }
            define spir_kernel void @k(ptr addrspace(1) %p, double %x) {
              %y = call double @_ZN4math4growEd(double %x)
              store double %y, ptr addrspace(1) %p
              ret void
            }"""
        self.refused(module, "'exp(double)' from 'math::grow(double)'", "nearest built-in is 'exp(float)'")

    def test_half_arithmetic(self):
        self.refused(SPIR + "define spir_kernel void @k(ptr addrspace(1) %p, half %x) {\n %y = fmul half %x, %x\n"
                     "store half %y, ptr addrspace(1) %p\n ret void\n}", "no 'half' arithmetic")

    def test_what_spirv_asks_for(self):
        capability = 17
        self.refused(spirv((capability, 1)), "Vulkan")
        self.refused(spirv((capability, 6), (capability, 17)), "capability Pipes")
        self.refused(spirv((capability, 6), version=0x10600), "SPIR-V 1.6")

    def test_damage_never_crashes(self):
        chance = random.Random(1)
        for form in ("bitcode/32", "spir-v/64"):
            module = make_module(GOOD, form)
            for length in (4, 21, len(module) // 8 * 4):
                self.refused(module[:length], "truncated")
            for _ in range(12):
                damaged = bytearray(module)
                damaged[chance.randrange(20, len(module))] ^= 1 << chance.randrange(8)
                self.write("in.bc", damaged)
                result = run(VC4CC, "in.bc", "-o", "out.bin", cwd=self.folder)
                self.assertEqual(result.returncode, int("error: " in result.stderr), result.stderr)
