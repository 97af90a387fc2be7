"""LLVM IR, SPIR 1.2 and SPIR-V as inputs."""

import importlib

import numpy as np
from frontend_case import SPIR, SPIR64, FrontendCase
from harness import CASES, run_case
from modules import FORMS, FormDevice, make_module, pipe

importlib.import_module("cases")


class Forms(FrontendCase):
    def test_every_benchmark_kernel_in_one_form(self):
        """bench/forms tries them in all."""
        for number, name in enumerate(CASES):
            form = FORMS[1 + number % (len(FORMS) - 1)]
            with self.subTest(name=name, form=form):
                self.assertIsNone(run_case(name, 1, FormDevice(form))[1])

    def test_built_ins_in_every_form(self):
        source = """kernel void k(global float *a, global int *count) {
            local float4 staged[2];
            event_t event = async_work_group_copy(staged, (global float4 *)a, 2, 0);
            wait_group_events(1, &event);
            size_t i = get_global_id(0);
            float4 part = fract(staged[i], (global float4 *)a + 2 + i);
            vstore4(clamp(part, 0.25f, 0.5f) + vload4(i, a), 4 + i, a);
            atomic_add(count, convert_int4_sat_rtn(staged[i]).w);
        }"""
        x = np.array([1.125, -2.5, 3.875, -4.25, 0, 1, 2.375, 9.75], np.float32)
        for form in FORMS:
            with self.subTest(form=form):
                a, count = np.resize(x, 24), np.zeros(1, np.int32)
                self.launch(source, [a, count], 2, 2, form=form)
                self.assert_same(a, [*x, *np.floor(x), *(np.clip(x - np.floor(x), 0.25, 0.5) + x)])
                self.assertEqual(count[0], 4)

    def test_every_version_and_byte_order_of_spirv(self):
        bitcode = make_module(b"kernel void k(global int *a) { *a = abs(*a); }", "unoptimized/64")
        blobs = set()
        for minor in range(5):
            words = np.frombuffer(pipe(bitcode, "llvm-spirv-15", "--spirv-max-version=1.0", "-o", "-"), "<u4").copy()
            words[1] = 0x10000 | minor << 8
            self.compile((words.byteswap() if minor % 2 else words).tobytes())
            blobs.add((self.folder / "out.bin").read_bytes())
        self.assertEqual(len(blobs), 1)

    def test_a_64_bit_module_keeps_its_layouts(self):
        source = """typedef struct { char tag; global int *to; size_t n; } S;
            kernel void k(global long *out, global S *s, global int *a) {
                s[1].to = a + 1; s[1].n = sizeof(S) - 25;
                barrier(CLK_GLOBAL_MEM_FENCE);
                *s[1].to = 5;
                out[0] = s[1].to - a;
            }"""
        out, s, a = np.zeros(1, np.int64), np.full(6, 7, np.int64), np.zeros(2, np.int32)
        self.launch(source, [out, s, a], 1, form="bitcode/64")
        self.assertEqual((out[0], s[3], s[4] >> 32, s[5], a[1]), (1, 7, 0, -1, 5))


class Metadata(FrontendCase):
    def test_the_old_list_of_kernels(self):
        name = "SYCL_class_" + "Eigen_TensorAssignOp_" * 200
        self.compile(SPIR64 + f"""
            %s = type {{ i8, i64 }}
            define void @{name}(i8 addrspace(1)* %a, i64 %b, %s* byval(%s) %c, float addrspace(3)*) {{ ret void }}
            !opencl.kernels = !{{!0}}
            !0 = !{{void (i8 addrspace(1)*, i64, %s*, float addrspace(3)*)* @{name}, !3, !1, !2}}
            !1 = !{{!"kernel_arg_name", !"m", !"m", !""}}
            !2 = !{{!"kernel_arg_type", !"uchar*", !"ulong", !"S", !"float*"}}
            !3 = !{{!"reqd_work_group_size", i32 8, i32 2, i32 1}}""")
        (kernel,) = self.kernels()
        self.assertEqual(kernel["name"], name)
        self.assertEqual([(a["name"], a["type"]) for a in kernel["arguments"]],
                         [("m", "uchar*"), ("m_1", "ulong"), ("c", "S"), ("arg3", "float*")])
        self.assertEqual([a["size"] for a in kernel["arguments"][1:3]], [8, 16])
        self.assertEqual(kernel["required_group"], [8, 2, 1])


def elementwise(kind, body, declarations=""):
    """A kernel that sets a[i] to %r, which `body` makes of %x = a[i] and %y = b[i]."""
    return SPIR + f"""{declarations}
        declare i32 @_Z13get_global_idj(i32)
        define spir_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b) {{
          %i = call i32 @_Z13get_global_idj(i32 0)
          %p = getelementptr {kind}, ptr addrspace(1) %a, i32 %i
          %q = getelementptr {kind}, ptr addrspace(1) %b, i32 %i
          %x = load {kind}, ptr addrspace(1) %p
          %y = load {kind}, ptr addrspace(1) %q
          {body}
          store {kind} %r, ptr addrspace(1) %p
          ret void
        }}"""


