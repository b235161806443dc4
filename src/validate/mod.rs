//! Validates the output. If it is invalid, finds out whether the input or the linker is to blame.

#[cfg(feature = "spirv-tools")]
mod additions;
mod blame;
#[cfg(feature = "spirv-tools")]
pub(crate) mod embedded;
mod external;
#[cfg(feature = "spirv-tools")]
mod simplify;
#[cfg(all(test, feature = "spirv-tools"))]
mod tests;
mod verdict;

#[cfg(feature = "naga")]
pub use blame::{INVALID_INPUT, linker_code, linker_fault};
pub use blame::{confirm_blame, output};
