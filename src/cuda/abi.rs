//! The Rust side of the structs that kernels take.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

/// An address in device memory.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pointer<T>(u64, PhantomData<T>);

impl<T> Pointer<T> {
    pub fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }
}

macro_rules! kernel_structs {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $($(#[$note])* pub $field: $type,)* }
    )*};
}

include!("args.rs");
