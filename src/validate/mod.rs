//! Validates the output, and on failure finds out whether the input or the linker is to blame.

#[cfg(feature = "spirv-tools")]
mod additions;
mod blame;
#[cfg(feature = "spirv-tools")]
pub(crate) mod embedded;
mod external;
mod verdict;

#[cfg(feature = "naga")]
pub use blame::{INVALID_INPUT, own_code};
pub use blame::{confirm_blame, output};
