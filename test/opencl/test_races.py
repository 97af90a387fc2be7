"""Data races that programs rely on because a small group runs in lockstep on other GPUs. darknet has these."""

import numpy as np

from common import TestCase
from opencl import Device, Local

GROUPS = 77

SOURCE = b"""
kernel void scale_then_add(global float *out, local float *parts)
{
    global float *word = out + get_group_id(1);
    *word *= 0.5f;
    parts[get_local_id(0)] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        for (int i = 0; i < get_local_size(0); i++)
            *word += parts[i];
}

kernel void clear_then_total(global float *out, local float *parts)
{
    global float *word = out + get_group_id(1);
    parts[get_local_id(0)] = get_local_id(0) + get_group_id(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    *word = 0;
    for (int i = 0; i < get_local_size(0); i++)
        *word += parts[i];
}
"""


class Lockstep(TestCase):
    def run_kernel(self, name, group):
        device, out = Device(), np.arange(GROUPS, dtype=np.float32)
        device.launch(device.build(SOURCE, name, ""), [out, Local(4 * group)], (group, GROUPS), (group, 1))
        return out.tolist()

    def test_eight_items_scale_one_word_once(self):
        self.assertEqual(self.run_kernel("scale_then_add", 8), [start / 2 + 28 for start in range(GROUPS)])

    def test_thirty_two_items_total_into_one_word_once(self):
        self.assertEqual(self.run_kernel("clear_then_total", 32), [496 + 32 * group for group in range(GROUPS)])
