//! Cyclotome's format. The first byte chooses the context, and its top bit turns off the repair of
//! sizes and checksums.
#![no_main]

use cyclotome_fuzz::TARGETS;
use cyclotome_fuzz::rig::edit::repaired;
use cyclotome_fuzz::rig::in_proportion;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, bytes @ ..] = input else { return };
    let bytes = if choice >> 7 == 0 { repaired(bytes.to_vec()) } else { bytes.to_vec() };
    TARGETS.with(|targets| {
        let target = &targets[usize::from(*choice) % targets.len()];
        if let Ok(object) = in_proportion(&bytes, |bytes| target.load(bytes)) {
            object.assert_saves_as(&bytes);
            let _ = object.exercise();
        }
    });
});
