//! What bodies may use, what they may assume, and what they must avoid.

mod config;
mod features;
mod layout;
mod subgroup_ops;
mod tuning;
mod workarounds;

pub use config::{Config, Shape};
pub use features::{Consumer, Dialect, Features, Model};
pub use layout::{Layout, MAX_WIDTH};
pub use subgroup_ops::SubgroupOps;
pub use tuning::{Support, Tuning};
pub use workarounds::{Workaround, Workarounds};
