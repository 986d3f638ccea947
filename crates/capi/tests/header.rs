//! `include/cyclotome.h` is what cbindgen makes of the sources.

use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let (mut generated, path) = (Vec::new(), root.join("include/cyclotome.h"));
    builder.generate().unwrap().write(&mut generated);
    if std::env::var_os("CYCLOTOME_WRITE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let stored = std::fs::read(path).unwrap();
    assert!(stored == generated, "run this test with CYCLOTOME_WRITE_HEADER=1");
}
