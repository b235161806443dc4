//! What is folded: an element, which is a tuple of scalars, and how two elements combine.
//!
//! Strategies see only a monoid. So an argmax, a user's struct and several values at once are each
//! just another monoid, and need no strategy of their own.

mod encoding;
mod factor;
mod float_keys;
mod folder;
pub(crate) mod keys;

pub(crate) use encoding::Encoding;
pub(crate) use factor::{Factor, Monoid, UserOperator};
pub(crate) use folder::Folder;
