//! Strategies at subgroup scope. None has a workgroup barrier.

pub(crate) mod butterfly;
pub(crate) mod direct;
pub(crate) mod jumping;
pub(crate) mod masks;
pub(crate) mod native;
pub(crate) mod network;
pub(crate) mod one_by_one;
pub(crate) mod relay;
pub(crate) mod serial;
pub(crate) mod single_lane;
