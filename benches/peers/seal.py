"""BFV multiplication with relinearization on one thread, beside Microsoft SEAL.

The two sides take turns. A turn gives the median of its calls, and the least of those counts,
because other load on the machine only ever adds time. Needs tenseal 0.3.18.
"""

import argparse
import csv
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import tenseal.sealapi as seal  # type: ignore[import-untyped]

PLAIN_MODULUS = 786433
LEAST_CALLS = 10
LEAST_SECONDS = 1.0


class Seal:
    """The operands and key of `cyclotome bench`: default primes, and two fresh ciphertexts."""

    def __init__(self, degree: int) -> None:
        security = seal.SEC_LEVEL_TYPE.TC128
        params = seal.EncryptionParameters(seal.SCHEME_TYPE.BFV)
        params.set_poly_modulus_degree(degree)
        params.set_coeff_modulus(seal.CoeffModulus.BFVDefault(degree, security))
        params.set_plain_modulus(seal.Modulus(PLAIN_MODULUS))
        context = seal.SEALContext(params, True, security)
        generator, encoder = seal.KeyGenerator(context), seal.BatchEncoder(context)
        self.evaluator, self.key = seal.Evaluator(context), seal.RelinKeys()
        generator.create_relin_keys(self.key)

        plain, encryptor = seal.Plaintext(), seal.Encryptor(context, generator.secret_key())
        left, right = (random.choices(range(PLAIN_MODULUS), k=degree) for _ in range(2))
        self.left, self.right, self.product = (seal.Ciphertext() for _ in range(3))
        for values, ciphertext in ((left, self.left), (right, self.right)):
            encoder.encode(values, plain)
            encryptor.encrypt_symmetric(plain, ciphertext)

        self.call()
        seal.Decryptor(context, generator.secret_key()).decrypt(self.product, plain)
        expected = [a * b % PLAIN_MODULUS for a, b in zip(left, right, strict=True)]
        if encoder.decode_uint64(plain) != expected:
            raise SystemExit("SEAL's product decrypts wrongly")

    def call(self) -> float:
        start = time.perf_counter()
        self.evaluator.multiply(self.left, self.right, self.product)
        self.evaluator.relinearize_inplace(self.product, self.key)
        return time.perf_counter() - start

    def microseconds(self) -> float:
        seconds: list[float] = []
        while len(seconds) < LEAST_CALLS or sum(seconds) < LEAST_SECONDS:
            seconds.append(self.call())
        return statistics.median(seconds) * 1e6


def cyclotome_microseconds(binary: Path, degree: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.csv"
        case = f"^bfv/{degree}/multiply_relin/latency$"
        options = ["--device", "cpu", "--threads", "1", "--filter", case, "--csv", str(results)]
        subprocess.run([str(binary), "bench", *options], check=True, stdout=subprocess.DEVNULL)
        (row,) = csv.DictReader(results.read_text().splitlines())
        return float(row["microseconds"])


def main() -> None:
    degrees = [4096, 8192, 16384, 32768]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of the cyclotome command")
    parser.add_argument("--degrees", type=int, nargs="+", choices=degrees, default=degrees)
    parser.add_argument("--turns", type=int, choices=range(1, 100), default=3, metavar="N")
    arguments = parser.parse_args()

    print(f"{'n':>6}{'SEAL, µs':>12}{'ours, µs':>12}{'ratio':>8}")
    for degree in arguments.degrees:
        peer = Seal(degree)
        turns = [
            (peer.microseconds(), cyclotome_microseconds(arguments.binary.resolve(), degree))
            for _ in range(arguments.turns)
        ]
        theirs, ours = map(min, zip(*turns, strict=True))
        print(f"{degree:6}{theirs:12.0f}{ours:12.0f}{theirs / ours:8.1f}", flush=True)


if __name__ == "__main__":
    main()
