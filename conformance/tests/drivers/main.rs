//! Tests that need a real driver or compiler. `scripts/test` installs them.

mod clang_names;
mod conformance;
mod consumers;
mod control_flow;
mod defaults;
mod gpu_cost;
mod headers;
mod languages;
mod polyfill;
mod real_devices;
mod recipes;
mod reports;
mod support;
