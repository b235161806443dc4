//! Whole collectives. Each routine turns a call's operands into work for the strategies, and turns
//! their results into the call's.

pub(crate) mod adjacent;
pub(crate) mod ballot;
pub(crate) mod call_items;
pub(crate) mod counting;
pub(crate) mod decoding;
pub(crate) mod folding;
pub(crate) mod items;
pub(crate) mod matching;
pub(crate) mod open_items;
pub(crate) mod picking;
pub(crate) mod polyfill;
pub(crate) mod ranking;
pub(crate) mod shuffle;
pub(crate) mod sort_keys;
pub(crate) mod sorting;
pub(crate) mod uniform;
