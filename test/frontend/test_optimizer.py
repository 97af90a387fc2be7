"""The form that kernels are left in, and that it still computes the same."""

import numpy as np
from frontend_case import FrontendCase

IDS = np.arange(48, dtype=np.uint32)


def mix(x, salt):
    for shift in range(1, 31):
        x = (x ^ x >> shift) + np.uint32(salt)
    return x


MIX = "uint mix32(uint x, uint salt) {" + "".join(f"x = (x ^ x >> {n}) + salt;" for n in range(1, 31)) + "return x; }\n"


class Unrolling(FrontendCase):
    def test_a_private_array_goes_to_registers(self):
        code = self.optimized("""kernel void k(global uint *a) {
            uint w[64];
            for (int i = 0; i < 16; i++) w[i] = a[i];
            for (int i = 16; i < 64; i++) w[i] = (w[i - 16] ^ w[i - 3] >> 3) + (w[i - 7] ^ w[i - 2] << 1);
            for (int i = 0; i < 8; i++) for (int j = 0; j <= i; j++) a[i] += w[63 - i - j];
        }""")
        self.assertNotIn("alloca", code)

    def test_it_is_not_tried_in_vain(self):
        code = self.optimized("""kernel void k(global uint *a) {
            uint w[200];
            for (int i = 0; i < 200; i++) w[i] = a[i] * a[i + 1];
            a[0] = w[a[1]];
        }""")
        self.assertLess(code.count("\n"), 40)

    def test_nothing_is_unrolled_at_O0(self):
        source = "kernel void k(global int *a) { for (int i = 1; i < 4; i++) a[get_global_id(0)] += i; }"
        self.assertIn(" phi ", self.optimized(source, "-O0"))
        self.assertNotIn(" phi ", self.optimized(source))

    def test_a_loop_without_effect_goes(self):
        self.assertNotIn(" phi ", self.optimized("kernel void k(int n) { for (int i = 0; i < n; i++); }"))

    def test_pragmas(self):
        def loads(pragma, trips):
            return self.optimized(f"kernel void k(global float *a, int n) {{ float s = 0;\n{pragma}\n"
                                  f"for (int i = 0; i < {trips}; i++) s += a[i]; *a = s; }}").count(" load ")
        self.assertEqual([loads("", 8), loads("", 100), loads("#pragma unroll", 100)], [8, 1, 100])
        self.assertEqual([loads("#pragma unroll", 100000), loads("#pragma clang loop unroll(full)", 100000)], [1, 1])
        self.assertEqual([loads("#pragma unroll 1", 8), loads("#pragma unroll 4", "n")], [1, 1])
        self.assertEqual([loads("#pragma unroll 100", 100), loads("#pragma unroll 4", 100)], [100, 1])


