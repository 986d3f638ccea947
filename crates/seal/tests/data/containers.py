"""Writes TenSEAL's containers into a folder, and the SEAL objects that our errors say to save."""

import sys
from pathlib import Path
from typing import Any

import tenseal.sealapi  # type: ignore[import-untyped]

ts: Any = tenseal

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)

bfv = ts.context(ts.SCHEME_TYPE.BFV, 2048, plain_modulus=12289, coeff_mod_bit_sizes=[32, 22])
vector = ts.bfv_vector(bfv, [1, 2, 3])
containers = {
    "context": bfv.serialize(save_public_key=False, save_relin_keys=False),
    "vector": vector.serialize(),
    "tensor": ts.bfv_tensor(bfv, [[1]]).serialize(),
    "batched_tensor": ts.bfv_tensor(bfv, [1, 2], batch=True).serialize(),
}
for name, content in containers.items():
    (folder / name).write_bytes(content)

bfv.seal_context().data.key_context_data().parms().save(str(folder / "params.seal"))
bfv.secret_key().data.save(str(folder / "secret.seal"))
vector.ciphertext()[0].save(str(folder / "vector.seal"))
