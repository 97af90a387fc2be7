"""A Pi program that knows nothing of vc4cc. Each argument is a step, whose outcome it prints."""

import ctypes
import fcntl
import mmap
import os
import struct
import sys
from pathlib import Path

NOP, THREAD_END = 0x100009E7009E7000, 0x300009E7009E7000
WAIT_FOR_STORE = 0x100209E7159F2FC0
BOTH_ALUS_WRITE_R0 = 0x10024820959E7000
RESULT_AT, CODE_AT = 1024, 2048


def call(tag, *values):
    message = bytearray(struct.pack("10I", 40, 0, tag, 16, 16, *(values + (0,) * 5)[:5]))
    with open("/dev/vcio", "rb", buffering=0) as vcio:
        fcntl.ioctl(vcio, 0xC0046400, message)
    return struct.unpack_from("I", message, 20)[0]


def write_port(port, value):
    return (0xE0021027 | port << 6) << 32 | value


def from_firmware():
    address = call(0x3000D, call(0x3000C, 4096, 4096, 4))
    with open("/dev/mem", "r+b", buffering=0) as mem:
        return address, mmap.mmap(mem.fileno(), 4096, offset=address & 0x3FFFFFFF)


def from_vcsm(size=4096):
    request = bytearray(struct.pack("4I48x", size, 1, 0, 0))
    with open("/dev/vcsm-cma", "r+b", buffering=0) as vcsm:
        fcntl.ioctl(vcsm, 0x80404A5A, request)
    descriptor, _, address = struct.unpack_from("iIQ", request, 48)
    memory = mmap.mmap(descriptor, size)
    os.close(descriptor)
    return address, memory


def through_mailbox(address):
    return call(0x30011, 1, address, 0, 100)


def launch(allocate, start=through_mailbox, first=NOP, stray=0):
    address, memory = allocate()
    code = [first, write_port(49, 0x1A00), write_port(48, 42), write_port(49, 0x80814000),
            write_port(50, address + RESULT_AT + stray), WAIT_FOR_STORE, write_port(38, 1), THREAD_END, NOP, NOP]
    with memory:
        struct.pack_into("2I", memory, 0, address, address + CODE_AT)
        struct.pack_into("I", memory, RESULT_AT, 0)
        struct.pack_into(f"{len(code)}Q", memory, CODE_AT, *code)
        return f"{start(address):#x}:{struct.unpack_from('I', memory, RESULT_AT)[0]}"


def peripherals():
    return ctypes.CDLL("libbcm_host.so").bcm_host_get_peripheral_address()


def registers(offset=0xC00000):
    with open("/dev/mem", "r+b", buffering=0) as mem:
        return memoryview(mmap.mmap(mem.fileno(), 4096, offset=peripherals() + offset)).cast("I")


def through_registers(address):
    v3d = registers()
    writes = (0x20, 4), (0x24, 0xFFFFFFFF), (0x43C, 0x10180), (0x434, address), (0x430, address + CODE_AT)
    for offset, value in writes:
        v3d[offset // 4] = value
    return v3d[0x43C // 4]


STEPS = {
    "on": lambda: hex(call(0x30012, 1)),
    "off": lambda: hex(call(0x30012, 0)),
    "mem": lambda: launch(from_firmware),
    "vcsm": lambda: launch(from_vcsm),
    "sloppy": lambda: launch(from_vcsm, first=BOTH_ALUS_WRITE_R0),
    "stray": lambda: launch(from_vcsm, stray=1 << 20),
    "large": lambda: len(from_vcsm(8 << 20)[1]),
    "chip": lambda: Path("/proc/device-tree/compatible").read_text().split("\0")[1],
    "v3d": lambda: Path("/proc/device-tree/soc/v3d@7ec00000/status").read_text().rstrip("\0"),
    "cma": lambda: Path("/proc/meminfo").read_text().split("CmaTotal:")[1].split()[0],
    "revision": lambda: hex(call(0x10002)),
    "peripherals": lambda: hex(peripherals()),
    "identity": lambda: hex(registers()[0]),
    "direct": lambda: launch(from_firmware, through_registers),
    "gpio": lambda: registers(0x200000)[0],
}

if __name__ == "__main__":
    # Outside the simulator these steps would reach the real devices of a Pi.
    if "VC4EMU_SETTINGS" not in os.environ or "libvc4simulate" not in Path("/proc/self/maps").read_text():
        sys.exit("run this under vc4cc simulate")
    for step in sys.argv[1:]:
        try:
            print(STEPS[step](), flush=True)
        except OSError as error:
            print(type(error).__name__ if type(error) is not OSError else f"errno-{error.errno}", flush=True)
