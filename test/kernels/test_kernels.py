"""Small kernels for awkward corners, and for each fault that random kernels have found, against PoCL.

A kernel takes `out` and `in`, both filled with random words. A comment "// {JSON}" on the line before it
adds to its case for `vc4cc check`.
"""

import json
import re
import unittest
from pathlib import Path

from common import POCL_ICD, TestCase

DEFAULTS = {"global": 100, "args": {"out": "random:8192", "in": "random:8192"}, "reference": "pocl", "oclgrind": False,
            "tolerance": {"relative": 0, "absolute": 0}}


def cases():
    for source in sorted(Path(__file__).parent.glob("*.cl")):
        for extra, name in re.findall(r"^(?:// (\{.*\})\n)?kernel void (\w+)", source.read_text(), re.MULTILINE):
            yield {"name": name, "kernel": name, "source": str(source), **json.loads(extra or "{}")}


class Kernels(TestCase):
    def check(self, *options):
        listed = list(cases())
        self.write("cases.json", json.dumps({**DEFAULTS, "options": options, "cases": listed}))
        result = self.vc4cc("check", "cases.json", env={"OCL_ICD_VENDORS": POCL_ICD, "VC4RT_SHUFFLE": 1})
        self.assertIn(f"{len(listed)} passed, 0 failed", result.stdout)

    def test_optimized(self):
        self.check()

    def test_unoptimized(self):
        self.check("-O0")

    def test_with_few_registers(self):
        self.check("--registers", "12")


if __name__ == "__main__":
    unittest.main()
