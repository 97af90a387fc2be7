"""Source files as people save them, wherever they lie."""

import os

import numpy as np
from frontend_case import FrontendCase

SOURCE = """#include "côté.h"
kernel void first(global char *a) { *a = TWO + sizeof(__FILE__); }
kernel void second(global float *a) { *a = exp(*a) / a[1]; }
kernel void third(global int *a) { a[get_global_id(0)] = twice(*a); }
"""
HEADER = "#define TWO 2\ninline int twice(int x) { return x * TWO; }\n"


class Source(FrontendCase):
    def blob(self, folder, *options, content=SOURCE.encode()):
        self.write(f"{folder}/côté.h", HEADER)
        path = self.write(f"{folder}/in.cl", content)
        self.vc4cc(*options, path, "-o", "out.bin")
        return (self.folder / "out.bin").read_bytes()

    def test_the_same_bytes_anywhere(self):
        plain = self.blob("a")
        self.assertEqual(self.blob('b "c"/d=é'), plain)
        self.assertEqual(self.blob("a", "-j1"), plain)
        self.assertEqual(self.blob("a", "-j3"), plain)
        self.assertEqual(self.blob("a", content=b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode()), plain)
        self.vc4cc("in.cl", "-o", "../here.bin", cwd=self.folder / "a")
        self.assertEqual((self.folder / "here.bin").read_bytes(), plain)

    def test_a_name_is_never_an_option(self):
        self.write("options", "-DWRONG")
        self.compile("#ifdef WRONG\n#error\n#endif\nkernel void k(void) {}", name="@options")

    def test_standard_input_has_a_name_and_excerpts(self):
        for source in ("\nkernel void k(void) { oops; }", "void oops(void);\nkernel void k(void) { oops(); }"):
            message = self.vc4cc("--stdin-name=given.cl", "-", "-o", "out.bin", input=source, status=1).stderr
            self.assertRegex(message, r"given\.cl:2:23: error.*\n.*kernel void k")

    def test_utf16_is_named(self):
        self.refused(SOURCE.encode("utf-16"), "UTF-16")

    def test_a_missing_tool_is_named(self):
        self.assertRegex(self.compile(SOURCE, env={"PATH": os.devnull}, status=1), "cannot run clang")
        self.assertFalse((self.folder / "out.bin").exists())


class Overloads(FrontendCase):
    OWN = "OVERLOAD int max(int a, int b, int c) { return max(max(a, b), c); }\n" \
          "OVERLOAD int abs(float x) { return 99; }\n"
    KERNEL = "kernel void k(global int *a) { a[0] = max(a[0], a[1], a[2]); a[1] = abs(a[1]); a[2] = abs(1.5f); }"
    ATTRIBUTE = "__attribute__((overloadable))"

    def check(self, source, options=""):
        a = np.int32([3, -500, 7])
        self.launch(source, [a], 1, options=options)
        self.assert_same(a, [7, 500, 99])

    def test_they_join_the_built_ins_of_their_name(self):
        self.check(f"#define OVERLOAD {self.ATTRIBUTE}\n{self.OWN}{self.KERNEL}")
        self.check(self.OWN + self.KERNEL, f"-DOVERLOAD={self.ATTRIBUTE} -cl-std=CL3.0")

    def test_a_host_header_can_be_made(self):
        source = self.write("own.cl", f"#define OVERLOAD {self.ATTRIBUTE}\n{self.OWN}{self.KERNEL}")
        self.assertIn("own_launch_k", self.vc4cc("header", source).stdout)

    def test_in_a_header(self):
        self.write("own.h", f"#define OVERLOAD {self.ATTRIBUTE}\n{self.OWN}")
        self.check(f'#include "own.h"\n{self.KERNEL}', f"-I{self.folder}")
        self.assertEqual(self.compile(f'#warning once\n#include "own.h"\n{self.KERNEL}', "-MD").count("warning:"), 1)
        self.assertNotIn("opencl-c", (self.folder / "out.d").read_text())
