"""The path to hardware, on simulated boards with faults injected."""

import fcntl
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from common import BUILD, VC4CC, TestCase
from runtime_clients import API_OUTPUT, kernel_blob

SCENARIO = BUILD / "test/runtime/scenario"
DOCTOR = BUILD / "vc4rt-doctor"
DEV_MEM = "--missing vcsm-cma"
RIGHT = "0 wrong, 1 launches: ok"


class Board(TestCase):
    def setUp(self):
        super().setUp()
        self.ledgers = self.folder / "run"
        self.lock_file = self.write("lock", "")
        self.environment = {"VC4RT_DEVICE": "", "VC4RT_RUN_DIR": str(self.ledgers)}

    def simulated(self, options, *program, log="log"):
        self.write(log, "")
        return [VC4CC, "simulate", "--strict", "--log", self.folder / log, "--lock-file", self.lock_file,
                *options.split(), "--", *program]

    def output(self, options, *program, status=0):
        return self.command(*self.simulated(options, *program), env=self.environment, status=status).stdout

    def steps(self, options, *steps, status=0):
        return self.output(options, SCENARIO, *steps, status=status).splitlines()

    def launches(self, options, *steps):
        return self.steps(options, "open", f"load={kernel_blob()}", *steps, "close")[2:-1]

    def start(self, options, *steps):
        """Runs the steps up to `pause`; closing the child's input lets it go on."""
        child = subprocess.Popen(self.simulated(options, SCENARIO, *steps, log="child log"), text=True,
                                 env={**os.environ, **self.environment}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        for _ in range(steps.index("pause")):
            self.assertTrue(child.stdout.readline().endswith("ok\n"))
        self.assertEqual(child.stdout.readline(), f"{child.pid}\n")
        return child

    def calls(self, pattern, log="log"):
        return re.findall(f"^{pattern}", (self.folder / log).read_text(), re.MULTILINE)


class Routes(Board):
    def test_the_c_api_on_each_board_and_route(self):
        for options in ("--board pi1", f"--board pi1 {DEV_MEM}", "--denied mem", f"--board pi3 {DEV_MEM}"):
            with self.subTest(options):
                self.assertEqual(self.output(options, BUILD / "test/runtime/api", kernel_blob()), API_OUTPUT)
                taken = self.calls(r"(?:vcsm-)?allocate \S+ -> (\S+)")
                self.assertCountEqual(taken, self.calls(r"(?:vcsm-free|release) (\S+)"))
                self.assertEqual(self.calls(r"enable (\S+)"), ["0x1", "0x0"])

    def test_vcsm_comes_first(self):
        self.assertEqual(self.steps("--board pi3", "open"), ["BCM2837 vcsm-cma: ok"])
        self.assertEqual(self.steps("--board pi1 --denied vcsm-cma", "open"), ["BCM2835 /dev/mem: ok"])

    def test_buffers_share_blocks(self):
        self.assertEqual(self.steps("", "open", *["allocate=30000"] * 300)[1:], ["ok"] * 300)
        self.assertLessEqual(len(self.calls("vcsm-allocate")), 4)

    def test_uneven_work_is_cut_into_short_launches(self):
        [line] = self.launches("", "uneven=12288")
        self.assertRegex(line, r"^0 wrong, \d+ launches: ok")
        cycles = [int(count) for count in self.calls(r"execute .* cycles (\d+)")]
        self.assertGreater(len(cycles), 1)
        self.assertLess(max(cycles), 250_000_000 / 2)


class Obstacles(Board):
    def test_each_has_its_cause_and_remedy(self):
        for options, cause, remedy in [
            ("--kms", "graphics driver owns the GPU", "Remove dtoverlay=vc4-kms-v3d"),
            ("--gpu-mem 16", "only 16 MiB", "gpu_mem=64"),
            ("--board pi4", "(BCM2711) has no VideoCore IV", "VC4RT_DEVICE=emulator"),
            ("--board pi5 --kms", "(BCM2712) has no VideoCore IV", "VC4RT_DEVICE=emulator"),
            ("--denied vcio", "/dev/vcio: Permission denied", "group video"),
            ("--missing vcio", "/dev/vcio: No such file", "Raspberry Pi OS kernel"),
            ("--denied vcsm-cma --denied mem", "/dev/vcsm-cma (Permission denied)", "group video"),
            ("--missing vcsm-cma --denied mem", "/dev/vcsm-cma (No such file", "run as root"),
        ]:
            with self.subTest(options):
                report = self.output(options, DOCTOR, status=1)
                self.assertRegex(report, f"problem: .*{re.escape(cause)}.*{re.escape(remedy)}")
                self.assertEqual(self.calls("enable|execute|allocate"), [])

    def test_a_pi_4_is_not_touched_and_can_emulate(self):
        self.assertIn("error", self.steps("--board pi4", "open")[0])
        self.assertEqual(self.calls(".+"), [])
        self.environment["VC4RT_DEVICE"] = "emulator"
        self.assertEqual(self.launches("--board pi4", "launch=100"), [RIGHT])

    def test_running_out_of_memory_is_survived(self):
        for options, remedy in (("--cma 32", "dtoverlay=cma"), (f"--gpu-mem 32 {DEV_MEM}", "Raise gpu_mem")):
            refused, *rest = self.launches(options, "allocate=40000000", "allocate=20000000", "launch=100")
            self.assertRegex(refused, f"out of GPU memory.*39 MiB.*32 MiB.*{remedy}")
            self.assertEqual(rest, ["ok", RIGHT])

    def test_a_small_pool_is_enough(self):
        self.assertEqual(self.launches("--cma 1", "launch=100"), [RIGHT])


class Hangs(Board):
    def test_a_failed_launch_is_followed_by_a_reset_and_a_probe(self):
        for failure, words in (("kernel-timeout", "timed out"), ("firmware-timeout", "timed out"),
                               ("early", "before every QPU had reported")):
            with self.subTest(failure):
                lines = self.launches(f"--fail-launch 2 --failure {failure}", *["launch=1000"] * 3)
                self.assertRegex(lines.pop(1), f"kernel 'uneven': .*{words}")
                self.assertEqual(lines, [RIGHT, RIGHT])
                self.assertEqual(self.calls(r"(execute|enable \S+|vcsm-free)")[2:7],
                                 ["execute", "enable 0x0", "enable 0x1", "execute", "execute"])

    def test_a_lost_device_says_so_and_keeps_its_memory(self):
        for route in ("", DEV_MEM):
            lines = self.launches(f"--fail-launch 1 --reset-fails {route}", "allocate=9000000", "launch=100",
                                  "launch=100", "allocate=1", "close", "open", "allocate=1")
            for line in lines[1:4] + lines[-1:]:
                self.assertRegex(line, "GPU is lost.*Reboot")
            self.assertEqual(len(self.calls("execute")), 2)
            self.assertEqual(self.calls("vcsm-free|unlock|release"), [])

    def test_memory_under_a_hang_is_reclaimed_only_after_a_reset(self):
        self.launches(f"--fail-launch 1 --reset-fails {DEV_MEM}", "launch=100")
        [ledger] = self.ledgers.iterdir()
        self.assertIn("earlier program hung", self.steps(f"--fail-launch 1 --reset-fails {DEV_MEM}", "open")[0])
        self.assertEqual(self.calls("release"), [])
        self.assertTrue(ledger.exists())
        self.steps(DEV_MEM, "open", "close")
        self.assertEqual(self.calls("(execute|release)")[0], "execute")
        self.assertEqual(list(self.ledgers.iterdir()), [])

    def test_the_doctor_reports_what_fails(self):
        self.assertRegex(self.output("", DOCTOR), r"through vcsm-cma(.|\n)*\n(\d+) of \2 self-tests passed")
        self.assertRegex(self.output("--fail-launch 3", DOCTOR, status=1),
                         "FAIL +integers .*\n.*timed out.*\n.*a reset cleared it\nok +immediates")
        self.assertRegex(self.output("--fail-launch 2 --failure early", DOCTOR, status=1),
                         "FAIL +launch .*\n +row 0, lane 0: got 3ea50000, expected")


class OpenCL(Board):
    def answer(self, options, status):
        source = self.write("answer.cl", "kernel void answer(global int *out) { *out = 42; }")
        command = self.simulated(options, BUILD / "test/cache/answer", "source", source, "")
        return self.command(*command, env=self.environment, status=status)

    def test_a_program_runs_on_the_board(self):
        self.assertEqual(self.answer("--board pi3", 0).stdout, "42\n")
        self.assertEqual(len(self.calls("execute")), 1)

    def test_a_timeout_reaches_the_program(self):
        result = self.answer("--fail-launch 1", 1)
        self.assertEqual(result.stdout, "")
        self.assertIn("timed out", result.stderr)

    def test_listing_devices_survives_an_unusable_board(self):
        result = self.command(*self.simulated("--kms", "clinfo", "--list"), env=self.environment)
        self.assertNotIn("Device #", result.stdout)
        self.assertIn("Remove dtoverlay", result.stderr)


class Neighbours(Board):
    def test_a_killed_process_is_cleaned_up_after_and_a_live_one_is_not(self):
        child = self.start(DEV_MEM, "open", "allocate=9000000", "allocate=9000000", "pause")
        handles = self.calls(r"allocate \S+ -> (\S+)", "child log")
        self.assertEqual(len(handles), 3)
        self.steps(DEV_MEM, "open", "die", status=-signal.SIGKILL)
        self.assertEqual(self.calls("release"), [])
        handles += self.calls(r"allocate \S+ -> (\S+)")
        child.kill()
        child.wait()
        self.steps(DEV_MEM, "open", "close")
        self.assertCountEqual(self.calls(r"release (\S+)"), handles + self.calls(r"allocate \S+ -> (\S+)"))
        self.assertEqual(list(self.ledgers.iterdir()), [])

    def test_handles_from_before_a_reboot_are_left_alone(self):
        self.steps(DEV_MEM, "open")
        [ledger] = self.ledgers.iterdir()
        ledger.rename(ledger.with_name("00000000" + ledger.name[8:]))
        self.steps(DEV_MEM, "open")
        self.assertEqual(self.calls("release"), [])

    def test_a_list_of_handles_that_others_could_write_is_refused(self):
        self.ledgers.mkdir()
        self.ledgers.chmod(0o777)
        self.assertIn("other users can write", self.steps(DEV_MEM, "open")[0])

    def test_only_the_last_user_switches_the_qpus_off(self):
        child = self.start("", "open", "pause", "close")
        self.steps("", "open", "close")
        self.assertEqual(self.calls(r"enable (\S+)"), ["0x1"])
        child.communicate()
        self.assertEqual(self.calls(r"enable (\S+)", "child log"), ["0x1", "0x0"])

    def test_a_user_still_counts_after_its_own_use_of_the_mailbox(self):
        self.start("", "open", "touch=/dev/vcio", "pause")
        self.steps("", "open", "close")
        self.assertEqual(self.calls(r"enable (\S+)"), ["0x1"])

    def test_a_forked_child_takes_no_memory_from_its_parent_s_blocks(self):
        self.assertEqual(self.launches("", "fork", "open", f"load={kernel_blob()}", "launch=100")[-1], RIGHT)
        self.assertEqual(len(self.calls("vcsm-allocate")), 2)
        self.assertEqual(len(self.calls("vcsm-free")), 1)

    def test_a_launch_waits_for_the_lock(self):
        child = self.start("", "open", f"load={kernel_blob()}", "pause", "launch=100", "close")
        with self.lock_file.open("a") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX, 1)
            child.stdin.write("\n")
            child.stdin.flush()
            while not re.search(rf"-> POSIX .* {child.pid} ", Path("/proc/locks").read_text()):
                self.assertIsNone(child.poll())
                time.sleep(0.01)
            self.assertEqual(self.calls("execute", "child log"), [])
        self.assertEqual(child.stdout.read().splitlines(), ["ok", RIGHT, "ok"])
