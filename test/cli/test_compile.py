"""The compile command as a build system sees it: outputs, depfiles and failures."""

import json
import os
import resource
import signal
import subprocess
import time

from common import VC4CC, TestCase

KERNEL = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }\n"


class Outputs(TestCase):
    def setUp(self):
        super().setUp()
        self.write("k.cl", KERNEL)
        self.output = self.write("out.bin", "earlier")

    def assert_untouched(self):
        self.assertEqual(self.output.read_text(), "earlier")
        self.assertEqual(sorted(os.listdir(self.folder)), ["k.cl", "out.bin"])

    def test_a_fault_in_the_input_leaves_the_output_alone(self):
        faults = {
            "kernel void k(void) { int x = ; }": "k.cl:1:31: error: expected expression",
            "int f(int); kernel void k(global int *x) { *x = f(1); }": "k.cl:1:",
            "int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2) + 1; }\n"
            "kernel void k(global int *x) { *x = f(*x); }": "recursi",
        }
        for source, message in faults.items():
            self.write("k.cl", source)
            self.assertIn(message, self.vc4cc("k.cl", "-o", "out.bin", "-MD", status=1).stderr)
            self.assert_untouched()
        self.assertRegex(self.vc4cc("none.cl", "-o", "out.bin", status=1).stderr, "none.cl.*No such file")
        self.assert_untouched()

    def test_a_write_that_fails_leaves_nothing(self):
        def no_room():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

        self.write("k.cl", "constant int t[100000] = {1, 2}; kernel void k(global int *x) { *x = t[*x]; }")
        result = self.vc4cc("k.cl", "-o", "out.bin", status=1, preexec_fn=no_room)
        self.assertIn("cannot write 'out.bin'", result.stderr)
        self.assert_untouched()
        self.assertIn("No space left", self.vc4cc("k.cl", "-o", "/dev/full", status=1).stderr)
        self.assertIn("No such file", self.vc4cc("k.cl", "-o", "none/out.bin", status=1).stderr)

    def test_an_interruption_leaves_all_or_nothing(self):
        for delay in (0.01, 0.04, 0.08, 0.12):
            child = subprocess.Popen([VC4CC, "k.cl", "-o", "out.bin"], cwd=self.folder, start_new_session=True,
                                     env={**os.environ, "TMPDIR": str(self.folder)}, stderr=subprocess.DEVNULL)
            time.sleep(delay)
            os.killpg(child.pid, signal.SIGTERM)
            child.wait()
            if self.output.read_bytes() != b"earlier":
                self.vc4cc("info", "out.bin")
                self.output.write_text("earlier")
            self.assert_untouched()

    def test_an_input_is_never_overwritten(self):
        self.assertIn("would destroy", self.vc4cc("k.cl", "-o", "./k.cl", status=1).stderr)
        self.assertIn("would destroy", self.vc4cc("k.cl", "-o", "out.bin", "-MF", "k.cl", status=1).stderr)
        self.assertEqual((self.folder / "k.cl").read_text(), KERNEL)

    def test_clang_s_failure_is_seen_when_the_parent_ignores_its_children(self):
        self.write("k.cl", "oops")
        result = self.vc4cc("k.cl", "-o", "out.bin", status=1,
                            preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertNotIn("bitcode", result.stderr)

    def test_links_and_pipes(self):
        (self.folder / "link.bin").symlink_to("out.bin")
        self.vc4cc("k.cl", "-o", "link.bin")
        self.assertTrue((self.folder / "link.bin").is_symlink())
        piped = subprocess.run([VC4CC, "-", "--stdin-name=k.cl", "-o", "-"], input=KERNEL.encode(), capture_output=True)
        self.assertEqual(piped.stdout, self.output.read_bytes())

    def test_options_reach_the_compiler(self):
        self.write("k.cl", "kernel void NAME(global int *x) { int unused; *x = VALUE; }")
        self.vc4cc("k.cl", "-o", "out.bin", "-D", "NAME=chosen", "-DVALUE=(int)1 + 2", "-O2", "-cl-std=CL1.1")
        self.assertEqual(json.loads(self.vc4cc("info", "--json", "out.bin").stdout)["kernels"][0]["name"], "chosen")
        self.assertIn("warning: unused", self.vc4cc("k.cl", "-o", "out.bin", "-DVALUE=1", "-Wall").stderr)
        self.vc4cc("k.cl", "-o", "out.bin", "-Wall", "-Werror", env={"VC4CC_FLAGS": "-DVALUE=1"}, status=1)
        self.assertEqual(self.vc4cc("k.cl", "-o", "out.bin", "-Wall", "-w", "-DVALUE=1").stderr, "")


class Depfiles(TestCase):
    def test_make_reads_awkward_names(self):
        header = self.write("in clude/a#b$c é.h", "#define FACTOR 2\n")
        self.write("k.cl", '#include "a#b$c é.h"\n' + KERNEL)
        self.vc4cc("k.cl", "-I", "in clude", "-o", "out put.bin", "-MD", "-MP")
        self.write("Makefile", "out\\ put.bin: ; @true\ninclude out\\ put.d\n")
        self.command("make", "-q")
        os.utime(header, (time.time() + 100,) * 2)
        self.command("make", "-q", status=1)
        header.unlink()
        self.command("make", "-q", status=1)

    def test_target_and_file(self):
        self.write("k.cl", KERNEL)
        self.vc4cc("k.cl", "-o", "k.bin", "-MD", "-MF", "rule", "-MT", "$(A)", "-MT", "b")
        self.assertEqual((self.folder / "rule").read_text(), "$(A) b: k.cl\n")
        self.assertIn("add -MF", self.vc4cc("k.cl", "-o", "-", "-MD", status=1).stderr)
