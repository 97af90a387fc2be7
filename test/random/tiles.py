"""Kernels that use local memory as reductions, scans, sorts and filters do: in words, at regular addresses."""

from expressions import optional
from generator import Generator
from opencl import Local
from statements import indented

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);\n"


class TileGenerator(Generator):
    def __init__(self, seed):
        super().__init__(seed)
        self.features -= {"goto", "structs", "pressure", "atomics", "private"}
        self.features |= {"barriers"}
        self.compound = [form for form in self.compound if form in (self.branch, self.loop)]
        self.phases = self.rng.sample([self.reduction, self.scan, self.butterfly, self.window, self.broadcast,
                                       self.moved_store, self.reload, self.reload], self.rng.randint(2, 5))
        self.compound += [self.phase] * 4
        self.scope.depth = 1
        self.tiles = []  # (name, length)

    def choose_range(self):
        self.size = self.pick(8, 16, 16, 32, 32, 48, 64, 64, 64, 100, 128, 256)
        self.group, self.offset = (self.size,), (0,)
        self.grid = (self.size * self.rng.randint(1, self.pick(3, 30 if self.size < 100 else 8)),)
        self.items = self.grid[0]

    def add_ids(self):
        super().add_ids()
        self.keep_to_own_dimensions()

    def add_tile(self):
        name, parts = self.name("tile"), self.pick(1, 1, 1, 2)
        self.count = self.pick(self.size, "(int)get_local_size(0)")
        if self.chance(0.4):
            self.parameter(f"local uint *{name}", Local(4 * self.size * parts))
        else:
            self.setup.insert(0, f"local uint {name}[{self.size * parts}];\n")
        self.setup += [f"{name}[lid + {part} * {self.count}] = id * 77u + {part};\n" for part in range(parts)]
        self.add_place(f"{name}[lid]", "uint")
        self.tiles.append((name, self.size * parts))

    def phase(self, scope):
        """Outside a phase, an item touches only its own element."""
        if not scope.convergent:
            return self.assignment(scope)
        tile, length = self.rng.choice(self.tiles)
        own = optional(f"{tile}[lid] {self.pick('=', '+=')} {self.value(scope)};\n")
        return own + BARRIER + self.rng.choice(self.phases)(tile, length) + BARRIER

    def steps(self, body, rising):
        d, half = self.variable("d"), 1 << (self.size - 1).bit_length() - 1
        start = self.pick(half, f"{self.count} / 2") if 2 * half == self.size else half
        head = f"{d} = 1; {d} < {self.count}; {d} *= 2" if rising else f"{d} = {start}; {d} > 0; {d} >>= 1"
        return f"for ({head}) {{\n{indented(body.format(d=d))}}}\n"

    def reduction(self, tile, length):
        inside = f" && lid + {{d}} < {self.count}" * bool(self.size & self.size - 1)
        step = f"if (lid < {{d}}{inside}) {tile}[lid] = {tile}[lid] * 3 + {tile}[lid + {{d}}];\n{BARRIER}"
        return self.steps(step, False) + f"{self.pick('', 'if (lid == 0) ')}sum += {tile}[0];\n"

    def scan(self, tile, length):
        read = f"sum += lid >= {{d}} ? {tile}[lid - {{d}}] : 1;\n"
        return self.steps(f"{read}{BARRIER}{tile}[lid] ^= sum;\n{BARRIER}", True)

    def butterfly(self, tile, length):
        inside = f"(lid ^ {{d}}) < {self.count}" if self.size & self.size - 1 else self.pick("1", "sum & 8")
        pair = f"{{{{ uint a = {tile}[lid], b = {tile}[lid ^ {{d}}]; " \
               f"{tile}[lid] = a + b; {tile}[lid ^ {{d}}] = a - b; }}}}"
        return self.steps(self.pick(
            f"if ({inside}) sum += {tile}[lid ^ {{d}}];\n{BARRIER}{tile}[lid] += sum;\n{BARRIER}",
            f"if ((lid ^ {{d}}) > lid && {inside}) {pair}\n{BARRIER}"), self.chance(0.5))

    def window(self, tile, length):
        i, reach = self.variable("i"), self.pick(self.rng.randint(1, 20), "(int)(seed % 20)")
        at = f"(int)lid {self.pick('+', '-')} {i}"
        return f"for ({i} = 0; {i} < {reach}; {i}++)\n" \
               f"  if ({at} >= 0 && {at} < {length}) sum = sum * 3 + {tile}[{at}];\n"

    def broadcast(self, tile, length):
        i, place = self.variable("i"), self.pick(self.rng.randrange(length), f"seed % {length}")
        writer = self.pick(0, self.rng.randrange(self.size), f"u % {self.size}")
        write = optional(f"if (lid == {writer}) {tile}[{place}] = sum + id;\n{BARRIER}")
        return write + self.pick(f"sum += {tile}[{place}];\n",
                                 f"for ({i} = 0; {i} < {self.count}; {i}++) sum = sum * 3 + ({tile}[{i}] ^ id);\n")

    def moved_store(self, tile, length):
        at = f"(int)lid + {self.pick(self.rng.randint(-20, 40), '(int)(seed % 33) - 8')}"
        return f"if ({at} >= 0 && {at} < {length}{self.pick('', ' && sum & 2')}) {tile}[{at}] = sum ^ id;\n"

    def reload(self, tile, length):
        i = self.variable("i")
        return f"for ({i} = lid; {i} < {length}; {i} += {self.count}) {tile}[{i}] = sum + {i};\n{BARRIER}" \
               f"sum += {tile}[lid + {length - self.size}];\n"

    def statement_budget(self):
        return self.pick(2, 3, 4, 6)

    def add_parts(self):
        super().add_parts()
        first_phase = optional(self.phase(self.scope))
        self.setup += self.declarations + [first_phase]
        self.declarations = []
        self.results += [f"{name}[lid]" for name, _ in self.tiles]
