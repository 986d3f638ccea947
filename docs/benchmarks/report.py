"""Draws the chart and fills the tables of the docs from the CSV files beside it.

With --check it writes nothing, and fails if a table is out of date.
"""

import argparse
import csv
import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from floors import floor, transform_floor

FOLDER = Path(__file__).parent
DEGREES = [4096, 8192, 16384, 32768]
MODES = {"latency": "One call", "throughput": "Per ciphertext in a batch"}
Times = dict[str, float]


def read(name: str) -> list[dict[str, str]]:
    with (FOLDER / name).open(newline="") as file:
        return list(csv.DictReader(file))


def times(name: str) -> Times:
    found = {}
    for number, row in enumerate(read(name), start=1):
        case, time = row.get("case"), row.get("microseconds") or ""
        if not case or not re.fullmatch(r"[0-9]+(\.[0-9]+)?", time):
            sys.exit(f"{name}, row {number}: expected `case` and `microseconds`, found {row}")
        found[case] = float(time)
    return found


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def headline(ours: Times, peers: Times) -> str:
    def row(n: int) -> list[str]:
        cases = [f"bfv/{n}/multiply_relin/{mode}" for mode in MODES]
        return [str(n)] + [figure(source[case]) for case in cases for source in (ours, peers)]

    header = ["n"] + [cell for title in MODES.values() for cell in (title, "Best peer")]
    return table(header, [row(n) for n in DEGREES])


def peer_names() -> dict[str, str]:
    return {row["case"]: row["peer"] for row in read("peers.csv")}


def is_transform(case: str) -> bool:
    return case.startswith("ntt/")


def comparison(ours: Times, peers: Times) -> str:
    names = peer_names()
    marks = {it["case"]: "" if it["method"] == "batch" else "\\*" for it in read("peers.csv")}

    def cells(case: str, least: float | None) -> list[str]:
        peer = f"{figure(peers[case])} {names[case][0]}{marks[case]}"
        return [figure(ours[case]), peer, f"{ours[case] / least:.1f}" if least else ""]

    def row(subject: str) -> list[str]:
        least = floor(subject)
        by_mode = [cell for mode in MODES for cell in cells(f"{subject}/{mode}", least)]
        return [f"`{subject}`", figure(least) if least else "", *by_mode]

    subjects = dict.fromkeys(case.rsplit("/", 1)[0] for case in peers if not is_transform(case))
    by_mode = [cell for title in ("One call", "In a batch") for cell in (title, "Peer", "÷ floor")]
    return table(["Case", "Floor", *by_mode], [row(subject) for subject in subjects])


def integers(ours: Times, _: Times) -> str:
    rows = times("h100-integer.csv").items()
    return table(
        ["Case", "Integers", "Default"],
        [[f"`{case}`", figure(time), figure(ours[case])] for case, time in rows],
    )


def trees(ours: Times, _: Times) -> str:
    sources = [ours, times("cpu-16-threads.csv"), times("cpu-1-thread.csv")]
    rows = [[f"`{case}`", *(figure(it[case] / 1000) for it in sources)] for case in sources[-1]]
    return table(["Case, in ms", "H100", "16 CPU threads", "1 CPU thread"], rows)


def mixes(ours: Times, _: Times) -> str:
    return in_milliseconds(ours, "/thesis_mix/")


def in_milliseconds(ours: Times, part: str) -> str:
    rows = [[f"`{it}`", figure(ours[it] / 1000)] for it in ours if part in it]
    return table(["Case, in ms", "H100"], rows)


def bootstraps(ours: Times, _: Times) -> str:
    return in_milliseconds(ours, "/bootstrap")


def networks(ours: Times, _: Times) -> str:
    return in_milliseconds(ours, "network/")


def thresholds(ours: Times, _: Times) -> str:
    return in_milliseconds(ours, "threshold/")


def stages(_ours: Times, _peers: Times) -> str:
    def row(it: dict[str, str]) -> list[str]:
        amounts = [float(it[name]) / 1000 for name in ("microseconds", "megabytes")]
        return [it["stage"], it["kernels"], *map(figure, amounts)]

    return table(["Stage", "Kernels", "ms", "GB moved"], [row(it) for it in read("stages.csv")])


