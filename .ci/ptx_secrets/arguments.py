"""What each byte of a kernel's argument holds, by the generated header args.h."""

import re
from enum import Enum, auto

STRUCT = re.compile(r"struct (\w+) \{(.*?)\};", re.DOTALL)
FIELD = re.compile(r"(\w+) (\*?)(\w+)(?:\[(\d+)\])?;")


class Content(Enum):
    NUMBER = auto()
    SEED = auto()
    DATA_POINTER = auto()
    TABLE_POINTER = auto()


Layout = tuple[Content, ...]


def layouts(header: str) -> dict[str, Layout]:
    """The structs have no padding."""
    known: dict[str, Layout] = {
        scalar: (Content.NUMBER,) * size for scalar, size in [("u32", 4), ("u64", 8), ("double", 8)]
    }
    for struct, body in STRUCT.findall(header):
        layout: Layout = ()
        for kind, pointer, field, length in FIELD.findall(body):
            element = known[kind]
            if pointer:
                element = (Content.DATA_POINTER if struct == "Rows" else Content.TABLE_POINTER,) * 8
            elif (struct, field) == ("SampleArgs", "key"):
                element = (Content.SEED,) * len(element)
            layout += element * int(length or 1)
        known[struct] = layout
    return known


def layout_of(size: int, source: str, known: dict[str, Layout]) -> Layout:
    """PTX gives only the size, so this takes the struct of that size which `source` names."""
    named = set(re.findall(r"KERNELS?\(\S+, (\w+)", source)) & known.keys()
    fitting = {known[name] for name in named if len(known[name]) == size}
    if len(fitting) != 1:
        raise ValueError(f"{len(fitting)} layouts among {sorted(named)} have {size} bytes")
    return fitting.pop()
