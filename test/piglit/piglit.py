#!/usr/bin/python3
"""Runs the OpenCL program tests of Debian's piglit: test/piglit/piglit.py [-j JOBS] [-v] [PART OF A NAME...]"""

import argparse
import re
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))
from common import run  # noqa: E402

PIGLIT = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH") / "piglit"
FOLDERS = ("tests/cl/program", "generated_tests/cl")

# Tests of what the device does not offer: fp16, fp64, 64-bit atomics, OpenCL 2, one vendor's GPUs, images.
NOT_APPLICABLE = re.compile(r"^\s*(require_device_extensions:.*cl_khr_(fp16|fp64|int64_)|clc_version_min:\s*2"
                            r"|device_regex:)|\b((read|write)_image[fiu]+|get_image_\w+)\(", re.MULTILINE)


def applicable_tests():
    """Paths from piglit's own folder, in order."""
    files = (file for folder in FOLDERS for file in (PIGLIT / folder).rglob("*")
             if file.suffix in (".cl", ".program_test"))
    return sorted(str(file.relative_to(PIGLIT)) for file in files
                  if not NOT_APPLICABLE.search(file.read_text(errors="replace")))


def excuses():
    """Why a test cannot pass, by its file's name."""
    lines = Path(__file__).with_name("excuses.txt").read_text().splitlines()
    return dict(line.split(maxsplit=1) for line in lines if line and not line.startswith("#"))


def run_test(test):
    """Returns piglit's verdict, or "crash" or "timeout", and the output."""
    try:
        result = run(PIGLIT / "bin/cl-program-tester", test, cwd=PIGLIT)
    except subprocess.TimeoutExpired:
        return "timeout", ""
    verdict = re.search(r'^PIGLIT: \{"result": "(\w+)"', result.stdout, re.MULTILINE)
    return verdict[1] if verdict else "crash", result.stdout + result.stderr


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[""], help="run only the tests whose path holds one of these")
    parser.add_argument("-j", dest="jobs", type=int, default=2)
    parser.add_argument("-v", dest="verbose", action="store_true", help="show the output of each that fails")
    options = parser.parse_args()

    tests = [test for test in applicable_tests() if any(part in test for part in options.parts)]
    excused, passed, surprises = excuses(), 0, 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for test, (verdict, output) in zip(tests, pool.map(run_test, tests)):
            excuse = excused.get(Path(test).name)
            passed += verdict == "pass"
            surprises += (verdict == "pass") == bool(excuse)
            if verdict != "pass" or excuse:
                print(f"{verdict:8}{test}" + (f" (excused: {excuse})" if excuse else ""), flush=True)
            if verdict != "pass" and options.verbose:
                print(output, flush=True)
    print(f"{passed} of {len(tests)} passed; {surprises} differ from the list of excuses")
    return int(surprises > 0 or not tests)


if __name__ == "__main__":
    sys.exit(main())
