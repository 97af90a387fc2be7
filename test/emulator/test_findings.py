"""Faults in OpenCL kernels, as a user meets them: each report names the line, the argument and the offset."""

import numpy as np

from common import TestCase
from opencl import Device, OpenCLError

SOURCE = """\
kernel void overrun(global int *out, global int *in) {
    int i = get_global_id(0);
    in[i] = 1;
    out[i + 1] = i;
}
kernel void underrun(global int *out, global int *in) {
    int i = get_global_id(0);
    out[i] = 1;
    in[i - 1] = i;
}
kernel void overread(global int *out, global const int *in) {
    int i = get_global_id(0);
    int value = in[i + 1];
    out[i] = value * 3;
}
kernel void wild(global int *out, global const int *in) {
    int i = get_global_id(0);
    out[i] = in[i * 10000000];
}
kernel void unset(global int *out, global const int *in) {
    local int table[64];
    int i = get_local_id(0);
    if (i < in[0])
        table[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = table[63 - i];
}
kernel void half_set(global int *out, global const int *in) {
    local int table[64];
    int i = get_local_id(0);
    if (i < 60)
        table[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = table[63 - i];
}
"""


class Findings(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.device = Device()

    def setUp(self):
        super().setUp()
        self.write("faults.cl", SOURCE)
        self.vc4cc("faults.cl", "-o", "faults.bin")

    def report(self, kernel, items=1024):
        return self.vc4cc("run", "faults.bin", "--kernel", kernel, "--global", items, "--local", 64,
                          f"out=zeros:{items}", f"in=fill:{items}:60", status=1).stderr

    def test_a_store_past_either_end_never_lands_in_a_neighbour(self):
        for items in (64, 1024, 1152, 8192):
            self.assertRegex(self.report("overrun", items),
                             rf"faults.cl:4: .*'overrun', QPU \d+, lane \d+: .*'out' at offset {4 * items}, outside")
            self.assertRegex(self.report("underrun", items), r"faults.cl:9: .*'in' at offset -4, outside")

    def test_loads(self):
        self.assertRegex(self.report("overread"),
                         r"faults.cl:14: .*'out' at offset 4092; .* at faults.cl:13 from argument 'in' at offset 4096")
        self.assertRegex(self.report("wild"), r"faults.cl:18: .*not allocated")

    def test_local_memory_that_was_never_written(self):
        for kernel in ("unset", "half_set"):
            self.assertRegex(self.report(kernel), r"stores junk to argument 'out'.*never written")

    def test_through_opencl_it_is_an_error(self):
        kernel = self.device.build(SOURCE.encode(), "overrun", "")
        with self.assertRaises(OpenCLError):
            self.device.launch(kernel, [np.zeros(64, np.int32), np.zeros(64, np.int32)], (64,), None)
