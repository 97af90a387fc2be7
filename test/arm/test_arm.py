"""The cross-built runtime under qemu-user, with blobs and caches made on this machine."""

import re

from common import BUILD, VC4CC, TestCase
from runtime_clients import API_OUTPUT, KERNELS, kernel_blob

QEMU = {
    "armhf": ["qemu-arm", "-L", "/usr/arm-linux-gnueabihf"],
    "arm64": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
}


class Arm(TestCase):
    def output(self, target, program, *arguments, qemu_options=(), **env):
        return self.command(*QEMU[target], *qemu_options, BUILD / target / program, *arguments, env=env).stdout

    def test_the_c_api_on_the_emulator(self):
        for target in QEMU:
            with self.subTest(target):
                self.assertEqual(self.output(target, "test/runtime/api", kernel_blob()), API_OUTPUT)

    def test_the_c_api_and_the_doctor_on_simulated_boards(self):
        for route in ([], ["--missing", "vcsm-cma"]):
            settings = self.vc4cc("simulate", "--strict", *route, "--", "printenv", "VC4EMU_SETTINGS").stdout.strip()
            for target in QEMU:
                board = dict(qemu_options=["-E", f"LD_PRELOAD={BUILD / target / 'libvc4simulate.so'}"],
                             VC4EMU_SETTINGS=settings, VC4RT_DEVICE=None, VC4RT_RUN_DIR=self.folder / "run")
                with self.subTest(target=target, route=route):
                    self.assertIn("through /dev/mem\nrevision" if route else "through vcsm-cma",
                                  self.output(target, "vc4rt-doctor", **board))
                    self.assertEqual(self.output(target, "test/runtime/api", kernel_blob(), **board), API_OUTPUT)

    def test_the_opencl_driver(self):
        for target in QEMU:
            for part in ("buffers", "events", "programs"):
                with self.subTest(target=target, part=part):
                    self.assertRegex(self.output(target, f"opencl-{part}"), r"[1-9]\d* passed, 0 failed")

    def test_a_cache_recorded_here_serves_arm_with_no_compiler(self):
        steps = ["open", f"build={KERNELS}", "launch=100", "close"]
        recorded = self.command(VC4CC, "cache", "record", "cache", "--", BUILD / "test/runtime/scenario", *steps)
        self.assertIn("0 wrong", recorded.stdout)
        for target in QEMU:
            served = self.output(target, "test/runtime/scenario", *steps, VC4RT_CACHE="cache", VC4RT_COMPILER=None)
            self.assertEqual(served, recorded.stdout)

    def test_the_runtime_is_small_and_needs_only_the_system_s_libraries(self):
        for target, prefix in (("armhf", "arm-linux-gnueabihf"), ("arm64", "aarch64-linux-gnu")):
            self.command(f"{prefix}-strip", BUILD / target / "libvc4rt.so", "-o", "stripped.so")
            self.assertLess((self.folder / "stripped.so").stat().st_size, 200_000)
            needed = re.findall(r"NEEDED.*\[(?!ld-linux)(.*)\]", self.command("readelf", "-d", "stripped.so").stdout)
            self.assertCountEqual(needed, ["libc.so.6", "libgcc_s.so.1"] if target == "armhf" else ["libc.so.6"])
