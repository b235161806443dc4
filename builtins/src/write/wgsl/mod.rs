//! Bodies as WGSL text.

mod forms;
mod spelling;
mod statements;
mod writer;

pub use forms::{WgslHost, WgslType};
pub use writer::WgslWriter;
