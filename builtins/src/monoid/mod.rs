//! What is folded: an element, which is a tuple of scalars, and how two of them combine.
//!
//! Strategies see only this. So argmax, a struct or several values at once are new monoids, and
//! need no new strategy.

mod encoding;
mod factor;
mod folder;
pub(crate) mod keys;

pub(crate) use encoding::Encoding;
pub(crate) use factor::{Factor, Monoid};
pub(crate) use folder::Folder;
