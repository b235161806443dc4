//! Where keys and values are read and written, for kernels that should not care how they are kept.
//!
//! A column reaches a kernel as a module with `load(at) -> Element` and, if it is written,
//! `store(at, element)`. A kernel holds an `f16` in the high half of a word, so that its sign and
//! exponent are on top as in any other float. Scratch holds it the same way.

use crate::{
    choices::Element,
    context::Context,
    draft::{Dispatch, Draft, max_count},
    element::Type,
    error::{Error, refuse},
    formula::Formula,
    tile::input,
};

/// The width of an `f16`.
pub const HALF_BITS: u32 = 16;

/// One array of elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    Buffer {
        name: &'static str,
        is_written: bool,
        has_halves: bool,
    },
    /// The source's `load`.
    Computed,
    /// Each element is its own position.
    Positions,
}

impl Column {
    /// Adds a buffer of the caller's that is only read.
    pub fn input(draft: &mut Draft, name: &'static str, ty: &Type, length: Formula) -> Self {
        Self::of_caller(draft, name, ty, length, false)
    }

    /// Adds a buffer of the caller's that is written.
    pub fn output(draft: &mut Draft, name: &'static str, ty: &Type, length: Formula) -> Self {
        Self::of_caller(draft, name, ty, length, true)
    }

    /// The source's `load` if it has one, and otherwise an input with an element for each of `count`.
    pub fn input_or_load(
        draft: &mut Draft,
        context: &Context,
        name: &'static str,
        ty: &Type,
    ) -> Result<Self, Error> {
        if !context.source.declares("load") {
            return Ok(Self::input(draft, name, ty, max_count()));
        }
        if ty.kind == Element::F16 {
            return refuse("`load` cannot give f16: give f32 as the --type");
        }
        draft.calls("load", &["u32"], &ty.spelling);
        Ok(Self::Computed)
    }

    /// Adds scratch with an element for each of `count`.
    pub fn scratch(draft: &mut Draft, name: &'static str, ty: &Type) -> Self {
        draft.column(name, ty).scratch = true;
        Self::Buffer { name, is_written: true, has_halves: false }
    }

    fn of_caller(
        draft: &mut Draft,
        name: &'static str,
        ty: &Type,
        length: Formula,
        is_written: bool,
    ) -> Self {
        let has_halves = ty.kind == Element::F16;
        let length = length.at_least(1);
        draft.buffer(name, if has_halves { length.div_ceil(2) * 4 } else { length * ty.bytes });
        Self::Buffer { name, is_written, has_halves }
    }

    /// Gives a step's kernel this column as a module. `ty` is the module of its elements' type.
    pub fn attach(&self, step: &mut Dispatch, module: &'static str, ty: &str) {
        let text = match *self {
            Self::Buffer { name, is_written, has_halves } => {
                step.bind(module, name);
                match (has_halves, is_written) {
                    (false, false) => input::from_buffer(module, ty),
                    (false, true) => written_elements(module, ty),
                    (true, false) => read_halves(module),
                    (true, true) => written_halves(module),
                }
            }
            Self::Computed => input::from_source(ty),
            Self::Positions => "fn load(at: u32) -> u32 { return at; }".to_owned(),
        };
        step.kernel.modules.insert(module, text.into());
    }
}

fn written_elements(variable: &str, ty: &str) -> String {
    format!(
        "import {ty}::{{Element}};
        var<storage, read_write> {variable}: array<Element>;
        fn load(at: u32) -> Element {{ return {variable}[at]; }}
        fn store(at: u32, element: Element) {{ {variable}[at] = element; }}"
    )
}

fn read_halves(variable: &str) -> String {
    format!(
        "var<storage> {variable}: array<u32>;
        fn load(at: u32) -> u32 {{ return ({variable}[at / 2u] >> (at % 2u * 16u)) << 16u; }}"
    )
}

/// The other half of a word may be another workgroup's to write, so a store takes atomics.
fn written_halves(variable: &str) -> String {
    format!(
        "var<storage, read_write> {variable}: array<atomic<u32>>;
        fn load(at: u32) -> u32 {{ return (atomicLoad(&{variable}[at / 2u]) >> (at % 2u * 16u)) << 16u; }}
        fn store(at: u32, element: u32) {{
            let shift = at % 2u * 16u;
            atomicAnd(&{variable}[at / 2u], ~(0xffffu << shift));
            atomicOr(&{variable}[at / 2u], (element >> 16u) << shift);
        }}"
    )
}

/// Keys, and any values that go with them. Their types are the modules `key` and `value`.
#[derive(Clone, Debug)]
pub struct Pairs {
    pub keys: Column,
    pub values: Option<Column>,
}

impl Pairs {
    /// Gives a step's kernel the two columns as these modules.
    pub fn attach(&self, step: &mut Dispatch, keys: &'static str, values: &'static str) {
        self.keys.attach(step, keys, "key");
        if let Some(column) = &self.values {
            column.attach(step, values, "value");
        }
    }
}

/// What one step reads and writes. They may be the same columns.
#[derive(Clone, Debug)]
pub struct Move {
    pub from: Pairs,
    pub to: Pairs,
}

impl Move {
    /// Whether some column is both read and written.
    pub fn is_in_place(&self) -> bool {
        self.from.keys == self.to.keys || self.values_stay()
    }

    fn values_stay(&self) -> bool {
        self.from.values.is_some() && self.from.values == self.to.values
    }

    /// Gives a step's kernel the modules `keys`, `values`, `sorted_keys` and `sorted_values`.
    pub fn attach(&self, step: &mut Dispatch) {
        self.from.attach(step, "keys", "values");
        self.to.attach(step, "sorted_keys", "sorted_values");
        // A step may bind a buffer only once.
        let modules = &mut step.kernel.modules;
        if self.from.keys == self.to.keys {
            modules.insert("sorted_keys", "import keys::{store};".into());
        }
        if self.values_stay() {
            modules.insert("sorted_values", "import values::{store};".into());
        }
    }
}
