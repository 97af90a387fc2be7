"""Help, version and wrong usage."""

from common import TestCase


class Usage(TestCase):
    def test_version(self):
        self.assertRegex(self.vc4cc("--version").stdout, r"^vc4cc \d+\.\d+\.\d+")
