//! Describes the symbols of collectives, for the `lookup` and `symbols` commands.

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
    /// `workgroup`, `subgroup`, or `runtime` if a parameter chooses the scope.
    pub scope: String,
    /// `reduce`, `inclusive-scan`, `exclusive-scan` or `runtime`, if the instruction takes one.
    pub operation: Option<String>,
    /// What it returns.
    pub meaning: String,
    /// The identity of its operator, if it has one. It is the first result of an exclusive scan.
    pub identity: Option<String>,
    #[serde(skip)]
    pub(crate) inner: mangling::Symbol,
}

impl Symbol {
    fn new(inner: mangling::Symbol) -> Self {
        let kind = inner.kind;
        let runtime = || "runtime".to_owned();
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
/// assert_eq!(symbol.instruction, "OpGroupFAdd");
/// assert_eq!(symbol.ty, "f16");
/// # Ok::<(), spirv_group::Error>(())
/// ```
///
/// # Errors
///
/// If the text is not a collective's symbol. The error's help names the most similar one.
pub fn lookup(text: &str) -> Result<Symbol, Error> {
    let found = mangling::lookup(text).map_err(|cause| unknown("", text, cause))?;
    let mut symbol = Symbol::new(found);
    // Keep the mangled name that was given. For a C++ template it differs from the name that the
    // signature alone mangles to.
    if let Some(start) = text.find("_Z") {
        symbol.symbol = text[start..].trim_end().to_owned();
    }
    Ok(symbol)
}

/// Every symbol with scalar data. [`lookup`] and the linker also know their vector overloads.
pub fn symbols() -> Vec<Symbol> {
    mangling::table().into_iter().map(Symbol::new).collect()
}

/// The error for text that is not a collective's symbol. `prefix` says what the text is, as in
/// "the import ".
pub(crate) fn unknown(prefix: &str, text: &str, cause: mangling::Unknown) -> Error {
    let text = shorten(text.trim());
    let reason = shorten(&cause.reason);
    let error = Error::input(format!("{prefix}`{text}` is not a collective: {reason}"));
    match cause.nearest {
        Some(nearest) => error.with_help(format!(
            "the nearest is {}, or {}",
            nearest.mangled(),
            nearest.signature
        )),
        None => error,
    }
}

/// Cuts the user's text to a length that suits a message.
fn shorten(text: &str) -> String {
    const MAX_QUOTED_CHARACTERS: usize = 200;
    match text.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
