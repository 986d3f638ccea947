"""Counts the kernel's resources with Yosys, and holds them to the targets and the docs."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGETS = {"DSP": 1500, "LUT": 130_000, "BRAM": 100, "URAM": 160}

# What each cell takes. Memories and shift registers in LUTs count as LUTs, and so do inverters.
COSTS: dict[str, tuple[str, float]] = {
    **{f"LUT{inputs}": ("LUT", 1) for inputs in range(1, 7)},
    **dict.fromkeys(["INV", "SRL16E", "SRLC32E"], ("LUT", 1)),
    **dict.fromkeys(["RAM32M16", "RAM64M8"], ("LUT", 8)),
    **dict.fromkeys(["FDRE", "FDSE"], ("Flip-flop", 1)),
    "DSP48E2": ("DSP", 1),
    "RAMB18E2": ("BRAM", 0.5),
    "RAMB36E2": ("BRAM", 1),
    "URAM288": ("URAM", 1),
}
BESIDE_LUTS = {"CARRY4", "MUXF7", "MUXF8", "MUXF9"}


def script(report: Path) -> str:
    """Each kind of butterfly and multiplier is synthesized once, which saves minutes."""
    sources = " ".join(sorted(f"rtl/{it.name}" for it in (HERE / "rtl").iterdir()))
    read = f"read_slang {sources} sim/DSP48E2.sv --blackboxed-module DSP48E2"
    lines = []
    for words in (1, 4):
        lines += [
            f"{read} --top butterfly -G TWIDDLE_WORDS={words}",
            f"rename butterfly butterfly_{words}",
            f"design -stash {words}",
        ]
    lines += [f"{read} --blackboxed-module butterfly --top cyclotome_ntt"]
    for words in (1, 4):
        lines += [
            f"design -copy-from {words} butterfly_{words}",
            f"chtype -set butterfly_{words} t:butterfly r:TWIDDLE_WORDS={words} %i",
        ]
    lines += [
        "setparam -unset TWIDDLE_WORDS t:butterfly_*",
        "synth_xilinx -family xcup -uram -noiopad -noclkbuf -top cyclotome_ntt",
        f"tee -o {report} stat -json -top cyclotome_ntt",
    ]
    return "; ".join(lines)


def resources() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        # Yosys's own mapping to RAMs gives a warning for each of its ports.
        command = [
            "yosys",
            "-q",
            "-w",
            "Resizing cell port .*g_(block|ultra)",
            "-p",
            script(report),
        ]
        subprocess.run(command, cwd=HERE, check=True)
        cells = json.loads(report.read_text())["design"]["num_cells_by_type"]
    totals = dict.fromkeys([*TARGETS, "Flip-flop"], 0.0)
    for cell, count in cells.items():
        if cell not in BESIDE_LUTS and not cell.startswith("butterfly_"):
            resource, cost = COSTS[cell]
            totals[resource] += cost * count
    return totals


def main() -> None:
    totals = resources()
    row = "| The kernel | " + " | ".join(f"{it:,.0f}" for it in totals.values()) + " |"
    print(" | ".join(totals), row, sep="\n")
    if over := [name for name, most in TARGETS.items() if totals[name] > most]:
        sys.exit(f"past the target: {', '.join(over)}")
    docs = (HERE / "../../docs/fpga.md").read_text()
    stated = docs.split("| The kernel |")[1].replace(",", "").split("|")[: len(totals)]
    # The mapping to LUTs depends a little on the order of cells, and so on names and paths.
    slack = [0.005 if name in ("LUT", "Flip-flop") else 0 for name in totals]
    pairs = zip(stated, totals.values(), slack, strict=True)
    if any(abs(float(text) - count) > share * count for text, count, share in pairs):
        sys.exit("docs/fpga.md lacks these figures")


if __name__ == "__main__":
    main()
