"""The everyday kernels give right results."""

from common import ROOT, TestCase


class Everyday(TestCase):
    def test_all_are_right(self):
        result = self.command(ROOT / "bench/run", "--suite", ROOT / "bench/everyday", "--seed", 13)
        self.assertRegex(result.stdout, r"\n(\d+) of \1 right")
