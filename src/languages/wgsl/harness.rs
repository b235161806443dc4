//! Validates the bodies in a module of their own, so that nothing need understand the user's code.

use super::{compile::Parsed, host::Host, model::Model, syntax::Origin};
use crate::{
    error::{Error, ErrorKind, Result},
    options::Options,
    validate,
};
use spirv_group_builtins::WgslWriter;

/// Gives them as SPIR-V, which says what they need of a device.
pub fn validate(bodies: &str, host: &Host, model: &Model, options: &Options) -> Result<Vec<u32>> {
    let declarations =
        host.stand_ins.iter().map(|(name, own)| &**model.operators.get(name).unwrap_or(own));
    let lent = options.scratch_in.iter().zip(&model.lent);
    let lent: String = lent.map(|(name, ty)| format!("var<workgroup> {name}: {ty};\n")).collect();
    let text = declarations.chain([&lent, bodies]).collect::<String>();
    let source = format!(
        "{}{text}@compute @workgroup_size(1) fn {}harness() {{}}",
        if text.contains("f16") { "enable f16;\n" } else { "" },
        WgslWriter::PREFIX
    );
    let words = Parsed::new(&source, Origin { name: "the bodies", source: &source })
        .and_then(|parsed| parsed.spirv(false, options));
    let words = words.map_err(|error| {
        Error::new(
            ErrorKind::Linker,
            format!("the linker's output is invalid: {}", error.message()),
        )
        .with_help("please report this, with the input and the flags")
    })?;
    validate::own_code(&words, options).map(|()| words)
}
