//! Tests, times and models the whole-buffer algorithms.
//!
//! Each algorithm has a file in `oracles/`. The other files know no algorithm.

mod bench;
pub mod case;
pub mod element;
mod estimate;
mod execute;
mod job;
mod machine;
mod monoid;
mod oracles;
mod segments;
mod sources;
mod suite;

pub use bench::{Rate, Timer};
pub use case::{Buffers, Case, Pattern, Run, Workload};
pub use estimate::{Estimate, estimate, modelled_count, read_program};
pub use execute::{execute, simulate};
pub use job::{Job, workloads};
pub use machine::Machine;
pub use suite::{Extent, run, small_cases};
