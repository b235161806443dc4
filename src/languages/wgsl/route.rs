//! Links WGSL source, to each output language.

use super::{
    adjust::adjust,
    clashes,
    compile::guarded,
    early_return, harness,
    host::Host,
    look_back::{self, Expanded},
    model::{Meaning, Model, View, hidden_classes, model},
    native, pointers, proof,
    splice::Source,
    syntax::{Origin, Tree, parse},
    to_spirv,
};
use crate::{
    error::{Error, Result},
    module::Module,
    options::{Format, Options, Route},
    pipeline::{self, Findings, Linked},
    plan::{Domains, Survey},
    report::{self, Report},
    warning::Warning,
};

/// A source that has been linked as WGSL.
pub struct Outcome {
    pub text: String,
    pub report: Report,
    /// For each site of the report, the name of the function that the source calls there.
    pub called: Vec<String>,
}

/// Who wrote a source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    /// naga wrote it from a module, and will read the linked text again.
    Naga,
}

/// The options with which a skeleton is searched for collectives.
///
/// The model has already decided which of WGSL's own subgroup calls to polyfill, and has put stubs
/// in their place. So the search must not polyfill the rest, unless all subgroups are emulated.
fn search_options(options: &Options) -> Options {
    let polyfill = options.emulated_width(None).is_some();
    Options { polyfill, emit: Format::Spv, ..options.clone() }
}

/// Makes the edits that come before any search for collectives.
fn prepare(origin: Origin, options: &Options) -> Result<Expanded> {
    look_back::expand(adjust(origin, options)?, origin, options, &search_options(options))
}

pub fn inspect(source: &str, name: &str, options: &Options) -> Result<Findings> {
    guarded(|| {
        let origin = Origin { name, source };
        let Expanded { source: adjusted, options, refusals, .. } = prepare(origin, options)?;
        let options = &options;
        let search = search_options(options);
        let inspect_text = |source: &str| {
            let tree = parse(source, origin)?;
            let model = model(&tree, options, View::Linker)?;
            pipeline::inspect(&Module::read(&model.words)?, &search)
        };
        let mut findings = inspect_text(&adjusted)?;
        if !refusals.is_empty() {
            findings.warnings = refusals.iter().map(Warning::of_refusal).collect();
        } else if !findings.warnings.is_empty() {
            // The sites stay those that the user wrote, without the votes that a rewrite adds.
            match early_return::rewrite(&adjusted, origin, options, &search) {
                Ok(Some(rewritten)) => {
                    findings.warnings = inspect_text(&rewritten.source)?.warnings
                }
                Ok(None) => {}
                Err(refusal) => findings.warnings = vec![Warning::of_refusal(&refusal)],
            }
        }
        Ok(findings)
    })
}

pub fn link_source(source: &str, name: &str, options: &Options) -> Result<Linked> {
    guarded(|| {
        let origin = Origin { name, source };
        let Expanded { source, options, refusals, warnings } = prepare(origin, options)?;
        if let Some(refusal) = refusals.into_iter().next() {
            return Err(refusal);
        }
        let mut linked = link_prepared(&source, origin, &options)?;
        linked.report.warnings.extend(warnings);
        clashes::report_entry_points(&mut linked.report, origin.source, &options);
        Ok(linked)
    })
}

/// Links a source as it is, or else with its early returns rewritten.
fn link_prepared(source: &str, origin: Origin, options: &Options) -> Result<Linked> {
    link_adjusted(source, origin, options).or_else(|refusal| {
        let rewritten = early_return::rewrite(source, origin, options, &search_options(options))?;
        let rewritten = rewritten.ok_or(refusal)?;
        let mut linked = link_adjusted(&rewritten.source, origin, options)?;
        linked.report.notes.extend(rewritten.notes);
        Ok(linked)
    })
}

fn link_adjusted(source: &str, origin: Origin, options: &Options) -> Result<Linked> {
    match options.emit {
        Format::Spv | Format::Spvasm => {
            to_spirv::link(source, origin, options, &search_options(options))
        }
        Format::Wgsl | Format::Msl | Format::Hlsl => {
            let Outcome { text, report, .. } =
                Attempt::first(origin, options, Author::User).link(source)?;
            native::finish(text, origin, options, report)
        }
    }
}

/// Links a source as WGSL, whatever language is to come out in the end.
pub fn link(origin: Origin, options: &Options, author: Author) -> Result<Outcome> {
    Attempt::first(origin, options, author).link(&adjust(origin, options)?)
}

/// One try at linking a source.
///
/// A try may find that the source itself needs an edit first: to spell out a pointer, to prove a
/// branch uniform, or to rename a declaration. It then makes the edit and starts another try.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    origin: Origin<'a>,
    options: &'a Options,
    author: Author,
    /// Whether the source's branches have yet to be checked against WGSL's uniformity rules.
    needs_proofs: bool,
}

