//! What bodies may use, what they may assume, and what they must avoid.

mod circumstances;
mod features;
mod layout;
mod quirks;
mod subgroup_ops;

pub use circumstances::{Setting, Shape};
pub use features::{Consumer, Dialect, Features, Model};
pub use layout::{Layout, MAX_WIDTH};
pub use quirks::Quirks;
pub use subgroup_ops::SubgroupOps;
