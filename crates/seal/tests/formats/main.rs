//! Damaged, mistaken and hostile input, and what the writers refuse. SEAL 3's own files are tested
//! here, and SEAL 4's in the `cyclotome` package.

mod container;
mod fields;
mod fixture;
mod schemes;
mod seal_3;
mod wrappers;
mod writing;
