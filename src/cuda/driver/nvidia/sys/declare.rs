//! Each macro declares items of `cuda.h` and, for the tests, lists what it declared. `since` gives
//! the version that added an item, if the oldest driver lacks it.

macro_rules! since {
    () => {
        0
    };
    ($version:expr) => {
        $version
    };
}

macro_rules! handles {
    ($($name:ident => $opaque:ident;)*) => {
        $(
            #[repr(C)]
            pub struct $opaque([u8; 0]);
            pub type $name = *mut $opaque;
        )*
        #[cfg(test)]
        pub const HANDLES: &[(&str, &str)] = &[$((stringify!($name), stringify!($opaque))),*];
    };
}

macro_rules! integers {
    ($($name:ident = $integer:ty;)*) => {
        $(pub type $name = $integer;)*
        #[cfg(test)]
        pub const INTEGERS: &[(&str, usize)] = &[$((stringify!($name), size_of::<$name>())),*];
    };
}

macro_rules! constants {
    ($($name:ident: $type:ty = $value:literal $(, since $since:expr)?;)*) => {
        $(pub const $name: $type = $value;)*
        /// The name, the value, and since when.
        #[cfg(test)]
        pub const CONSTANTS: &[(&str, u32, u32)] =
            &[$((stringify!($name), $value, since!($($since)?))),*];
    };
}

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* } $(, since $since:expr)?;)*) => {
        $(
            #[repr(C)]
            pub struct $name { $(pub $field: $type),* }
        )*
        /// The name, the layout, each field's name, type and offset, and since when.
        #[cfg(test)]
        #[allow(clippy::type_complexity)]
        pub const STRUCTS: &[(&str, std::alloc::Layout, &[(&str, &str, usize)], u32)] = &[$((
            stringify!($name),
            std::alloc::Layout::new::<$name>(),
            &[$((stringify!($field), stringify!($type), std::mem::offset_of!($name, $field))),*],
            since!($($since)?),
        )),*];
    };
}

macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*) $(, since $since:expr)?;)*) => {
        /// Only a function that is newer than the driver is `None`.
        struct Functions {
            $($name: Option<unsafe extern "system" fn($($type),*) -> CUresult>),*
        }

        impl Functions {
            /// # Safety
            /// `library` is a driver of that version, and outlives the result.
            unsafe fn find(library: &libloading::Library, version: u32) -> crate::Result<Self> {
                Ok(Self {$(
                    $name: (since!($($since)?)..=u32::MAX)
                        .contains(&version)
                        // SAFETY: the type is that of the symbol in `cuda.h`.
                        .then(|| unsafe { library::function(library, stringify!($name)) })
                        .transpose()?
                ),*})
            }
        }

        $(
            pub unsafe fn $name($($argument: $type),*) -> CUresult {
                match library::functions().and_then(|functions| functions.$name) {
                    // SAFETY: the caller vouches for the arguments.
                    Some(function) => unsafe { function($($argument),*) },
                    None => CUDA_ERROR_NOT_INITIALIZED,
                }
            }
        )*

        /// The name, the types of the arguments, and since when.
        #[cfg(test)]
        pub const FUNCTIONS: &[(&str, &[&str], u32)] =
            &[$((stringify!($name), &[$(stringify!($type)),*], since!($($since)?))),*];
    };
}
