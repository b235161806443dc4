//! Links a naga module: it is written as WGSL, linked as text, and parsed again.

use super::{
    compile::{guarded, parse_only, validator, with_causes},
    entry_names,
    route::{self, Author, Outcome},
    syntax::{Origin, parse},
};
use crate::{
    error::{Error, Result},
    options::Options,
    report::Report,
};
use naga::back::wgsl::{WriterFlags, write_string};

/// What messages call the WGSL that naga wrote.
pub const TRANSLATION: &str = "the translation";

/// A module as naga writes it in WGSL.
pub struct Written {
    pub text: String,
    /// The name that each of the module's entry points has in the text.
    pub entry_names: Vec<String>,
}

/// The error is naga's own message.
pub fn write(module: &naga::Module) -> Result<Written, String> {
    let info = validator().validate(module).map_err(|error| with_causes(&error))?;
    let mut text =
        write_string(module, &info, WriterFlags::empty()).map_err(|error| with_causes(&error))?;
    // naga does not say what it called the entry points, but it writes them in order.
    let tree = parse(&text, Origin { name: TRANSLATION, source: &text })
        .map_err(|error| error.to_string())?;
    let nagas_names: Vec<String> =
        tree.entry_points().map(|(entry, _)| tree.text.word(entry.name).to_owned()).collect();
    let mut entry_names = Vec::new();
    for (entry, written) in module.entry_points.iter().zip(nagas_names) {
        entry_names.push(entry_names::restore(&mut text, &entry.name, &written));
    }
    Ok(Written { text, entry_names })
}

pub fn link_module(module: &naga::Module, options: &Options) -> Result<(naga::Module, Report)> {
    guarded(|| {
        let written = write(module).map_err(|cause| {
            Error::input(format!("the module cannot be written as WGSL: {cause}"))
        })?;
        let origin = Origin { name: "module", source: &written.text };
        // naga reads the linked text, so it must not be in the browsers' dialect.
        let mut options = options.clone();
        options.target.env.take_if(|env| env.is_webgpu());
        let Outcome { text, report, .. } = route::link(origin, &options, Author::Naga)?;

        let mut linked = parse_only(&text, origin)?;
        for entry in &mut linked.entry_points {
            if let Some(index) = written.entry_names.iter().position(|name| *name == entry.name) {
                entry.name.clone_from(&module.entry_points[index].name);
            }
        }
        Ok((linked, report))
    })
}
