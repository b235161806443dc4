//! What the user asks for, and what that lets bodies use.

mod choices;
mod env;
mod features;
mod named;
mod profile;
mod settings;
mod target;
mod vulkan;

pub use choices::{Constant, Format, KeepNative, Validation};
pub use env::TargetEnv;
pub use features::{FLOAT_MODES, FeaturesInUse, OPENCL_EXTENSIONS, VULKAN_FEATURES};
pub use settings::{Options, Route};
pub use target::Target;
