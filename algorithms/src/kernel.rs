//! A shader before it is composed: WGSL modules by name, and the constants that they import.
//!
//! A module is WGSL with four additions, which the linker resolves on the syntax tree:
//!
//! - `import module::{name, other as alias};` at its top. The module is one of `tile::*`, or
//!   `parameters`, `user`, or any name that the kernel gives to a text. An import may be imported again.
//! - A storage buffer has no `@group` or `@binding`. A step binds it by its name.
//! - An `if` whose condition is constant leaves only the arm that is taken.
//! - `@unroll for (var k = A; k < B; k++)` becomes a copy of its body for each `k`. Compilers keep an
//!   array in registers only if every index is constant, and not all of them unroll loops.
//!
//! Only what the entry point reaches is written, so a module that it never uses need not be given.

use std::{borrow::Cow, collections::BTreeMap};

/// One entry point, and the modules that it may import.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The name of its file and of its entry point.
    pub name: &'static str,
    pub invocations: u32,
    pub modules: BTreeMap<&'static str, Cow<'static, str>>,
    /// A workgroup array that the collectives may use as their scratch.
    pub scratch_in: Option<&'static str>,
    /// Its collectives must combine in the same order in every workgroup and every run.
    pub is_ordered: bool,
    constants: BTreeMap<&'static str, String>,
}

/// A value that a constant can have.
pub trait Literal {
    fn wgsl(&self) -> String;
}

impl Literal for u32 {
    fn wgsl(&self) -> String {
        format!("{self}u")
    }
}

impl Literal for bool {
    fn wgsl(&self) -> String {
        self.to_string()
    }
}

/// A number of no fixed type, which the shader converts.
impl Literal for i64 {
    fn wgsl(&self) -> String {
        self.to_string()
    }
}

/// A finite number of no fixed width, which the shader converts.
impl Literal for f64 {
    fn wgsl(&self) -> String {
        format!("{self:?}")
    }
}

impl Kernel {
    /// The module with the entry point, which is its function `main`.
    pub const MAIN: &str = "main";
    /// The module of the constants.
    pub const PARAMETERS: &str = "parameters";
    /// The user's source.
    pub const USER: &str = "user";

    /// A kernel with only the constant `INVOCATIONS`. It needs an [`entry`](Self::entry).
    pub(crate) fn new(invocations: u32) -> Self {
        let kernel = Self {
            name: Self::MAIN,
            invocations,
            modules: BTreeMap::new(),
            scratch_in: None,
            is_ordered: false,
            constants: BTreeMap::new(),
        };
        kernel.constant("INVOCATIONS", invocations)
    }

    /// Names the kernel, and gives it the module with its entry point.
    pub(crate) fn entry(self, name: &'static str, text: &'static str) -> Self {
        Self { name, ..self }.module(Self::MAIN, text)
    }

    /// Gives a text the name that other modules import it by, in the place of any earlier one.
    pub(crate) fn module(mut self, name: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        self.modules.insert(name, text.into());
        self
    }

    /// Sets a constant of the module `parameters`.
    pub(crate) fn constant(mut self, name: &'static str, value: impl Literal) -> Self {
        self.constants.insert(name, value.wgsl());
        self
    }

    /// The text of the module `parameters`.
    pub fn parameters(&self) -> String {
        self.constants.iter().map(|(name, value)| format!("const {name} = {value};\n")).collect()
    }
}
