//! What the fuzz targets share with the mutation tests of `cyclotome-core`.

#[path = "../../crates/core/tests/wire/rig/mod.rs"]
pub mod rig;

const GOLDEN: &str = "../crates/core/tests/wire/golden";

thread_local! {
    pub static TARGETS: [Box<dyn rig::Target>; 4] = rig::targets();
}