class Operations(FrontendCase):
    def check(self, module, a, b, want):
        a = a.copy()
        self.launch(module, [a, b], a.size)
        self.assert_same(a, want)

    def test_odd_widths(self):
        a, b = np.random.default_rng(1).integers(1, 1 << 46, (2, 32), dtype=np.int64)
        b >>= 20
        body = "%s = trunc i64 %x to i47\n %t = trunc i64 %y to i47\n %n = sub i47 0, %s\n %d = sdiv i47 %n, %t\n" \
               "%m = trunc i47 %d to i13\n %r = sext i13 %m to i64"
        self.check(elementwise("i64", body), a, b, (-(a // b) + 4096) % 8192 - 4096)

    def test_intrinsics(self):
        a, b = np.arange(16, dtype=np.float32) ** 2, np.linspace(-3.75, 3.75, 16, dtype=np.float32)
        names = "".join(f"declare float @llvm.{name}.f32({', '.join(['float'] * count)})\n"
                        for name, count in (("sqrt", 1), ("floor", 1), ("maxnum", 2), ("fma", 3)))
        body = """%s = call float @llvm.sqrt.f32(float %x)
            %f = call float @llvm.floor.f32(float %y)
            %m = call float @llvm.maxnum.f32(float %f, float -2.0)
            %e = frem float %x, 7.0
            %r = call float @llvm.fma.f32(float %s, float %m, float %e)"""
        self.check(elementwise("float", body, names), a, b, np.sqrt(a) * np.maximum(np.floor(b), -2) + a % 7)

    def test_reductions(self):
        a, b = np.random.default_rng(3).integers(-128, 128, (2, 16, 4), dtype=np.int8)
        names = "".join(f"declare i8 @llvm.vector.reduce.{name}.v4i8(<4 x i8>)\n" for name in ("add", "smin"))
        body = """%u = bitcast i32 %x to <4 x i8>
            %v = bitcast i32 %y to <4 x i8>
            %s = call i8 @llvm.vector.reduce.add.v4i8(<4 x i8> %u)
            %m = call i8 @llvm.vector.reduce.smin.v4i8(<4 x i8> %v)
            %t = xor i8 %s, %m
            %r = sext i8 %t to i32"""
        want = a.sum(1, dtype=np.int8) ^ b.min(1)
        self.check(elementwise("i32", body, names), a.view(np.int32).ravel(), b.view(np.int32), want)

    def test_classes_of_floats(self):
        one_of_each = [0x7f800001, 0xffc00000, 0xff800000, 0xbf800000, 0x80000001, 1 << 31, 0, 5, 0x800000, 0x7f800000]
        a = np.array(one_of_each, np.uint32)
        body = "%f = bitcast i32 %x to float\n %r0 = add i32 0, 0\n"
        for n in range(10):
            body += f"""%t{n} = call i1 @llvm.is.fpclass.f32(float %f, i32 {1 << n | 1 << 9})
                %b{n} = select i1 %t{n}, i32 {1 << n}, i32 0
                %r{n + 1 if n < 9 else ""} = or i32 %r{n}, %b{n}\n"""
        want = [*(1 << n for n in range(9)), 1023]
        self.check(elementwise("i32", body, "declare i1 @llvm.is.fpclass.f32(float, i32)"), a, a, want)

    def test_double_arithmetic_is_correctly_rounded(self):
        a, b = np.random.default_rng(2).normal(0, 1e3, (2, 32))
        body = """%s = fsub double %x, %y
            %m = fmul double %s, %s
            %t = call double @_Z4sqrtd(double %m)
            %d = fdiv double %t, %y
            %n = fneg double %d
            %less = fcmp olt double %x, %y
            %c = select i1 %less, double %n, double %d
            %whole = fptosi double %x to i32
            %back = sitofp i32 %whole to double
            %short = fptrunc double %y to float
            %long = fpext float %short to double
            %sum = fadd double %back, %long
            %r = fadd double %c, %sum"""
        module = elementwise("double", body, "declare double @_Z4sqrtd(double)")
        quotient = np.sqrt((a - b) * (a - b)) / b
        self.check(module, a, b, np.where(a < b, -quotient, quotient) + (np.trunc(a) + b.astype(np.float32)))
        self.assertEqual(self.compile(module).count("warning: 'double' arithmetic runs in software"), 1)


class CopiedBarriers(FrontendCase):
    """An optimizer that does not know barriers has threaded or unswitched on the work-item's id."""

    def check(self, body, want):
        source = f"""kernel void k(global int *a, int n) {{
            local int l[64];
            int id = get_local_id(0), x = a[id];
            {body}
            a[id] = x;
        }}"""
        a = np.arange(64, dtype=np.int32)
        self.launch(source, [a, np.int32(3)], 64, 64, form="unoptimized/64")
        self.assert_same(a, want)

    def test_in_both_arms(self):
        x = np.arange(64)
        stored = np.where(x % 3, x, -x)[::-1]
        self.check("""if (id % 3) { l[id] = x; barrier(1); x += l[63 - id]; }
                      else { l[id] = -x; barrier(1); x = l[63 - id]; }""", np.where(x % 3, x + stored, stored))

    def test_in_two_copies_of_a_loop(self):
        x = np.arange(64)
        for _ in range(3):
            x = x[::-1] + np.where(np.arange(64) < 20, 1, x)
        loop = "for (int i = 0; i < n; i++) {{ l[id] = x; barrier(1); x = l[63 - id] + {}; barrier(1); }}"
        self.check(f"if (id < 20) {{ {loop.format(1)} }} else {{ {loop.format('x')} }}", x)
