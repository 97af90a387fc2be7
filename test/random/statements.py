"""Random statements. Every loop is bounded, and a barrier appears only where a whole group arrives together."""

from expressions import BITS, Expressions, optional, unsigned

MOST_TRIPS = 12


def indented(text):
    return "".join("  " + line for line in text.splitlines(keepends=True))


class Statements(Expressions):
    def __init__(self, rng, features):
        super().__init__(rng, features)
        self.budget = 0
        self.names = 0
        self.declarations = []
        self.vectors = []  # (name, element type, width)
        self.shareable = []  # names of arrays with a part for each item of a group
        self.simple = [self.assignment] * 6
        self.compound = [form for name, form in [
            ("branches", self.branch), ("branches", self.branch), ("loops", self.loop), ("loops", self.loop),
            ("switch", self.switch), ("goto", self.skip), ("goto", self.tangle), ("barriers", self.exchange),
            ("barriers", self.exchange)] if name in features]

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def variable(self, prefix):
        name = self.name(prefix)
        self.declarations.append(f"int {name} = 0;\n")
        return name

    def statement(self, scope):
        self.budget -= 1
        nesting = len(scope.counters) + len(scope.exits)
        if self.compound and self.budget > 0 and self.chance(0.4 if nesting < 7 else 0.1):
            return self.rng.choice(self.compound)(scope)
        if scope.exits and "exits" in self.features and self.chance(0.2):
            return self.leave(scope)
        return self.rng.choice(self.simple)(scope)

    def statements(self, scope, most=3):
        return "".join(optional(self.statement(scope)) for _ in range(self.rng.randint(1, most)))

    def block(self, scope, most=3):
        return "{\n" + indented(self.statements(scope, most)) + "}\n"

    def assignment(self, scope):
        if scope.convergent and "barriers" in self.features and self.chance(0.1):
            return f"u = u * 5 + {self.value(scope.but(only_uniform=True))};\n"
        target, kind = self.place(scope, writing=True)
        operator = self.pick("=", "^=", "+=" if kind in ("uint", "ulong") else "^=")
        return f"{target} {operator} {self.value(scope.but(only_uniform=self.chance(0.08)), kind)};\n"

    def diverge(self, scope, odds_against=0.3):
        """A scope for a condition, and one for the code that depends on it."""
        same = self.chance(odds_against)
        return scope.but(only_uniform=same), scope.but(convergent=scope.convergent and same)

    def branch(self, scope):
        test, inner = self.diverge(scope)
        text = f"if ({self.condition(test)}) {self.block(inner)}"
        return text + optional("else " + self.block(inner)) if self.chance(0.4) else text

    def leave(self, scope):
        statement, together = self.rng.choice(scope.exits)
        if together and not scope.convergent:
            return self.assignment(scope)
        test = scope.but(only_uniform=together or self.chance(0.2))
        rarely = f" && {self.condition(test)}" if statement == "return" else ""
        return f"if ({self.condition(test)}{rarely}) {statement};\n"

    def with_exits(self, scope, *statements):
        together = scope.convergent and "barriers" in self.features
        kept = tuple(exit for exit in scope.exits if exit[0] not in statements)
        return scope.but(exits=kept + tuple((statement, together) for statement in statements))

    def loop(self, scope):
        if len(scope.counters) > 2:
            return self.assignment(scope)
        test, inner = self.diverge(scope, 0.6)
        i, bound = self.variable("i"), self.pick(2, 3, 4, 4) if scope.counters else self.rng.randint(2, MOST_TRIPS)
        trips = self.pick(str(bound), f"(int)({self.value(test.but(depth=1))} % {bound + 1}u)")
        if self.chance(0.5):
            source = self.pick("u", "seed", "(seed >> 8)") if test.only_uniform else "id"
            trips = f"(int)({source} % {bound + 1}u)"
        body = self.with_exits(inner, "break", "continue").but(
            counters=scope.counters + ((i, bound, inner.convergent),))
        return self.pick("for ({i} = 0; {i} < {n}; {i}++) {body}", "for ({i} = 0; {i} < {n}; {i}++) {body}",
                         "for ({i} = {n} - 1; {i} >= 0; {i}--) {body}", "for ({i} = 0; {i} < {n}; {i} += 2) {body}",
                         "{i} = 0;\ndo {body}while (++{i} < {n});\n").format(i=i, n=trips, body=self.block(body))

    def switch(self, scope):
        test, inner = self.diverge(scope.but(convergent=False))
        inner = self.with_exits(inner, "break")
        labels = [f"case {n}" for n in self.rng.sample(range(8), self.rng.randint(2, 5))] + ["default"]
        self.rng.shuffle(labels)
        endings = [""] + ["break;\n"] * 3
        cases = "".join(optional(f"{label}:;\n" + indented(self.statements(inner, 1) + self.pick(*endings)))
                        for label in labels)
        return f"switch ({self.value(test)} & 7) {{\n{cases}}}\n"

    def skip(self, scope):
        label = self.name("done")
        inner = self.with_exits(scope.but(convergent=False), f"goto {label}")
        return f"{self.statements(inner)}{self.leave(inner)}{self.statements(inner, 2)}{label}:;\n"

    def tangle(self, scope):
        """Labelled blocks that jump among themselves, which usually makes a loop with several entries."""
        inner, fuel = scope.but(convergent=False), self.variable("fuel")
        labels = [self.name("part") for _ in range(self.rng.randint(2, 4))]
        text = f"{fuel} = {self.rng.randint(2, 5)};\nif ({self.condition(inner)}) goto {self.pick(*labels[1:])};\n"
        for label in labels:
            jump = f"if ({self.condition(self.diverge(inner)[0])} && {fuel}-- > 0) goto {self.pick(*labels)};\n"
            text += f"{label}:;\n{indented(self.statements(inner, 1))}{optional(jump)}"
        return text

    def exchange(self, scope):
        """Between two barriers, the items read each other's parts of an array."""
        arrays = [name for name in self.shareable if name not in scope.shared]
        if not scope.convergent or not arrays:
            return self.assignment(scope)
        array = self.rng.choice(arrays)
        fence = "CLK_LOCAL_MEM_FENCE" if array.startswith("tile") else "CLK_GLOBAL_MEM_FENCE"
        inner = scope.but(shared=scope.shared | {array}, exits=())
        text, kind = self.element_of(array, scope, True)
        write = optional(f"{text} ^= {self.value(scope, kind)};\n")
        read = optional(f"sum += (uint){self.element_of(array, inner, False)[0]};\n")
        return f"{write}barrier({fence});\n{read}{self.statements(inner, 2)}barrier({fence});\n"

    def element_of(self, array, scope, writing):
        raise NotImplementedError

    def vector_value(self, scope, kind, width):
        name, own_kind, own_width = self.rng.choice(self.vectors)
        if self.chance(0.25):
            return f"({kind}{width})({self.value(scope.but(depth=1), kind)})"
        if self.chance(0.3) and width < 8:
            return f"({kind}{width})({', '.join(self.leaf(scope.but(depth=0), kind) for _ in range(width))})"
        if BITS[kind] * width == BITS[own_kind] * own_width and 3 not in (width, own_width):
            return f"as_{kind}{width}({name})"
        lanes = "".join(f"{self.rng.randrange(own_width):x}" for _ in range(width))
        return f"convert_{kind}{width}({name}.s{lanes})"

    def vector_assignment(self, scope):
        name, kind, width = self.rng.choice(self.vectors)
        x, y = self.vector_value(scope, kind, width), self.vector_value(scope, kind, width)
        plain = f"{unsigned(kind)}{width}"
        forms = [f"as_{kind}{width}(as_{plain}({name}) {self.pick(*'+-*')} as_{plain}({x}))", f"{name} ^ {x}",
                 f"({name} >> {x}) ^ {y}", f"{name} < {x} ? {y} : ~{name}", f"max({name}, {x}) ^ {y}"]
        if width != 3:
            forms.append(f"shuffle({name}, as_{plain}({x})) ^ {y}")
        return f"{name} = {self.rng.choice(forms)};\n"
