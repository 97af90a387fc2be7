"""What the Python tests share. Importing it points this process, and its children, at the built tree."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("VC4CC_BUILD", "build")
VC4CC = BUILD / "vc4cc"
ICD = BUILD / "vc4rt.icd"
POCL_ICD = Path("/etc/OpenCL/vendors/pocl.icd")
SANITIZED = "VC4CC_SANITIZED" in os.environ

SCRATCH = Path(tempfile.mkdtemp(prefix="vc4cc-test-"))
_OWNER = os.getpid()
atexit.register(lambda: os.getpid() == _OWNER and shutil.rmtree(SCRATCH, ignore_errors=True))

# The benchmark's OpenCL binding (opencl.Device, opencl.Local) and harness.mismatch serve the tests too.
sys.path.append(str(ROOT / "bench"))
sys.dont_write_bytecode = True

# A child that imports this module keeps what its parent chose, such as another platform.
if "VC4CC_TESTING" not in os.environ:
    os.environ.update(
        VC4CC_TESTING="1",
        VC4CC_BUILD=str(BUILD),
        VC4CC_VALIDATE="1",
        OCL_ICD_VENDORS=str(ICD),
        VC4RT_COMPILER=str(VC4CC),
        VC4RT_DEVICE="emulator",
        VC4RT_CACHE=str(SCRATCH / "cache"),
        POCL_CACHE_DIR=str(BUILD / "pocl-cache"),
        OPENBLAS_NUM_THREADS="1",
        PYTHONPATH=f"{ROOT / 'test'}:{ROOT / 'bench'}",
        PYTHONDONTWRITEBYTECODE="1",
    )
    for variable in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL"):
        os.environ.pop(variable, None)


def run(*command, env=None, timeout=600, **options):
    """Runs a command and captures its text. `env` is laid over the environment; None removes a variable."""
    merged = {name: str(value) for name, value in {**os.environ, **(env or {})}.items() if value is not None}
    return subprocess.run([str(word) for word in command], env=merged, timeout=timeout, capture_output=True,
                          text=True, errors="replace", **options)


def host_compiler(name):
    """The command for a program that links libvc4rt, which a sanitized library must be sanitized to load."""
    return [name, "-fsanitize=address,undefined"] if SANITIZED else [name]


def install(prefix):
    run(ROOT / "packaging/install", BUILD, run(VC4CC, "--version").stdout.split()[1], prefix, cwd=ROOT, check=True)


class TestCase(unittest.TestCase):
    """Each test gets an empty folder, in which its commands run."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def command(self, *command, status=0, **options):
        """Like run(), and asserts the exit status."""
        result = run(*command, **{"cwd": self.folder, **options})
        self.assertEqual(result.returncode, status, f"{result.args}\n{result.stdout[-4000:]}{result.stderr[-4000:]}")
        return result

    def vc4cc(self, *arguments, **options):
        return self.command(VC4CC, *arguments, **options)
