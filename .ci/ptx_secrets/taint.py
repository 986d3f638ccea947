"""Follows secrets through a kernel's registers.

Seeds are secret, and so is every loaded word unless its address comes from a table pointer alone.
A register counts as secret everywhere if any instruction may put a secret into it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from arguments import Content, Layout
from listing import Instruction, Kernel

STEADY = {
    *("abs", "add", "addc", "and", "bfe", "bfi", "brev", "clz", "cvt", "cvta", "fma", "mad"),
    *("madc", "max", "min", "mma", "mov", "mul", "neg", "not", "or", "popc", "prmt", "selp"),
    *("setp", "shf", "shl", "shr", "sub", "subc", "xor"),
}
# The assembler expands these into code with branches.
DIVISIONS = {"div", "rem"}
OTHERS = {"bar", "bra", "griddepcontrol", "ld", "ret", "st"}
# Other forms of `cp` move data, which this does not follow.
PREFETCH = "cp.async.bulk.prefetch.L2.global"


class Analysis:
    def __init__(self, kernel: Kernel, layout: Layout, *, votes_are_public: bool) -> None:
        self.kernel, self.layout, self.votes_are_public = kernel, layout, votes_are_public
        self.readers: defaultdict[str, list[Instruction]] = defaultdict(list)
        self.writers: defaultdict[str, list[Instruction]] = defaultdict(list)
        for it in kernel.code:
            if it.name not in STEADY | DIVISIONS | OTHERS and it.opcode != PREFETCH:
                raise ValueError(f"{kernel.name} has an unknown instruction: {it.text}")
            for name in it.guard + it.inputs + it.address:
                self.readers[name].append(it)
            for name in it.results:
                self.writers[name].append(it)
        self.offsets = self.argument_offsets()
        # What is neither a register nor the argument names memory: shared or local.
        memory = {name for name in self.readers if name[0] != "%" and not self.writers[name]}
        data = self.loaded(Content.DATA_POINTER) | (memory - {kernel.parameter})
        self.data = self.spread(data, lambda it: it.name not in ("ld", "setp", "bar"))
        tables = self.loaded(Content.TABLE_POINTER)
        self.tables = self.spread(tables, lambda it: it.name not in ("setp", "bar"))
        words = {name for it in kernel.code if self.loads_data(it) for name in it.results}
        self.secrets = self.spread(words | self.loaded(Content.SEED), self.passes_secret)

    def findings(self) -> Iterator[str]:
        for it in self.kernel.code:
            if it.name not in STEADY and self.is_secret(it.guard):
                yield f"a secret decides on `{it.text}`"
            if self.is_secret(it.address):
                yield f"a secret is in the address of `{it.text}`"
            if it.name in DIVISIONS and self.is_secret(it.inputs):
                yield f"a secret is in the division `{it.text}`"
        stores = [it for it in self.kernel.code if it.name == "st"]
        # Either would mean that the analysis has lost track, and that its silence means nothing.
        if not any(self.is_secret(it.inputs) for it in stores):
            raise ValueError(f"{self.kernel.name} stores no secret")
        if any(self.data.isdisjoint(it.address) for it in stores):
            raise ValueError(f"{self.kernel.name} writes to what is taken for a table")

    def is_secret(self, names: list[str]) -> bool:
        return not self.secrets.isdisjoint(names)

    def passes_secret(self, it: Instruction) -> bool:
        return not (self.votes_are_public and it.opcode.startswith("bar.red"))

    def loads_data(self, it: Instruction) -> bool:
        if it.name != "ld":
            return False
        is_public = any(name in self.offsets or name in self.tables for name in it.address)
        return not is_public or not self.data.isdisjoint(it.address)

    def spread(self, start: set[str], passes: Callable[[Instruction], bool]) -> set[str]:
        reached, pending = set(start), list(start)
        while pending:
            name = pending.pop()
            for it in self.readers[name]:
                if passes(it):
                    pending += set(it.results) - reached
                    reached.update(it.results)
        return reached

    def loaded(self, content: Content) -> set[str]:
        """The registers into which such a field of the argument may be loaded."""
        registers = set()
        for base, offsets in self.offsets.items():
            for it in (it for it in self.readers[base] if it.name == "ld"):
                width = int(it.opcode.split(".")[-1][1:]) // 8
                for index, register in enumerate(it.results):
                    starts = (offset + it.constant + index * width for offset in offsets)
                    if any(content in self.layout[at : at + width] for at in starts):
                        registers.add(register)
        return registers

    def argument_offsets(self) -> dict[str, set[int]]:
        """Where registers may point in the argument. An array stands for its first element."""
        offsets, pending = {self.kernel.parameter: {0}}, [self.kernel.parameter]
        while pending:
            base = pending.pop()
            for it in (it for it in self.readers[base] if it.name != "ld"):
                others = [each for name in it.inputs if name != base for each in self.writers[name]]
                indexes = it.name == "add" and all(each.name in ("mul", "shl") for each in others)
                if not indexes and it.name not in ("mov", "cvta", "selp"):
                    raise ValueError(f"{self.kernel.name} hides a field behind `{it.text}`")
                moved = {offset + it.constant for offset in offsets[base]}
                known = offsets.setdefault(it.results[0], set())
                if new := {at for at in moved if abs(at) <= len(self.layout)} - known:
                    known |= new
                    pending.append(it.results[0])
        return offsets
