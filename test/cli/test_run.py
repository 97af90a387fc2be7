"""vc4cc run: the notation for values, files in and out, and the profile."""

import re

import numpy as np

from common import ROOT, TestCase

SOURCE = """
#define COPY(type) kernel void copy_##type(global const type *in, global type *out) \\
    { out[get_global_id(0)] = in[get_global_id(0)]; }
COPY(float) COPY(uchar) COPY(long)
kernel void halves(global const half *in, global half *out) { vstore_half(vload_half(0, in) * 2, 0, out); }
typedef struct { char tag; float2 pair; int last; } record;
kernel void values(global float *out, float3 v, int4 splat, record r, global int *none, local int *spare)
{
    spare[3] = r.last;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = v.z, out[1] = splat.w, out[2] = r.tag, out[3] = r.pair.y, out[4] = spare[3], out[5] = !none;
}
kernel void ids(global int *out)
{
    int x = get_global_id(0) - 10, y = get_global_id(1) - 20;
    out[y * 4 + x] = 10 * get_group_id(0) + y;
}
kernel void copy_float3(global const float3 *in, global float *out) { vstore3(in[1], 0, out); }
kernel void last_of(global const record *in, global float *out) { *out = in[1].last + in[1].pair.y; }
kernel void shift(global int *a, global int *b) { a[0] = 7; a[1] = b[0]; }
"""


