"""What the front end's tests share."""

import json

import numpy as np
from common import TestCase
from modules import FormDevice

SPIR = 'target triple = "spir-unknown-unknown"\n'
SPIR64 = 'target triple = "spir64-unknown-unknown"\n'


class FrontendCase(TestCase):
    def compile(self, content, *options, name="in.cl", **how):
        """Returns what the compiler printed."""
        self.write(name, content)
        return self.vc4cc(*options, name, "-o", "out.bin", **how).stderr

    def refused(self, content, *expected, name="in.cl", options=()):
        (self.folder / "out.bin").unlink(missing_ok=True)
        message = self.compile(content, *options, name=name, status=1)
        for text in expected:
            self.assertIn(text, message)
        self.assertFalse((self.folder / "out.bin").exists())
        return message

    def optimized(self, content, *options, form="kernel"):
        """The LLVM function that kernel `k` becomes, or None if it has no such form."""
        self.compile(content, "--save-temps=t", *options)
        path = self.folder / f"t.{form}.k.ll"
        if not path.exists():
            return None
        text = path.read_text()
        path.unlink()
        return text[text.index("\ndefine "):text.index("\n}\n")]

    def kernels(self):
        return json.loads(self.vc4cc("info", "--json", "out.bin").stdout)["kernels"]

    def launch(self, content, args, grid, group=None, form="source", options=""):
        """Runs kernel `k`. `content` may be source or a module."""
        device = FormDevice(form)
        kernel = device.build(content.encode() if isinstance(content, str) else content, "k", options)
        device.launch(kernel, args, (grid,), group and (group,))

    def assert_same(self, got, want):
        np.testing.assert_array_equal(got, np.asarray(want).astype(got.dtype))
