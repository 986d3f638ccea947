"""Reads PTX into instructions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

ENTRY = re.compile(r"(\w+)\(\s*\.param [^\[]*? (\w+)\[(\d+)\]\s*\)[^{]*\{(.*)", re.DOTALL)
# A brace of a scope, a label, or a statement.
TOKEN = re.compile(r"\s*(?:([{}])|([$\w]+:(?!:))|([^;]+);)")
STATEMENT = re.compile(r"(?:@!?(\S+)\s+)?(\S+)\s*(.*)", re.DOTALL)
OPERAND = re.compile(r"\{[^}]*\}|[^,\s][^,]*")
NAME = re.compile(r"(?<![\w.])[%$A-Za-z_][\w$.]*")
WITHOUT_RESULT = ("st.", "cp.", "bra", "bar.sync", "bar.warp", "ret", "griddepcontrol")
CARRY_READERS = ("addc", "subc", "madc")


@dataclass(frozen=True)
class Instruction:
    text: str
    opcode: str
    guard: list[str]
    results: list[str]
    # The names that it reads, apart from those of its guard and its address.
    inputs: list[str]
    address: list[str]
    # The constant in its address, or else its last operand if that is a number.
    constant: int

    @property
    def name(self) -> str:
        return self.opcode.split(".")[0]


@dataclass(frozen=True)
class Kernel:
    name: str
    parameter: str
    parameter_bytes: int
    code: list[Instruction]


def kernels(listing: str) -> Iterator[Kernel]:
    for module in re.sub(r"//.*", "", listing).split("Fatbin ")[1:]:
        for entry in module.split(".entry ")[1:]:
            parts = ENTRY.match(entry)
            if not parts:
                raise ValueError(f"{entry.split('(')[0]} does not take one struct")
            yield Kernel(parts[1], parts[2], int(parts[3]), list(instructions(parts[4])))


def statements(body: str) -> Iterator[str]:
    """Labels too. Each register that an inner scope declares gets a name of its own."""
    scopes: list[dict[str, str]] = [{}]
    numbers = count()
    for brace, label, statement in TOKEN.findall(body):
        if label:
            yield label
        elif brace == "{":
            scopes.append(dict(scopes[-1]))
        elif brace == "}":
            scopes.pop()
            if not scopes:
                return
        elif statement.startswith(".reg") and len(scopes) > 1:
            scopes[-1] |= {name: f"{name}_{next(numbers)}" for name in NAME.findall(statement)}
        elif statement and not statement.startswith("."):
            yield NAME.sub(lambda name: scopes[-1].get(name[0], name[0]), statement)
    raise ValueError("a kernel does not end")


def instructions(body: str) -> Iterator[Instruction]:
    """The carry flag becomes a register, a new one for each instruction that sets it.

    nvcc starts several variables by copying one that it has just set to a constant. Such a copy
    has no input, whatever its source may hold later.
    """
    carry = ""
    constants: set[str] = set()
    for index, text in enumerate(statements(body)):
        if text.endswith(":"):
            constants.clear()
            continue
        guard, opcode, rest = STATEMENT.findall(text)[0]
        operands = OPERAND.findall(rest)
        results = [] if opcode.startswith(WITHOUT_RESULT) else NAME.findall(operands.pop(0))
        address = "".join(it for it in operands if it.startswith("["))
        inputs = NAME.findall(" ".join(it for it in operands if not it.startswith("[")))
        constant = re.search(r"\+(-?\d+)]", address) if address else re.search(r" (-?\d+)$", rest)
        if opcode.startswith(CARRY_READERS):
            inputs.append(carry)
        if ".cc" in opcode:
            carry = f"carry {index}"
            results.append(carry)
        if opcode.startswith("mov") and not guard and constants.issuperset(inputs):
            inputs = []
            constants.update(results)
        else:
            constants.difference_update(results)
        yield Instruction(
            text=" ".join(text.split()),
            opcode=opcode,
            guard=NAME.findall(guard),
            results=results,
            inputs=inputs,
            address=NAME.findall(address),
            constant=int(constant[1]) if constant else 0,
        )
