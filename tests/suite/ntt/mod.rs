//! The standalone transforms, through their public API.

mod fields;
mod model;
mod problem;
mod residue;

mod buffers;
mod checked;
mod combinations;
mod edges;
mod errors;
mod largest;
mod peers;
mod shapes;
mod strategies;
mod tables;
