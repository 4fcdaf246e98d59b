"""The half-adder circuit, gate by gate: its output is true when two or more lines are.

A chain of half adders keeps the lines' running parity. The second true line meets a true
parity and so carries, and the carries are ORed together.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

GateKind = Literal["xor", "and", "or"]
_OPERATIONS = {"xor": operator.xor, "and": operator.and_, "or": operator.or_}


@dataclass(frozen=True)
class Gate:
    """A gate, with the names of its nets."""

    kind: GateKind
    left: str
    right: str
    output: str


@dataclass(frozen=True)
class Netlist:
    """Gates in the order that signals pass through them. The last one gives the output."""

    lines: tuple[str, ...]
    gates: tuple[Gate, ...]

    def nets(self, levels: Sequence[bool]) -> dict[str, bool]:
        """The level of every net, for the given level of each line."""
        nets = dict(zip(self.lines, levels, strict=True))
        for gate in self.gates:
            nets[gate.output] = _OPERATIONS[gate.kind](nets[gate.left], nets[gate.right])
        return nets

    def output(self, levels: Sequence[bool]) -> bool:
        """Whether two or more lines are true."""
        return bool(self.gates) and self.nets(levels)[self.gates[-1].output]


def half_adder_chain(lines: Sequence[str]) -> Netlist:
    """The circuit over the named lines."""
    gates = []
    parity, any_carry = lines[0], ""
    for stage, line in enumerate(lines[1:], 1):
        if stage < len(lines) - 1:
            gates.append(Gate("xor", parity, line, f"sum{stage}"))
        gates.append(Gate("and", parity, line, f"carry{stage}"))
        if any_carry:
            gates.append(Gate("or", any_carry, f"carry{stage}", f"any{stage}"))
        parity, any_carry = f"sum{stage}", gates[-1].output
    return Netlist(tuple(lines), tuple(gates))
