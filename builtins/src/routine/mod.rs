//! Whole collectives: each turns a call's operands into work for strategies, and back.

pub(crate) mod decoding;
pub(crate) mod folding;
pub(crate) mod items;
pub(crate) mod matching;
pub(crate) mod moving;
pub(crate) mod open_items;
pub(crate) mod polyfill;
pub(crate) mod sorting;
pub(crate) mod uniform;
