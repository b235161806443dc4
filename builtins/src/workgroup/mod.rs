//! Strategies at workgroup scope. Every one leaves scratch ready for the next call.

pub(crate) mod atomic;
pub(crate) mod counting;
pub(crate) mod double_buffered;
pub mod doubling;
pub(crate) mod emulated;
pub(crate) mod exchange;
pub(crate) mod fallback;
pub(crate) mod histogram;
pub(crate) mod if_linear;
pub(crate) mod lane_rows;
pub(crate) mod lane_strides;
pub(crate) mod linearity;
pub(crate) mod merge;
pub(crate) mod partials;
pub(crate) mod passes;
pub(crate) mod radix_rank;
pub(crate) mod radix_select;
pub(crate) mod raking;
pub(crate) mod reversed;
pub(crate) mod segmented;
pub(crate) mod shared_broadcast;
pub(crate) mod shared_memory;
pub(crate) mod single_subgroup;
pub(crate) mod split;
pub(crate) mod tree;
