//! Damaged, mistaken and hostile input, and what the writers refuse. SEAL's own files are tested in
//! the `cyclotome` package.

mod container;
mod fields;
mod fixture;
mod schemes;
mod writing;
