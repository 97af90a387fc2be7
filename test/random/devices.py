"""Runs generated kernels on PoCL and on our emulator, each batch in a process of its own."""

import ctypes as c
import multiprocessing
import os
import re
import tempfile
from pathlib import Path

import numpy as np

from common import ICD, POCL_ICD, VC4CC, run
from expressions import CLOSE, OPEN, THEN
from generator import PRELUDE
import opencl

SECONDS_FOR_A_KERNEL = 120
POCL_SETTINGS = dict(OCL_ICD_VENDORS=str(POCL_ICD), POCL_DEVICES="basic", POCL_WORK_GROUP_METHOD="loops",
                     POCL_WORK_GROUP_SPECIALIZATION="0", POCL_KERNEL_CACHE="0")


def plain(source):
    return re.sub(f"{OPEN}[^{THEN}]*{THEN}|{CLOSE}", "", source)


def program_text(cases):
    return PRELUDE + "".join(plain(case.source) for case in cases)


def launch(device, program, case):
    """The bytes of each buffer after the run."""
    kernel, buffers = opencl.create("Kernel", program, case.name.encode()), {}
    for index, arg in enumerate(case.args):
        if isinstance(arg, np.ndarray):
            if id(arg) not in buffers:
                buffers[id(arg)] = device._upload(arg), np.empty_like(arg), index
            size, value = c.sizeof(c.c_void_p), c.byref(buffers[id(arg)][0])
        else:
            size, value = arg.nbytes, None if isinstance(arg, opencl.Local) else arg.tobytes()
        opencl.call("clSetKernelArg", kernel, index, c.c_size_t(size), value)
    opencl.call("clEnqueueNDRangeKernel", device.queue, kernel, len(case.grid), opencl.sizes(case.offset),
                opencl.sizes(case.grid), opencl.sizes(case.group), 0, None, None)
    opencl.call("clFinish", device.queue)
    for buffer, array, _ in buffers.values():
        device._copy("Read", buffer, array)
        opencl.call("clReleaseMemObject", buffer)
    return {index: array.tobytes() for _, array, index in buffers.values()}


def from_source(device, text):
    return opencl.create("ProgramWithSource", device.context, 1, c.byref(c.c_char_p(text.encode())), None)


def from_binary(device, blob):
    opencl.LIB.clCreateProgramWithBinary.restype = c.c_void_p
    return opencl.create("ProgramWithBinary", device.context, 1, c.byref(device.id), c.byref(c.c_size_t(len(blob))),
                         c.byref(c.c_char_p(blob)), None)


def serve(cases, settings, create, content, options, log, pipe):
    os.dup2(log.fileno(), 2)
    os.environ.update(settings)
    try:
        device = opencl.Device()
        program = create(device, content)
        opencl.call("clBuildProgram", program, 1, c.byref(device.id), options.encode(), None, None)
        for case in cases:
            pipe.send(launch(device, program, case))
    except opencl.OpenCLError as error:
        os.write(2, str(error).encode())


def run_isolated(cases, *how):
    """For each case its buffers, or a string that says what went wrong. A failure costs only its own case."""
    results = []
    while len(results) < len(cases):
        with tempfile.TemporaryFile() as log:
            ours, theirs = multiprocessing.Pipe(duplex=False)
            child = multiprocessing.get_context("fork").Process(
                target=serve, args=(cases[len(results):], *how, log, theirs))
            child.start()
            theirs.close()
            try:
                while len(results) < len(cases) and ours.poll(SECONDS_FOR_A_KERNEL):
                    results.append(ours.recv())
            except EOFError:
                child.join()
            child.kill()
            child.join()
            if len(results) < len(cases):
                log.seek(0)
                results.append(f"run failed ({child.exitcode}): {log.read().decode(errors='replace')[-1000:].strip()}")
    return results


def on_pocl(cases, options="-cl-opt-disable"):
    with tempfile.TemporaryDirectory() as folder:
        return run_isolated(cases, {**POCL_SETTINGS, "POCL_CACHE_DIR": folder}, from_source, program_text(cases),
                            f"-w {options}")


def on_emulator(cases, flags, shuffle_seed):
    with tempfile.TemporaryDirectory() as folder:
        source, blob = Path(folder, "random.cl"), Path(folder, "random.bin")
        source.write_text(program_text(cases))
        compiled = run(VC4CC, "-w", *flags, source.name, "-o", blob.name, cwd=folder)
        if compiled.returncode == 0:
            settings = dict(OCL_ICD_VENDORS=str(ICD), VC4RT_SHUFFLE=str(shuffle_seed))
            return run_isolated(cases, settings, from_binary, blob.read_bytes(), "")
    if len(cases) == 1:
        causes = [line for line in compiled.stderr.splitlines() if "error" in line or "Assertion" in line]
        return [f"compile failed ({compiled.returncode}): {' '.join(causes[:1])}"]
    half = len(cases) // 2
    return on_emulator(cases[:half], flags, shuffle_seed) + on_emulator(cases[half:], flags, shuffle_seed)
