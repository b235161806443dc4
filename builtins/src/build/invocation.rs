//! What an invocation knows about itself: its index, its lane, and the workgroup's shape.

use super::{
    body::Body,
    code::Expression,
    state::{PrologueValue, Variable},
    value::Value,
};
use crate::{
    catalogue::{Operation, Scalar, Type},
    target::{Layout, Shape},
};
use rspirv::spirv::{BuiltIn, Op};

/// From this width up, the lane's built-in takes more instructions than masking the index does.
const MIN_WIDTH_TO_MASK_INDEX: u32 = 32;

impl Body<'_> {
    pub fn builtin(&self, builtin: BuiltIn) -> Value {
        let is_vector = matches!(builtin, BuiltIn::LocalInvocationId | BuiltIn::WorkgroupSize);
        let ty = Type::vector(Scalar::I32, if is_vector { 3 } else { 1 });
        self.evaluate(ty, Expression::BuiltIn(builtin))
    }

    /// Loads a value that the prologue has computed.
    pub fn prologue_value(&self, value: PrologueValue) -> Value {
        self.load(Variable::Prologue(value))
    }

    /// The invocation's number in its subgroup.
    ///
    /// Unless `Config::knows_lane`, this is its rank among the running lanes instead. Ranks are in
    /// the same order as lanes, and computing them takes a subgroup operation.
    pub fn lane(&self) -> Value {
        let config = self.config;
        if config.layout == Layout::Emulated(1) {
            return 0.into();
        }
        if let Some(width) = config.linear_width() {
            let is_cheaper = config.keeps_state() && width >= MIN_WIDTH_TO_MASK_INDEX;
            if is_cheaper || !config.has_lane_builtin() {
                return self.rem(self.index(), width);
            }
        }
        if config.has_lane_builtin() {
            self.builtin(BuiltIn::SubgroupLocalInvocationId)
        } else {
            self.native_fold(Op::GroupNonUniformIAdd, Operation::ExclusiveScan, 1.into())
        }
    }

    pub fn subgroup_id(&self) -> Value {
        match self.config.layout.linear_width() {
            Some(width) if !self.config.features.subgroup_ids => self.div(self.index(), width),
            _ => self.builtin(BuiltIn::SubgroupId),
        }
    }

    /// The promised width, or else the width that the driver reports.
    ///
    /// A reported width may be wrong. Only a `LaneCount` or the test of the layout can confirm it.
    pub fn width(&self) -> Value {
        match self.config.layout.width() {
            Some(width) => width.into(),
            None if self.config.has_open_width => self.load(Variable::Width),
            None if self.config.features.counted_lanes => self.builtin(BuiltIn::SubgroupMaxSize),
            None => self.builtin(BuiltIn::SubgroupSize),
        }
    }

    /// The workgroup's three extents.
    pub fn shape(&self) -> Vec<Value> {
        match self.config.shape {
            Shape::Fixed(extents) => extents.map(Value::from).to_vec(),
            Shape::Launched => self.components(self.builtin(BuiltIn::WorkgroupSize)),
            Shape::Stored | Shape::Measured => self.components(self.load(Variable::Shape)),
        }
    }

    /// The number of invocations in the workgroup.
    pub fn invocations(&self) -> Value {
        self.shape().into_iter().reduce(|size, extent| self.mul(size, extent)).unwrap_or(1.into())
    }

    /// The index of the invocation that has these one to three coordinates.
    pub fn linearise(&self, id: &[Value]) -> Value {
        if let [index] = id {
            return *index;
        }
        let mut index = Value::from(0);
        for (coordinate, extent) in id.iter().zip(self.shape()).rev() {
            index = self.add(self.mul(index, extent), *coordinate);
        }
        index
    }

    /// `LocalInvocationIndex`.
    ///
    /// Kernels and libraries compute it from the id. OpenCL 1.2 lacks the built-in, and a library
    /// must not declare a second variable for a built-in that its users very likely declare too.
    pub fn index(&self) -> Value {
        if let Some(index) = self.renumbered_index.get() {
            return index;
        }
        if self.scratch.pins_index(self.config) {
            return self.prologue_value(PrologueValue::Index);
        }
        if self.config.keeps_state() {
            return self.builtin(BuiltIn::LocalInvocationIndex);
        }
        self.linearise(&self.components(self.builtin(BuiltIn::LocalInvocationId)))
    }

    /// Writes code in which the invocations have other indices. That code may use no subgroup.
    pub fn with_index(&self, index: Value, write: impl FnOnce() -> Vec<Value>) -> Vec<Value> {
        let outer = self.renumbered_index.replace(Some(index));
        let results = write();
        self.renumbered_index.set(outer);
        results
    }

    /// Runs `then` in invocation 0 only.
    ///
    /// There are two branches on purpose. SIMD back ends run a small block in every subgroup, with
    /// its lanes masked off, but they jump over a block that contains another branch.
    pub fn in_first_invocation(&self, then: impl FnOnce()) {
        let index = self.index();
        self.when(self.less(index, 2), || self.when(self.equal(index, 0), then));
    }
}
