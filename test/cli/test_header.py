"""vc4cc header: layouts and launch functions, as C and as C++."""

from common import BUILD, ROOT, TestCase, host_compiler

KERNELS = """
typedef enum { SLOW, FAST = 7 } mode;
struct inner { char c; long wide; };
typedef struct __attribute__((packed)) { char c; int i; short s __attribute__((aligned(4))); } tight;
typedef struct {
    char tag;
    float3 direction;
    struct inner nested[2];
    tight packed;
    union { int whole; uchar bytes[4]; };
    struct { short x, y; } corner;
    mode how;
    int new __attribute__((aligned(32)));
} settings;
typedef struct node { global struct node *next; int value; } node;
typedef struct blob { short unix, char16_t; float4 rest[]; } region;

kernel void gather(global int *out, settings s, uchar4 colour, mode how, local float2 *spare, ulong big,
                   sampler_t unused)
{
    spare[2] = (float2)(1, 9);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = s.direction.z + s.nested[1].wide + s.packed.i + s.packed.s + s.bytes[1] + s.corner.y + s.how + s.new;
    out[1] = colour.w + how + spare[2].y + (big >> 40);
}
kernel void nothing(void) {}
kernel void arrays(global node list[], local int tile[4], global const void *raw) {}
"""

HOST = """
#include "k.h"
#include "k.h"
#include "other.h"
#include <stdio.h>
static k_settings s;
int main(void)
{
    Vc4rtDevice *device;
    Vc4rtProgram *program;
    Vc4rtBuffer *out;
    Vc4rtRange range = {1, {1, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    vc4_uchar4 colour = {{0, 0, 0, 100}};
    int got[2];
    s.direction.s[2] = 1, s.nested[1].wide = 20, s.packed.i = 300, s.packed.s = 4000, s.whole = 5 << 8;
    s.corner.y = 60, s.how = k_FAST, s.new_ = 80000;
    if (vc4rt_device_open(VC4RT_DEVICE_DEFAULT, &device) || k_load(device, &program) ||
        vc4rt_buffer_create(device, sizeof got, &out) || k_launch_nothing(program, &range, NULL) ||
        k_launch_arrays(program, &range, NULL, vc4_ptr_k_node_list(out), vc4_local_int_tile(4),
                        vc4_ptr_void_raw(NULL)) ||
        k_launch_gather(program, &range, NULL, vc4_ptr_int_out(out), vc4_k_settings_s(s), vc4_uchar4_colour(colour),
                        vc4_uint_how(k_FAST), vc4_local_float2_spare(3), vc4_ulong_big(3ull << 40)) ||
        vc4rt_buffer_read(out, 0, got, sizeof got))
        return puts(vc4rt_error());
    printf("%d %d %d %d", got[0], got[1], (int)sizeof(k_node), (int)offsetof(k_region, rest));
    return 0;
}
"""

LANGUAGES = {"gcc": ["-x", "c", "-std=c99"], "g++": ["-x", "c++", "-std=c++11"]}
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", "-I", ROOT / "runtime-lite"]


class Header(TestCase):
    def test_structs_and_arguments_arrive(self):
        self.write("k.cl", KERNELS)
        self.write("host.c", HOST)
        self.vc4cc("header", "k.cl", "-o", "k.h")
        self.vc4cc("header", "k.cl", "--name", "other", "-o", "other.h")
        self.vc4cc("k.cl", "--embed", "k", "-o", "blob.c")
        for compiler, language in LANGUAGES.items():
            self.command(*host_compiler(compiler), *STRICT, *language, "host.c", "blob.c", "-o", "host", f"-L{BUILD}",
                         "-lvc4rt", f"-Wl,-rpath,{BUILD}")
            self.assertEqual(self.command("./host").stdout, "84393 119 8 16")

    def test_a_changed_kernel_is_the_host_compiler_s_error(self):
        self.write("host.c", '#include "k.h"\nvoid f(Vc4rtProgram *p, Vc4rtBuffer *x, Vc4rtBuffer *y) {\n'
                   "k_launch_k(p, 0, 0, vc4_int_n(1), vc4_ptr_float_x(x), vc4_ptr_float_y(y)); }\n")
        for parameters, status in [
            ("int n, global float *x, global float *y", 0), ("int n, global float *y, global float *x", 1),
            ("float n, global float *x, global float *y", 1), ("int n, global int *x, global float *y", 1),
            ("int n, local float *x, global float *y", 1), ("int n, global float *x, global float *y, int m", 1),
        ]:
            self.write("k.cl", f"kernel void k({parameters}) {{}}")
            self.vc4cc("header", "k.cl", "-o", "k.h")
            for compiler, language in LANGUAGES.items():
                self.command(compiler, *language, "-w", "-I", ROOT / "runtime-lite", "-fsyntax-only", "host.c",
                             status=status)

    def test_options_depfile_and_errors(self):
        self.write("inc/t.h", "typedef struct { T x; } box;")
        self.write("3d-box.cl", '#include "t.h"\nvoid plain(int x) {}\nkernel void k(box b) {}')
        self.vc4cc("header", "3d-box.cl", "-Iinc", "-DT=short", "-o", "k.h", "-MD")
        text = (self.folder / "k.h").read_text()
        self.assertIn("int16_t x;", text)
        self.assertIn("_3d_box_launch_k(", text)
        self.assertNotIn("plain", text)
        self.assertIn("inc/t.h", (self.folder / "k.d").read_text())
        self.assertIn("'t.h' file not found", self.vc4cc("header", "3d-box.cl", "-o", "k.h", status=1).stderr)
        self.assertEqual((self.folder / "k.h").read_text(), text)
