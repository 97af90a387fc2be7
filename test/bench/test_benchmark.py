"""The benchmark's cases give right results. Their speed is `make bench`'s business."""

import os
from unittest import mock
from xml.etree import ElementTree

from common import ROOT, SCRATCH, TestCase

import cases  # noqa: F401
from harness import CASES, run_case


class Benchmark(TestCase):
    def all_right(self, flags, seed):
        with mock.patch.dict(os.environ, VC4CC_FLAGS=flags, VC4RT_CACHE=str(SCRATCH / f"cache{seed}")):
            for name in CASES:
                with self.subTest(name):
                    self.assertIsNone(run_case(name, seed)[1])

    def test_by_default(self):
        self.all_right("", 11)

    def test_with_few_registers(self):
        self.all_right("--registers 12", 12)

    def test_the_chart_has_a_dot_for_each_gain(self):
        results = self.command(ROOT / "bench/run", "saxpy16", "mix64", "histogram").stdout
        chart = ElementTree.fromstring(self.command(ROOT / "bench/chart", input=results).stdout)
        self.assertEqual(len(chart.findall("{*}circle")), 2)
