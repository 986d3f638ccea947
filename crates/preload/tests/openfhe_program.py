"""An OpenFHE program that knows nothing of Cyclotome. It fails if a decryption is wrong.

Each round of its circuit is a product, a rotation and a sum.
"""

import argparse
import hashlib
import random
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openfhe  # type: ignore[import-not-found]

# It is 1 mod 2^18.
PLAIN_MODULUS = 786433


@dataclass
class Job:
    context: Any
    secret_key: Any
    x: Any
    y: Any


@dataclass
class Circuit:
    scheme: str
    n: int
    depth: int

    def inputs(self) -> list[list[float]]:
        dice, slots = random.Random(1), range(self.n // 2)
        if self.scheme == "ckks":
            # At this size a round neither shrinks the values nor swells them.
            return [[dice.choice([-1, 1]) * dice.uniform(0.6, 0.8) for _ in slots] for _ in "xy"]
        return [[dice.randrange(1000) for _ in slots] for _ in "xy"]

    def prepare(self, inputs: list[list[float]]) -> Job:
        is_ckks = self.scheme == "ckks"
        params = getattr(openfhe, f"CCParams{self.scheme.upper()}RNS")()
        params.SetRingDim(self.n)
        params.SetMultiplicativeDepth(self.depth)
        if self.n < 16384:
            params.SetSecurityLevel(openfhe.HEStd_NotSet)
        if is_ckks:
            params.SetScalingModSize(45)
        else:
            params.SetPlaintextModulus(PLAIN_MODULUS)
        context = openfhe.GenCryptoContext(params)
        for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE):
            context.Enable(feature)
        keys = context.KeyGen()
        context.EvalMultKeyGen(keys.secretKey)
        context.EvalRotateKeyGen(keys.secretKey, [1])
        encode = context.MakeCKKSPackedPlaintext if is_ckks else context.MakePackedPlaintext
        x, y = (context.Encrypt(keys.publicKey, encode(values)) for values in inputs)
        return Job(context, keys.secretKey, x, y)

    def evaluate(self, job: Job) -> Any:
        x = job.x
        for _ in range(self.depth):
            product = job.context.EvalMult(x, job.y)
            x = job.context.EvalAdd(product, job.context.EvalRotate(product, 1))
        return x

    def decrypt(self, job: Job, result: Any) -> list[float]:
        plain = job.context.Decrypt(job.secret_key, result)
        values = plain.GetRealPackedValue() if self.scheme == "ckks" else plain.GetPackedValue()
        return list(values[: self.n // 2])

    def check(self, found: list[float]) -> None:
        x, y = self.inputs()
        for _ in range(self.depth):
            product = [a * b for a, b in zip(x, y, strict=True)]
            x = [a + b for a, b in zip(product, product[1:] + product[:1], strict=True)]
        errors = [a - b for a, b in zip(found, x, strict=True)]
        if self.scheme == "ckks":
            assert max(map(abs, errors)) < 1e-4
        else:
            assert not any(error % PLAIN_MODULUS for error in errors)


def save(job: Job, folder: Path) -> None:
    for name, value in vars(job).items():
        assert openfhe.SerializeToFile(str(folder / name), value, openfhe.BINARY)
    assert job.context.SerializeEvalMultKey(str(folder / "relin"), openfhe.BINARY)
    assert job.context.SerializeEvalAutomorphismKey(str(folder / "rotation"), openfhe.BINARY)


def load(folder: Path) -> Job:
    def read(kind: str, name: str) -> Any:
        value, is_read = getattr(openfhe, f"Deserialize{kind}")(str(folder / name), openfhe.BINARY)
        assert is_read
        return value

    context = read("CryptoContext", "context")
    assert context.DeserializeEvalMultKey(str(folder / "relin"), openfhe.BINARY)
    assert context.DeserializeEvalAutomorphismKey(str(folder / "rotation"), openfhe.BINARY)
    x, y = (read("Ciphertext", name) for name in "xy")
    return Job(context, read("PrivateKey", "secret_key"), x, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scheme", choices=["bfv", "bgv", "ckks"])
    parser.add_argument("n", type=int)
    parser.add_argument("depth", type=int)
    parser.add_argument("--repeat", type=int, default=1)
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--save", type=Path, help="only make keys and ciphertexts, in this folder")
    step.add_argument("--load", type=Path, help="use those, and print a hash of the result")
    arguments = parser.parse_args()
    circuit = Circuit(arguments.scheme, arguments.n, arguments.depth)
    inputs = circuit.inputs()
    if arguments.save:
        save(circuit.prepare(inputs), arguments.save)
        return
    for _ in range(arguments.repeat):
        start = time.perf_counter()
        job = load(arguments.load) if arguments.load else circuit.prepare(inputs)
        result = circuit.evaluate(job)
        values = circuit.decrypt(job, result)
        seconds = time.perf_counter() - start
        circuit.check(values)
        if arguments.load:
            print(hashlib.sha256(openfhe.Serialize(result, openfhe.BINARY)).hexdigest())
        else:
            print(f"{1000 * seconds:.2f} ms")


if __name__ == "__main__":
    main()
