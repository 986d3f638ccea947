//! Fills `corpus/` with the golden files, and with the same objects in SEAL's format.

use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    for (choice, target) in (0..).zip(cyclotome_fuzz::rig::targets()) {
        for (index, file) in target.files().iter().enumerate() {
            write("wire", index, &[choice], file)?;
        }
        for (index, (reader, file)) in target.seal_files().iter().enumerate() {
            write("seal", index, &[choice, *reader as u8], file)?;
        }
    }
    Ok(())
}

fn write(corpus: &str, index: usize, choices: &[u8], file: &[u8]) -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(corpus);
    fs::create_dir_all(&folder)?;
    fs::write(folder.join(format!("golden-{}-{index}", choices[0])), [choices, file].concat())
}
