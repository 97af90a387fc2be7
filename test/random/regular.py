"""Kernels shaped like everyday ones, whose long loops and plain addresses reach the compiler's optimizations."""

import math

import numpy as np

from expressions import BITS, optional
from generator import Generator
from statements import indented

LONGEST = 40  # of the loops, and so of an item's row
BINS = 300


class RegularGenerator(Generator):
    def __init__(self, seed):
        super().__init__(seed)
        self.features -= {"goto", "switch", "structs", "pressure", "volatile"}
        self.compound = [form for form in self.compound if form in (self.branch, self.exchange)]
        self.compound += [self.long_loop] * 2
        self.scope.depth = self.pick(1, 1, 2)
        self.streams = []

    def choose_range(self):
        shape = self.pick((16,), (32,), (64,), (128,), (256,), (48,), (8, 8), (16, 4), (16, 16), (32, 2), (4, 4), (8,))
        most = max(2, round((self.pick(200, 1500) / math.prod(shape)) ** (1 / len(shape))))
        self.grid = tuple(side * self.rng.randint(1, most) for side in shape)
        self.group = shape if "barriers" in self.features or self.chance(0.4) else None
        if not self.group and self.chance(0.4):
            self.grid = tuple(side + self.rng.randrange(7) for side in self.grid)
        self.offset = (0,) * len(shape)
        self.items = math.prod(self.grid)

    def add_ids(self):
        super().add_ids()
        if self.seed % 2 == 0:
            self.keep_to_own_dimensions()

    def counter(self, scope):
        return self.rng.choice(scope.counters)[0] if scope.counters else str(self.rng.randrange(LONGEST))

    def stream_index(self, scope):
        i, k, side = self.counter(scope), self.pick(0, 0, 1, 2, 3, 17), self.pick(4, 16, 32, 48, 64, "width")
        return self.pick(f"{i} + {k}", f"{i} * 4 + {k}", f"{i} * width + {k}", f"{i} * n + id + {k}", f"id + {i} + {k}",
                         f"x + {i} * width", f"id * {LONGEST} + {i}", f"id / {side} * trips + {i}",
                         f"id % {side} + {i} * 64", f"({LONGEST} - {i}) * n - id", f"id * trips + {i}")

    def add_stream(self):
        name, kind = self.name("stream"), self.pick("uint", "int", self.kind())
        self.parameter(f"global const {kind} *{name}", self.noise(BITS[kind] // 8 * LONGEST * (self.items + 70)))
        self.add_place(lambda scope: f"{name}[{self.stream_index(scope)}]", kind, writable=False, weight=5)
        self.streams.append(name)

    def add_rows(self):
        """A buffer with a long row for each item."""
        name, kind = self.name("rows"), self.kind()
        data = self.noise(BITS[kind] // 8 * (LONGEST + 8) * self.items)
        self.parameter(f"global {kind} *{name}", data)
        names = [name]
        if "aliases" in self.features:
            names.append(name + "_too")
            self.parameter(f"global {kind} *{name}_too", self.pick(data, self.noise(data.size)))
        layout = self.pick(f"id * {LONGEST + 8} + {{}}", f"id * {LONGEST + 8} + {{}}", "({}) * n + id")

        def element(scope, step=None):
            slot = self.counter(scope) + (self.pick("", "", " + 1", " + 4") if step is None else f" + {step}")
            return f"{self.rng.choice(names)}[{layout.format(slot)}]"

        def run(scope):
            steps = self.rng.sample(range(8), self.rng.randint(2, 6))
            frozen = scope if scope.counters else scope.but(counters=((str(self.rng.randrange(9)), 9, True),))
            return "".join(optional(f"{element(frozen, step)} {self.pick('=', '^=')} {self.value(scope, kind)};\n")
                           for step in (sorted(steps) if self.chance(0.7) else steps))

        self.add_place(element, kind)
        self.simple += [run, lambda scope: f"{element(scope)} = {self.value(scope, kind)};\n"]

    def add_histogram(self):
        operation = self.pick("add", "add", "max", "xor")
        self.parameter("global uint *histogram", self.noise(4 * BINS))
        self.simple += [lambda scope: f"atomic_{operation}(&histogram[{self.value(scope)} % "
                                      f"{self.pick(1, 16, 64, 256, BINS)}], {self.pick(1, self.value(scope))});\n"] * 2

    def accumulation(self, scope):
        name, base = self.rng.choice(self.streams), self.stream_index(scope)
        terms = [f"(uint){name}[{base} + {k}] * {self.leaf(scope, 'uint')}"
                 for k in range(0, self.pick(1, 2, 4, 9), self.pick(1, 1, 3))]
        return f"sum = sum * 3 + {' + '.join(optional(term, '0u') for term in terms)};\n"

    def long_loop(self, scope):
        if len(scope.counters) > (self.items < 300):
            return self.accumulation(scope)
        i, same = self.variable("i"), self.chance(0.75)
        end = self.pick("trips", "trips", "(trips >> 1)", "32") if same else f"(int)(id % {self.pick(3, 7, LONGEST)})"
        start = self.pick("0", "0", "1", "0" if same else "x & 3")
        inner = self.with_exits(scope.but(convergent=scope.convergent and same), "break", "continue")
        body = self.statements(inner.but(counters=scope.counters + ((i, LONGEST, same),)), self.pick(1, 2, 3))
        return f"for ({i} = {start}; {i} < {end}; {i} += {self.pick(1, 1, 1, 2, 4)}) {{\n{indented(body)}}}\n"

    def add_parts(self):
        super().add_parts()
        self.parameter("int trips", np.int32(self.pick(self.rng.randint(0, 5), self.rng.randint(5, LONGEST))))
        for _ in range(self.pick(1, 2)):
            self.add_stream()
        self.simple += [self.accumulation] * 5
        if self.chance(0.5):
            self.add_rows()
        if self.chance(0.15):
            self.add_histogram()

    def statement_budget(self):
        return self.pick(2, 2, 3, 4, 7)
