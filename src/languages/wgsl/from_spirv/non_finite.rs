//! Infinite and NaN constants, for which WGSL has no literal and which naga refuses.
//!
//! Before naga reads the module, each is set to zero and given a name. In the text that naga writes,
//! that name becomes a call of a function which builds the real value from its bits at run time.

use crate::{
    languages::wgsl::syntax::{TextEdits, tokens},
    module::{Edits, Module, Section, encode, encode_string},
};
use spirv_group_builtins::{Scalar, spirv::Op};
use std::collections::BTreeMap;

/// The functions that stand for the constants, by name.
pub struct NonFinite(BTreeMap<String, String>);

impl NonFinite {
    /// Replaces the module's non-finite constants with zeros whose names start with `prefix`.
    pub fn remove(module: &Module, edits: &mut Edits, prefix: &str) -> Self {
        let mut functions = BTreeMap::new();
        for constant in module.globals().filter(|global| global.is(Op::Constant)) {
            let bits = constant.word(3);
            let (scalar, value) = match module.scalar(constant.id(1)) {
                Some(Scalar::F32) => (Scalar::F32, f32::from_bits(bits)),
                Some(Scalar::F16) => (Scalar::F16, half::f16::from_bits(bits as u16).to_f32()),
                _ => continue,
            };
            if value.is_finite() {
                continue;
            }
            // The name must not end in a digit, or naga would change it.
            let id = constant.word(2);
            let name = format!("{prefix}constant_{id}_value");
            edits.replace(constant, constant.with_word(3, 0));
            edits.append(
                Section::Names,
                encode(Op::Name, [vec![id], encode_string(&name)].concat()),
            );
            // A constant expression may not be infinite, and a `let` is not a constant.
            let bits = value.to_bits();
            let body = format!("let bits = {bits:#x}u; return {scalar}(bitcast<f32>(bits));");
            functions.insert(name.clone(), format!("fn {name}() -> {scalar} {{ {body} }}\n"));
        }
        Self(functions)
    }

    /// naga's text, with each constant's declaration removed and each use made a call.
    pub fn restore(&self, text: &str) -> String {
        let tokens = tokens(text);
        let mut edits = TextEdits::new(text);
        for (index, name) in tokens.iter().enumerate().skip(1) {
            if !self.0.contains_key(name.text) {
                continue;
            }
            let before = tokens[index - 1];
            if before.text != "const" {
                edits.insert(name.end(), "()");
            } else if let Some(semicolon) = tokens[index..].iter().find(|token| token.text == ";") {
                edits.replace(before.start..semicolon.end(), "");
            }
        }
        let mut restored = edits.finish();
        restored.extend(self.0.values().map(String::as_str));
        restored
    }
}