def transforms(ours: Times, peers: Times) -> str:
    names = peer_names()
    if absent := [case for case in peers if is_transform(case) and case not in ours]:
        sys.exit(f"h100.csv lacks {absent[0]}")

    def row(case: str) -> list[str]:
        time, least, peer = ours[case], transform_floor(case), peers.get(case)
        against = [f"{figure(peer)} {names[case]}", f"{peer / time:.2f}"] if peer else ["", ""]
        if "50bit" in case and (wider := case.replace("50bit", "60bit")) in peers:
            against = [f"({figure(peers[wider])} {names[wider]})", ""]
        return [f"`{case}`", figure(time), *against, figure(least) if least else ""]

    header = ["Case", "Cyclotome", "Best peer", "Speed-up", "Floor"]
    return table(header, [row(case) for case in ours if is_transform(case)])


def offloaded_transforms(_ours: Times, _peers: Times) -> str:
    found = times("offload.csv")
    columns = {
        "SEAL, forward": "forward/{}/seal",
        "Offloaded": "forward/{}/offloaded",
        "Each of a batch of 16": "forward_batch/{}/offloaded",
        "SEAL, inverse": "inverse/{}/seal",
        "Offloaded, inverse": "inverse/{}/offloaded",
    }
    sizes = [f"2^{bits}" for bits in range(10, 19)]
    rows = [[n, *(figure(found[case.format(n)]) for case in columns.values())] for n in sizes]
    return table(["n", *columns], rows)


def offloaded_operations(_ours: Times, _peers: Times) -> str:
    found, operations = times("offload.csv"), ["add", "rotate", "multiply_relinearize"]
    sets = ["/".join(it.split("/")[1:3]) for it in found if re.fullmatch("add/.*/seal", it)]

    def cell(case: str) -> str:
        return f"{figure(found[f'{case}/offloaded'])} ({figure(found[f'{case}/seal'])})"

    rows = [[f"`{it}`", *(cell(f"{name}/{it}") for name in operations)] for it in sets]
    return table(["Scheme and n", *(f"`{name}`" for name in operations)], rows)


def preloaded(_ours: Times, _peers: Times) -> str:
    settings: dict[tuple[str, ...], list[dict[str, str]]] = {}
    for run in read("preload.csv"):
        settings.setdefault(tuple(run.values())[:4], []).append(run)

    def cell(runs: list[dict[str, str]], device: str) -> str:
        first, second = (
            figure(statistics.median(float(it[column]) for it in runs if it["device"] == device))
            for column in ("first_ms", "second_ms")
        )
        return f"{second} ({first})"

    rows = [
        [f"`{scheme} {n} {depth}`", runs[-1]["transforms"], threads]
        + [cell(runs, device) for device in ("none", "cpu", "cuda")]
        for (scheme, n, depth, threads), runs in settings.items()
    ]
    header = ["Scheme, n and depth", "Transforms", "Threads", "OpenFHE alone", "`cpu`", "`cuda`"]
    return table(header, rows)


def step_seconds(ours: Times, degree: str) -> float:
    """The GPU's time for one step of the load example, in a batch."""
    operations = ["rotate", "multiply_relin", "add"]
    return sum(ours[f"bfv/{degree}/{it}/throughput"] for it in operations) / 1e6


def workers(ours: Times, _: Times) -> str:
    def row(run: dict[str, str]) -> list[str]:
        rate = float(run["jobs_per_second"])
        busy = rate * int(run["products"]) * step_seconds(ours, run["degree"])
        setting = [run[it] for it in ("degree", "products", "workers", "tenants")]
        cores = " / ".join(run[f"{it}_cores"] for it in ("server", "worker", "client"))
        return [
            *setting,
            figure(rate),
            f"{rate * int(run['bytes']) / 1e6:.0f}",
            f"{busy:.1%}",
            cores,
        ]

    header = ["n", "Steps", "Workers", "Tenants", "Jobs a second", "MB a second", "GPU busy"]
    header.append("Cores: server / workers / clients")
    return table(header, [row(run) for run in read("workers.csv")])


def fleets(ours: Times, _: Times) -> str:
    # The queue's rate for one tenant: light jobs, and more workers than they need.
    light = [it for it in read("workers.csv") if list(it.values())[:4] == ["16384", "1", "3", "1"]]
    rate = float(light[0]["jobs_per_second"])

    def row(gpus: int) -> list[str]:
        needs = [1000 * gpus / rate, gpus / rate / step_seconds(ours, "16384")]
        return [str(gpus), *(f"{float(f'{it:.2g}'):,g}" for it in needs)]

    return table(["GPUs", "ms on a GPU for each job", "Steps"], [row(it) for it in (1, 8, 100)])


