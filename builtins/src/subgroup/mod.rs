//! Strategies at subgroup scope. None of them has a workgroup barrier.

pub(crate) mod butterfly;
pub(crate) mod direct;
pub(crate) mod kogge_stone;
pub(crate) mod lane_by_lane;
pub(crate) mod masked_scan;
pub(crate) mod masks;
pub(crate) mod native;
pub(crate) mod scan_then_reduce;
pub(crate) mod serial;
pub(crate) mod shared_exchange;
pub(crate) mod single_lane;
