"""PTX and AMDGCN text as instructions, and the order in which they can run."""

import itertools
import re
from dataclasses import dataclass, field

from tools import NVIDIA_CHIPS


@dataclass(eq=False)
class Instruction:
    text: str
    successors: list = field(default_factory=list)

    def __str__(self):
        return self.text

    @property
    def opcode(self):
        return re.sub(r"^@\S+\s+", "", self.text).split()[0]

    @property
    def parts(self):
        """The opcode's dotted parts, and the words among the operands."""
        return set(self.opcode.split(".")) | set(self.text.replace(",", " ").split())

    def matches(self, pattern):
        return re.search(pattern, self.text) is not None

    def followers(self, stopping_at=None):
        """What can run after this instruction, without passing one that matches `stopping_at`."""
        seen, pending = set(), list(self.successors)
        while pending:
            next = pending.pop()
            if next not in seen and not (stopping_at and next.matches(stopping_at)):
                seen.add(next)
                pending += next.successors
        return seen


def _statements(text, is_ptx):
    if is_ptx:
        # A label ends a statement too, and braces around inline code are only scopes.
        pieces = re.split(r";|(?<=\w:)\s", re.sub(r"//.*", "", text))
        return [" ".join(piece.lstrip(" \t\n{}").split()) for piece in pieces]
    return [" ".join(line.split()) for line in re.sub(r";.*", "", text).splitlines()]


def _instructions(name, bodies, is_ptx):
    """A function's instructions, linked, with a copy of each callee's in place of its call."""
    code, labels, branches, callee = [], [], [], None
    for statement in _statements(bodies[name], is_ptx):
        if re.fullmatch(r"[\w$.]+:", statement):
            labels.append((statement[:-1], len(code)))
        elif statement and not statement.startswith("."):
            callee = next((word for word in re.findall(r"[\w$.]+", statement) if word in bodies), callee)
            code.append(Instruction(statement))
            if re.match(r"bra|s_c?branch", code[-1].opcode):
                branches.append(len(code) - 1)
            elif re.match(r"call|s_swappc", code[-1].opcode):
                called = _instructions(callee, bodies, is_ptx)
                code[-1].successors.append(called[0])
                code += [*called, Instruction("return from the call")]
                for each in called:
                    if re.match(r"ret\b|s_setpc", each.opcode):
                        each.successors.append(code[-1])
    for this, following in itertools.pairwise(code):
        if not this.matches(r"^(bra|s_branch|ret|exit|s_endpgm|s_setpc_b64)\b") and not this.successors:
            this.successors.append(following)
    for position in branches:
        # Inline code may use one label many times: the nearest is meant.
        targets = [at for label, at in labels if label == code[position].text.split()[-1]]
        target = min(targets, key=lambda at: abs(at - position))
        code[position].successors += code[target : target + 1]
    return code


def functions(text, chip):
    """The instructions of each kernel and function, by name."""
    is_ptx = chip in NVIDIA_CHIPS
    if is_ptx:
        pattern = r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)\([^{;]*\{$(.*?)^\}"
    else:
        pattern = r"^([A-Za-z_][\w$.]*):$(.*?)^(?:\s*\.section|\.Lfunc_end)"
    bodies = dict(re.findall(pattern, text, re.S | re.M))
    return {name: _instructions(name, bodies, is_ptx) for name in bodies}
