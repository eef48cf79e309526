"""Seeded random functions of Python's statements, which run alike as plain Python and in a kernel."""

import random

MODULUS = 1009


class Program:
    """`text` defines `program(x, n, cells)`. `x` holds 8 integers, `n` is from 0 to 3, and `cells` is a list of two.

    It returns an integer. Variables start as Python's numbers and become traced as they meet `x` and `n`, so that each
    statement is tried in both ways. A variable is read only where every path has assigned it, unless the
    program `is_careless`.
    """

    def __init__(self, seed, is_careless=False):
        self.is_careless = is_careless
        self.random, self.names, self.budget = random.Random(seed), 0, 14
        body, _ = self.block({"a", "b"}, depth=0, in_loop=False, last="return {}")
        self.text = "\n".join(["def program(x, n, cells):", "    a, b = 1, 2", *indented(body), ""])

    def chance(self, probability):
        return self.random.random() < probability

    def new_name(self):
        self.names += 1
        return f"v{self.names}"

    def number(self, known, depth=0):
        def part():
            return self.number(known, depth + 1)

        def variable():
            return self.random.choice(sorted(known))

        leaves = [
            variable,
            variable,
            lambda: str(self.random.randrange(5)),
            lambda: f"cells[{self.random.randrange(2)}]",
        ]
        forms = [
            lambda: f"x[{part()} % 8]",
            lambda: f"x[{variable()} % 8]",
            lambda: f"({part()} {self.random.choice('+-*')} {part()}) % {MODULUS}",
            lambda: f"({part()} if {self.test(known, depth + 1)} else {part()})",
            lambda: f"({part()} % 3 {self.random.choice(['and', 'or'])} {part()})",
            lambda: f"{self.random.choice(['min', 'max'])}({part()}, {part()})",
        ]
        return self.random.choice(leaves if depth > 1 else leaves + forms)()

    def test(self, known, depth=0):
        def part():
            return self.number(known, depth + 1)

        simple = [lambda: f"({part()} + x[{self.random.randrange(8)}]) % 2", lambda: f"{part()} < {part()}"]
        forms = [
            lambda: (
                f"({self.test(known, depth + 1)} {self.random.choice(['and', 'or'])} {self.test(known, depth + 1)})"
            ),
            lambda: f"(not {self.test(known, depth + 1)})",
            lambda: f"{part()} <= {part()} != {part()}",
        ]
        return self.random.choice(simple if depth else simple * 2 + forms)()

    def block(self, known, depth, in_loop, last=None):
        """The lines, and the variables that have values after them, or None if no path gets there."""
        lines = []
        for _ in range(self.random.randint(1, 3) if depth else 5):
            more, known = self.statement(known, depth, in_loop)
            lines += more
            if known is None:
                return lines, None
        if last is None and self.chance(0.35):
            last = self.random.choice(["return {}", *["break", "continue"] * 2 * in_loop])
        if last:
            return [*lines, last.format(" + ".join([self.number(known), *sorted(known)]))], None
        return lines, known

    def statement(self, known, depth, in_loop):
        self.budget -= 1
        if depth < 3 and self.budget > 0 and self.chance(0.55):
            return self.random.choice([self.branch, self.branch, self.loop])(known, depth + 1, in_loop)
        one, other = self.random.sample(["a", "b", "c", "d"], 2)
        if one in known and self.chance(0.3):
            return [f"{one} += {self.number(known)} % 7"], known
        if self.chance(0.2):
            return [f"cells[{self.random.randrange(2)}] = {self.number(known)}"], known
        if self.chance(0.2):
            return [f"{one}, {other} = {self.number(known)}, {self.number(known)}"], known | {one, other}
        return [f"{one} = {self.number(known)}"], known | {one}

    def branch(self, known, depth, in_loop):
        lines, ends = [], []
        for keyword in ["if", "elif"][: self.random.randint(1, 2)]:
            body, end = self.block(known, depth, in_loop)
            lines += [f"{keyword} {self.test(known)}:", *indented(body)]
            ends.append(end)
        end = known
        if self.chance(0.5):
            body, end = self.block(known, depth, in_loop)
            lines += ["else:", *indented(body)]
        ends = [each for each in (*ends, end) if each is not None]
        return lines, (set.union if self.is_careless else set.intersection)(*ends) if ends else None

    def loop(self, known, depth, in_loop):
        i = self.new_name()
        ranges = ["range(n)", "range(2)", "range(n, -1, -2)", "reversed(range(1, n + 1))", "(3, n)", "T.range(2)"]
        body, end = self.block(known | {i}, depth, True)
        start = [f"{i} = 0"]
        if self.chance(0.6):
            start, head = [], f"for {i} in {self.random.choice(ranges)}:"
        elif self.chance(0.3):
            head, body = "while True:", [f"{i} += 1", f"if {i} > n:", "    break", *body]
        else:
            head = self.random.choice([f"while {i} < 2:", f"while {i} < n:", f"while {i} < 3 and {self.test(known)}:"])
            body = [f"{i} += 1", *body]
        lines = [*start, head, *indented(body)]
        if self.chance(0.3):
            lines += ["else:", *indented(self.block(known, depth, in_loop)[0])]
        return lines, end if self.is_careless and end else known


def indented(lines):
    return [f"    {line}" for line in lines]
