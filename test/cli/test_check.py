"""vc4cc check: verdicts, other platforms' opinions, and JUnit."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np

from common import ROOT, TestCase

SCALE = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }"
DOUBLES = {"global": 3, "args": {"x": [1, 2, 3], "by": 2}, "expect": {"x": [2, 4, 6]}}


class Check(TestCase):
    def check(self, source, *cases, status=0, arguments=("--no-oclgrind",), env=None, **defaults):
        self.write("sub dir/k.cl", source)
        self.write("sub dir/cases.json", json.dumps({"source": "k.cl", **defaults, "cases": cases}))
        result = self.vc4cc("check", "sub dir/cases.json", *arguments, status=status, env=env)
        return result.stdout + result.stderr

    def test_the_example(self):
        self.assertIn("2 passed, 0 failed", self.vc4cc("check", ROOT / "examples/blur/cases.json").stdout)

    def test_verdicts_and_junit(self):
        near = {"expect": {"x": [2, 4, 6.01]}}
        text = self.check(SCALE, {"name": "right"}, {"name": 'a <b> & "c" é\x01', **near},
                          {**near, "tolerance": {"relative": 0.01}}, {**near, "tolerance": {"absolute": 0.02}},
                          {"max_cycles": 10}, {"expect": {"x": "unchanged"}}, {"expect": {"x": [2, 4]}},
                          {"args": {"by": 3}, "expect": {"x": "range:3:3:3"}}, {"expect": {"x": [2, 4, "nan"]}},
                          status=1, arguments=["--no-oclgrind", "--junit", "out.xml"], **DOUBLES)
        self.assertIn("x[2] is 6, but should be 6.01 (1 of 3 differ)", text)
        self.assertIn("over the budget of 10", text)
        self.assertIn("'x' has 3 elements, but 2 are expected", text)
        self.assertTrue(text.endswith("4 passed, 5 failed\n"))
        suite = ElementTree.parse(self.folder / "out.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("9", "5"))
        self.assertEqual([n for n, case in enumerate(suite) if case.find("failure") is not None], [1, 4, 5, 6, 8])
        self.assertEqual(suite[1].get("name"), 'a <b> & "c" é?')
        self.assertIn("x[2] is 6", suite[1].find("failure").get("message"))

    def test_integers_are_exact(self):
        source = "kernel void k(global long *x) { *x += 1; }"
        text = self.check(source, {"expect": {"x": "9007199254740993"}}, {"expect": {"x": "9007199254740992"}},
                          {"expect": {"x": 9007199254740993}}, status=1, args={"x": "9007199254740992"},
                          **{"global": 1})
        self.assertIn("as a string of digits", text)
        self.assertIn("1 passed, 2 failed", text)

    def test_unchanged_has_no_tolerance(self):
        case = {"global": 1, "args": {"x": 1e-9, "by": 0}, "expect": {"x": "unchanged"}}
        self.assertIn("x[0] is 0, but should be 1e-09", self.check(SCALE, case, status=1))

    def test_structs_are_compared_by_field(self):
        source = """typedef struct { float third; int count; char tag; } item;
            kernel void k(global item *x) { x->third /= 3; x->count += 256; ((global char *)x)[11] = 1; }"""
        np.save(self.folder / "want.npy", np.array([(1 / 3, 256, 7)], np.dtype("f4,i4,i1", align=True)))
        text = self.check(source, {"expect": {"x": "float:0.333333 int:256 char:7"}}, {"expect": {"x": "../want.npy"}},
                          {"expect": {"x": "float:0.333333 int:0 char:7"}, "tolerance": {"absolute": 200}},
                          status=1, args={"x": "float:1 int:0 char:7"}, **{"global": 1})
        self.assertIn("the int at byte 4 of x is 256, but should be 0 (1 of 3 differ)", text)
        self.assertIn("2 passed, 1 failed", text)

    def test_the_padding_of_a_vector_is_not_compared(self):
        source = "kernel void k(global float3 *x) { x[1] = x[0] + 1; }"
        self.check(source, {"global": 1, "args": {"x": "range:2"}, "expect": {"x": [[0, 1, 2], [1, 2, 3]]}})

    def test_paths_are_as_seen_from_the_file(self):
        self.write("sub dir/in c/by.h", "#define BY (by + EXTRA)")
        np.save(self.folder / "sub dir" / "want.npy", [3, 6, 9])
        self.check('\ufeff#include "by.h"\r\n' + SCALE.replace("*= by", "*= BY"),
                   {**DOUBLES, "expect": {"x": "want.npy"}, "reference": "pocl"}, arguments=[],
                   options=["-I", "in c", "-DEXTRA=0.5f * 2"])

    def test_a_compile_error_fails_its_cases(self):
        self.assertIn("k.cl:1:23: error:", self.check("kernel void k(void) { oops; }", DOUBLES, status=1))

    def test_the_emulator_names_the_line(self):
        source = "kernel void k(global int *x)\n{\n    x[get_global_id(0) + 1] = 1;\n}"
        self.assertRegex(self.check(source, {"global": 8, "args": {"x": "zeros:8"}}, status=1), r"k\.cl:3\b.*'x'")

    def test_reference_platform(self):
        case = {"global": 50, "args": {"x": "random:50", "by": 1.7}}
        self.check(SCALE, case, arguments=["--no-oclgrind", "--reference", "PoCL"])
        differs = "kernel void k(global float *x, float by) { x[get_global_id(0)] = sizeof(size_t); }"
        self.assertIn("x[0] is 4, but pocl gives 8", self.check(differs, case, reference="pocl", status=1))
        self.assertIn("Portable Computing Language", self.check(SCALE, case, reference="nothing", status=1))

    def test_oclgrind_finds_what_machine_code_hides(self):
        source = """kernel void race(global int *x) {
            x[0] += get_global_id(0);
        }
        kernel void divergent(global int *x) {
            if (get_local_id(0) < 2)
                barrier(CLK_LOCAL_MEM_FENCE);
        }
        kernel void unwritten(global int *x) {
            local int shared[4];
            if (x[0]) shared[get_local_id(0)] = 1;
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            x[get_global_id(0)] = shared[3 - get_local_id(0)];
        }"""
        text = self.check(source, {"kernel": "race"}, {"kernel": "divergent"}, {"kernel": "unwritten"},
                          {"kernel": "race", "oclgrind": False}, status=1, arguments=[], local=4,
                          args={"x": "zeros:4"}, **{"global": 4})
        self.assertRegex(text, r"k\.cl:2:\d+: error: .*data race.*\[Oclgrind\]\n.*x\[0\] \+=")
        self.assertRegex(text, r"k\.cl:6:\d+: error: .*divergence")
        self.assertRegex(text, r"k\.cl:12:\d+: error: Uninitialized")
        self.assertIn("1 passed, 3 failed", text)

    def test_oclgrind_sees_what_an_optimizer_would_delete(self):
        source = """kernel void never_written(global int *x) { local int shared[4]; x[0] = shared[1]; }
            kernel void unset(global int *x) { int a; if (x[0]) a = 1; x[0] = a; }"""
        text = self.check(source, {"kernel": "never_written"}, {"kernel": "unset"}, status=1, arguments=[],
                          args={"x": 0}, **{"global": 1})
        self.assertRegex(text, r"(?s)k\.cl:1:\d+: error: Uninitialized.*k\.cl:2:\d+: error: Uninitialized")

    def test_other_platforms_accept_a_sound_kernel(self):
        source = """#if defined(cl_khr_fp64) || !defined(__VC4CC__)
            #error another device
            #endif
            #warning harmless
            typedef struct { float3 at; uchar tag; } body;
            inline float limited(float x) { return clamp(x, 0.0, 0.5); }
            kernel void k(global body *bodies, global float3 *out) {
                body made, copied = bodies[0];
                made.at = limited(copied.at.y), made.tag = 3;
                bodies[1] = made, bodies[2] = copied;
                *out = (float3)(1, 2, get_global_id(0));
            }"""
        self.check(source, {"reference": "pocl"}, {"options": ["-cl-std=CL3.0"]}, arguments=[],
                   args={"bodies": "float3:1,2,3 uchar:4 " * 3, "out": "random:1"}, **{"global": 1})

    def test_races_are_found_where_oclgrind_cannot_track_unwritten_memory(self):
        source = "kernel void k(global float *x) { float whole; x[0] = fract(x[0], &whole); }"
        text = self.check(source, {"global": 1}, {"global": 2}, status=1, arguments=[], args={"x": 1.5})
        self.assertRegex(text, r"(?s)^ok .*warning: Oclgrind cannot follow.*FAIL.*data race")

    def test_junit_does_not_replace_a_file_of_cases(self):
        self.write("a.json", "kept")
        self.assertIn("not 'a.json'", self.vc4cc("check", "--junit", "a.json", "b.json", status=2).stderr)

    def test_says_when_oclgrind_is_missing(self):
        self.vc4cc(self.write("s.cl", SCALE), "-o", "s.bin")
        self.assertIn("not run on Oclgrind", self.check("", {**DOUBLES, "source": "../s.bin"}, arguments=[]))
        (self.folder / "bin").mkdir()
        for clang in {shutil.which(f"clang-{version}") for version in range(15, 20)} - {None}:
            (self.folder / "bin" / clang.split("/")[-1]).symlink_to(clang)
        text = self.check(SCALE, DOUBLES, arguments=[], env={"PATH": self.folder / "bin"})
        self.assertIn("Oclgrind is not installed", text)

    def test_bad_files(self):
        for content, cause in [
            ('{"cases": [\n  {,}]}', "c.json:2:"), ("{}".encode("utf-16"), "UTF-8"), ("[]", "must be an object"),
            ('{"cases": []}', "at least one"), ('{"cases": [{"global": 1}]}', 'case 1: it has no "source"'),
            ('{"cases": [{"expected": {}}]}', "did you mean 'expect'?"), ('{"seed": 1, "seed": 2}', "twice"),
            ('{"args": {"x": 1, "x": 2}}', '"x" is given once'),
            ('{"tolerance": 0.1}', '"tolerance" must be an object such as'), ("[" * 5000, "not valid JSON"),
        ]:
            self.write("c.json", content)
            self.assertIn(cause, self.vc4cc("check", "c.json", status=1).stderr)

    def test_faults_name_their_lines(self):
        self.write("k.cl", SCALE)
        start = '{"source": "k.cl", "name": "a:{\\"b\\\\",\n"cases": [\n{"global": 1},\n\n{\n"seed": 1,\n'
        for rest, place in [('"sede": 2}]}', "c.json:7: case 2"), ('"local": 1}]}', "c.json:5: case 2"),
                            ('"global": 1}],\n"seed": -1}', "c.json:8: ")]:
            self.write("c.json", start + rest)
            self.assertIn(place, self.vc4cc("check", "c.json", status=1).stderr)
        self.write("c.json", start + '"global": 1}]}')
        self.assertRegex(self.vc4cc("check", "c.json", status=1).stdout, r"(?s)at c.json:3\n.*at c.json:5\n")

    def test_byte_order_mark_and_crlf(self):
        self.write("k.cl", SCALE)
        text = json.dumps({"source": "k.cl", "cases": [DOUBLES]}, indent=1)
        self.write("c.json", "\ufeff" + text.replace("\n", "\r\n"))
        self.assertIn("1 passed", self.vc4cc("check", "c.json", "--no-oclgrind").stdout)
