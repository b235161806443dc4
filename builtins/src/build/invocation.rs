//! What an invocation knows of itself: its index, its lane, and the workgroup's shape.

use super::{
    body::Body,
    code::{Expression, PrologueValue, Variable},
    value::Value,
};
use crate::{
    catalogue::{Operation, Scalar, Type},
    target::{Layout, Shape},
};
use rspirv::spirv::{BuiltIn, Op};

impl Body<'_> {
    pub fn builtin(&self, builtin: BuiltIn) -> Value {
        let is_vector = matches!(builtin, BuiltIn::LocalInvocationId | BuiltIn::WorkgroupSize);
        let ty = Type::vector(Scalar::I32, if is_vector { 3 } else { 1 });
        self.evaluate(ty, Expression::BuiltIn(builtin))
    }

    pub fn prologue(&self, which: PrologueValue) -> Value {
        self.load(Variable::PrologueValue(which))
    }

    /// Where the caller does not know its lane, this is its rank among the running lanes. That
    /// keeps their order, and takes a subgroup operation.
    pub fn lane(&self) -> Value {
        match (self.config.layout, self.config.linear_width()) {
            (Layout::Emulated(1), _) => 0.into(),
            // Wide subgroups take more instructions to count their lanes than to mask an index.
            (_, Some(width))
                if self.config.keeps_state() && width >= 32 || !self.config.has_lane_builtin() =>
            {
                self.rem(self.index(), width)
            }
            _ if self.config.has_lane_builtin() => self.builtin(BuiltIn::SubgroupLocalInvocationId),
            _ => self.native_fold(Op::GroupNonUniformIAdd, Operation::ExclusiveScan, 1.into()),
        }
    }

    pub fn subgroup_id(&self) -> Value {
        match self.config.layout.linear_width() {
            Some(width) if !self.config.features.subgroup_ids => self.div(self.index(), width),
            _ => self.builtin(BuiltIn::SubgroupId),
        }
    }

    /// The promised width, or else the reported one, which only a `LaneCount` or a test of the layout can confirm.
    pub fn width(&self) -> Value {
        match self.config.layout.width() {
            Some(width) => width.into(),
            None if self.config.has_open_width => self.load(Variable::Width),
            None if self.config.features.counted_lanes => self.builtin(BuiltIn::SubgroupMaxSize),
            None => self.builtin(BuiltIn::SubgroupSize),
        }
    }

    pub fn shape(&self) -> Vec<Value> {
        match self.config.shape {
            Shape::Fixed(extents) => extents.map(Value::from).to_vec(),
            Shape::Launched => self.components(self.builtin(BuiltIn::WorkgroupSize)),
            Shape::Stored | Shape::Measured => self.components(self.load(Variable::Shape)),
        }
    }

    pub fn invocations(&self) -> Value {
        self.shape().into_iter().reduce(|size, extent| self.mul(size, extent)).unwrap_or(1.into())
    }

    /// The index of the invocation with these one to three coordinates.
    pub fn linearise(&self, id: &[Value]) -> Value {
        if let [index] = id {
            return *index;
        }
        let axes = id.iter().zip(self.shape()).rev();
        axes.fold(0.into(), |above, (at, extent)| self.add(self.mul(above, extent), *at))
    }

    /// `LocalInvocationIndex`. OpenCL 1.2 lacks it, and a library must not add a second variable
    /// for the built-in that its users most often declare.
    pub fn index(&self) -> Value {
        if self.scratch.pins_index(self.config) {
            return self.prologue(PrologueValue::Index);
        }
        if self.config.keeps_state() {
            return self.builtin(BuiltIn::LocalInvocationIndex);
        }
        self.linearise(&self.components(self.builtin(BuiltIn::LocalInvocationId)))
    }

    /// Runs `then` in invocation 0. SIMD back ends run a small block in every subgroup, masked,
    /// but branch around a nested one.
    pub fn in_first_invocation(&self, then: impl FnOnce()) {
        let index = self.index();
        self.when(self.less(index, 2), || self.when(self.equal(index, 0), then));
    }
}
