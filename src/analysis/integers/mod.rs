//! Follows the local id through integer arithmetic, to find where it cancels out.
//!
//! The global id is divergent, yet `global / size` and `global - local` are uniform. To prove that,
//! each integer is described as a multiple of the local id plus a rest.
//!
//! - `term` has numbers that may contain an extent of the workgroup that is not yet specialised.
//! - `linear` has the description, in whole numbers that never overflow.
//! - `affine` applies it to machine integers, which wrap.
//! - `extents` finds the size of the workgroups that run each function.

mod affine;
mod extents;
mod linear;
mod term;

pub use affine::Affine;
pub use extents::Workgroups;
pub use linear::Extents;
pub use term::Term;
