"""SEAL's side of real_seal.rs: `python3 real_seal.py FOLDER`.

Loads the keys and inputs that Cyclotome wrote there, and runs the steps of job.json. Every input
and result must decrypt to what plain arithmetic gives. Results are saved for the Rust side to
compare bit for bit.
"""

import json
import sys
from pathlib import Path
from typing import Any, TypedDict

import tenseal.sealapi as seal  # type: ignore[import-untyped]

Slots = list[int]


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
        case "multiply" | "multiply_plain" | "square", None:
            return [u * v for u, v in zip(x, y, strict=True)]
        case "relinearize" | "mod_switch_to_next", None:
            return x
        case "rotate_columns", None:
            return bottom + top
        case "rotate_rows", int(left):
            return top[left:] + top[:left] + bottom[left:] + bottom[:left]
    raise ValueError(f"unknown step {step}")


class Folder:
    """Cyclotome's files, as SEAL sees them. SEAL validates each as it loads it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        params = seal.EncryptionParameters(seal.SCHEME_TYPE.NONE)
        params.load(str(path / "params.seal"))
        self.plain_modulus: int = params.plain_modulus().value()
        self.context = seal.SEALContext(params, True, seal.SEC_LEVEL_TYPE.NONE)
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
        return list(seal.BatchEncoder(self.context).decode_uint64(plain))

    def run(self, step: Step) -> None:
        arguments = [self.operand(name) for name in step["inputs"]]
        if step["arg"] is not None:
            arguments.append(step["arg"])
        if step["op"] == "relinearize":
            arguments.append(self.load(seal.RelinKeys, "relin_keys.seal"))
        elif step["op"].startswith("rotate"):
            arguments.append(self.load(seal.GaloisKeys, "galois_keys.seal"))
        result = seal.Ciphertext()
        getattr(seal.Evaluator(self.context), step["op"])(*arguments, result)
        self.save(result, step["output"])

    def encrypt(self) -> None:
        """Encrypts p.pt with each of Cyclotome's keys."""
        public_key = self.load(seal.PublicKey, "public_key.seal")
        encryptor = seal.Encryptor(self.context, public_key, self.secret_key)
        plain, encrypted = self.operand("p.pt"), seal.Ciphertext()
        encryptor.encrypt(plain, encrypted)
        self.save(encrypted, "p.public.ct")
        self.save(encryptor.encrypt_symmetric(plain), "p.symmetric.ct")


def main() -> None:
    folder = Folder(Path(sys.argv[1]))
    job = json.loads((folder.path / "job.json").read_text())
    expected: dict[str, Slots] = job["slots"]
    steps: list[Step] = job["steps"]
    for step in steps:
        folder.run(step)
        result = plain_result(step, [expected[name] for name in step["inputs"]])
        expected[step["output"]] = [value % folder.plain_modulus for value in result]
    folder.encrypt()
    expected["p.public.ct"] = expected["p.pt"]
    if wrong := [name for name, slots in expected.items() if folder.slots(name) != slots]:
        sys.exit(f"SEAL finds the wrong slots in {', '.join(wrong)}")


if __name__ == "__main__":
    main()
