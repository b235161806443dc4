//! `single-lane`: each invocation is a subgroup by itself.
//!
//! A reduction or an inclusive scan returns the invocation's own value, and an exclusive scan
//! returns the identity.
//!
//! - **Preconditions:** an emulated width of 1, which is for devices that have no subgroups.
//! - **Barriers and scratch:** none.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, LaneRead, Resources},
};

const NAME: &str = "single-lane";

#[derive(Debug)]
pub struct SingleLaneFold(pub Operation);

impl Fold for SingleLaneFold {
    fn resources(&self) -> Resources {
        Resources::new(NAME)
    }

    fn emit(&self, _: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        if self.0 == Operation::ExclusiveScan { folder.identity.clone() } else { value.to_vec() }
    }
}

#[derive(Debug)]
pub struct SingleLaneRead;

impl LaneRead for SingleLaneRead {
    fn resources(&self) -> Resources {
        Resources::new(NAME)
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        b.select_each(b.equal(source, 0), element, otherwise)
    }
}
