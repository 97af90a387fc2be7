"""vc4cc info and vc4cc disasm."""

import json
import re

from common import TestCase

SOURCE = """typedef float real;
__attribute__((reqd_work_group_size(8, 2, 1)))
kernel void scatter(global real *out, global const int *index, constant float *table, local int *spare, int2 by)
{
    int i = get_global_id(0);
    out[index[i]] = table[by.x];
}
kernel void other(void) {}
"""


class Info(TestCase):
    def setUp(self):
        super().setUp()
        self.write("k.cl", SOURCE)
        self.vc4cc("k.cl", "-o", "k.bin")

    def test_json(self):
        scatter, other = json.loads(self.vc4cc("info", "--json", "k.bin").stdout)["kernels"]
        self.assertEqual((scatter["name"], other["name"], other["arguments"]), ("scatter", "other", []))
        self.assertEqual(scatter["required_group"], [8, 2, 1])
        self.assertEqual([(each["name"], each["kind"], each["written"]) for each in scatter["arguments"][:3]],
                         [("out", "global", True), ("index", "global", False), ("table", "constant", False)])
        out, by = scatter["arguments"][0], scatter["arguments"][4]
        self.assertEqual((out["type"], out["base_type"], by["type"], by["size"]), ("real*", "float*", "int2", 8))

    def test_source_and_blob_read_the_same(self):
        text = self.vc4cc("info", "k.bin").stdout
        self.assertRegex(text, r"k\.cl:6: .*store")
        self.assertEqual(self.vc4cc("info", "k.cl").stdout, text)

    def test_what_limits_a_kernel_is_shown_at_its_line(self):
        for body, remark in [
            ("x[i * 100000] = 1;", "scattered store"),
            ("x[x[i]] = 1; x[i] = x[x[i + 1]];", "load"),
            ("int16 a = vload16(i, x + 64), b = a * a;"
             "for (int n = *x; n; n--) a += b * a.s1032547698badcfe; vstore16(a + b, i, x);", "spill"),
        ]:
            self.write("k.cl", f"kernel void k(global int *x)\n{{ int i = get_global_id(0);\n{body}\n}}")
            self.assertRegex(self.vc4cc("info", "--registers", "12", "k.cl").stdout, rf"k\.cl:3: .*{remark}")

    def test_disassembly_has_every_instruction_and_the_source(self):
        [kernel] = json.loads(self.vc4cc("info", "--json", "--kernel", "scatter", "k.bin").stdout)["kernels"]
        text = self.vc4cc("disasm", "--kernel=scatter", "k.bin").stdout
        words = re.findall(r"# [0-9a-f]{5} ([0-9a-f]{16})$", text, re.MULTILINE)
        self.assertEqual(len(words), sum(variant["instructions"] for variant in kernel["variants"]))
        self.assertIn(b"".join(bytes.fromhex(word)[::-1] for word in words[:8]), (self.folder / "k.bin").read_bytes())
        self.assertIn("# k.cl:6  out[index[i]] = table[by.x];", text)
        self.assertIn("thrend", text)

    def test_refusals(self):
        self.assertIn("did you mean 'other'?", self.vc4cc("info", "k.bin", "--kernel", "othe", status=1).stderr)
        self.write("cut.bin", (self.folder / "k.bin").read_bytes()[:-8])
        self.assertIn("cut.bin: error:", self.vc4cc("disasm", "cut.bin", status=1).stderr)
