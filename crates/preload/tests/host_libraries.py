"""Runs real OpenFHE and SEAL with and without the library. `.ci/preload-checks` calls this.

Its Python needs `openfhe`. Further arguments go to unittest, such as the name of one test.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent
REPORT = re.compile(
    r"cyclotome-preload: (\d+) forward and (\d+) inverse transforms on (.+), "
    r"with (\d+) plans; (\d+) left to the host library(?: \((.+)\))?"
)
Command = list[str | Path]


@dataclass
class Report:
    forward: int
    inverse: int
    plans: int
    left: int
    reason: str | None = None


def run(command: Command, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"} | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=1800)


def preloaded(command: Command, **settings: str) -> subprocess.CompletedProcess[str]:
    settings = {"device": OPTIONS.device, "min_n": "2", "quiet": ""} | settings
    variables = {f"CYCLOTOME_PRELOAD_{name.upper()}": value for name, value in settings.items()}
    return run(command, LD_PRELOAD=str(OPTIONS.library.resolve()), **variables)


def openfhe(*arguments: object) -> Command:
    return [sys.executable, FOLDER / "openfhe_program.py", *map(str, arguments)]


class Case(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def output(self, done: subprocess.CompletedProcess[str]) -> str:
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def reports(self, done: subprocess.CompletedProcess[str]) -> list[Report]:
        """One for each process."""
        self.output(done)
        found = []
        for line in done.stderr.splitlines():
            match = REPORT.fullmatch(line)
            assert match and OPTIONS.device in match[3], done.stderr
            forward, inverse, plans, left = (int(match[it]) for it in (1, 2, 4, 5))
            found.append(Report(forward, inverse, plans, left, match[6]))
        return found

    def compare(self, command: Command, **settings: str) -> Report:
        """The program must print the same with the library as without."""
        done = preloaded(command, **settings)
        self.assertEqual(self.output(done), self.output(run(command)))
        (report,) = self.reports(done)
        return report

    def assert_stops(self, done: subprocess.CompletedProcess[str], cause: str) -> None:
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertRegex(done.stderr, f"^cyclotome-preload: .*{cause}")


class OpenFhe(Case):
    def check(self, scheme: str, n: int, depth: int) -> None:
        """Keys made under the library must work without it, and give the same bytes."""
        (keys,) = self.reports(preloaded(openfhe(scheme, n, depth, "--save", self.folder)))
        self.assertGreater(keys.forward, 0)
        self.assertEqual(keys.left, 0)
        evaluate = openfhe(scheme, n, depth, "--load", self.folder)
        report = self.compare(evaluate)
        self.assertGreater(min(report.forward, report.inverse), report.plans)
        # BFV's decryption may round a zero up to the modulus, and then transform it.
        self.assertIn((report.left, report.reason), [(0, None), (1, "a word is out of range")])
        calls = report.forward + report.inverse + report.left
        self.assertEqual(self.compare(evaluate, min_n=str(n + 1)), Report(0, 0, 0, calls))
        print(f"{scheme}, n = {n}, on {OPTIONS.device}: {keys}, then {report}")

    def test_small(self) -> None:
        self.check("bfv", 1024, 1)

    def test_sizes_that_an_fpga_lacks_stay_with_openfhe(self) -> None:
        if not OPTIONS.device.startswith("fpga"):
            self.skipTest("other devices take every size")
        [report] = self.reports(preloaded(openfhe("bfv", 512, 1)))
        self.assertEqual((report.forward, report.inverse, report.plans), (0, 0, 0))
        self.assertGreater(report.left, 0)
        self.assertIn("an FPGA takes n from 2^10", report.reason or "")

    def test_bfv(self) -> None:
        self.check("bfv", 16384, 4)

    def test_bgv(self) -> None:
        self.check("bgv", 8192, 3)

    def test_ckks(self) -> None:
        self.check("ckks", 32768, 6)

    def test_bad_settings_are_named(self) -> None:
        command = openfhe("bfv", 1024, 1)
        self.assert_stops(preloaded(command, device="gpu"), "CYCLOTOME_PRELOAD_DEVICE is `gpu`")
        self.assert_stops(preloaded(command, device="cuda:99"), "DEVICE is `cuda:99`: .")
        self.assert_stops(preloaded(command, min_n="2^12"), r"CYCLOTOME_PRELOAD_MIN_N is `2\^12`")

    def test_the_defaults_use_the_cpu(self) -> None:
        done = preloaded(openfhe("ckks", 8192, 1), device="", min_n="")
        self.output(done)
        self.assertRegex(done.stderr, r": [1-9]\d* forward .* on cpu, .*; 0 left")


class Seal(Case):
    def scenario(self, name: str, **settings: str) -> Report:
        return self.compare([OPTIONS.seal_program.resolve(), name], **settings)

    def test_keys_and_ciphertexts_of_every_scheme_keep_their_bytes(self) -> None:
        report = self.scenario("circuits")
        self.assertGreater(min(report.forward, report.inverse), report.plans)
        self.assertEqual(report.left, 0)
        print(f"SEAL on {OPTIONS.device}: {report}")

    def test_the_largest_lazy_words_at_every_size(self) -> None:
        self.assertEqual(self.scenario("extremes"), Report(48, 48, 24, 0))

    def test_small_sizes_stay_with_seal(self) -> None:
        self.assertEqual(self.scenario("extremes", min_n="4096"), Report(36, 36, 18, 24))

    def test_words_out_of_range_stay_with_seal(self) -> None:
        report = self.scenario("out_of_range")
        self.assertEqual(report, Report(0, 0, 1, 2, "a word is out of range"))

    def test_other_rounding_modes_stay_with_seal(self) -> None:
        reason = "a thread's rounding mode is not FE_TONEAREST"
        self.assertEqual(self.scenario("rounding"), Report(1, 0, 1, 3, reason))

    def test_threads_share_plans(self) -> None:
        self.assertEqual(self.scenario("threads"), Report(800, 800, 4, 0))

    def test_no_copy_of_the_words_stays_in_host_memory(self) -> None:
        for device in (OPTIONS.device, f"checked:{OPTIONS.device}"):
            self.assertEqual(self.scenario("leftovers", device=device), Report(1, 1, 1, 0))

    def test_forks_and_an_exit_while_threads_transform(self) -> None:
        done = preloaded([OPTIONS.seal_program.resolve(), "forks"], device="cpu")
        self.output(done)
        child = "1 forward and 1 inverse transforms on cpu, with 1 plans; 0 left"
        self.assertEqual(done.stderr.count(f": {child}"), 20)

    def test_a_child_leaves_its_parents_driver_alone(self) -> None:
        device = "checked:cpu" if OPTIONS.device == "cpu" else OPTIONS.device
        done = preloaded([OPTIONS.seal_program.resolve(), "forks"], device=device)
        self.output(done)
        child = "2 left to the host library (the device does not survive fork)"
        self.assertEqual(done.stderr.count(f"; {child}"), 20)


class Impostors(Case):
    def impostor(self, soname: str | None, call: str, *flags: str) -> Command:
        """Without a soname, it is linked statically."""
        compiler: Command = ["c++", "-std=c++17", FOLDER / "impostor.cpp", "-DSTRIDE=1", "-w"]
        library, program = self.folder / (soname or "static.o"), self.folder / "program"
        kind = ["-shared", "-fPIC", f"-Wl,-soname,{soname}"] if soname else ["-c"]
        self.output(run([*compiler, *kind, *flags, "-o", library]))
        search = f"-Wl,-rpath,{self.folder}"
        self.output(run([*compiler, "-DPROGRAM", library, search, "-o", program]))
        return [program, call]

    def test_unknown_versions_are_refused(self) -> None:
        core, other_layout = "libOPENFHEcore.so.1", "layout of this .* is unknown: "
        for arguments, cause in [
            (("libOPENFHEcore.so.2", "forward"), "a version of OpenFHE whose layout is unknown"),
            (("libseal.so.3.7", "seal"), "a version of SEAL whose layout is unknown"),
            (("libseal.so.4.1", "seal"), other_layout + "its NTTTables"),
            ((core, "forward", "-DHIDES_ACCESSORS"), other_layout + "it lacks .*GetModulus"),
            ((core, "forward", "-DSTRIDE=2"), other_layout + "a vector is no array"),
            ((core, "forward"), "OpenFHE and .* disagree on the Forward transform of n = 4 mod 17"),
        ]:
            with self.subTest(arguments):
                self.assert_stops(preloaded(self.impostor(*arguments)), cause)

    def test_exceptions_pass_through(self) -> None:
        command = self.impostor("libOPENFHEcore.so.1", "inverse")
        # Two come from the first comparison, which is tried again, and one from the other scale.
        for min_n, report in [("2", Report(0, 0, 1, 1)), ("8", Report(0, 0, 0, 3))]:
            done = preloaded(command, min_n=min_n)
            self.assertEqual((self.reports(done), done.stdout), ([report], "caught\n" * 3))

    def test_a_static_library_is_reported_unless_quiet(self) -> None:
        command = self.impostor(None, "seal")
        self.assertIn(f"no transform arrived from {command[0]}", preloaded(command).stderr)
        self.assertEqual(preloaded(command, quiet="1").stderr, "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libcyclotome_preload.so")
    parser.add_argument("seal_program", type=Path, help="seal_program.cpp, built on a shared SEAL")
    parser.add_argument("device")
    OPTIONS, rest = parser.parse_known_args()
    unittest.main(argv=[sys.argv[0], *rest])
