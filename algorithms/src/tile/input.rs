//! Where a kernel's elements come from: a buffer of the caller's, or the source's `load`.

use crate::{
    context::Context,
    draft::Draft,
    element::Type,
    error::{Error, refuse},
};

/// Adds the caller's buffer, unless the source has `load`. Gives the text of a module with
/// `fn load(at: u32) -> Element`, where `Element` is that of the module `element_module`.
pub fn add(
    draft: &mut Draft,
    context: &Context,
    buffer: &str,
    element: &Type,
    element_module: &str,
) -> String {
    if !context.source.declares("load") {
        draft.column(buffer, element);
        return from_buffer(buffer, element_module);
    }
    draft.calls("load", &["u32"], &element.spelling);
    from_source(element_module)
}

/// The text of such a module that calls the source's `load`.
pub fn from_source(element_module: &str) -> String {
    format!(
        "import {element_module}::{{Element, stored}};
        import user::{{load as load_typed}};
        fn load(at: u32) -> Element {{ return stored(load_typed(at)); }}"
    )
}

/// The text of such a module that always reads a buffer.
pub fn from_buffer(buffer: &str, element_module: &str) -> String {
    format!(
        "import {element_module}::{{Element}};
        var<storage> {buffer}: array<Element>;
        fn load(at: u32) -> Element {{ return {buffer}[at]; }}"
    )
}

/// Refuses a source of which the plan would use nothing, as happens when a name is misspelt.
/// `wanted` says what it could have declared.
pub fn check_source_is_used(draft: &Draft, context: &Context, wanted: &str) -> Result<(), Error> {
    let is_used = !draft.signatures.is_empty() || !context.source.types.is_empty();
    if context.request.source.is_some() && !is_used {
        return refuse(format!(
            "the source declares nothing that this plan uses: it takes {wanted}"
        ));
    }
    Ok(())
}
