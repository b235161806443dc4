//! The target: what bodies may use, what they may assume, what they must avoid, and what is cheap.
//!
//! | File | Says |
//! |---|---|
//! | `features` | what the output's language and API offer |
//! | `layout` | what the user has promised about subgroups |
//! | `workarounds` | what drivers get wrong |
//! | `policy` | which of several right bodies is fastest, for each `Tuning` |
//! | `config` | all of those together, with the workgroup's shape |
//!
//! This is the only folder that names a GPU's vendor.

mod config;
mod features;
mod layout;
mod policy;
mod subgroup_ops;
mod tuning;
mod workarounds;

pub use config::{Config, Shape};
pub use features::{Consumer, Dialect, Features, Model};
pub use layout::{Layout, MAX_WIDTH};
pub use policy::{FoldStrategy, FoldTraits, Method, NativeSupport, Schedule};
pub use subgroup_ops::SubgroupOps;
pub use tuning::Tuning;
pub(crate) use workarounds::WIDEST_CPU_SUBGROUP;
pub use workarounds::{Workaround, Workarounds};
