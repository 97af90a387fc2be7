"""Other people's OpenCL programs, as Debian packages them."""

import re
import shutil
import sys
from pathlib import Path

from common import ICD, POCL_ICD, ROOT, VC4CC, TestCase, run

# They need images, separate compilation or EGL, or are not tests of the API.
PIGLIT_ELSEWHERE = re.compile(r"image|sampler|compile-program|link-program|egl|program-tester")
PIGLIT_EXCUSED = {
    "cl-api-get-extension-function-address-for-platform",  # the loader itself answers it, wrongly
    "cl-api-get-device-info",  # it demands cl_khr_fp64, which is optional
}


class Clinfo(TestCase):
    def test_every_query_is_answered(self):
        result = self.command("clinfo")
        self.assertRegex(result.stdout, r"Device Name +VideoCore IV\n")
        self.assertRegex(result.stdout, r"Preferred work group size multiple \(kernel\) +16\n")
        self.assertNotRegex(result.stdout, r"<.*error|size mismatch")
        self.assertEqual(result.stderr, "")

    def test_the_driver_works_beside_another(self):
        for icd in ICD, POCL_ICD:
            self.write(f"vendors/{icd.name}", icd.read_text())
        result = self.command("clinfo", "--list", env={"OCL_ICD_VENDORS": self.folder / "vendors"})
        self.assertRegex(result.stdout, r"vc4cc\n.*VideoCore IV")
        self.assertRegex(result.stdout, r"Portable Computing Language\n.*Device #0")


class Piglit(TestCase):
    def test_the_api_tests_pass(self):
        programs = [path for path in sorted(Path("/usr/lib").glob("*/piglit/bin/cl-*"))
                    if not PIGLIT_ELSEWHERE.search(path.name)]
        self.assertEqual(len(programs), 45)
        for program in programs:
            if program.name not in PIGLIT_EXCUSED:
                with self.subTest(program.name):
                    result = run(program)
                    self.assertIn('PIGLIT: {"result": "pass" }', result.stdout, result.stdout + result.stderr)


class Clblast(TestCase):
    def check(self, routine, cases):
        """Each program tests real and complex numbers against a BLAS on the CPU."""
        report = self.command(f"clblast_test_x{routine}").stdout
        self.assertEqual(set(re.findall(r"(\d+) test\(s\) failed", report)), {"0"}, report)
        # A case that does not compile counts as skipped.
        self.assertEqual(sum(map(int, re.findall(r"(\d+) test\(s\) passed", report))), cases, report)

    def test_axpy(self):
        self.check("axpy", 72)

    def test_dot(self):
        self.check("dot", 36)

    def test_gemv(self):
        self.check("gemv", 540)

    def test_gemm(self):
        self.check("gemm", 1500)


class Pyopencl(TestCase):
    def test_a_script_runs_from_a_recorded_cache(self):
        script = [sys.executable, Path(__file__).with_name("pyopencl_script.py")]
        self.vc4cc("cache", "record", "cache", "--", *script, env={"XDG_CACHE_HOME": self.folder / "workstation"})
        result = self.command(*script, env={"VC4RT_CACHE": "cache", "VC4RT_COMPILER": None,
                                            "XDG_CACHE_HOME": self.folder / "board"})
        self.assertEqual(result.stdout, "right\n")
        self.assertNotIn("CompilerWarning", result.stderr)


class SpeechExample(TestCase):
    def test_it_goes_from_spir_to_a_checked_run(self):
        example = shutil.copytree(ROOT / "examples/speech", self.folder / "speech")
        self.command("make", "-C", example, "clean")
        result = self.command("make", "-C", example, "run", f"VC4CC={VC4CC}", f"ICD={ICD}")
        self.assertIn("464 of 464 probabilities", result.stdout)
