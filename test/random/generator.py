"""A random kernel and its launch, from a seed.

No kernel has a race. Each writable array has some slots for each work-item, and another item reads them only
between two barriers. Atomic operations on common words commute, and their results go unused or are tickets.
Each kernel draws its own subset of the features, so that simple kernels reach the compiler's fast paths.
"""

import math
import random
from dataclasses import dataclass, field

import numpy as np

from expressions import BITS, FLOAT_BITS, Scope, optional
from opencl import Local
from statements import MOST_TRIPS, Statements, indented

FEATURES = dict(narrow=0.5, long=0.3, division=0.3, builtins=0.3, floats=0.25, branches=0.7, loops=0.7, exits=0.6,
                switch=0.2, goto=0.2, barriers=0.3, vectors=0.25, structs=0.2, private=0.25, aliases=0.35,
                scatter=0.4, atomics=0.2, pressure=0.1, tables=0.2, calls=0.15, volatile=0.08)
PRELUDE = f"""constant uint floats[16] = {{{', '.join(f'{bits:#x}' for bits in FLOAT_BITS)}}};
typedef struct {{ char c; int i; short s[3]; ulong l; }} Padded;
typedef struct __attribute__((packed)) {{ uchar c; uint i; ushort s[3]; long l; }} Packed;
"""
STRUCT_BYTES = dict(Padded=24, Packed=19)
ATOMIC_ZONES = ["add", "min", "max", "and", "or", "xor"]


@dataclass
class Array:
    names: list  # of the pointers through which it is reached
    kind: str  # of an element
    slots: int  # for each item
    layout: str  # an element's index, from {owner} and {slot}
    width: int = 1


@dataclass
class Case:
    seed: int
    source: str  # with the reducer's marks
    grid: tuple
    group: tuple | None
    offset: tuple
    args: list = field(repr=False)

    @property
    def name(self):
        return f"k{self.seed}"


