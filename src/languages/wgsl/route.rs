//! Links WGSL source, to each output.

use super::{
    adjust::adjust,
    clashes,
    compile::guarded,
    harness,
    host::Host,
    model::{Meaning, View, hidden_classes, model},
    native, proof,
    splice::Source,
    syntax::{Origin, parse},
    to_spirv,
};
use crate::{
    error::{Error, Result},
    module::Module,
    options::{Format, Options, Route},
    pipeline::{self, Findings, Linked},
    plan::Survey,
    report::{self, Report},
};

/// A source linked as WGSL.
pub struct Outcome {
    pub text: String,
    pub report: Report,
    /// For each site of the report, the name that the source calls.
    pub called: Vec<String>,
}

/// Who wrote a source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    /// It goes back through naga afterwards.
    Naga,
}

/// For a search of the skeleton. The source's own subgroup calls were dealt with as text.
fn finding(options: &Options) -> Options {
    Options {
        polyfill: options.emulated_width(None).is_some(),
        emit: Format::Spv,
        ..options.clone()
    }
}

pub fn inspect(source: &str, name: &str, options: &Options) -> Result<Findings> {
    guarded(|| {
        let origin = Origin { name, source };
        let adjusted = adjust(origin, options)?;
        let tree = parse(&adjusted, origin)?;
        pipeline::inspect(
            &Module::read(&model(&tree, options, View::Linker)?.words)?,
            &finding(options),
        )
    })
}

pub fn link_source(source: &str, name: &str, options: &Options) -> Result<Linked> {
    guarded(|| {
        let origin = Origin { name, source };
        let mut linked = match options.emit {
            Format::Spv | Format::Spvasm => {
                to_spirv::link(&adjust(origin, options)?, origin, options, &finding(options))?
            }
            _ => {
                let Outcome { text, report, .. } = link(origin, options, Author::User)?;
                native::finish(text, origin, options, report)?
            }
        };
        if options.emit != Format::Wgsl
            && parse(source, origin)?.variables("override").count() > options.overrides.len()
        {
            linked
                .report
                .notes
                .push("`override` constants were fixed at their defaults".to_owned());
        }
        Ok(linked)
    })
}

pub fn link(origin: Origin, options: &Options, author: Author) -> Result<Outcome> {
    link_text(&adjust(origin, options)?, origin, options, author, options.emit == Format::Wgsl)
}

/// It starts again after an edit that the bodies need: once for proofs, and once for names.
fn link_text(
    source: &str,
    origin: Origin,
    options: &Options,
    author: Author,
    needs_proofs: bool,
) -> Result<Outcome> {
    let (tree, finding) = (parse(source, origin)?, finding(options));
    let model = model(&tree, options, View::Linker)?;
    let asks =
        options.polyfills() || !options.overrides.is_empty() || options.entry_point.is_some();
    let has_collective = model.uses.iter().any(|own| !matches!(own.meaning, Meaning::Polyfill(_)));
    let is_untouched =
        options.emit == Format::Wgsl && author == Author::User && !asks && !has_collective;
    let module = Module::read(&model.words)?;
    if has_collective && module.entry_points.is_empty() {
        return Err(Error::input(
            "the input has collectives but no entry point, and so no workgroup",
        )
        .with_help("link the whole shader"));
    }
    let route = Route {
        is_wgsl: true,
        is_for_browsers: author == Author::User && options.is_standard_wgsl(),
        uses_subgroups: model.uses_subgroups,
        lends_atomics: model.lent.as_ref().is_some_and(|ty| ty.contains("atomic<u32>")),
        hidden: hidden_classes(tree.declarations.iter().map(|own| tree.text.word(own.name))),
        ..Route::default()
    };
    let mut survey = Survey::new(&module, &finding)?;
    if is_untouched {
        survey.found.retain(|_| false);
    }
    let domains = survey.plan(&module, options, &route)?;
    let may_need_proofs =
        needs_proofs && !survey.found.sites.is_empty() && !model.conditions.is_empty();
    if let Some(proven) = may_need_proofs
        .then(|| proof::proven(&tree, &model, options, &finding))
        .transpose()?
        .flatten()
    {
        let mut outcome = link_text(&proven, origin, options, author, false)?;
        outcome.report.notes = survey.notes;
        return Ok(outcome);
    }
    let (host, mut report) =
        (Host::new(&module, &survey.found), report::describe(&module, &survey, &domains));

    let spliced = Source { tree: &tree, model: &model, module: &module }.splice(
        &survey.found,
        &domains,
        &host,
        options,
    );
    let added = [&*spliced.bodies, &spliced.glue, &spliced.prologues].join("\n");
    if let Some(renamed) =
        clashes::renamed(&tree, &added, &host.stand_ins.keys().map(String::as_str).collect())?
    {
        return link_text(&renamed, origin, options, author, false);
    }
    let bodies = harness::validate(&spliced.bodies, &host, &model, options)?;
    report::describe_needs(&mut report, &[&model.words, &bodies], false, options)?;
    report.device_features.retain(|feature| feature != "maintenance4");
    if survey.found.sites.is_empty() {
        report.notes.push("nothing to link: the source has no collective".to_owned());
    }
    let called = survey
        .found
        .sites
        .iter()
        .map(|site| module.function_name(site.at.instruction.id(3)))
        .collect();
    Ok(Outcome {
        text: if is_untouched { origin.source.to_owned() } else { spliced.text() },
        report,
        called,
    })
}
