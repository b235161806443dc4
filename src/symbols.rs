//! Looking symbols up, for people.

use crate::error::Error;
use serde::Serialize;
use spirv_group_builtins::{Operation, Scope};
use spirv_group_mangling as mangling;

/// One overload of a collective, as OpenCL C, libclc or SYCL names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Symbol {
    /// Its mangled name.
    pub symbol: String,
    /// Its declaration in C.
    pub signature: String,
    /// The instruction that it stands for, such as `OpGroupFAdd`.
    pub instruction: String,
    /// The type of its value, such as `f16` or `u8x4`.
    #[serde(rename = "type")]
    pub ty: String,
    /// `workgroup`, `subgroup`, or `runtime` if a parameter decides.
    pub scope: String,
    /// `reduce`, `inclusive-scan`, `exclusive-scan` or `runtime`, if the instruction takes one.
    pub operation: Option<String>,
    /// What it returns.
    pub meaning: String,
    /// An exclusive scan's first result, if it has an operator.
    pub identity: Option<String>,
    #[serde(skip)]
    pub(crate) inner: mangling::Symbol,
}

impl Symbol {
    fn new(inner: mangling::Symbol) -> Self {
        let (kind, runtime) = (inner.kind, || "runtime".to_owned());
        let operation = inner.operation.as_ref().map_or_else(runtime, Operation::to_string);
        Self {
            symbol: inner.mangled(),
            signature: format!("{} {}", inner.result, inner.signature),
            instruction: format!("Op{}", kind.name()),
            ty: inner.type_name(),
            scope: inner.scope.as_ref().map_or_else(runtime, Scope::to_string),
            operation: kind.takes_operation().then_some(operation),
            meaning: kind.meaning(),
            identity: kind.operator().map(|operator| operator.identity_text().to_owned()),
            inner,
        }
    }

    /// The other mangled names that can compute the same thing on the same type.
    pub fn other_spellings(&self) -> Vec<String> {
        self.inner.other_spellings().iter().map(mangling::Symbol::mangled).collect()
    }
}

/// Explains a mangled name, a line of `nm`, or a plain signature.
///
/// ```
/// let symbol = spirv_group::lookup("work_group_reduce_add(half)")?;
/// assert_eq!(symbol.symbol, "_Z21work_group_reduce_addDh");
/// assert_eq!((&*symbol.instruction, &*symbol.ty), ("OpGroupFAdd", "f16"));
/// # Ok::<(), spirv_group::Error>(())
/// ```
///
/// # Errors
///
/// If it is no collective. The error names the nearest one.
pub fn lookup(text: &str) -> Result<Symbol, Error> {
    let mut symbol = Symbol::new(mangling::lookup(text).map_err(|why| unknown("", text, why))?);
    // A template's name is not the one that its signature alone mangles to.
    if let Some(start) = text.find("_Z") {
        symbol.symbol = text[start..].trim_end().to_owned();
    }
    Ok(symbol)
}

/// Every symbol with scalar data. [`lookup`] and the linker also know their vector overloads.
pub fn symbols() -> Vec<Symbol> {
    mangling::table().into_iter().map(Symbol::new).collect()
}

pub(crate) fn unknown(role: &str, text: &str, why: mangling::Unknown) -> Error {
    const SHOWN: usize = 200;
    let clip = |text: &str| match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    };
    let error = Error::input(format!(
        "{role}`{}` is not a collective: {}",
        clip(text.trim()),
        clip(&why.reason)
    ));
    match why.nearest {
        Some(near) => {
            error.with_help(format!("the nearest is {}, or {}", near.mangled(), near.signature))
        }
        None => error,
    }
}
