//! The options of a link, and the device features that they allow generated code to use.

mod choices;
mod device;
mod env;
mod features;
mod flag;
mod named;
mod profile;
mod route;
mod table;
mod target;
mod vulkan;

pub use choices::{Constant, Format, KeepNative, Validation};
pub use env::TargetEnv;
pub use features::{FLOAT_MODES, FeaturesInUse, OPENCL_EXTENSIONS, VULKAN_FEATURES};
pub use flag::{Flag, Takes, Topic};
pub use route::Route;
pub use table::{Options, Target, flags};
