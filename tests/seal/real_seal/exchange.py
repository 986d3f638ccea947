"""SEAL's side of exchange.rs: `python3 exchange.py FOLDER`.

Loads the keys and inputs that Cyclotome wrote there, and runs the steps of job.json. Every input
and result must decrypt to what plain arithmetic gives. Results are saved for the Rust side to
compare bit for bit, and in CKKS the slots of every file go to decoded.json.
"""

import json
import sys
from pathlib import Path
from typing import Any, TypedDict

import tenseal.sealapi as seal  # type: ignore[import-untyped]

# Integers, or complex numbers in CKKS.
Slots = list[Any]


class Step(TypedDict):
    op: str
    inputs: list[str]
    arg: int | None
    output: str


def plain_result(step: Step, operands: list[Slots]) -> Slots:
    """The slots after `step`, not yet reduced."""
    x, y = operands[0], operands[-1]
    half = len(x) // 2
    top, bottom = x[:half], x[half:]
    match step["op"], step["arg"]:
        case "add" | "add_plain", None:
            return [u + v for u, v in zip(x, y, strict=True)]
        case "sub" | "sub_plain", None:
            return [u - v for u, v in zip(x, y, strict=True)]
        case "multiply" | "multiply_plain" | "square", None:
            return [u * v for u, v in zip(x, y, strict=True)]
        case "relinearize" | "mod_switch_to_next" | "rescale_to_next" | "transform_from_ntt", None:
            return x
        case "rotate_columns", None:
            return bottom + top
        case "rotate_rows", int(left):
            return top[left:] + top[:left] + bottom[left:] + bottom[:left]
        case "rotate_vector", int(left):
            return x[left:] + x[:left]
        case "complex_conjugate", None:
            return [u.conjugate() for u in x]
    raise ValueError(f"unknown step {step}")


class Folder:
    """Cyclotome's files, as SEAL sees them. SEAL validates each as it loads it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        params = seal.EncryptionParameters(seal.SCHEME_TYPE.NONE)
        params.load(str(path / "params.seal"))
        self.plain_modulus: int = params.plain_modulus().value()
        self.context = seal.SEALContext(params, True, seal.SEC_LEVEL_TYPE.NONE)
        self.degree: int = params.poly_modulus_degree()
        self.is_ckks: bool = params.scheme() == seal.SCHEME_TYPE.CKKS
        self.secret_key = self.load(seal.SecretKey, "secret_key.seal")

    def load(self, kind: Any, name: str) -> Any:
        value = kind()
        value.load(self.context, str(self.path / name))
        return value

    def save(self, value: Any, name: str) -> None:
        value.save(str(self.path / name))

    def operand(self, name: str) -> Any:
        return self.load(seal.Plaintext if name.endswith(".pt") else seal.Ciphertext, name)

    def slots(self, name: str) -> Slots:
        plain = self.operand(name)
        if name.endswith(".ct"):
            encrypted, plain = plain, seal.Plaintext()
            seal.Decryptor(self.context, self.secret_key).decrypt(encrypted, plain)
        if self.is_ckks:
            return list(seal.CKKSEncoder(self.context).decode_complex(plain))
        if self.context.first_context_data().qualifiers().using_batching:
            return list(seal.BatchEncoder(self.context).decode_uint64(plain))
        return [plain.data(i) if i < plain.coeff_count() else 0 for i in range(self.degree)]

    def run(self, step: Step) -> None:
        arguments = [self.operand(name) for name in step["inputs"]]
        if step["arg"] is not None:
            arguments.append(step["arg"])
        if step["op"] == "relinearize":
            arguments.append(self.load(seal.RelinKeys, "relin_keys.seal"))
        elif step["op"].startswith(("rotate", "complex_conjugate")):
            arguments.append(self.load(seal.GaloisKeys, "galois_keys.seal"))
        result = seal.Ciphertext()
        getattr(seal.Evaluator(self.context), step["op"])(*arguments, result)
        self.save(result, step["output"])

    def encode(self, values: Slots) -> None:
        """Makes p.seal.pt, a CKKS plaintext of SEAL's own, at the scale of p.pt."""
        plain = seal.Plaintext()
        seal.CKKSEncoder(self.context).encode(values, self.operand("p.pt").scale, plain)
        self.save(plain, "p.seal.pt")

    def encrypt(self, name: str) -> None:
        """Encrypts a plaintext with each of Cyclotome's keys."""
        public_key = self.load(seal.PublicKey, "public_key.seal")
        encryptor = seal.Encryptor(self.context, public_key, self.secret_key)
        plain, encrypted = self.operand(name), seal.Ciphertext()
        encryptor.encrypt(plain, encrypted)
        self.save(encrypted, "p.public.ct")
        self.save(encryptor.encrypt_symmetric(plain), "p.symmetric.ct")


def is_close(found: Slots, expected: Slots, tolerance: float) -> bool:
    return all(abs(u - v) <= tolerance for u, v in zip(found, expected, strict=True))


def main() -> None:
    folder = Folder(Path(sys.argv[1]))
    job = json.loads((folder.path / "job.json").read_text())
    expected: dict[str, Slots] = job["slots"]
    steps: list[Step] = job["steps"]
    if folder.is_ckks:
        expected = {name: [complex(*pair) for pair in pairs] for name, pairs in expected.items()}
        folder.encode(expected["p.pt"])
        expected["p.seal.pt"] = expected["p.pt"]
    folder.encrypt("p.seal.pt" if folder.is_ckks else "p.pt")
    expected["p.public.ct"] = expected["p.symmetric.ct"] = expected["p.pt"]
    for step in steps:
        folder.run(step)
        result = plain_result(step, [expected[name] for name in step["inputs"]])
        t = folder.plain_modulus
        expected[step["output"]] = result if folder.is_ckks else [value % t for value in result]

    found = {name: folder.slots(name) for name in expected}
    tolerance: float = job["tolerance"]
    if wrong := [name for name in found if not is_close(found[name], expected[name], tolerance)]:
        sys.exit(f"SEAL finds the wrong slots in {', '.join(wrong)}")
    if folder.is_ckks:
        pairs = {name: [[u.real, u.imag] for u in slots] for name, slots in found.items()}
        (folder.path / "decoded.json").write_text(json.dumps(pairs))


if __name__ == "__main__":
    main()
