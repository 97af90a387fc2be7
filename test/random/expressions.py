"""Random OpenCL C expressions with one defined value on every device: no overflow, no rounding, no side effect."""

from dataclasses import dataclass, field, replace

BITS = dict(char=8, uchar=8, short=16, ushort=16, int=32, uint=32, long=64, ulong=64)
FLOAT_BITS = [0, 0x80000000, 0x3F800000, 0xBF800000, 0x7F800000, 0xFF800000, 0x7FC00000, 0xFFC00000, 0x7F7FFFFF,
              0xFF7FFFFF, 0x00800000, 0x80800000, 0x3F800001, 0xBF7FFFFF, 0x7F800001, 0x40200000]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
OPEN, THEN, CLOSE = "\1", "\2", "\3"


def optional(text, simpler=""):
    """Marks text that the reducer may swap for `simpler` without making the kernel invalid."""
    return f"{OPEN}{simpler}{THEN}{text}{CLOSE}"


def unsigned(kind):
    return kind if kind[0] == "u" else "u" + kind


def wrapping(kind):
    return "ulong" if BITS[kind] == 64 else "uint"


@dataclass
class Scope:
    """What code at one point may use."""

    places: list = field(default_factory=list)  # (scope, writing) -> (text, type), or None
    uniforms: list = field(default_factory=list)  # names of integers that a whole group agrees on
    counters: tuple = ()  # (name, bound, is uniform) for each enclosing loop
    shared: frozenset = frozenset()  # arrays that any item of the group may read and none may write
    exits: tuple = ()  # (statement, whether the whole group must take it together)
    convergent: bool = True  # every item of the group is here, or none
    only_uniform: bool = False
    depth: int = 2

    def but(self, **changes):
        return replace(self, **changes)


