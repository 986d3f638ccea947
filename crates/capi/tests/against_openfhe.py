"""Decrypts OpenFHE's ciphertexts with our transforms, under its primes and roots.

Only the same root and the same order of values give back the coefficients that it encrypted.
"""

import argparse
import ctypes
import json
import random
from collections.abc import Iterator
from typing import Any

import openfhe  # type: ignore[import-not-found]

# It is 1 mod 2^19.
PLAIN_MODULUS = 5767169


def fields_with(key: str, node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        if key in node:
            yield node
        node = list(node.values())
    for child in node:
        if isinstance(child, dict | list):
            yield from fields_with(key, child)


def saved(value: Any) -> Any:
    return json.loads(openfhe.Serialize(value, openfhe.JSON))


def towers(value: Any, prime: int) -> list[list[int]]:
    return [it["v"] for it in fields_with("m", saved(value)) if it["m"] == {"v": prime}]


class Library:
    def __init__(self, path: str, device: str) -> None:
        self.library, self.device = ctypes.CDLL(path), ctypes.c_void_p()
        self.library.cyclotome_last_error.restype = ctypes.c_char_p
        self.call("device_open", device.encode(), ctypes.byref(self.device))

    def call(self, name: str, *arguments: Any) -> None:
        if getattr(self.library, f"cyclotome_{name}")(*arguments):
            raise RuntimeError(self.library.cyclotome_last_error().decode())

    def transform(self, direction: str, words: list[int], prime: int, root: int) -> list[int]:
        plan, array = ctypes.c_void_p(), (ctypes.c_uint64 * len(words))(*words)
        n, modulus, psi = map(ctypes.c_uint64, (len(words), prime, root))
        self.call("ntt_create", self.device, n, modulus, psi, ctypes.byref(plan))
        self.call(f"ntt_{direction}", plan, array, n)
        self.call("free", plan)
        return list(array)


def check(library: Library, n: int) -> None:
    params = openfhe.CCParamsBGVRNS()
    params.SetRingDim(n)
    params.SetPlaintextModulus(PLAIN_MODULUS)
    params.SetSecurityLevel(openfhe.HEStd_NotSet)
    params.SetScalingTechnique(openfhe.FIXEDMANUAL)
    context = openfhe.GenCryptoContext(params)
    context.Enable(openfhe.PKE)
    secret = context.KeyGen().secretKey
    message = random.choices(range(PLAIN_MODULUS // 2), k=n)
    ciphertext = context.Encrypt(secret, context.MakeCoefPackedPlaintext(message))

    # The products of primes, which have no root, are lists of words.
    moduli = [(it["cm"]["v"], it["ru"]["v"]) for it in fields_with("cm", saved(context))]
    roots = {prime: root for prime, root in moduli if isinstance(prime, int)}
    assert roots
    for prime, root in roots.items():
        (s,), (c0, c1) = towers(secret, prime), towers(ciphertext, prime)
        values = [(a + b * key) % prime for a, b, key in zip(c0, c1, s, strict=True)]
        noisy = library.transform("inverse", values, prime, root)
        assert [(x - prime * (2 * x > prime)) % PLAIN_MODULUS for x in noisy] == message
        assert library.transform("forward", noisy, prime, root) == values
    print(f"n = {n}: {len(roots)} primes agree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libcyclotome_capi.so")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    library = Library(arguments.library, arguments.device)
    for bits in range(10, 19):
        check(library, 2**bits)


if __name__ == "__main__":
    main()
