"""The runtime on the emulator: the C API, statistics, captures, and the library itself."""

import json
import shutil
import struct

from common import BUILD, TestCase
from runtime_clients import API_OUTPUT, kernel_blob

SCENARIO = BUILD / "test/runtime/scenario"
DOCTOR = BUILD / "vc4rt-doctor"


class Emulated(TestCase):
    def steps(self, *steps, **env):
        result = self.command(SCENARIO, "open", f"load={kernel_blob()}", *steps, "close", env=env)
        return result.stdout.splitlines()[2:-1]

    def test_the_c_api(self):
        for seed in (None, 7):
            result = self.command(BUILD / "test/runtime/api", kernel_blob(), env={"VC4RT_SHUFFLE": seed})
            self.assertEqual(result.stdout, API_OUTPUT)

    def test_statistics_get_a_line_for_each_kernel(self):
        self.steps("launch=16", "launch=4096", VC4RT_STATS="st ats.json")
        small, large = map(json.loads, (self.folder / "st ats.json").read_text().splitlines())
        self.assertEqual((small["kernel"], small["launches"]), ("uneven", 1))
        self.assertLess(0, small["instructions"])
        self.assertLess(small["instructions"], large["instructions"])
        self.assertEqual(large["nanoseconds"], 4 * large["cycles"])

    def test_files_that_cannot_be_written_are_errors(self):
        for variable in ("VC4RT_STATS", "VC4RT_CAPTURE"):
            [line] = self.steps("launch=16", **{variable: "no/such/place"})
            self.assertIn(f"no/such/place ({variable}): No such file", line)

    def test_a_capture_follows_its_documented_format(self):
        self.steps("launch=1000", "launch=16", VC4RT_CAPTURE="saved")
        first, second = sorted((self.folder / "saved").iterdir())
        self.assertRegex(second.name, r"^\d+-000001-uneven\.launch$")
        data = first.read_bytes()
        magic, qpus, control, count, completed = struct.unpack_from("<8s4I", data)
        self.assertEqual((magic, completed), (b"VC4CAPT1", 1))
        ranges = list(struct.iter_unpack("<2I", data[120:120 + 8 * count]))
        memory, total = data[120 + 8 * count:], sum(size for _, size in ranges)
        self.assertEqual(len(memory), 2 * total)
        at = sum(min(size, control - start) for start, size in ranges if start <= control)
        self.assertEqual(memory[at:at + 8 * qpus], data[24:24 + 8 * qpus])
        self.assertIn(struct.pack("<I", 1) * 1000, memory[:total])
        self.assertIn(struct.pack("<I", 130) * 1000, memory[total:])

    def test_a_capture_replays_and_differences_show(self):
        self.steps("launch=1000", VC4RT_CAPTURE="saved")
        [capture] = (self.folder / "saved").iterdir()
        self.assertRegex(self.command(DOCTOR, "--replay", capture).stdout, r"\n0 of \d+ bytes differ")
        data = capture.read_bytes()
        self.write("changed", data[:-1] + bytes([data[-1] ^ 1]))
        self.assertRegex(self.command(DOCTOR, "--replay", "changed", status=1).stdout, r"\n1 of \d+ bytes differ")
        self.write("short", data[:-1])
        self.assertIn("not a whole capture", self.command(DOCTOR, "--replay", "short", status=1).stdout)


class Printing(TestCase):
    def run_kernel(self, body, items):
        source = self.write("print.cl", f"kernel void print(global int *out) {{ {body} }}")
        return self.vc4cc("run", source, "--global", items, f"out=zeros:{items}", "--save", "out=out.raw")

    def test_vectors_of_every_width_agree_with_the_compiler(self):
        result = self.run_kernel(r'''printf("%.1v3hlf|%v4hhd|%v2ld|%v2hu|%c|%5.2s|%e %%\n", (float3)(1, 2, 3),
            (char4)(-1, 2, 3, 4), (long2)(-1, 1L << 40), (ushort2)(65535, 1), 'x', "abc", 1e10f);''', 1)
        self.assertIn("1.0,2.0,3.0|-1,2,3,4|-1,1099511627776|65535,1|x|   ab|1.000000e+10 %\n", result.stdout)

    def test_a_full_buffer_keeps_whole_records_and_says_so(self):
        result = self.run_kernel(r'''int i = get_global_id(0);
            out[i] = printf("item %d %v16ld\n", i, (long16)(i));''', 8000)
        returned = struct.unpack("<8000i", (self.folder / "out.raw").read_bytes())
        expected = [f"item {i} " + ",".join([str(i)] * 16) for i in range(8000) if returned[i] == 0]
        self.assertEqual(len(expected), (2**20 - 8) // 140)
        self.assertCountEqual([line for line in result.stdout.splitlines() if line.startswith("item")], expected)
        self.assertIn("filled printf's buffer", result.stderr)


class Library(TestCase):
    def test_an_unknown_device_is_refused(self):
        self.assertIn("VC4RT_DEVICE is 'cpu'", self.command(SCENARIO, "open", env={"VC4RT_DEVICE": "cpu"}).stdout)

    def test_there_is_room_for_a_large_network(self):
        lines = self.command(SCENARIO, "open", *["allocate=22000000"] * 4, *["allocate=700000"] * 220, "close").stdout
        self.assertEqual(lines.count("ok\n"), 226, lines)

    def test_the_emulator_is_found_beside_the_library_and_only_there(self):
        for name in ("libvc4rt.so", "test/runtime/scenario"):
            self.write(f"moved here/{name}", "")
            shutil.copy(BUILD / name, self.folder / "moved here" / name)
        moved = "moved here/test/runtime/scenario"
        self.assertIn("Put libvc4emu.so beside libvc4rt.so", self.command(moved, "open").stdout)
        shutil.copy(BUILD / "libvc4emu.so", self.folder / "moved here")
        self.assertEqual(self.command(moved, "open", "close").stdout.count("ok\n"), 2)

    def test_the_doctor_passes_on_the_emulator_and_says_that_it_is_one(self):
        report = self.command(DOCTOR).stdout
        self.assertIn("the emulator (times are modelled)", report)
        self.assertRegex(report, r"\n(\d+) of \1 self-tests passed")
        self.assertIn("usage:", self.command(DOCTOR, "--what", status=2).stderr)
