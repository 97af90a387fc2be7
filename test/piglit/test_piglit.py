"""One share of piglit's program tests. The commit chooses it, unless PIGLIT_SHARE does; `make piglit` runs all."""

import os
import shutil
import unittest
from pathlib import Path

from common import ROOT, SANITIZED, run
from piglit import applicable_tests, excuses, run_test

SHARES = 12 if SANITIZED else 3


def chosen_share():
    if "PIGLIT_SHARE" in os.environ:
        return int(os.environ["PIGLIT_SHARE"]) % SHARES
    commit = run("git", "rev-parse", "--verify", "-q", "HEAD", cwd=ROOT).stdout if shutil.which("git") else ""
    return int(commit or "0", 16) % SHARES


class Piglit(unittest.TestCase):
    def test_every_excuse_names_a_test(self):
        names = {Path(test).name for test in applicable_tests()}
        self.assertGreater(len(names), 500, "is piglit installed?")
        self.assertLessEqual(set(excuses()), names)


def add_test(test, share):
    def check(self):
        verdict, output = run_test(test)
        expected = ("fail", "skip") if Path(test).name in excuses() else ("pass",)
        self.assertIn(verdict, expected, f"PIGLIT_SHARE={share}\n{output[-3000:]}")

    setattr(Piglit, f"test {test}", check)


SHARE = chosen_share()
for path in applicable_tests()[SHARE::SHARES]:
    add_test(path, SHARE)
