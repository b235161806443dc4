//! Links a naga module, by way of WGSL.

use super::{
    compile::{guarded, parse_only, validator, with_causes},
    names,
    route::{self, Author, Outcome},
    syntax::{Origin, parse},
};
use crate::{
    error::{Error, Result},
    options::Options,
    report::Report,
};

/// A module as WGSL, with each entry point's name there.
pub fn write(module: &naga::Module) -> Result<(String, Vec<String>), String> {
    let info = validator().validate(module).map_err(|error| with_causes(&error))?;
    let mut text =
        naga::back::wgsl::write_string(module, &info, naga::back::wgsl::WriterFlags::empty())
            .map_err(|error| with_causes(&error))?;
    let tree = parse(&text, Origin { name: "the translation", source: &text })
        .map_err(|error| error.to_string())?;
    let written: Vec<String> =
        tree.entry_points().map(|(entry, _)| tree.text.word(entry.name).to_owned()).collect();
    let names = module
        .entry_points
        .iter()
        .zip(written)
        .map(|(entry, written)| names::restore(&mut text, &entry.name, &written))
        .collect();
    Ok((text, names))
}

pub fn link_module(module: &naga::Module, options: &Options) -> Result<(naga::Module, Report)> {
    guarded(|| {
        let (source, names) = write(module).map_err(|cause| {
            Error::input(format!("the module cannot be written as WGSL: {cause}"))
        })?;
        let (origin, mut options) = (Origin { name: "module", source: &source }, options.clone());
        options.target.env.take_if(|env| env.is_webgpu());
        let Outcome { text, report, .. } = route::link(origin, &options, Author::Naga)?;
        let mut linked = parse_only(&text, origin)?;
        for entry in &mut linked.entry_points {
            let original = names
                .iter()
                .position(|name| *name == entry.name)
                .map(|at| &module.entry_points[at].name);
            original.inspect(|name| entry.name.clone_from(name));
        }
        Ok((linked, report))
    })
}
