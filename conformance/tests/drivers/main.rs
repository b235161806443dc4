//! Tests that need a real driver or compiler. `scripts/test` installs them.

mod algorithms;
mod any_wgsl;
mod bodies;
mod clang_names;
mod conformance;
mod consumers;
mod control_flow;
mod defaults;
mod differential;
mod divergence;
mod early_returns;
mod gpu_cost;
mod headers;
mod languages;
mod live_flags;
mod model;
mod polyfill;
mod random_wgsl;
mod real_devices;
mod real_shapes;
mod recipes;
mod report;
mod reports;
mod returns_in_spirv;
mod soundness;
mod support;