def variants(ours: Times, group: str) -> str:
    """For the cases `GROUP/VARIANT/SIZE`: a row for each size, with its least time in bold."""
    sizes: dict[str, Times] = {}
    for case, time in ours.items():
        if case.startswith(f"{group}/"):
            variant, size = case.removeprefix(f"{group}/").split("/", 1)
            sizes.setdefault(size, {})[variant] = time
    if not sizes:
        sys.exit(f"no case starts with {group}/")
    columns = list(dict.fromkeys(variant for found in sizes.values() for variant in found))

    def cell(found: Times, variant: str) -> str:
        if variant not in found:
            return ""
        is_best = len(found) > 1 and found[variant] == min(found.values())
        return f"**{figure(found[variant])}**" if is_best else figure(found[variant])

    rows = [[f"`{size}`", *(cell(found, it) for it in columns)] for size, found in sizes.items()]
    return table(["Size", *columns], rows)


def cases(ours: Times, pattern: str) -> str:
    chosen = [
        [f"`{case}`", figure(time)] for case, time in ours.items() if re.search(pattern, case)
    ]
    if not chosen:
        sys.exit(f"no case matches {pattern}")
    return table(["Case", "µs"], chosen)


def filled(page: str, ours: Times, peers: Times) -> str:
    """Fills each `<!-- table: NAME -->`.

    A name is a function above, a group such as `ntt-compare/tables`, or a pattern of cases.
    """

    def replacement(match: re.Match[str]) -> str:
        if re.fullmatch(r"ntt-compare/[a-z]+", match[2]):
            return match[1] + variants(ours, match[2])
        functions: list[Callable[[Times, Times], str]]
        functions = [headline, comparison, integers, trees, mixes, transforms]
        functions += [
            offloaded_transforms,
            offloaded_operations,
            preloaded,
            workers,
            fleets,
            bootstraps,
            networks,
            thresholds,
            stages,
        ]
        special = {it.__name__: it for it in functions}.get(match[2])
        return match[1] + (special(ours, peers) if special else cases(ours, match[2]))

    return re.sub(r"(<!-- table: (\S+) -->\n)(?:\|.*\n)*", replacement, page)


def draw(ours: Times, peers: Times) -> None:
    import matplotlib

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cyclotome"})
    from matplotlib.figure import Figure

    chart = Figure(figsize=(10, 3.8), layout="constrained")
    chart.suptitle("BFV multiplication with relinearization on an H100 (lower is better)")
    for axes, (mode, title) in zip(chart.subplots(1, 2, sharey=True), MODES.items(), strict=True):
        subjects = [f"bfv/{n}/multiply_relin" for n in DEGREES]
        series = {
            "Best GPU peer": ("#b0b0b0", [peers[f"{it}/{mode}"] for it in subjects]),
            "Cyclotome": ("#1f6fb2", [ours[f"{it}/{mode}"] for it in subjects]),
            "Arithmetic floor": ("#e8a33d", [floor(it) or 0 for it in subjects]),
        }
        for index, (label, (colour, values)) in enumerate(series.items()):
            places = [place + 0.29 * (index - 1) for place in range(len(DEGREES))]
            bars = axes.bar(places, values, 0.27, color=colour, label=label)
            axes.bar_label(bars, [figure(value) for value in values], fontsize=8)
        axes.set(title=title, yscale="log", ylim=(0.5, 2500), xlabel="n", ylabel="µs")
        axes.set_xticks(range(len(DEGREES)), [str(n) for n in DEGREES])
        axes.label_outer()
    chart.axes[1].legend(loc="upper left", frameon=False)
    chart.savefig(FOLDER / "h100.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    checks = parser.parse_args().check
    ours, peers = times("h100.csv"), times("peers.csv")
    for path in [*FOLDER.parent.glob("*.md"), FOLDER.parent.parent / "README.md"]:
        page = filled(path.read_text(), ours, peers)
        if not checks:
            path.write_text(page)
        elif page != path.read_text():
            sys.exit(f"{path.name} differs from the CSV files: run docs/benchmarks/report.py")
    if not checks:
        draw(ours, peers)


if __name__ == "__main__":
    main()
