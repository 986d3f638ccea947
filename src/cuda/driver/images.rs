//! The compiled kernels, as the build script embedded them.

/// The driver reads a fat binary's header in words.
#[repr(C, align(16))]
struct Aligned<Bytes: ?Sized>(Bytes);

include!(concat!(env!("OUT_DIR"), "/images.rs"));

/// The toolkit's version as the driver counts, or `None` in a build without kernels.
pub fn toolkit_version() -> Option<u32> {
    (!IMAGES.is_empty()).then_some(TOOLKIT_VERSION)
}

pub fn image(family: &str) -> Option<&'static [u8]> {
    IMAGES.iter().find(|(name, _)| *name == family).map(|(_, image)| &image.0)
}
