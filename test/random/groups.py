"""Kernels whose local addresses follow from the local id and loop counters, in any pattern and element type."""

import math

from expressions import BITS, optional
from generator import Generator
from opencl import Local
from statements import indented
from tiles import BARRIER


class GroupGenerator(Generator):
    def __init__(self, seed):
        super().__init__(seed)
        self.features &= {"narrow", "long", "branches", "loops", "exits"}
        self.features |= {"barriers"}
        self.compound = [form for form in self.compound if form in (self.branch, self.loop)] + [self.phase] * 5
        self.scope.depth = 1
        self.tiles = []  # (name, kind, length)

    def choose_range(self):
        self.group = self.pick((32,), (64,), (64, 1), (128,), (256,), (8, 8), (8, 8), (16, 16), (32, 8),
                               (16,), (40,), (6, 5))
        self.size = math.prod(self.group)
        groups = (self.rng.randint(9, 14),) if len(self.group) == 1 else (self.rng.randint(3, 4), 3)
        self.grid = tuple(side * count for side, count in zip(self.group, groups))
        self.offset, self.items = (0,) * len(self.group), math.prod(self.grid)

    def requires_group(self):
        return self.size % 32 or self.chance(0.3)

    def add_ids(self):
        super().add_ids()
        self.keep_to_own_dimensions()

    def add_tile(self):
        name, kind = self.name("tile"), self.pick("uint", "uint", self.kind())
        length = self.size * self.pick(1, 1, 2) + self.pick(0, 0, 3)
        if self.chance(0.3):
            self.parameter(f"local {kind} *{name}", Local(BITS[kind] // 8 * length))
        else:
            self.setup.insert(0, f"local {kind} {name}[{length}];\n")
        self.setup.append(f"for (int i = lid; i < {length}; i += {self.size}) {name}[i] = id * 77u + i;\n")
        self.tiles.append((name, kind, length))

    def distinct(self, length, shift):
        """An index that no two items share."""
        step = self.pick(1, 1, length - 1,
                         next(n for n in range(self.rng.randint(2, 20), 99) if math.gcd(n, length) == 1))
        return self.pick(f"(lid * {step} + {shift}) % {length}", f"(lid + {shift}) % {self.size}",
                         f"lid ^ ({shift} & {(self.size & -self.size) - 1})")

    def guard(self, scope, shift):
        known = self.pick(f"lid < {self.rng.randrange(self.size)}", f"lid & {shift}", f"lid % 3 == {shift} % 3")
        return self.pick("", "", f"if ({known}) ", f"if (sum & {self.pick(1, 6)}) ", f"if ({known} && sum & 2) ",
                         f"if ({self.pick(*scope.uniforms)} & 1) ")

    def read(self, scope, tile, kind, length, shift):
        index = self.pick(self.distinct(length, shift), f"{shift} % {length}",
                          f"(lid / {self.pick(2, 8)} + {shift}) % {length}")
        use = self.pick("sum = sum * 3 + {0};", "sum = sum * 3 + {0};", "if ({0} & 1) sum ^= {0} + id; else sum++;")
        return f"{self.guard(scope, shift)}{{ {use.format(f'(uint){tile}[{index}]')} }}\n"

    def write(self, scope, tile, kind, length, shift):
        index, value = self.distinct(length, shift), self.value(scope, kind)
        pair = f"if (lid < {length // 2}) {{ {tile}[2 * lid] += {value}; {tile}[2 * lid + 1] = sum; }}\n"
        return self.guard(scope, shift) + self.pick(f"{tile}[{index}] = {value};\n", f"{tile}[{index}] ^= sum;\n", pair)

    def swap(self, scope, tile, kind, length, shift):
        """Which items take part is known only at run time, so an idle one's cells are an active one's."""
        other = f"{tile}[lid + {self.pick(1, 1, 3)}]"
        return f"if ((lid + {self.pick('seed', 'u', shift)}) % 4 == 0 && lid + 3 < {length} " \
               f"&& {tile}[lid] > {other}) {{ {kind} kept = {tile}[lid]; {tile}[lid] = {other}; {other} = kept; }}\n"

    def count(self, scope, tile, kind, length, shift):
        if BITS[kind] != 32:
            return self.write(scope, tile, kind, length, shift)
        word, name = f"&{tile}[{self.rng.randrange(length)}]", self.pick("add", "max", "xor")
        return f"{self.guard(scope, shift)}atomic_{name}({word}, {self.value(scope, kind)});\n"

    def phase(self, scope):
        if not scope.convergent:
            return self.assignment(scope)
        d = self.variable("d") if self.chance(0.4) else None
        body = ""
        for _ in range(self.rng.randint(1, 3)):
            form = self.pick(*[self.read, self.write] * 3, self.count, self.swap)
            shift = d or self.rng.randrange(20)
            body += optional(BARRIER + form(scope, *self.rng.choice(self.tiles), shift))
        head = self.pick(f"{d} = 1; {d} < 8; {d} *= 2", f"{d} = get_local_size(0) / 2; {d} > 3; {d} /= 4")
        return f"for ({head}) {{\n{indented(body)}}}\n" if d else body

    def statement_budget(self):
        return self.pick(2, 3, 4)

    def add_parts(self):
        super().add_parts()
        phases = optional(self.phase(self.scope))
        self.setup += self.declarations + [phases]
        self.declarations = []
        self.finish += [BARRIER] + [f"sum += {name}[lid];\n" for name, _, _ in self.tiles]
