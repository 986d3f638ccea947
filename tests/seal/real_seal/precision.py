"""SEAL's side of precision.rs: `python3 precision.py FOLDER`.

Runs the circuit on the inputs of job.json with SEAL alone, and writes the slots to outputs.json.
"""

import json
import sys
from pathlib import Path
from typing import Any

import tenseal.sealapi as seal  # type: ignore[import-untyped]

SCALE = 2.0**40
ROTATION_BY_ONE = 3


def into(kind: Any, method: Any, *arguments: Any) -> Any:
    """Calls a method whose last argument is its destination."""
    result = kind()
    method(*arguments, result)
    return result


class Session:
    def __init__(self, degree: int, primes: list[int]) -> None:
        params = seal.EncryptionParameters(seal.SCHEME_TYPE.CKKS)
        params.set_poly_modulus_degree(degree)
        params.set_coeff_modulus([seal.Modulus(prime) for prime in primes])
        context = seal.SEALContext(params, True, seal.SEC_LEVEL_TYPE.TC128)
        keys = seal.KeyGenerator(context)
        public_key = into(seal.PublicKey, keys.create_public_key)
        self.relin_keys = into(seal.RelinKeys, keys.create_relin_keys)
        self.galois_keys = into(seal.GaloisKeys, keys.create_galois_keys, [ROTATION_BY_ONE])
        self.encryptor = seal.Encryptor(context, public_key, keys.secret_key())
        self.decryptor = seal.Decryptor(context, keys.secret_key())
        self.encoder = seal.CKKSEncoder(context)
        self.evaluator = seal.Evaluator(context)

    def encode(self, pairs: list[list[float]]) -> Any:
        values = [complex(re, im) for re, im in pairs]
        return into(seal.Plaintext, self.encoder.encode, values, SCALE)

    def slots(self, x: Any) -> list[list[float]]:
        plain = into(seal.Plaintext, self.decryptor.decrypt, x)
        return [[value.real, value.imag] for value in self.encoder.decode_complex(plain)]

    def step(self, op: str, *arguments: Any) -> Any:
        return into(seal.Ciphertext, getattr(self.evaluator, op), *arguments)

    def multiply(self, x: Any, y: Any) -> Any:
        product = self.step("relinearize", self.step("multiply", x, y), self.relin_keys)
        return self.step("rescale_to_next", product)

    def multiply_plain(self, x: Any, plain: Any) -> Any:
        return self.step("rescale_to_next", self.step("multiply_plain", x, plain))

    def circuit(self, x: Any, y: Any, p: Any) -> Any:
        u = self.step("add", self.multiply(x, y), self.multiply_plain(x, p))
        v = self.step("add", u, self.step("rotate_vector", u, 1, self.galois_keys))
        # A product with 1 gives v the very scale of its square.
        one = into(seal.Plaintext, self.encoder.encode, 1.0, v.parms_id(), v.scale)
        return self.step("add", self.multiply(v, v), self.multiply_plain(v, one))


def main() -> None:
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    session = Session(job["degree"], job["primes"])
    *messages, p = map(session.encode, job["inputs"])
    methods = {
        "public": session.encryptor.encrypt,
        "symmetric": session.encryptor.encrypt_symmetric,
    }
    outputs = {}
    for kind, encrypt in methods.items():
        x, y = (into(seal.Ciphertext, encrypt, message) for message in messages)
        outputs[f"{kind} fresh"] = session.slots(x)
        outputs[f"{kind} circuit"] = session.slots(session.circuit(x, y, p))
    (folder / "outputs.json").write_text(json.dumps(outputs))


if __name__ == "__main__":
    main()