class Aliasing(FrontendCase):
    SUM = "kernel void k(global int *{0} a, global int *{0} c, int n) {{ for (int i = 0; i < n; i++) *c += a[i]; }}"

    def test_the_twin_keeps_a_sum_in_a_register(self):
        twin = self.optimized(self.SUM.format(""), form="disjoint")
        loop = next(block for block in twin.split("\n\n") if " phi " in block and " load " in block)
        self.assertNotIn("store", loop)

    def test_no_twin_without_need(self):
        self.assertIsNone(self.optimized(self.SUM.format("restrict"), form="disjoint"))
        self.assertIsNone(self.optimized("kernel void k(global int *a, global int *b) { *a += *b; }", form="disjoint"))

    def test_one_buffer_passed_twice(self):
        a = np.arange(1, 5, dtype=np.int32)
        self.launch("kernel void k(global int *a, global int *c, int n) { for (int i = 0; i < n; i++) c[2] += a[i]; }",
                    [a, a, np.int32(4)], 1)
        self.assertEqual(a[2], 16)

    def test_nothing_crosses_a_barrier(self):
        code = self.optimized("""
            int swap(global int *restrict g, local int *restrict l) {
                g[0] = l[0] = 1;
                barrier(CLK_LOCAL_MEM_FENCE);
                return g[0] + l[0];
            }
            kernel void k(global int *restrict g) { local int l[1]; g[0] = swap(g, l); }""")
        before, after = code.split("@__vc4_barrier")
        self.assertEqual((before.count("store"), after.count(" load ")), (2, 2))

    def test_stores_at_the_ends_of_paths_are_merged(self):
        source = """kernel void k(global int *a, global int *b, int n) {
            int i = get_global_id(0);
            if (i >= n) return;
            if (i < 3) { a[2 * i] = 0; a[2 * i + 1] = 1; return; }
            if (b[i] % 5 == 0) b[i] = -1;
            else if (b[i] % 3 == 0) { a[2 * i] = b[i - 1 + n]; a[2 * i + 1] = 2; }
            else { a[2 * i] = 100 / b[i]; a[2 * i + 1] = 3; }
        }"""
        dump = self.vc4cc("--skip-pass=specialize", "--dump-after=sink-stores", self.write("k.cl", source), "-o", "k")
        self.assertEqual(dump.stdout.count("store."), 3)
        a, b, i = np.full((24, 2), 7, np.int32), np.arange(48, dtype=np.int32), np.arange(24)[:, None]
        self.launch(source, [a, b, np.int32(22)], 24)
        self.assert_same(a, np.select([i >= 22, i < 3, i % 5 == 0, i % 3 == 0],
                                      [7, [0, 1], 7, np.where([1, 0], i + 21, 2)],
                                      np.where([1, 0], 100 // np.maximum(i, 1), 3)))

    def test_uniform_arms_keep_their_barriers(self):
        source = "kernel void k(local int *l, int n) {{ if ({}) {{ l[0] = 1; barrier(1); l[2]++; }}" \
                 "else {{ l[1] += 2; barrier(1); l[3] = l[4]; }} }}"
        self.assertEqual(self.optimized(source.format("n")).count("@__vc4_barrier"), 2)
        self.assertEqual(self.optimized(source.format("get_local_id(0)")).count("@__vc4_barrier"), 1)


class Size(FrontendCase):
    def test_a_doubling_tree_stays_small(self):
        def source(depth):
            tree = "".join(f"uint f{n + 1}(uint x) {{ return f{n}(f{n}(x) + {n}) ^ x; }}\n" for n in range(depth))
            return f"{MIX}uint f0(uint x) {{ return mix32(x, 7); }}\n{tree}" \
                   f"kernel void k(global uint *a) {{ a[get_global_id(0)] = f{depth}(a[get_global_id(0)]); }}"

        def expected(n, x):
            return expected(n - 1, expected(n - 1, x) + np.uint32(n - 1)) ^ x if n else mix(x, 7)

        self.assertLess(self.optimized(source(30)).count("\n"), 12000)
        a = IDS.copy()
        self.launch(source(8), [a], a.size)
        self.assert_same(a, expected(8, IDS))

    def test_shared_calls_under_branches_and_between_barriers(self):
        step = """if (x & {bit}) x += mix32(y, {n}); else y ^= mix32(x, {n}) + y;"""
        swap = "l[id] = x; barrier(1); x = l[47 - id]; barrier(1);"
        body = "".join(step.format(bit=1 << n % 9, n=n) + swap * (n % 25 == 0) for n in range(80))
        source = f"{MIX}kernel void k(global uint *a) {{ local uint l[48]; uint id = get_local_id(0), x = a[id]," \
                 f"y = 1; for (int turn = 0; turn < a[48]; turn++) {{ {body} }} a[id] = x - y; }}"
        self.assertLess(self.optimized(source).count("\n"), 4000)

        a, x, y = np.append(IDS, np.uint32(2)), IDS, np.ones_like(IDS)
        for n in 2 * list(range(80)):
            taken = x & 1 << n % 9 != 0
            x, y = np.where(taken, x + mix(y, n), x), np.where(taken, y, y ^ mix(x, n) + y)
            x = x if n % 25 else x[::-1]
        self.launch(source, [a], 48, 48)
        self.assert_same(a[:48], x - y)

    def test_hundreds_of_kernels(self):
        source = "".join(f"kernel void k{n}(void) {{}}\n" for n in range(260))
        a = np.float32([12, 3])
        self.launch(source + "kernel void k(global float *a) { k7(); a[0] /= a[1]; }", [a], 1)
        self.assertEqual(a[0], 4)

    def test_hundreds_of_variables(self):
        body = "".join(f"{{ uint t = x; if (x & {n}) t = x + {n}; "
                       "for (uint i = 0; i < (t & 1); i++) t += 3; x ^= t >> 1; }" for n in range(110))
        a, x = IDS.copy(), IDS
        for n in range(110):
            t = np.where(x & n, x + np.uint32(n), x)
            x = x ^ np.where(t & 1, t + np.uint32(3), t) >> 1
        self.launch(f"kernel void k(global uint *a) {{ uint x = *(a += get_global_id(0)); {body} *a = x; }}", [a], 48)
        self.assert_same(a, x)


class Lowering(FrontendCase):
    def test_division_by_a_power_of_two_is_a_product(self):
        self.assertNotIn("call", self.optimized("kernel void k(global float *a) { *a /= 8; }"))

    def test_an_index_beyond_a_vector_is_harmless_until_it_runs(self):
        a = np.arange(8, dtype=np.float32)
        self.launch("kernel void k(global float4 *a, int n) { int i = 9; float4 v = *a; if (n) v[i] = v[i + 20];"
                    "a[1] = v; }", [a, np.int32(0)], 1)
        self.assert_same(a, 2 * [0, 1, 2, 3])

    def test_a_zero_divisor_spoils_only_its_own_result(self):
        source = """kernel void k(global int *a) {
            int4 by = (int4)(1, 2, 0, 4);
            vstore3((vload4(0, a) / by).xyw, 0, a);
            int quotient = 100 / a[4];
            a[3] = select(quotient, -1, a[4] == 0);
            a[4] = (a[0] % 0 | 1) & 1;
            for (int i = 0; i < 3; i++) {
                if (a[0] % i > 99) a[7] = i;
                a[5] += 7;
            }
        }"""
        a = np.int32([8, 8, 8, 8, 0, 0, 0, 0])
        self.launch(source, [a], 1)
        self.assert_same(a[:6], [8, 4, 2, -1, 1, 21])

    def test_the_kernel_goes_on_after_a_conversion_out_of_range(self):
        a = np.zeros(3, np.int32)
        self.launch("kernel void k(global int *a) { float f = 3e9f; if ((int)f > a[0]) a[1] = 1; a[2] = 8; }", [a], 1)
        self.assertEqual(a[2], 8)

    def test_annotations_change_nothing(self):
        source = """typedef struct { int x NOTE; } S;
            kernel void k(global int *a) { S s NOTE = {a[1]}; a[0] = s.x + NOTED(a[2]); }"""
        blobs = []
        for note, noted in (("", "v"), ('__attribute__((annotate("n")))', '__builtin_annotation(v, "n")')):
            self.compile(source, f"-DNOTE={note}", f"-DNOTED(v)={noted}")
            blobs.append((self.folder / "out.bin").read_bytes())
        self.assertEqual(*blobs)

    def test_relaxed_division_is_shorter(self):
        source = "kernel void k(global float *a) { a[0] /= a[1]; }"
        self.assertLess(self.optimized(source, "-cl-fast-relaxed-math").count("\n"), self.optimized(source).count("\n"))

    def test_copies_of_any_length_and_direction(self):
        source = """kernel void k(global uint *words, int n) {
            global uchar *a = (global uchar *)words;
            __builtin_memmove(a + 3, a, n);
            __builtin_memmove(words + 40, words + 41, 90);
            __builtin_memcpy(words + 70, words, n);
            __builtin_memset(words + 90, n, 75);
            __builtin_memcpy(a + 451, a + 2, 7);
        }"""
        a = np.arange(480).astype(np.uint8)
        want = a.copy()
        want[3:26] = want[:23].copy()
        want[160:250] = want[164:254].copy()
        want[280:303] = want[:23]
        want[360:435] = 23
        want[451:458] = want[2:9]
        self.launch(source, [a, np.int32(23)], 1)
        self.assert_same(a, want)

    def test_a_struct_argument_may_be_changed_and_indexed(self):
        source = """typedef struct { char tag; int table[24]; } S;
            kernel void k(S s, global int *a) { int i = get_global_id(0); s.table[s.tag] = -1; a[i] = s.table[i]; }"""
        a, s = np.zeros(24, np.int32), np.arange(5, 30, dtype=np.int32)
        self.launch(source, [np.void(s.tobytes()), a], 24)
        self.assert_same(a, np.where(np.arange(24) == 5, -1, s[1:]))

    def test_a_struct_argument_may_be_named_like_an_image(self):
        a = np.zeros(1, np.int32)
        self.launch("typedef struct { int width; } image2d_info_t;"
                    "kernel void k(image2d_info_t info, global int *a) { *a = info.width; }", [np.int32(640), a], 1)
        self.assertEqual(a[0], 640)

    def test_a_function_may_have_a_built_in_s_name(self):
        source = """__attribute__((overloadable)) float fmod(float a, float b) { return 5; }
            float sqrtf(float x) { return 7; }
            kernel void k(global int *a) { a[0] = fmod(a[0], 2) + sqrtf(4) + __builtin_fmodf(a[0] + 6, 4); }"""
        a = np.zeros(1, np.int32)
        self.launch(source, [a], 1)
        self.assertEqual(a[0], 14)
