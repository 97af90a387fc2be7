"""`vc4cc simulate`: the devices, the board's identity and the injected faults."""

import platform
import shutil
import sys
import unittest

from common import BUILD, ROOT, VC4CC, TestCase

CLIENT = [sys.executable, "-S", ROOT / "test/emulator/client.py"]


class Simulate(TestCase):
    def expect(self, options, steps, outcomes, status=0):
        result = self.vc4cc("simulate", *options.split(), "--", *CLIENT, *steps.split(), status=status)
        self.assertEqual(result.stdout.split(), outcomes.split(), result.stderr)
        return result.stderr

    def test_both_routes_run_code_on_every_board(self):
        for board in ("pi1", "pi2", "pi3"):
            self.assertEqual(self.expect(f"--board {board}", "on mem vcsm", "0x0 0x0:42 0x0:42"), "")

    def test_identity(self):
        self.expect("", "chip revision v3d cma peripherals", "brcm,bcm2836 0xa01041 disabled 262144 0x3f000000")
        self.expect("--board pi1 --cma 4", "chip cma peripherals large", "brcm,bcm2835 4096 0x20000000 errno-12")

    def test_the_firmware_refuses_the_qpus(self):
        self.expect("--kms", "v3d on", "okay 0x80000000")
        self.expect("--gpu-mem 16", "on", "0x80000000")
        self.expect("--board pi4", "chip on", "brcm,bcm2711 0x80000000")

    def test_missing_and_denied_devices(self):
        self.expect("--missing vcsm-cma --denied mem", "vcsm mem", "FileNotFoundError PermissionError")
        self.expect("--denied vcio", "on", "PermissionError")

    def test_failed_launches(self):
        steps = "on vcsm vcsm vcsm off on vcsm"
        self.expect("--fail-launch 2", steps, "0x0 0x0:42 TimeoutError 0x80000000:0 0x0 0x0 0x0:42")
        self.expect("--fail-launch 2 --failure firmware-timeout --reset-fails", steps,
                    "0x0 0x0:42 0x80000000:0 0x80000000:0 0x0 0x0 0x80000000:0")
        self.expect("--fail-launch 1 --failure early", "on vcsm vcsm", "0x0 0x0:0 0x0:42")

    def test_findings(self):
        self.assertIn("warning: GPU program, QPU 0: writes one accumulator", self.expect("", "on sloppy", "0x0 0x0:42"))
        self.assertIn("error: GPU program", self.expect("--strict", "on sloppy", "0x0 0x80000000:0"))
        self.assertIn("stores where it may not", self.expect("", "on stray", "0x0 0x80000000:0"))
        self.assertIn("not simulated", self.expect("", "gpio", "", status=1))

    @unittest.skipUnless(platform.machine() == "x86_64", "registers are simulated on x86-64 only")
    def test_launches_through_the_registers(self):
        self.expect("--strict", "identity on identity direct direct", "0xdeadbeef 0x0 0x2443356 0x10100:42 0x10100:42")

    def test_log(self):
        self.expect("--log calls", "on vcsm", "0x0 0x0:42")
        self.assertRegex((self.folder / "calls").read_text(),
                         r"^enable 0x1 -> 0x0\nvcsm-allocate 0x1000 -> 0x1\n"
                         r"execute 0x1 -> 0x0 instructions 10 cycles \d+\nvcsm-free 0x1\n$")

    def test_an_install_path_with_a_space(self):
        folder = self.folder / "my tools"
        folder.mkdir()
        for file in (VC4CC, BUILD / "libvc4simulate.so"):
            shutil.copy(file, folder)
        self.assertEqual(self.command(folder / "vc4cc", "simulate", "--", *CLIENT, "chip").stdout, "brcm,bcm2836\n")

    def test_wrong_usage(self):
        self.assertIn("pi1, pi2", self.vc4cc("simulate", "--board", "pi9", "--", "true", status=2).stderr)
        self.vc4cc("simulate", status=2)
        self.vc4cc("simulate", "--gpu-mem", "400", "--", "true", status=2)
        self.assertIn("cannot run", self.vc4cc("simulate", "--", "./absent", status=1).stderr)
        self.write("notes", "more than a lock file would hold")
        self.assertIn("not empty", self.vc4cc("simulate", "--lock-file", "notes", "--", "true", status=1).stderr)
        self.vc4cc("simulate", "--", "sh", "-c", "exit 7", status=7)
