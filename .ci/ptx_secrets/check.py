"""Fails if a branch, an address or a division in the PTX of the schemes' kernels may depend on a
seed or on a word of a polynomial, or if the modular arithmetic has any branch at all. Needs nvcc,
cuobjdump and nvdisasm on PATH.

It reads the PTX for sm_75 and sm_90, and follows secrets through registers, shared memory and
predicated accesses. The modular arithmetic and the samplers' mappings are also compiled alone, and
must have no branch in PTX or in sm_90 machine code.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from arguments import Layout, layout_of, layouts
from listing import kernels
from taint import Analysis

CONTROLS = Path(__file__).with_name("controls.cu")
ARITHMETIC = Path(__file__).with_name("arithmetic.cu")
KERNELS = Path(__file__).resolve().parents[2] / "kernels"
# In these, BFV's `multiply_plain` asks a block whether the plaintext is a monomial, as SEAL does.
# Nothing else votes; see `offset_mask_of`.
PUBLIC_VOTES = {"convert", "forward_columns"}
EXPECTED_IN_CONTROLS = {
    "leak_by_branch": "decides",
    "leak_by_carry": "decides",
    "leak_by_vote": "decides",
    "leak_by_index": "address",
    "leak_by_prefetch": "address",
    "leak_through_shared_memory": "address",
    "leak_of_seed": "address",
    "leak_by_division": "division",
}
PTX_BRANCHES = {"bra", "brx", "call", "div", "rem"}
MACHINE_BRANCH = re.compile(r"\b(BRA|BRX|JMP|JMX|CALL|EXIT)\b")


def dump(option: str, fatbin: Path) -> str:
    return subprocess.check_output(["cuobjdump", option, fatbin], text=True)


def compile_to(scratch: Path, source: Path, build: Path) -> Path:
    """PTX for the oldest cards, and PTX and machine code for sm_90."""
    fatbin = scratch / f"{source.stem}.fatbin"
    targets = ["arch=compute_75,code=compute_75", "arch=compute_90,code=[compute_90,sm_90]"]
    flags = ["-fatbin", "-std=c++17", f"-I{KERNELS}", f"-I{build}"]
    subprocess.check_call(
        ["nvcc", *flags, *(f"-gencode={it}" for it in targets), source, "-o", fatbin]
    )
    return fatbin


def analyse(source: Path, fatbin: Path, known: dict[str, Layout]) -> list[tuple[str, list[str]]]:
    """Each kernel's name and findings, once for each architecture."""
    found = list(kernels(dump("-ptx", fatbin)))
    if not found:
        sys.exit(f"{fatbin} has no PTX that this script can read")
    results = []
    for kernel in found:
        layout = layout_of(kernel.parameter_bytes, source.read_text(), known)
        analysis = Analysis(kernel, layout, votes_are_public=source.stem in PUBLIC_VOTES)
        results.append((kernel.name, list(analysis.findings())))
    return results


def check_controls(fatbin: Path, known: dict[str, Layout]) -> None:
    results = analyse(CONTROLS, fatbin, known)
    for control, word in EXPECTED_IN_CONTROLS.items():
        if {word in "".join(findings) for name, findings in results if name == control} != {True}:
            sys.exit(f"the control {control} was not caught")


def check_arithmetic(fatbin: Path) -> None:
    in_ptx = {
        kernel.name
        for kernel in kernels(dump("-ptx", fatbin))
        if any(it.guard or it.name in PTX_BRANCHES for it in kernel.code)
    }
    # Each kernel ends in an exit, and a branch to itself that is never reached.
    in_machine_code = {
        code.split()[0]
        for code in dump("-sass", fatbin).split("Function : ")[1:]
        if MACHINE_BRANCH.findall(code) != ["EXIT", "BRA"]
    }
    for where, names in [("PTX", in_ptx), ("machine code", in_machine_code)]:
        branching = sorted(name for name in names if name.startswith("straight_"))
        if branching != ["straight_control"]:
            sys.exit(f"only straight_control should branch in its {where}, not {branching}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="where build.rs left args.h and the fatbins")
    build = parser.parse_args().build
    known = layouts((build / "args.h").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        check_controls(compile_to(Path(scratch), CONTROLS, build), known)
        check_arithmetic(compile_to(Path(scratch), ARITHMETIC, build))
    # The standalone transforms take no secrets.
    sources = sorted(KERNELS.glob("ops/*.cu"))
    if not sources:
        sys.exit(f"{KERNELS} has no kernels of the schemes")
    with ProcessPoolExecutor() as pool:
        jobs = [pool.submit(analyse, cu, build / f"ops-{cu.stem}.fatbin", known) for cu in sources]
    results = [it for job in jobs for it in job.result()]
    if leaks := [f"{name}: {finding}" for name, findings in results for finding in findings]:
        sys.exit("\n".join(leaks))
    print(f"No leak in {len(results)} builds of kernels, and no branch in the arithmetic")


if __name__ == "__main__":
    main()
