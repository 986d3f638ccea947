//! Objects as fields of a user's own types.

use cyclotome_core::wire::{Limits, Packed};
use cyclotome_core::{Bfv, Ciphertext, Ckks, EvaluationKeys, Params, PublicKey, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cause;
use crate::rig::Rig;
use crate::rig::edit::patched;

#[derive(Serialize)]
struct Sent<'a> {
    params: &'a Params<Ckks>,
    keys: &'a EvaluationKeys<Bfv>,
    inputs: [&'a Ciphertext<Bfv>; 1],
}

#[derive(Serialize, Deserialize)]
struct Received {
    params: Params<Ckks>,
    keys: Packed<EvaluationKeys<Bfv>>,
    inputs: [Packed<Ciphertext<Bfv>>; 1],
}

#[test]
fn a_request_round_trips_through_text_and_binary_formats() -> Result<()> {
    let (rig, params) = (Rig::<Bfv>::open("bfv"), Params::builder().degree(8192).build()?);
    let sent = Sent { params: &params, keys: &rig.keys, inputs: [&rig.fresh] };
    let (text, binary) =
        (serde_json::to_vec(&sent).unwrap(), postcard::to_allocvec(&sent).unwrap());
    let stored = params.to_bytes()?.len() + rig.file("keys").len() + rig.file("fresh").len();
    assert!(binary.len() < stored + 10 && text.len() < stored * 4 / 3 + 50);

    let requests: [Received; 2] =
        [serde_json::from_slice(&text).unwrap(), postcard::from_bytes(&binary).unwrap()];
    for request in requests {
        let Received { keys, inputs: [x], .. } = &request;
        assert_eq!(request.params, params);
        assert_eq!(keys.header().key_fingerprint(), rig.keys.key_fingerprint());
        assert_eq!(keys.load(&rig.context)?.to_bytes()?, rig.file("keys"));
        assert_eq!(x.load(&rig.context)?.to_words()?, rig.fresh.to_words()?);
        assert_eq!(cause(x.load_with(&rig.context, Limits::new().max_bytes(100))), "max_bytes");
        assert_eq!(serde_json::to_vec(&request).unwrap(), text);
    }
    Ok(())
}

#[test]
fn deserializing_names_what_is_wrong() {
    #[track_caller]
    fn refused<T: DeserializeOwned>(value: Value, expected: &str) {
        let message = serde_json::from_value::<T>(value).map(drop).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let rig = Rig::<Bfv>::open("bfv");
    let damaged = patched(rig.file("fresh"), 200, &[0; 8]);
    refused::<Packed<Ciphertext<Bfv>>>(json!(damaged), "checksum");
    refused::<Packed<Ciphertext<Bfv>>>(json!("?"), "not Base64");
    refused::<Packed<Ciphertext<Bfv>>>(json!(7), "Cyclotome's format");
    refused::<Packed<Ciphertext<Ckks>>>(json!(rig.fresh), "for BFV, not CKKS");
    refused::<Packed<PublicKey<Bfv>>>(json!(rig.fresh), "expected a public key");
    refused::<Params<Bfv>>(json!(rig.context.params()), "128-bit security");
}
