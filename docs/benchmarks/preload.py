"""Times whole OpenFHE workloads with and without the drop-in, as CSV. It needs `openfhe`.

Each row is a process that does its workload twice.
"""

import argparse
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(__file__).parents[2] / "crates/preload/tests/openfhe_program.py"
WORKLOADS = [
    ("ckks", 2**10, 3),
    ("ckks", 2**12, 3),
    ("ckks", 2**13, 3),
    ("ckks", 2**14, 3),
    ("ckks", 2**15, 10),
    ("ckks", 2**16, 16),
    ("bfv", 2**15, 10),
]
PROCESSES = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libcyclotome_preload.so")
    parser.add_argument("devices", nargs="+")
    arguments = parser.parse_args()
    print("scheme,n,depth,threads,device,transforms,first_ms,second_ms")
    runs = range(PROCESSES), WORKLOADS, [1, os.cpu_count()], ["none", *arguments.devices]
    for _, workload, threads, device in itertools.product(*runs):
        variables = {"OMP_NUM_THREADS": str(threads)}
        if device != "none":
            variables["LD_PRELOAD"] = str(arguments.library.resolve())
            variables |= {"CYCLOTOME_PRELOAD_DEVICE": device, "CYCLOTOME_PRELOAD_MIN_N": "2"}
        command = [sys.executable, str(PROGRAM), *map(str, workload), "--repeat=2"]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        counts = re.findall(r"(\d+) (?:forward|inverse)", done.stderr)
        transforms = sum(map(int, counts)) // 2
        if done.returncode or (device != "none" and not transforms):
            sys.exit(done.stderr)
        times = re.findall(r"(\S+) ms", done.stdout)
        print(*workload, threads, device, transforms, *times, sep=",", flush=True)


if __name__ == "__main__":
    main()
