//! Strategies at workgroup scope, and the steps that they share.
//!
//! Every strategy leaves its scratch ready for the next call, so calls need no barrier between them.
//! In the files' headers, N is the number of invocations in the workgroup.

pub(crate) mod atomic;
pub(crate) mod bit_table;
pub(crate) mod bitwise_rank;
pub(crate) mod column_partials;
pub(crate) mod double_buffered;
pub(crate) mod doubling;
pub(crate) mod emulated;
pub(crate) mod exchange;
pub(crate) mod fallback;
pub(crate) mod gather;
pub(crate) mod grid;
pub(crate) mod group_sums;
pub(crate) mod histogram;
pub(crate) mod if_linear;
pub(crate) mod lane_rows;
pub(crate) mod linearity;
pub(crate) mod merge;
pub(crate) mod mirrored_lanes;
pub(crate) mod partials;
pub(crate) mod passes;
pub(crate) mod prefix_sum;
pub(crate) mod radix_rank;
pub(crate) mod radix_select;
pub(crate) mod raking;
pub(crate) mod rank_job;
pub(crate) mod reversed;
pub(crate) mod segmentation;
pub(crate) mod segmented;
pub(crate) mod shared_broadcast;
pub(crate) mod shared_memory;
pub(crate) mod single_subgroup;
pub(crate) mod split;
pub(crate) mod tile_slots;
pub(crate) mod tree;
