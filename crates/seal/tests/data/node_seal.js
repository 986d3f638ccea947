// Writes the files of SEAL 3 into the current directory. See README.md.

const fs = require("fs");

// With `fetch`, these old builds try to download their embedded WebAssembly.
delete globalThis.fetch;

const DEGREE = 32;
const VALUES = [1, 2, 3];

function objects(seal, scheme) {
  const isBfv = scheme === "bfv";
  const params = seal.EncryptionParameters(seal.SchemeType[scheme]);
  params.setPolyModulusDegree(DEGREE);
  params.setCoeffModulus(seal.CoeffModulus.Create(DEGREE, Int32Array.of(50, 30, 50)));
  if (isBfv) params.setPlainModulus(seal.PlainModulus.Batching(DEGREE, 10));
  const context = seal.Context(params, true, seal.SecurityLevel.none);

  const generator = seal.KeyGenerator(context);
  const steps = Int32Array.of(1);
  const secret = generator.secretKey();
  const publicKey = generator.createPublicKey();
  const relinKeys = generator.createRelinKeys();
  const galoisKeys = generator.createGaloisKeys(steps);
  const plain = isBfv
    ? seal.BatchEncoder(context).encode(Int32Array.from(VALUES))
    : seal.CKKSEncoder(context).encode(Float64Array.from(VALUES), 2 ** 30);
  const encryptor = seal.Encryptor(context, publicKey, secret);
  const x = encryptor.encrypt(plain);

  const evaluator = seal.Evaluator(context);
  const square = evaluator.relinearize(evaluator.square(x), relinKeys);
  const result = isBfv
    ? evaluator.rotateRows(square, 1, galoisKeys)
    : evaluator.rotateVector(evaluator.rescaleToNext(square), 1, galoisKeys);
  return {
    params,
    secret,
    plain,
    result,
    x,
    publicKey,
    relinKeys,
    galoisKeys,
    seededX: encryptor.encryptSymmetricSerializable(plain),
    seededPublicKey: generator.createPublicKeySerializable(),
    seededRelinKeys: generator.createRelinKeysSerializable(),
    seededGaloisKeys: generator.createGaloisKeysSerializable(steps),
  };
}

async function main() {
  for (const version of ["3.6", "3.7"]) {
    const seal = await require(`seal-${version}`)();
    fs.mkdirSync(version, { recursive: true });
    for (const scheme of ["bfv", "ckks"]) {
      const all = Object.values(objects(seal, scheme));
      for (const mode of ["none", "zlib", "zstd"]) {
        const saved = all.map((object) => Buffer.from(object.saveArray(seal.ComprModeType[mode])));
        fs.writeFileSync(`${version}/${scheme}.${mode}`, Buffer.concat(saved));
      }
    }
  }

  const { params, secret, x } = objects(await require("seal-3.7")(), "bfv");
  fs.mkdirSync("base64", { recursive: true });
  for (const [name, object] of Object.entries({ params, secret, x })) {
    fs.writeFileSync(`base64/${name}`, object.save());
  }

  const old = await require("seal-3.5")();
  fs.writeFileSync("3.5.params", old.EncryptionParameters(old.SchemeType.BFV).saveArray());
}

main();
