//! SEAL's format. The first byte chooses the context, and its top bit turns off the repair of the
//! size. The second chooses the reader.
#![no_main]

use cyclotome_fuzz::TARGETS;
use cyclotome_fuzz::rig::edit::resized;
use cyclotome_fuzz::rig::in_proportion;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, reader, bytes @ ..] = input else { return };
    let bytes = if choice >> 7 == 0 { resized(bytes.to_vec()) } else { bytes.to_vec() };
    TARGETS.with(|targets| {
        let target = &targets[usize::from(*choice) % targets.len()];
        if let Ok(object) = in_proportion(&bytes, |bytes| target.load_seal((*reader).into(), bytes))
        {
            let _ = object.exercise();
        }
    });
});