class Expressions:
    def __init__(self, rng, features):
        self.rng, self.features = rng, features
        self.kinds = ["int", "uint"] * 2
        if "narrow" in features:
            self.kinds += ["char", "uchar", "short", "ushort"]
        if "long" in features:
            self.kinds += ["long", "ulong"]
        self.forms = [self.arithmetic] * 5 + [self.bitwise] * 3 + [self.shift, self.conditional, self.conversion,
                                                                   self.small_signed, self.truth_value]
        self.forms += [form for name, form in [("division", self.division), ("builtins", self.builtin),
                                               ("builtins", self.builtin), ("floats", self.exact_float)]
                       if name in features]

    def pick(self, *choices):
        return self.rng.choice(choices)

    def chance(self, probability):
        return self.rng.random() < probability

    def kind(self):
        return self.rng.choice(self.kinds)

    def constant(self, kind):
        bits = BITS[kind]
        value = self.pick(self.rng.randrange(16), self.rng.randrange(-16, 300), self.rng.getrandbits(bits),
                          (1 << self.rng.randrange(bits)) - self.pick(0, 1), (1 << bits - 1) - self.pick(0, 1))
        return f"({kind}){value % (1 << bits):#x}{'ul' if bits == 64 else 'u'}"

    def place(self, scope, writing=False):
        while not (found := self.rng.choice(scope.places)(scope.but(depth=scope.depth - 1), writing)):
            pass
        return found

    def leaf(self, scope, kind):
        if self.chance(0.12):
            return self.constant(kind)
        if scope.only_uniform or self.chance(0.2):
            names = scope.uniforms + [name for name, _, same in scope.counters if same or not scope.only_uniform] * 2
            return f"({kind}){self.rng.choice(names)}"
        return f"({kind}){self.place(scope)[0]}"

    def value(self, scope, kind="uint"):
        if scope.depth <= 0 or self.chance(0.15):
            return self.leaf(scope, kind)
        inner = scope.but(depth=scope.depth - 1, only_uniform=scope.only_uniform or self.chance(0.04))
        return optional(f"({kind})({self.rng.choice(self.forms)(inner, kind)})", f"({kind})1")

    def below(self, scope, bound):
        """An index: constant, a loop's counter, the same for all items, or arbitrary."""
        counters = [name for name, most, same in scope.counters if most <= bound and (same or not scope.only_uniform)]
        if counters and self.chance(0.6):
            return self.rng.choice(counters)
        if scope.depth < 0 or bound == 1 or self.chance(0.4):
            return str(self.rng.randrange(bound))
        inner = scope.but(depth=min(scope.depth, 1), only_uniform=scope.only_uniform or self.chance(0.3))
        return f"({self.value(inner)} % {bound}u)"

    def condition(self, scope):
        inner, kind = scope.but(depth=min(scope.depth - 1, 1)), self.kind()
        if scope.depth > 0 and self.chance(0.2):
            return f"({self.condition(inner)} {self.pick('&&', '||', '^')} {self.condition(inner)})"
        if "floats" in self.features and self.chance(0.25):
            return f"{self.pick('', '!')}({self.any_float(inner)} {self.pick(*COMPARISONS)} {self.any_float(inner)})"
        if self.chance(0.4):
            return f"(({self.value(inner)} & {self.pick(1, 2, 3, 7, 16, 48)}) {self.pick('==', '!=')} 0)"
        if not scope.only_uniform and self.chance(0.2):
            return f"({self.pick('id', 'x')} {self.pick(*COMPARISONS)} {self.rng.randrange(40)})"
        return f"({self.value(inner, kind)} {self.pick(*COMPARISONS)} {self.value(inner, kind)})"

    def arithmetic(self, scope, kind):
        wide = wrapping(kind)
        return f"({wide}){self.value(scope, kind)} {self.pick(*'+++--*')} ({wide}){self.value(scope, kind)}"

    def bitwise(self, scope, kind):
        return f"{self.pick('', '', '~')}{self.value(scope, kind)} {self.pick(*'^^^&|')} {self.value(scope, kind)}"

    def shift(self, scope, kind):
        count = self.rng.randrange(BITS[kind]) if self.chance(0.6) else self.value(scope)
        return self.pick(f"({wrapping(kind)}){{}} << {{}}", "{} >> {}").format(self.value(scope, kind), count)

    def conditional(self, scope, kind):
        return f"{self.condition(scope)} ? {self.value(scope, kind)} : {self.value(scope, kind)}"

    def truth_value(self, scope, kind):
        return f"{self.pick('', '-')}{self.condition(scope)} ^ {self.value(scope, kind)}"

    def conversion(self, scope, kind):
        return self.value(scope.but(depth=scope.depth + self.pick(0, 1)), self.kind())

    def small_signed(self, scope, kind):
        """Signed arithmetic, from which the optimizer learns that nothing wraps."""
        return f"(short){self.value(scope)} {self.pick(*'+-*')} (int)({self.value(scope)} & 0x7fff)"

    def division(self, scope, kind):
        if self.chance(0.5):
            divisor = str(self.pick(2, 3, 7, 10, 16, 100, self.rng.randrange(2, 1 << BITS[kind] - 1)))
        else:
            divisor = f"((({unsigned(kind)}){self.value(scope, kind)} >> {self.rng.randrange(1, BITS[kind])}) | 2)"
        sign = self.pick("", "", "-")
        return f"{self.value(scope, kind)} {self.pick(*'/%')} ({kind})({sign}({kind}){divisor})"

    def builtin(self, scope, kind):
        name = self.pick("min", "max", "min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate", "clz",
                         "popcount", "abs", "mul24", "convert")
        if name == "convert":
            return f"convert_{kind}_sat({self.value(scope, self.kind())})"
        if name == "mul24":
            return f"mul24((int)(short){self.value(scope)}, (int)(short){self.value(scope)})"
        if name == "abs":
            return f"abs(({kind})({self.value(scope, kind)} | 1))"
        operands = 1 if name in ("clz", "popcount") else 2
        return f"{name}({', '.join(self.value(scope, kind) for _ in range(operands))})"

    def small_float(self, scope):
        return f"(float){self.value(scope, self.pick('char', 'uchar'))}"

    def exact_float(self, scope, kind):
        x, y, z = (self.small_float(scope) for _ in range(3))
        return "(int)" + self.pick(f"({x} * {y} + {z})", f"(({x} - {y}) * 0.25f)", f"(fabs({x}) * -{y})",
                                   f"({x} < {y} ? {x} : {y})", f"fmax({x} * 0.5f, {z})")

    def any_float(self, scope):
        if self.chance(0.3):
            return f"as_float({self.rng.choice(FLOAT_BITS):#x}u)"
        return self.pick("{}", "{}", "fabs({})", "-{}").format(
            self.small_float(scope) if self.chance(0.3) else f"as_float(floats[{self.value(scope)} & 15])")
