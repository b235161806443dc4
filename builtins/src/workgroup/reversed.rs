//! `reversed`: a scan that runs from the last invocation down.
//!
//! A sum of integers is the total minus a forward scan. For `1 2 3`, the total is 6 and the
//! exclusive forward scan is `0 1 3`, so the inclusive reverse scan is `6 5 3`.
//!
//! With any other operator, the invocations are numbered from the other end, and scan forward
//! through shared memory. No value moves for that. `mirrored-lanes` does better on a linear layout.
//!
//! - **Preconditions:** none.
//! - **Barriers:** a scan's, and two more if that scan gives each invocation a slot of its own.
//! - **Scratch:** a scan's.

use crate::{
    build::{Body, Region, Value},
    catalogue::Operation,
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
    target::{Layout, SubgroupOps},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Reversed {
    scan: FoldPlan,
    method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    /// The forward scan is subtracted from its total, which is also a result if this is true.
    Subtracted {
        with_total: bool,
    },
    Renumbered,
    /// The scan uses `Region::PerInvocation`. Renumbering changes who owns each slot there, so a
    /// barrier on each side keeps it apart from other calls.
    RenumberedBetweenBarriers,
}

/// `count - 1 - number`, in a form from which a driver can see that the result is below `count`. It
/// then drops WGSL's checks of bounds.
pub fn from_end(b: &Body, number: Value, count: Value) -> Value {
    let last = b.sub(count, 1);
    if count.known().is_some_and(u32::is_power_of_two) {
        b.xor(number, last)
    } else {
        b.min(b.sub(last, number), last)
    }
}

impl Reversed {
    pub fn by_subtraction(planner: &Planner, task: &Task) -> Option<FoldPlan> {
        if !task.monoid.is_integer_sum() {
            return None;
        }
        // The forward scan must include exactly the values that the reverse scan leaves out.
        let operation =
            if task.is_exclusive() { Operation::InclusiveScan } else { Operation::ExclusiveScan };
        let scan = planner.workgroup_fold(&Task { operation, with_total: true, ..task.clone() });
        Some(Rc::new(Self { scan, method: Method::Subtracted { with_total: task.with_total } }))
    }

    pub fn by_renumbering(planner: &Planner, task: &Task) -> FoldPlan {
        // The new numbers have nothing to do with lanes, so the scan may use no subgroup.
        let mut config = *planner.config;
        config.features.ops = SubgroupOps::empty();
        config.layout = Layout::Any;
        config.has_open_width = false;
        let scan = Planner { config: &config, ..*planner }.workgroup_fold(task);
        let method = if scan.resources().scratch.uses(Region::PerInvocation) {
            Method::RenumberedBetweenBarriers
        } else {
            Method::Renumbered
        };
        Rc::new(Self { scan, method })
    }
}

impl Fold for Reversed {
    fn resources(&self) -> Resources {
        Resources::new("reversed").with_part("scan", self.scan.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        let scan = || self.scan.emit(b, folder, value);
        let renumbered_scan = || b.with_index(from_end(b, b.index(), b.invocations()), scan);
        match self.method {
            Method::Subtracted { with_total } => {
                let results = scan();
                let (forward, total) = results.split_at(value.len());
                [b.sub_each(total, forward), if with_total { total.to_vec() } else { Vec::new() }]
                    .concat()
            }
            Method::Renumbered => renumbered_scan(),
            Method::RenumberedBetweenBarriers => {
                b.barrier();
                let results = renumbered_scan();
                b.barrier();
                results
            }
        }
    }
}
