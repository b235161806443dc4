//! Whole collectives: each turns a call's operands into work for strategies, and back.

pub(crate) mod folding;
pub(crate) mod moving;
pub(crate) mod polyfill;
pub(crate) mod sorting;
pub(crate) mod uniform;
