//! All that `report` finds out about a device, as JSON and as Markdown.

mod findings;
mod markdown;
mod predictions;

pub use findings::{Findings, Report, Rival, Tests, Timing};
pub use markdown::markdown;
pub use predictions::{Prediction, Predictions};