class Run(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.blob = None

    def setUp(self):
        super().setUp()
        if not self.blob:
            self.vc4cc("-", "-o", "k.bin", input=SOURCE)
            type(self).blob = (self.folder / "k.bin").read_bytes()
        self.write("k.bin", self.blob)

    def launch(self, kernel, size, *arguments, **options):
        return self.vc4cc("run", "k.bin", "--kernel", kernel, "--global", size, *arguments, **options)

    def copied(self, kind, value, count, *arguments):
        self.launch(f"copy_{kind}", count, f"in={value}", f"out=zeros:{count}", "--save", "out=out.npy", *arguments)
        return np.load(self.folder / "out.npy")

    def refusal(self, kind, value):
        return self.launch(f"copy_{kind}", 1, f"in={value}", "out=zeros:1", status=1).stderr

    def test_from_source_shows_what_changed(self):
        result = self.vc4cc("run", ROOT / "bench/kernels/saxpy.cl", "--global", "20", "n=20", "a=0.5", "x=range:20",
                            "y=fill:20:1")
        self.assertEqual(result.stdout, "y = 1 1.5 2 2.5 3 3.5 4 4.5 ... (20 in all)\n")
        self.assertRegex(result.stderr, r"^saxpy: [\d.]+ ms modelled")

    def test_generators(self):
        self.assertEqual(list(self.copied("float", "range:3:1:-0.25", 3)), [1, 0.75, 0.5])
        self.assertEqual(list(self.copied("long", "-9223372036854775807,0x10", 2)), [1 - 2**63, 16])
        self.assertEqual(set(self.copied("uchar", "random:200:3:7", 200)), {3, 4, 5, 6})
        floats = self.copied("float", "random:500", 500)
        self.assertTrue(-1 <= floats.min() < -0.9 and 0.9 < floats.max() < 1)
        self.assertEqual(list(self.copied("float", "random:500", 500, "--seed", "1")), list(floats))
        self.assertNotEqual(list(self.copied("float", "random:500", 500, "--seed", "2")), list(floats))

    def test_values_of_every_kind(self):
        result = self.launch("values", 1, "out=zeros:6", "v=1,2,3", "splat=4", "r=char:5 float2:0,6 int:7", "none=null",
                             "spare=local:4", "--print", "out")
        self.assertEqual(result.stdout, "out = 3 4 5 6 7 1\n")
        self.assertEqual(self.launch("halves", 1, "0=0.1", "1=0").stdout, "out = 0.199951\n")
        self.assertEqual(self.launch("shift", 1, "a=0,0", "b=same:a", "--print", "b").stdout, "b = 7 7\n")

    def test_range_and_shape(self):
        result = self.launch("ids", "4x2", "--local", "2,1", "--offset", "10,20", "out=zeros:2x4", "--print", "out",
                             "--save", "out=o.npy", "--save", "out=o.raw")
        self.assertEqual(result.stdout, "out =\n  0 0 10 10\n  1 1 11 11\n")
        self.assertEqual(np.load(self.folder / "o.npy").tolist(), [[0, 0, 10, 10], [1, 1, 11, 11]])
        self.assertEqual((self.folder / "o.raw").read_bytes(), np.load(self.folder / "o.npy").tobytes())

    def test_numpy_files_as_people_save_them(self):
        cube = np.arange(24).reshape(2, 3, 4)
        for array in (cube.astype("f4"), cube, cube.astype(">f8"), np.asfortranarray(cube), cube.astype("f2") / 8,
                      cube > 5, np.full((1,) * 32, 1j), np.asfortranarray((cube + 2j).astype(">c8"))):
            np.save(self.folder / "my data é.npy", array)
            flat = array.ravel().astype("c8").view("f4") if array.dtype.kind == "c" else array.ravel()
            self.assertEqual(list(self.copied("float", "my data é.npy", flat.size)), list(flat), array.dtype)
        with open(self.folder / "v2.npy", "wb") as file:
            np.lib.format.write_array(file, cube, version=(2, 0))
        self.assertEqual(list(self.copied("uchar", "v2.npy", 24)), list(range(24)))
        self.write("raw", np.float32([1.5, -2]).tobytes())
        self.assertEqual(list(self.copied("float", "@raw", 2)), [1.5, -2])

    def test_records(self):
        aligned = np.dtype({"names": ["tag", "it's", "last"], "formats": ["S1", (">f4", 2), [("n", "<i4")]],
                            "offsets": [0, 8, 16], "itemsize": 24})
        np.save(self.folder / "r.npy", np.array([(b"a", (1, 2), (3,)), (b"b", (4, 0.5), (6,))], aligned))
        self.assertEqual(self.launch("last_of", 1, "in=r.npy", "out=0").stdout, "out = 6.5\n")
        self.assertEqual(list(self.copied("float", "r.npy", 8)), [97, 1, 2, 3, 98, 4, 0.5, 6])
        nested = np.array([([(1, 2), (3, 4)],)], [(("title", "pairs"), "u1,>i2", 2)])
        np.save(self.folder / "r.npy", nested)
        self.assertEqual(list(self.copied("long", "r.npy", 4)), [1, 2, 3, 4])
        self.write("r.npy", (self.folder / "r.npy").read_bytes()[:-1])
        self.assertIn("does not match its shape", self.refusal("long", "r.npy"))
        np.save(self.folder / "r.npy", np.array([b"hi"]))
        self.assertEqual(bytes(self.copied("uchar", "r.npy", 2)), b"hi")

    def test_vectors_of_three_get_their_padding(self):
        np.save(self.folder / "rows.npy", np.arange(1, 7).reshape(2, 3))
        np.save(self.folder / "padded.npy", np.float32([[1, 2, 3, 0], [4, 5, 6, 0]]))
        np.save(self.folder / "records.npy", np.array([(1, 2, 3), (4, 5, 6)], "f4,f4,f4"))
        for value in ("1,2,3,4,5,6", "rows.npy", "padded.npy", "records.npy"):
            self.assertEqual(list(self.copied("float3", value, 3)), [4, 5, 6], value)
        self.assertIn("but a float3 has 3", self.refusal("float3", "1,2,3,4"))

    def test_a_struct_needs_all_its_members(self):
        others = ("out=zeros:6", "v=1", "splat=4", "none=null", "spare=local:4")
        self.assertEqual(self.launch("values", 1, *others, "r=char:5 float2:6 int:7").stdout, "out = 1 4 5 6 7 1\n")
        for members in ("5,6,6,7", "char:5 float2:0,6"):
            self.assertIn("it has 24 bytes", self.launch("values", 1, *others, f"r={members}", status=1).stderr)

    def test_random_floats_stay_below_the_bound(self):
        self.assertEqual(set(self.copied("float", "random:99:16777214:16777216", 99)), {16777214, 16777215})

    def test_bad_values_name_the_cause(self):
        np.save(self.folder / "big.npy", np.array([300]))
        np.save(self.folder / "text.npy", np.array(["a"]))
        self.write("cut.npy", (self.folder / "big.npy").read_bytes()[:-1])
        self.write("odd", b"12345")
        for kind, value, cause in [
            ("uchar", "big.npy", "300 does not fit the type uchar"), ("long", "1.5", "1.5 does not fit"),
            ("float", "text.npy", "not numbers"), ("float", "cut.npy", "does not match its shape"),
            ("float", "@odd", "5 bytes"), ("float", "@none", "No such file"), ("float", "1,,2", "not a number"),
            ("float", "zeros:99999x99999", "limit"), ("float", "zeros:0", "no elements"),
            ("float", "random:4:1", "random:N[:LOW:HIGH]"), ("float", "local:4", "no __local pointer"),
            ("float", "1e39", "does not fit"),
        ]:
            self.assertRegex(self.refusal(kind, value), rf"argument 'in' .*{re.escape(cause)}")

    def test_bad_launches(self):
        self.assertIn("needs a value for in (float*), out", self.launch("copy_float", 1, status=1).stderr)
        self.assertIn("did you mean 'out'?", self.launch("ids", 1, "outt=1", status=1).stderr)
        self.assertIn("one number for each", self.launch("ids", "4,2", "--local", "2", "out=1", status=1).stderr)
        self.assertIn("NAME=VALUE", self.launch("ids", 1, "out", status=2).stderr)
        self.assertIn("would destroy", self.launch("ids", 1, "out=0", "--save", "out=k.bin", status=1).stderr)
        fault = self.launch("copy_float", 40, "in=zeros:40", "out=zeros:39", "--save", "out=o.npy", status=1)
        self.assertIn("'out'", fault.stderr)
        self.assertFalse((self.folder / "o.npy").exists())


class Profile(TestCase):
    def profile(self, body, *options):
        self.write("k.cl", f"kernel void k(global float *x)\n{{\n    int i = get_global_id(0);\n{body}\n}}\n")
        return self.vc4cc("run", "k.cl", "--global", "1536", "x=random:49152", "--profile", *options).stdout

    def test_arithmetic_is_charged_to_its_line(self):
        text = self.profile("float v = x[i];\nfor (int n = 0; n < 500; n++) v = v * v - 0.7f;\nx[i] = v;",
                            "--profile-code")
        self.assertIn("Closest limit: instruction issue", text)
        self.assertRegex(text, r"unif\n +[89]\d\.\d\d .* k\.cl:5  for")
        causes = re.findall(r"([\d.]+)%", text[text.index("by cause"):text.index("Limits")])
        self.assertAlmostEqual(sum(map(float, causes)), 100, delta=0.5)
        counts = re.findall(r"^ *[\d.]+ +(\d+) .*# [0-9a-f]{5} [0-9a-f]{16}$", text, re.MULTILINE)
        self.assertIn(f"{sum(map(int, counts))} instructions", text)

    def test_scattered_stores_are_bound_by_the_store_engine(self):
        self.assertIn("Closest limit: store engine", self.profile("x[(i * 7919 & 2047) * 24] = 1;"))
