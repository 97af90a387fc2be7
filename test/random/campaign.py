"""Compares random kernels on the emulator with PoCL, and shrinks one that differs."""

import argparse
import hashlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from devices import on_emulator, on_pocl, plain, program_text
from expressions import CLOSE, OPEN, THEN
from generator import Generator
from groups import GroupGenerator
from regular import RegularGenerator
from tiles import TileGenerator

GENERATORS = [Generator, RegularGenerator, Generator, Generator, RegularGenerator, TileGenerator,
              GroupGenerator, RegularGenerator, Generator, Generator, RegularGenerator, TileGenerator]
BATCH = 25
POCL_BATCH = 4 * BATCH  # starting a build costs PoCL as much as a dozen kernels
NO_ANSWER = "none"  # PoCL 3.1 crashes on some kernels that have both barriers and irreducible loops


def generate(seed):
    return GENERATORS[seed % len(GENERATORS)](seed).case()


def flags_for(seed):
    """Some batches are short of registers, and some suspend themselves after every round."""
    batch = seed // BATCH
    return ["--registers", "12"] * (batch % 4 == 3) + ["--budget", "1"] * (batch % 3 == 1)


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class Answers:
    """Digests of PoCL's results. A file keeps them between runs, by the kernel's text and launch."""

    def __init__(self, path=None):
        self.path = path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.known = dict(line.split() for line in lines)

    def of(self, cases):
        keys = [digest(plain(case.source), case.grid, case.group, case.offset) for case in cases]
        missing = {key: case for key, case in zip(keys, cases) if key not in self.known}
        for key, result in zip(missing, on_pocl(list(missing.values()))):
            self.known[key] = NO_ANSWER if isinstance(result, str) else digest(result)
            if self.path:
                with self.path.open("a") as file:
                    print(key, self.known[key], file=file)
        return [self.known[key] for key in keys]


def difference(got, want):
    if isinstance(want, str):
        return f"PoCL: {want}"
    if isinstance(got, str):
        return got
    for index in want:
        wrong = np.flatnonzero(np.frombuffer(got[index], np.uint8) != np.frombuffer(want[index], np.uint8))
        if wrong.size:
            word = slice(wrong[0] // 4 * 4, wrong[0] // 4 * 4 + 4)
            return (f"wrong result: {wrong.size} bytes of argument {index}, first in word {wrong[0] // 4}: "
                    f"got {got[index][word][::-1].hex()}, want {want[index][word][::-1].hex()}")
    return None


def run_ours(cases, flags):
    return on_emulator(cases, flags_for(cases[0].seed) + flags, cases[0].seed // BATCH + 1)


def batches(items, size):
    return [items[start:start + size] for start in range(0, len(items), size)]


def verdicts(seeds, answers, flags=()):
    """Yields each seed with what went wrong, NO_ANSWER if it ran cleanly but PoCL did not, or None."""
    for some in batches(seeds, POCL_BATCH):
        cases = [generate(seed) for seed in some]
        ours = [got for batch in batches(cases, BATCH) for got in run_ours(batch, list(flags))]
        for case, got, want in zip(cases, ours, answers.of(cases)):
            if isinstance(got, str):
                yield case.seed, got
            elif want in (NO_ANSWER, digest(got)):
                yield case.seed, NO_ANSWER if want == NO_ANSWER else None
            else:
                yield case.seed, difference(got, on_pocl([case])[0]) or "PoCL's result varies"


def compare(seeds, answers, flags):
    agreed = unanswered = 0
    for seed, verdict in verdicts(seeds, answers, flags):
        agreed += verdict is None
        unanswered += verdict == NO_ANSWER
        if verdict not in (None, NO_ANSWER):
            print(f"{seed}: {verdict}", flush=True)
    failed = len(seeds) - agreed - unanswered
    print(f"{agreed} kernels agree, {failed} fail, and PoCL cannot run {unanswered}")
    return failed == 0


def marked_spans(source):
    """(start, end, simpler text) for each optional part, the longest first."""
    spans, starts = [], []
    for at, mark in enumerate(source):
        if mark == OPEN:
            starts.append(at)
        elif mark == CLOSE:
            start = starts.pop()
            spans.append((start, at + 1, source[start + 1:source.index(THEN, start)]))
    return sorted(spans, key=lambda span: span[0] - span[1])


def fault_of(case, flags):
    got = run_ours([case], flags)[0]
    return got if isinstance(got, str) else difference(got, on_pocl([case])[0])


def reduce(case, judge):
    """The smallest variant found that fails in the same way."""
    fault = judge(case)
    while fault and (spans := marked_spans(case.source)):
        start, end, simpler = spans[0]
        before, inside, after = case.source[:start], case.source[start:end], case.source[end:]
        smaller = replace(case, source=before + simpler + after)
        if (found := judge(smaller)) and found[:20] == fault[:20]:
            case, fault = smaller, found
        else:
            case = replace(case, source=before + inside[len(simpler) + 2:-1] + after)
    return case, fault


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["compare", "prepare", "show", "reduce"])
    parser.add_argument("first", type=int, help="seed")
    parser.add_argument("count", type=int, nargs="?", default=1)
    parser.add_argument("--answers", type=Path, help="a file that keeps PoCL's answers; 'prepare' only fills it")
    parser.add_argument("--flags", default="", help="more options for vc4cc")
    options = parser.parse_args()
    seeds, answers = range(options.first, options.first + options.count), Answers(options.answers)
    if options.action == "prepare":
        for some in batches(seeds, POCL_BATCH):
            answers.of([generate(seed) for seed in some])
    elif options.action == "compare":
        sys.exit(0 if compare(seeds, answers, options.flags.split()) else 1)
    else:
        case = generate(options.first)
        if options.action == "reduce":
            case, fault = reduce(case, lambda candidate: fault_of(candidate, options.flags.split()))
            print(f"/* {fault or 'agrees'} */")
        print(f"/* range {case.grid}, group {case.group}, offset {case.offset}, options {flags_for(case.seed)} */")
        print(program_text([case]), end="")
