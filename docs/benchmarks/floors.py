"""The time that the modular arithmetic of an operation would take at the H100's peak rates."""

import math
import re
from dataclasses import dataclass

AUXILIARY_BITS = 50
PLAIN_BITS = 20
# A product takes six of the eight instructions of a butterfly on doubles.
PRODUCT_WEIGHT = 0.75


def butterfly_time(bits: int) -> float:
    """Microseconds, with every operand in registers."""
    per_second = 2025e9 if bits <= 50 else 910e9 if bits <= 57 else 701e9
    return 1e6 / per_second


@dataclass(frozen=True)
class Ring:
    """The sizes of the primes in bits; the last is special."""

    n: int
    bits: list[int]

    @property
    def data(self) -> list[int]:
        return self.bits[:-1]

    @property
    def auxiliary(self) -> list[int]:
        product_bits = sum(self.data) + PLAIN_BITS + math.log2(self.n) + 3
        return [AUXILIARY_BITS] * math.ceil(product_bits / AUXILIARY_BITS)

    def work(self, primes: list[int], transforms: float = 0, products: float = 0) -> float:
        """So many transforms and pointwise products under each prime."""
        butterflies = self.n * (transforms * math.log2(self.n) / 2 + products * PRODUCT_WEIGHT)
        return butterflies * sum(map(butterfly_time, primes))

    def bfv_multiply(self) -> float:
        data, auxiliary = self.data, self.auxiliary
        extend = self.work(data, products=1) + self.work(auxiliary, products=len(data) + 1)
        scale_down = self.work(auxiliary, products=len(data)) + self.work(
            data, products=len(auxiliary) + 1
        )
        return 4 * extend + self.work(data + auxiliary, 7, 4) + 3 * scale_down

    def key_switch(self, on_values: bool) -> float:
        digits = len(self.data)
        # On values a digit needs no transform under its own prime, and an inverse one instead.
        division = self.work(self.data, products=4 if on_values else 2)
        return self.work(self.bits, digits + 2, 2 * digits) + division


RINGS = {
    "bfv/4096": Ring(4096, [36, 36, 37]),
    "bfv/8192": Ring(8192, [43] * 2 + [44] * 3),
    "bfv/16384": Ring(16384, [48] * 3 + [49] * 6),
    "bfv/32768": Ring(32768, [55] * 15 + [56]),
    "bgv/16384": Ring(16384, [48] * 3 + [49] * 6),
    "ckks/16384": Ring(16384, [60] + [40] * 7 + [60]),
    "ckks/32768": Ring(32768, [60] + [40] * 19 + [60]),
}


def transform_floor(case: str) -> float | None:
    """For a name such as `ntt/60bit/2^14/x1024`. The named fields have no measured rate."""
    size = re.fullmatch(r"ntt/([0-9]+)bit/2\^([0-9]+)/x([0-9]+)", case)
    if not size:
        return None
    bits, layers, batch = map(int, size.groups())
    time = 1e6 / 2556e9 if bits <= 30 else butterfly_time(bits)
    return (batch << layers) * layers / 2 * time


def floor(subject: str) -> float | None:
    """For a name such as `bfv/4096/rotate`. A sum multiplies nothing, and has none."""
    name, operation = subject.rsplit("/", 1)
    ring, on_values = RINGS[name], not name.startswith("bfv")
    product = ring.work(ring.data, products=4) if on_values else ring.bfv_multiply()
    return {
        "multiply": product,
        "multiply_relin": product + ring.key_switch(on_values),
        # The rescaling shares the transforms of the key switch's division.
        "multiply_relin_rescale": product + ring.key_switch(on_values),
        "rotate": ring.key_switch(on_values),
        "multiply_plain": ring.work(ring.data, 5, 2),
        "encrypt": ring.work(ring.bits, 3, 2) + ring.work(ring.data, products=3),
        "decrypt": ring.work(ring.data, 2, 1) + ring.work([PLAIN_BITS], 0, 2 * len(ring.data)),
        "add": None,
    }[operation]