class Generator(Statements):
    def __init__(self, seed):
        rng = random.Random(seed)
        scale = rng.choice([0.4, 1, 1, 1.4])
        super().__init__(rng, {name for name, odds in FEATURES.items() if rng.random() < odds * scale})
        self.seed = seed
        self.before, self.parameters, self.args, self.setup, self.finish = [], [], [], [], []
        self.arrays, self.results = {}, []
        self.scope = Scope(uniforms=["u", "seed", "n"], depth=rng.choice([1, 2, 2, 3]))
        self.choose_range()

    def choose_range(self):
        dimensions = self.pick(1, 1, 1, 2, 2, 3)
        if "barriers" in self.features or self.chance(0.5):
            self.group = (257,)
            while math.prod(self.group) > 256:
                sides = [1, 2, 3, 4, 5, 8, 16] + [[7, 16, 17, 32, 48, 64, 100, 128, 192, 255, 256], [16, 32], []][
                    dimensions - 1]
                self.group = tuple(self.rng.choice(sides) for _ in range(dimensions))
            most = max(2, round((self.pick(60, 200, 700) / math.prod(self.group)) ** (1 / dimensions)))
            self.grid = tuple(side * self.rng.randint(1, most) for side in self.group)
        else:
            self.group, most = None, [self.pick(40, 300, 1200), 24, 8][dimensions - 1]
            self.grid = tuple(self.rng.randint(1, most) for _ in range(dimensions))
            if self.chance(0.3):
                self.grid = (16 * math.ceil(self.grid[0] / 16),) + self.grid[1:]
        shifted = self.chance(0.3)
        self.offset = tuple(self.rng.randrange(20) if shifted else 0 for _ in self.grid)
        self.items = math.prod(self.grid)

    def noise(self, count):
        return np.frombuffer(self.rng.randbytes(count), np.uint8).copy()

    def parameter(self, declaration, argument):
        self.parameters.append(declaration)
        self.args.append(argument)

    def add_place(self, text, kind, writable=True, weight=1):
        """`text` is a string, or a function of the scope."""
        self.scope.places += [lambda scope, writing: (writable or not writing) and (
            text(scope) if callable(text) else text, kind)] * weight

    def linear(self, terms, sizes):
        text = terms[-1]
        for term, size in zip(terms[-2::-1], sizes[-2::-1]):
            text = f"({text}) * {size} + {term}"
        return text

    def add_ids(self):
        dimensions, kind = range(len(self.grid)), self.pick("int", "uint")
        self.parameter(f"{kind} n", np.uint32(self.items))
        self.parameter(f"{kind} width", np.uint32(self.grid[0]))
        self.parameter("uint seed", np.uint32(self.rng.getrandbits(32)))
        for d in dimensions:
            coordinate = f"get_global_id({d})" + (f" - get_global_offset({d})" if any(self.offset) else "")
            if self.group and self.chance(0.25):
                coordinate = f"get_group_id({d}) * get_local_size({d}) + get_local_id({d})"
            self.setup.append(f"{kind} {'xyz'[d]} = {coordinate};\n")
            self.add_place("xyz"[d], kind, writable=False)
        self.sizes = [self.pick("width", "(int)get_global_size(0)"), "(int)get_global_size(1)", ""][:len(self.grid)]
        self.setup.append(f"{kind} id = {self.linear('xyz'[:len(self.grid)], self.sizes)};\nuint u = seed;\n")
        self.add_place("id", kind, writable=False)
        self.scope.uniforms += ["get_work_dim()", f"get_global_size({self.rng.randrange(3)})"]
        if self.group:
            local_ids = [f"get_local_id({d})" for d in dimensions]
            self.setup.append(f"{kind} lid = {self.linear(local_ids, self.group)};\n")
            self.add_place("lid", kind, writable=False)
            self.scope.uniforms += ["get_group_id(0)", f"get_group_id({self.rng.randrange(3)})",
                                    self.pick("get_num_groups(0)", "get_local_size(1)")]
        if "barriers" not in self.features and self.chance(0.3):
            self.parameter(f"{kind} limit", np.uint32(self.rng.randint(self.grid[0] // 2, self.grid[0])))
            self.setup.append(optional("if (x >= limit) return;\n"))

    def keep_to_own_dimensions(self):
        """A kernel that asks about other dimensions gets less specialized variants."""
        others = tuple(f"({d})" for d in range(len(self.grid), 3)) + ("()",)
        self.scope.uniforms = [name for name in self.scope.uniforms if not name.endswith(others)]

    def add_value_parameter(self):
        name, kind, width = self.name("value"), self.kind(), self.pick("", "", 2, 4)
        self.parameter(f"{kind}{width} {name}", np.void(self.rng.randbytes(BITS[kind] // 8 * (width or 1))))
        self.scope.uniforms.append(name + (".y" if width else ""))

    def read_index(self, scope):
        small = self.below(scope, MOST_TRIPS)
        return self.pick("id", f"id + {small}", f"id + {small} * n", f"id * {self.pick(2, 3, 4, MOST_TRIPS)} + {small}",
                         f"x + {small} * width", small, f"n - 1 - id + {small}", f"{small} * 3 + (seed & 15)",
                         self.below(scope, 64))

    def add_input(self):
        name, kind = self.name("in"), self.kind()
        space = self.pick("global const", "global const", "global", "constant")
        self.parameter(f"{space} {kind} *{name}", self.noise(BITS[kind] // 8 * (MOST_TRIPS * self.items + 80)))
        self.add_place(lambda scope: f"{name}[{self.read_index(scope)}]", kind, writable=False, weight=2)
        if "vectors" in self.features:
            def load(scope):
                target, own_kind, width = self.rng.choice(self.vectors)
                return f"{target} ^= convert_{own_kind}{width}(vload{width}(0, {name} + {self.read_index(scope)}));\n"
            self.simple.append(load)

    def field_of(self, struct, scope):
        member, kind = self.pick(("c", "char"), ("i", "int"), (f"s[{self.below(scope, 3)}]", "short"), ("l", "long"))
        return f"{struct}.{member}", kind

    def peer(self, scope):
        count = math.prod(self.group)
        return self.pick(f"((lid + {self.below(scope, 20)}) % {count})", f"({count - 1} - lid)",
                         self.below(scope, count), f"(lid & ~{self.pick(1, 3, 15)})")

    def owner(self, array, scope):
        if array.startswith("tile"):
            return self.peer(scope) if array in scope.shared else "lid"
        if array not in scope.shared:
            return "id"
        peer = self.peer(scope)
        return "(int)(" + self.linear([f"get_group_id({d}) * {side} + {peer} / {math.prod(self.group[:d])} % {side}"
                                       for d, side in enumerate(self.group)], self.sizes) + ")"

    def whole_element(self, name, scope, slot=None):
        array = self.arrays[name]
        index = array.layout.format(owner=self.owner(name, scope), slot=slot or self.below(scope, array.slots))
        pointer = self.rng.choice(array.names)
        if len(array.names) > 1 and scope.depth >= 0 and self.chance(0.15):
            pointer = f"({self.condition(scope.but(depth=0))} ? {array.names[0]} : {array.names[1]})"
        return f"{pointer}[{index}]"

    def element_of(self, name, scope, writing):
        if writing and name in scope.shared:
            return None
        array, element = self.arrays[name], self.whole_element(name, scope)
        if array.kind in STRUCT_BYTES:
            return self.field_of(element, scope)
        if array.width > 1:
            return f"{element}.s{self.rng.randrange(array.width):x}", array.kind
        if "narrow" in self.features and self.chance(0.08):
            space = "local" if name.startswith("tile") else "global"
            return f"(({space} uchar *)&{element})[{self.below(scope, BITS[array.kind] // 8)}]", "uchar"
        return element, array.kind

    def layouts(self, count, text):
        plain = [f"{{slot}} * {text} + {{owner}}"] * 3 + ["{owner} * SLOTS + {slot}"]
        step = next(step for step in range(self.rng.randint(2, 40), 99) if math.gcd(step, count) == 1)
        scattered = [f"{{slot}} * {text} + {text} - 1 - {{owner}}", f"{{slot}} * {text} + {{owner}} * {step} % {count}"]
        return plain + scattered * ("scatter" in self.features)

    def add_array(self, name, kind, width, layout):
        slots = self.pick(1, 1, 2, 3, 4, 4 if name.startswith("tile") or width > 1 else MOST_TRIPS)
        self.arrays[name] = array = Array([name], kind, slots, layout.replace("SLOTS", str(slots)), width)
        self.scope.places += [lambda scope, writing: self.element_of(name, scope, writing)] * 2
        self.shareable.append(name)
        return array

    def add_buffer(self):
        name, kind, width = self.name("buffer"), self.kind(), 1
        if "structs" in self.features and self.chance(0.4):
            kind = self.pick(*STRUCT_BYTES)
        elif "vectors" in self.features and self.chance(0.5):
            width = self.pick(2, 4, 4, 8, 16)
        layouts = self.layouts(self.items, self.pick("n", "n", self.items))
        if "scatter" in self.features and self.chance(0.4):
            order = self.name("order")
            self.parameter(f"global const int *{order}", np.int32(self.rng.sample(range(self.items), self.items)))
            layouts = [f"{{slot}} * n + {order}[{{owner}}]"]
        layout = self.rng.choice(layouts)
        array = self.add_array(name, kind, width, layout + self.pick("", "", " + 1", " + 7"))
        data = self.noise((STRUCT_BYTES.get(kind) or BITS[kind] // 8 * width) * (array.slots * self.items + 8))
        element = f"{kind}{width if width > 1 else ''}"
        qualifier = "volatile " * ("volatile" in self.features and width == 1 and kind in BITS)
        aliased = "aliases" in self.features and self.chance(0.7)
        restrict = "restrict " * (not aliased and "barriers" not in self.features and self.chance(0.3))
        self.parameter(f"{qualifier}global {element} *{restrict}{name}", data)
        if aliased:
            array.names.append(name + "_too")
            self.parameter(f"{qualifier}global {element} *{name}_too", self.pick(data, self.noise(data.size)))
        self.add_buffer_statements(name, array, by_rows=layout.startswith("{owner}") and not qualifier)

    def add_buffer_statements(self, name, array, by_rows):
        def writing(form):
            self.simple.append(lambda scope: self.assignment(scope) if name in scope.shared else form(scope))

        if array.kind == "Packed":
            writing(lambda scope: f"{self.whole_element(name, scope)} = packed;\n")
            writing(lambda scope: f"packed = {self.whole_element(name, scope)};\n")
        elif array.width > 1:
            writing(lambda scope: f"{self.whole_element(name, scope)} {self.pick('=', '^=')} "
                                  f"{self.vector_value(scope, array.kind, array.width)};\n")
        elif array.kind in BITS:
            writing(lambda scope: f"{self.whole_element(name, scope)} = {self.value(scope, array.kind)};\n")
            if by_rows and self.vectors and array.slots > 1:
                width = min(array.slots, 8)
                writing(lambda scope: f"vstore{width}({self.vector_value(scope, array.kind, width)}, 0, "
                                      f"&{self.whole_element(name, scope, '0')});\n")
            if "atomics" in self.features and array.width == 1 and BITS[array.kind] == 32:
                writing(lambda scope: self.own_atomic(scope, self.whole_element(name, scope), array.kind))

    def own_atomic(self, scope, element, kind):
        name = self.pick("add", "sub", "xchg", "min", "max", "or", "cmpxchg")
        expected = f"{self.pick(element, self.constant(kind))}, " * (name == "cmpxchg")
        return f"old = atomic_{name}(&{element}, {expected}{self.value(scope, kind)});\nsum += old;\n"

    def add_tile(self):
        name, kind, count = self.name("tile"), self.kind(), math.prod(self.group)
        array = self.add_array(name, kind, 1, self.rng.choice(self.layouts(count, count)))
        if self.chance(0.3):
            self.parameter(f"local {kind} *{name}", Local(BITS[kind] // 8 * count * array.slots))
        else:
            self.setup.insert(0, f"local {kind} {name}[{count * array.slots}];\n")
        for slot in range(array.slots):
            self.setup.append(f"{name}[{array.layout.format(owner='lid', slot=slot)}] = id * 77u + {slot};\n")

    def common_atomic(self, scope, base):
        zone = self.rng.randrange(len(ATOMIC_ZONES))
        name, word = ATOMIC_ZONES[zone], f"&{base}[{4 * zone} + {self.below(scope, 4)}]"
        if name == "add" and self.chance(0.5):
            return self.pick(f"atomic_inc({word});\n", f"atomic_dec({word});\n",
                             f"atomic_sub({word}, {self.value(scope)});\n")
        if name == "min":
            return f"atomic_min(({'local' if base == 'bins' else 'global'} int *){word}, {self.value(scope, 'int')});\n"
        return f"atomic_{name}({word}, {self.value(scope)});\n"

    def add_atomics(self):
        words = 4 * len(ATOMIC_ZONES)
        self.setup.append("uint old;\n")
        self.parameter("global uint *totals",
                       np.concatenate([self.noise(4 * words), np.zeros(8 + self.items, np.uint8)]))
        self.simple += [lambda scope: self.common_atomic(scope, "totals")] * 2
        if self.chance(0.3):
            self.finish.append(optional(f"if (sum & 4) ((global uchar *)&totals[{words + 2}])"
                                        f"[atomic_inc(&totals[{words}])] += 1;\n"))
        if self.items < 100 and self.chance(0.3):
            word = f"&totals[{words + 1}]"
            self.finish.append(optional(f"for (uint guess = 0; (old = atomic_cmpxchg({word}, guess, guess + sum)) "
                                        "!= guess;) guess = old;\n"))
        if "barriers" in self.features:
            barrier = "barrier(CLK_LOCAL_MEM_FENCE);\n"
            self.setup.insert(0, f"local uint bins[{words}];\n")
            self.setup.append(f"for (int i = lid; i < {words}; i += {math.prod(self.group)}) bins[i] = i * seed;\n"
                              + barrier)
            self.simple += [lambda scope: self.common_atomic(scope, "bins")] * 2
            self.finish.append(f"{barrier}sum += bins[lid % {words}];\n")

    def start_value(self, kind):
        factor = f"{self.rng.getrandbits(BITS[kind]):#x}u"
        return f"({kind})(({self.pick('id', 'id', 'x', 'seed')} + {self.rng.randrange(9)}u) * {factor})"

    def add_variables(self):
        self.setup.append("uint sum = 0;\n")
        self.add_place("sum", "uint")
        for _ in range(self.rng.randint(30, 70) if "pressure" in self.features else self.rng.randint(1, 5)):
            name, kind = self.name("v"), self.kind()
            start = self.start_value(kind)
            if "pressure" in self.features:
                start = optional(self.value(self.scope.but(depth=1), kind), start)
            self.setup.append(f"{kind} {name} = {start};\n")
            self.add_place(name, kind, weight=1 if "pressure" in self.features else 2)
            self.results.append(name)

    def add_vector(self):
        name, kind, width = self.name("w"), self.kind(), self.pick(2, 3, 4, 4, 8, 16 if self.chance(0.3) else 2)
        lanes = ", ".join(self.start_value(kind) for _ in range(width))
        self.setup.append(f"{kind}{width} {name} = ({kind}{width})({lanes});\n")
        self.vectors.append((name, kind, width))
        self.add_place(lambda scope: f"{name}.s{self.rng.randrange(width):x}", kind)
        self.results += [f"{name}.s{lane:x}" for lane in self.rng.sample(range(width), min(width, 4))]
        self.simple += [self.vector_assignment] * 2

    def add_private_array(self):
        name, kind, length = self.name("own"), self.kind(), self.pick(2, 3, 4, 8, MOST_TRIPS, 20, 70)
        self.setup.append(f"{kind} {name}[{length}]" + self.pick(
            " = {1, 2};\n", f";\nfor (int i = 0; i < {length}; i++) {name}[i] = i * 9u + id;\n"))
        self.add_place(lambda scope: f"{name}[{self.below(scope, length)}]", kind, weight=2)
        self.results += [f"{name}[seed % {length}]", f"{name}[{self.rng.randrange(length)}]"]
        if self.chance(0.4):
            self.setup.append(f"{kind} {name}_spare = 5, *{name}_at = &{name}_spare;\n")
            self.add_place(f"(*{name}_at)", kind)
            self.simple.append(lambda scope: f"{name}_at = &{name}[{self.below(scope, length)}];\n")
            self.results.append(f"{name}_spare")

    def add_structs(self):
        self.parameter("Padded given", np.void(self.rng.randbytes(STRUCT_BYTES["Padded"])))
        self.scope.uniforms += ["given.c", "given.l"]
        self.setup.append("Padded pair[2] = {given, {1, id, {2, x, 3}, seed}};\nPacked packed = {x, 4, {5, id}, 6};\n")
        self.scope.places += [lambda scope, writing: self.field_of(
            self.pick("packed", f"pair[{self.below(scope, 2)}]", "packed" if writing else "given"), scope)] * 2
        self.simple.append(
            lambda scope: f"pair[{self.below(scope, 2)}] = {self.pick('given', 'pair[0]', 'pair[1]')};\n")
        self.results += ["pair[0].i", "pair[1].l", "pair[1].s[1]", "packed.i", "packed.s[2]"]

    def add_table(self):
        name, kind, length = f"table{self.seed}", self.kind(), self.pick(3, 16, 37)
        entries = ", ".join(self.constant(kind) for _ in range(length))
        self.before.append(f"constant {kind} {name}[] = {{{entries}}};\n"
                           f"constant {kind} *constant {name}_rows[] = {{{name}, {name} + 1}};\n")
        self.add_place(lambda scope: self.pick(name, name, f"{name}_rows[{self.below(scope, 2)}]")
                       + f"[{self.below(scope, length - 1)}]", kind, writable=False)

    def add_function(self):
        name, kind = f"helper{self.seed}", self.kind()
        inner = Statements(self.rng, self.features - {"barriers"})
        inner.budget = 3
        scope = Scope(uniforms=["u", "seed"], exits=(("return *total", False),), convergent=False,
                      places=[lambda scope, writing: self.pick(("a", kind), ("(*total)", "uint"))])
        body = inner.statements(scope)
        self.before.append(f"uint {name}({kind} a, uint *total, uint u, uint seed, int id, int x) {{\n"
                           + indented("".join(inner.declarations) + body + "return a;\n") + "}\n")
        self.simple.append(lambda scope: f"{{ uint r = {name}({self.value(scope, kind)}, &sum, u, seed, id, x); "
                                         "sum ^= r; }\n")

    def add_parts(self):
        self.add_ids()
        for feature, add, least, most in [
                (None, self.add_value_parameter, 0, 2), (None, self.add_input, 1, 2), (None, self.add_variables, 1, 1),
                ("vectors", self.add_vector, 1, 2), ("structs", self.add_structs, 1, 1),
                ("private", self.add_private_array, 1, 2), ("tables", self.add_table, 1, 1),
                ("calls", self.add_function, 1, 1), (None, self.add_buffer, self.pick(0, 1, 1), 2),
                ("barriers", self.add_tile, 1, 2), ("atomics", self.add_atomics, 1, 1)]:
            if not feature or feature in self.features:
                for _ in range(self.rng.randint(least, most)):
                    add()

    def requires_group(self):
        return self.chance(0.3)

    def statement_budget(self):
        return self.pick(2, 4, 8, 12, 20)

    def case(self):
        self.add_parts()
        self.budget = self.statement_budget()
        scope, body = self.with_exits(self.scope, "return"), ""
        while self.budget > 0:
            body += self.statements(scope, 1)
        self.parameter("global uint *out", self.noise(4 * self.items))
        totals = "".join(optional(f"sum = sum * 3 + (uint){name} + (uint)((ulong){name} >> 32);\n"
                                  if "long" in self.features else f"sum = sum * 3 + (uint){name};\n")
                         for name in self.results)
        required = ""
        if self.group and self.requires_group():
            required = f"__attribute__((reqd_work_group_size{(self.group + (1, 1))[:3]}))\n"
        text = "".join(self.setup + self.declarations + [body, totals] + self.finish) + "out[id] = sum;\n"
        source = f"{''.join(self.before)}{required}kernel void k{self.seed}({', '.join(self.parameters)})\n" \
                 f"{{\n{indented(text)}}}\n"
        return Case(self.seed, source, self.grid, self.group, self.offset, self.args)
