"""Help, version and wrong usage."""

import os
import pty
import re
import subprocess

from common import ROOT, VC4CC, TestCase

SUBCOMMANDS = ["info", "disasm", "run", "check", "header", "cache", "simulate"]


class Usage(TestCase):
    def refused(self, *arguments, **options):
        return self.vc4cc(*arguments, status=2, **options).stderr

    def test_version(self):
        self.assertRegex(self.vc4cc("--version").stdout, r"^vc4cc \d+\.\d+\.\d+ \(LLVM \d+")

    def test_every_subcommand_has_help(self):
        overview = self.vc4cc("--help").stdout
        for name in SUBCOMMANDS:
            self.assertIn(f"\n  {name} ", overview)
            self.assertIn(f"vc4cc {name}", self.vc4cc(name, "--help").stdout)

    def test_the_manual_has_every_option(self):
        page = self.command("groff", "-man", "-Tascii", "-P-cbou", "-rLL=200n", "-ww", ROOT / "docs" / "vc4cc.1")
        self.assertEqual(page.stderr, "")
        for subcommand in [[], ["info"], ["run"], ["check"], ["header"]]:
            for option in re.findall(r"^  (--[\w-]+|-M\w|-\w\b)", self.vc4cc(*subcommand, "--help").stdout, re.M):
                self.assertIn(option, page.stdout)

    def test_mistakes_get_suggestions(self):
        self.assertIn("did you mean '--keep-going'?", self.refused("--keep-goin", "a.cl"))
        self.assertIn("did you mean '-cl-mad-enable'?", self.refused("-cl-mad-enabled", "a.cl"))
        self.assertIn("did you mean '--global'?", self.refused("run", "a.cl", "--globl=4"))
        self.assertIn("did you mean 'disasm'?", self.refused("disams", "a.bin"))
        self.assertNotIn("did you mean", self.refused("--frobnicate"))

    def test_missing_and_bad_values(self):
        self.assertIn("no input file", self.refused())
        self.assertIn("no output file", self.refused("a.cl"))
        self.assertIn("-o needs a value", self.refused("a.cl", "-o"))
        self.assertIn("two input files", self.refused("a.cl", "b.cl", "-o", "c"))
        self.assertIn("-j takes a number", self.refused("a.cl", "-o", "c", "-j-1"))
        self.assertIn("CL1.2", self.refused("a.cl", "-o", "c", "-cl-std=CL2.0"))
        self.assertIn("C identifier", self.refused("a.cl", "-o", "c", "--embed", "a;b"))
        self.assertIn("unknown option", self.refused("a.cl", "-o", "c", "-Wp,-include,x"))
        self.assertIn("VC4CC_FLAGS", self.refused("a.cl", "-o", "c", env={"VC4CC_FLAGS": "--bad"}))

    def test_only_optional_passes_can_be_skipped(self):
        passes = self.vc4cc("--list-passes").stdout.splitlines()
        required = next(name for name in passes if " " not in name and f"{name} (optional)" not in passes)
        self.assertIn("not optional", self.refused("a.cl", "-o", "c", f"--skip-pass={required}"))
        self.assertIn(f"did you mean '{required}'", self.refused("a.cl", "-o", "c", f"--dump-after={required}x"))

    def on_terminal(self, *arguments, **variables):
        master, slave = pty.openpty()
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        subprocess.run([VC4CC, *arguments], stderr=slave, cwd=self.folder, env={**environment, **variables})
        text = os.read(master, 65536)
        os.close(slave)
        os.close(master)
        return text

    def test_colour_and_progress_only_on_a_terminal(self):
        self.write("bad.cl", "kernel void k(void) { oops; }")
        self.write("two.cl", "kernel void one(void) {} kernel void two(void) {}")
        colour = rb"\x1b\[[\d;]*31m"
        self.assertRegex(self.on_terminal("bad.cl", "-o", "a.bin", TERM="xterm"), colour)
        self.assertNotRegex(self.on_terminal("bad.cl", "-o", "a.bin", TERM="xterm", NO_COLOR="1"), colour)
        self.assertNotIn("\x1b", self.vc4cc("bad.cl", "-o", "a.bin", status=1).stderr)
        self.assertRegex(self.on_terminal("two.cl", "-o", "a.bin", TERM="xterm"), rb"\[\d/2\] two")
        self.assertEqual(self.vc4cc("two.cl", "-o", "a.bin").stderr, "")
