"""The armhf build holds nothing that a Pi 1 or Zero cannot run."""

import re
import signal

from common import BUILD, TestCase, run
from runtime_clients import API_OUTPUT, kernel_blob

ARMHF = BUILD / "armhf"
SHIPPED = [ARMHF / "libvc4rt.so", ARMHF / "vc4rt-doctor"]
GCC = ["arm-linux-gnueabihf-gcc", "-march=armv6+fp", "-marm"]

# The armel C library takes floats in integer registers. These are the doctor's only calls that pass any.
MATHS_FOR_ARMEL = """
#define _GNU_SOURCE
#include <dlfcn.h>
typedef __attribute__((pcs("aapcs"))) double Soft(double, double);
#define WRAP(name) double name(double a, double b) { return ((Soft *)dlsym(RTLD_NEXT, #name))(a, b); }
WRAP(exp2) WRAP(log2) WRAP(sqrt) WRAP(fmax)
"""


class Armv6(TestCase):
    def linked_as_debian_does(self):
        """A program whose own code is ARMv6, which each check must still catch."""
        self.command(*GCC, self.write("plain.c", "int main(void) { return 0; }"), "-o", "plain")
        return self.folder / "plain"


class Code(Armv6):
    def attributes(self, path):
        return re.findall(r"Tag_(?:CPU|FP|Advanced_SIMD)_arch: (.*)", self.command("readelf", "-A", path).stdout)

    def test_the_attributes_say_armv6_and_vfpv2(self):
        for path in SHIPPED:
            self.assertEqual(self.attributes(path), ["v6", "VFPv2"], path)
        self.assertIn("v7", self.attributes(self.linked_as_debian_does()))

    def foreign_instructions(self, path):
        """Those in Thumb, and those that the assembler will not take back for ARMv6."""
        listing = self.command("arm-linux-gnueabihf-objdump", "-d", path).stdout
        rows = re.findall(r"^ *\w+:\t([\w ]+?) *\t([^.\s].*?)(?:\s+[@;].*)?$", listing, re.MULTILINE)
        self.assertGreater(len(rows), 20)
        thumb = [text for encoding, text in rows if len(encoding) != 8]
        arm = {re.sub(r"\w+ <.*>", ".", text) for encoding, text in rows if len(encoding) == 8}
        # objdump writes a coprocessor's last operand in braces, which the assembler does not read.
        text = re.sub(r"\{(\d)\}", r"\1", "\n".join(sorted(arm)))
        source = self.write("again.s", f".syntax unified\n{text}\n")
        assembled = run("arm-linux-gnueabihf-as", "-march=armv6", "-mfpu=vfpv2", source, "-o", self.folder / "again.o")
        return thumb + (assembled.stderr.splitlines() if assembled.returncode else [])

    def test_every_instruction_is_armv6(self):
        for path in SHIPPED:
            self.assertEqual(self.foreign_instructions(path), [], path)
        self.assertNotEqual(self.foreign_instructions(self.linked_as_debian_does()), [])
        self.command(*GCC, "-march=armv7-a+fp", "-c", "-O2", "-o", "newer.o",
                     self.write("newer.c", "".join(f"int f{n}(void) {{ return 0x1234567{n}; }}" for n in range(10))))
        self.assertIn("movt", "".join(self.foreign_instructions(self.folder / "newer.o")))


class Arm1176(Armv6):
    """qemu's model of these boards' processor, which faults on anything newer.

    Debian's only C library that it can run is armel's. So that its loader takes them, the files are copied with
    that loader's name and the soft-float mark. Their code is unchanged."""

    def setUp(self):
        super().setUp()
        for name in "libvc4rt.so", "libvc4emu.so":
            self.copy_for_armel(ARMHF / name)

    def copy_for_armel(self, path):
        loader, float_abi_byte, soft = b"ld-linux-armhf.so.3", 37, 2
        content = bytearray(path.read_bytes().replace(loader, b"ld-linux.so.3".ljust(len(loader), b"\0")))
        content[float_abi_byte] = soft
        copy = self.write(f"armel/{path.name}", content)
        copy.chmod(0o755)
        return copy

    def output(self, program, *arguments, preload=(), **options):
        libraries = ":".join(str(self.copy_for_armel(path)) for path in preload)
        return self.command("qemu-arm", "-cpu", "arm1176", "-L", "/usr/arm-linux-gnueabi",
                            "-E", f"LD_LIBRARY_PATH={self.folder / 'armel'}", "-E", f"LD_PRELOAD={libraries}",
                            self.copy_for_armel(program), *arguments, **options).stdout

    def test_debian_s_start_up_code_faults(self):
        self.output(self.linked_as_debian_does(), status=-signal.SIGILL)

    def test_the_c_api_and_the_opencl_driver(self):
        self.assertEqual(self.output(ARMHF / "test/runtime/api", kernel_blob()), API_OUTPUT)
        for part in ("buffers", "events"):
            self.assertRegex(self.output(ARMHF / f"opencl-{part}"), r"[1-9]\d* passed, 0 failed")

    def test_the_doctor_on_a_simulated_pi_1(self):
        self.command(*GCC, "-w", "-shared", "-fPIC", "-nostdlib", self.write("m.c", MATHS_FOR_ARMEL), "-o", "m.so")
        settings = self.vc4cc("simulate", "--strict", "--board", "pi1", "--", "printenv", "VC4EMU_SETTINGS").stdout
        report = self.output(ARMHF / "vc4rt-doctor", preload=[ARMHF / "libvc4simulate.so", self.folder / "m.so"],
                             env={"VC4EMU_SETTINGS": settings.strip(), "VC4RT_DEVICE": None})
        self.assertRegex(report, r"\(BCM2835\)(.|\n)*\n(\d+) of \2 self-tests passed")
