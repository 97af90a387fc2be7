"""A hundred random kernels agree with PoCL. VC4CC_RANDOM_SEED chooses another hundred."""

import os
import sys
import unittest
from pathlib import Path

from common import TestCase

sys.path.insert(0, str(Path(__file__).parent))
from campaign import NO_ANSWER, Answers, generate, marked_spans, reduce, verdicts  # noqa: E402
from devices import plain  # noqa: E402


class RandomKernels(TestCase):
    def test_a_hundred_agree_with_pocl(self):
        first = int(os.environ.get("VC4CC_RANDOM_SEED", "0"))
        found = {seed: verdict for seed, verdict in verdicts(range(first, first + 100), Answers()) if verdict}
        faults = {seed: verdict for seed, verdict in found.items() if verdict != NO_ANSWER}
        self.assertEqual(faults, {}, "shrink one with: python3 test/random reduce SEED")
        self.assertLess(len(found), 6, "PoCL gave too few answers")

    def test_a_seed_always_gives_the_same_kernel(self):
        self.assertEqual(generate(7).source, generate(7).source)
        self.assertNotEqual(generate(7).source, generate(8).source)

    def test_the_reducer_keeps_only_what_the_fault_needs(self):
        case = next(case for case in map(generate, range(100)) if case.source.count("switch") > 1)
        smallest, fault = reduce(case, lambda candidate: "switch" in plain(candidate.source) and "it has a switch")
        self.assertEqual(fault, "it has a switch")
        self.assertEqual(plain(smallest.source).count("switch"), 1)
        self.assertEqual(marked_spans(smallest.source), [])


if __name__ == "__main__":
    unittest.main()
