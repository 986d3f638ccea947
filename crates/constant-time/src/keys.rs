//! Key generation and encryption, which all schemes share.

use cyclotome_core::{
    Ciphertext, Context, Device, KeyHolder, Params, Plaintext, PublicKey, Result, Scheme, SecretKey,
};

use crate::memcheck::{assert_secret, classify};

pub struct Keys<S: Scheme> {
    pub owner: KeyHolder<S>,
    pub public: PublicKey<S>,
}

impl<S: Scheme> Keys<S> {
    /// Makes a key of every kind, from a secret that has been through both of its exports.
    pub fn generate(params: &Params<S>) -> Result<Self> {
        let context = Context::new(params, &Device::cpu_with_threads(1)?)?;
        assert_secret(context.generate_secret_key()?.expose_words());
        let mut words = SecretKey::generate(params)?.expose_words().to_vec();
        assert_secret(&words);
        classify(&mut words[..]);
        let stored = SecretKey::from_words(params, &words)?.to_bytes()?;
        let secret = SecretKey::from_bytes(params, &stored)?;
        assert_secret(secret.expose_words());
        let owner = context.key_holder(&secret)?;

        let keys = owner.evaluation_keys().relinearization().galois_elements([3]).generate()?;
        let public = owner.public_key()?;
        for words in [keys.relinearization_words()?, keys.galois_words(3)?, public.to_words()?] {
            assert_secret(&words);
        }
        Ok(Self { owner, public })
    }

    /// Under the secret key, and under the public one.
    pub fn encrypt(&self, plain: &Plaintext<S>) -> Result<[Ciphertext<S>; 2]> {
        Ok([self.owner.encrypt(plain)?, self.public.encrypt(plain)?])
    }
}
