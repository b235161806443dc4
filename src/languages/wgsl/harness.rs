//! Validates the bodies in a module of their own, so that naga need not accept the user's code.

use super::{compile::Parsed, host::Host, model::Model, syntax::Origin};
use crate::{error::Result, options::Options, validate};
use spirv_group_builtins::WgslWriter;

/// Compiles and validates the bodies. Returns their SPIR-V, which shows what they need of a device.
pub fn validate(bodies: &str, host: &Host, model: &Model, options: &Options) -> Result<Vec<u32>> {
    let mut source = String::new();
    for (name, stand_in) in &host.stand_ins {
        // A wrapper of `min` or `max` is our own code, so the real one is validated.
        source += model.operators.get(name).unwrap_or(stand_in);
    }
    if let (Some(name), Some(ty)) = (&options.scratch_in, &model.lent) {
        source += &format!("var<workgroup> {name}: {ty};\n");
    }
    source += bodies;
    source += &format!("@compute @workgroup_size(1) fn {}harness() {{}}", WgslWriter::PREFIX);
    if source.contains("f16") {
        source.insert_str(0, "enable f16;\n");
    }

    let words = Parsed::new(&source, Origin { name: "the bodies", source: &source })
        .and_then(|parsed| parsed.spirv(false, options))
        .map_err(|error| validate::linker_fault(error.message()))?;
    validate::linker_code(&words, options)?;
    Ok(words)
}