impl<'a> Attempt<'a> {
    fn first(origin: Origin<'a>, options: &'a Options, author: Author) -> Self {
        // Only a WGSL compiler checks uniformity. naga, on the way to MSL or HLSL, does not.
        Self { origin, options, author, needs_proofs: options.emit == Format::Wgsl }
    }

    fn link(self, source: &str) -> Result<Outcome> {
        let Self { origin, options, .. } = self;
        let tree = parse(source, origin)?;
        let model = model(&tree, options, View::Linker)?;
        if let Some(spelled_out) = pointers::spell_out(&tree, &model) {
            return self.link(&spelled_out);
        }

        let skeleton = Module::read(&model.words)?;
        let has_collective =
            model.uses.iter().any(|call| !matches!(call.meaning, Meaning::Polyfill(_)));
        if has_collective && skeleton.entry_points.is_empty() {
            let cause = "the input has collectives but no entry point, and so no workgroup";
            return Err(Error::input(cause).with_help("link the whole shader"));
        }
        let is_unchanged = !has_collective && self.may_copy_source();
        let search = search_options(options);
        let mut survey = Survey::new(&skeleton, &search)?;
        if is_unchanged {
            survey.found.retain(|_| false);
        }
        let domains = self.plan(&mut survey, &skeleton, self.route(&tree, &model))?;

        let has_sites = !survey.found.sites.is_empty();
        if self.needs_proofs
            && has_sites
            && !model.conditions.is_empty()
            && let Some(proven) = proof::proven(&tree, &model, options, &search)?
        {
            let mut outcome = Self { needs_proofs: false, ..self }.link(&proven)?;
            // The proofs make every call uniform, so only this try knows which were merely assumed to be.
            outcome.report.notes = survey.notes;
            return Ok(outcome);
        }

        let host = Host::new(&skeleton, &survey.found);
        let source = Source { tree: &tree, model: &model, skeleton: &skeleton };
        let spliced = source.splice(&survey.found, &domains, &host, options);
        if !is_unchanged
            && let Some(renamed) = clashes::resolve(&tree, &spliced.additions, options)?
        {
            let next = Attempt { options: &renamed.options, needs_proofs: false, ..self };
            return next.link(&renamed.source);
        }

        let compiled_bodies = harness::validate(&spliced.bodies, &host, &model, options)?;
        let mut report = report::describe(&skeleton, &survey, &domains, options);
        report::describe_needs(&mut report, &[&model.words, &compiled_bodies], false, options)?;
        // The skeleton uses `LocalSizeId` for a size that is an override. The output does not.
        report.device_features.retain(|feature| feature != "maintenance4");
        if !has_sites {
            report.notes.push("nothing to link: the source has no collective".to_owned());
        }
        let callees = survey.found.sites.iter().map(|site| site.at.instruction.id(3));
        Ok(Outcome {
            text: if is_unchanged { origin.source.to_owned() } else { spliced.text },
            report,
            called: callees.map(|callee| skeleton.function_name(callee)).collect(),
        })
    }

    /// Whether a source with no collective comes out byte for byte, since no option asks for an edit.
    fn may_copy_source(self) -> bool {
        let options = self.options;
        let asks_for_edits =
            options.polyfills() || !options.overrides.is_empty() || options.entry_point.is_some();
        options.emit == Format::Wgsl && self.author == Author::User && !asks_for_edits
    }

    /// What the planner must know about the source, beyond what its skeleton shows.
    fn route(self, tree: &Tree, model: &Model) -> Route {
        let names = tree.declarations.iter().map(|declaration| tree.text.word(declaration.name));
        Route {
            is_wgsl: true,
            is_for_browsers: self.author == Author::User && self.options.is_standard_wgsl(),
            uses_subgroups: model.uses_subgroups,
            lends_atomics: model.lent.as_ref().is_some_and(|ty| ty.contains("atomic<u32>")),
            hidden: hidden_classes(names),
            ..Route::default()
        }
    }

    /// Plans the sites. If that fails, but would succeed were the lent array atomic, the error says so.
    fn plan<'m>(
        self,
        survey: &mut Survey<'m>,
        skeleton: &Module<'m>,
        route: Route,
    ) -> Result<Domains> {
        survey.plan(skeleton, self.options, &route).map_err(|error| {
            let with_atomics = Route { lends_atomics: true, ..route };
            match &self.options.scratch_in {
                Some(name) if survey.plan(skeleton, self.options, &with_atomics).is_ok() => error
                    .with_help(format!(
                        "declare the elements of `{name}` as atomic<u32>, so that it can hold \
                         atomic scratch too"
                    )),
                _ => error,
            }
        })
    }
}
