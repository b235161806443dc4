//! `single-lane`: on a device with no subgroups, each invocation is a subgroup of its own.

use crate::{
    build::{Body, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, Pick, Resources},
};

#[derive(Debug)]
pub struct SingleLane(pub Operation);

impl Fold for SingleLane {
    fn resources(&self) -> Resources {
        Resources::new("single-lane")
    }

    fn emit(&self, _: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        if self.0 == Operation::ExclusiveScan { folder.identity.clone() } else { value.to_vec() }
    }
}

impl Pick for SingleLane {
    fn resources(&self) -> Resources {
        Fold::resources(self)
    }

    fn emit(&self, b: &Body, element: &[Value], source: Value, otherwise: &[Value]) -> Vec<Value> {
        b.choose(b.equal(source, 0), element, otherwise)
    }
}
