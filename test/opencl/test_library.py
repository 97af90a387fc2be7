"""The runtime as a library: thin, and safe to share between threads."""

import re
import unittest

from common import BUILD, TestCase

LIBRARY = BUILD / "libvc4rt.so"


@unittest.skipIf(b"__asan_init" in LIBRARY.read_bytes(), "this build has AddressSanitizer in it")
class Library(TestCase):
    def test_it_is_under_200_kilobytes_and_needs_only_libc(self):
        self.command("strip", "-o", "stripped.so", LIBRARY)
        self.assertLess((self.folder / "stripped.so").stat().st_size, 200_000)
        needed = re.findall(r"NEEDED +(\S+)", self.command("objdump", "-p", LIBRARY).stdout)
        self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])

    def test_thread_sanitizer_finds_nothing(self):
        # ThreadSanitizer cannot place its shadow under the wide address randomization of newer kernels.
        result = self.command("setarch", "-R", BUILD / "threads-tsan")
        self.assertEqual((result.stdout, result.stderr), ("1 passed, 0 failed\n", ""))
