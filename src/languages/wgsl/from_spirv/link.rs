//! Links a SPIR-V module by way of WGSL, and makes the report speak of the module again.

use super::{translate::translate, unsupported::unsupported_by_naga};
use crate::{
    error::{Error, ErrorKind, Result},
    find::Found,
    languages::wgsl::{
        compile::{Parsed, guarded},
        native,
        rewrite::ENABLE_SUBGROUPS,
        round_trip::TRANSLATION,
        route::{self, Author, Outcome},
        syntax::Origin,
    },
    module::Module,
    options::{Format, Options, Route, Target},
    pipeline::Linked,
    plan::Survey,
    report::{self, Report, Site},
    splice, validate,
};
use spirv_group_builtins::Id;

/// A translation that has been linked. Its report still speaks of the translation.
struct LinkedTranslation {
    linked: Linked,
    /// For each site of the report, the name of the function that the translation calls there.
    called: Vec<String>,
    /// The name that each of the module's entry points has in the translation.
    entry_names: Vec<String>,
}

pub fn link_spirv(module: &Module, options: &Options) -> Result<Linked> {
    // The subgroup instructions that WGSL has are left to become WGSL's own calls. Any polyfill
    // applies to those later, when the translation is linked.
    let search = Options {
        emit: Format::Wgsl,
        polyfill: false,
        emulate_width: None,
        keep_native: Default::default(),
        ..options.clone()
    };
    let mut survey = Survey::new(module, &search)?;
    if let Some(cause) = unsupported_by_naga(module, &survey.found) {
        return Err(refusal(module, options, &cause));
    }
    let validation_note = check_input(module, &mut survey, options)?;
    let (words, stubs) = splice::with_stubs(module, &survey.found, &search)?;

    let LinkedTranslation { mut linked, called, entry_names } =
        guarded(|| translate_and_link(module, &words, options))?;
    restore_sites(&mut linked.report, module, &survey.found, &stubs, called);
    linked.report.notes.extend(validation_note);
    for (entry, translated) in module.entry_points.iter().zip(&entry_names) {
        restore_entry_name(&mut linked.report, &entry.name, translated, options.emit);
    }
    Ok(linked)
}

fn language_name(format: Format) -> String {
    format!("{format:?}").to_uppercase()
}

fn refusal(module: &Module, options: &Options, cause: &str) -> Error {
    // With one entry point, MSL and HLSL come from SPIRV-Cross, which takes far more than naga.
    let could_use_spirv_cross = cfg!(feature = "spirv-cross")
        && options.emit != Format::Wgsl
        && module.entry_points.len() > 1;
    let help = if could_use_spirv_cross {
        "link each entry point with --entry-point NAME"
    } else {
        "change the source to avoid it, or emit SPIR-V"
    };
    let language = language_name(options.emit);
    Error::target(format!("the module cannot be written as {language}: {cause}")).with_help(help)
}

/// Finds faults in the input while messages can still name its own functions and lines.
///
/// Returns a note if the validator could not judge the module.
fn check_input<'a>(
    module: &Module<'a>,
    survey: &mut Survey<'a>,
    options: &Options,
) -> Result<Option<String>> {
    // This plan is thrown away. It has no limit on scratch, so that only misuse makes it fail.
    let mut target = Target::default();
    target.max_scratch_bytes = Some(u32::MAX);
    let planning = Options { assume_uniform: options.assume_uniform, target, ..Options::default() };
    survey.plan(module, &planning, &Route::default())?;

    let version = module.words[1];
    let plain = splice::without_collectives(module, &survey.found, version);
    let validating = Options { validation: options.validation.clone(), ..Options::default() };
    validate::output(&plain, module.bound, || plain.clone(), &validating)
}

/// `words` is the module with stubs in place of its sites.
fn translate_and_link(
    module: &Module,
    words: &[u32],
    options: &Options,
) -> Result<LinkedTranslation> {
    // These two options have already been applied to the module.
    let linking =
        Options { specializations: Default::default(), entry_point: None, ..options.clone() };
    // The input has been checked, so a fault in its translation is a limit of this route.
    let as_refusal = |error: Error| match error.kind() {
        ErrorKind::Input | ErrorKind::Tool => refusal(module, options, error.message()),
        _ => error,
    };

    let translation = translate(words).map_err(|cause| refusal(module, options, &cause))?;
    let origin = Origin { name: TRANSLATION, source: &translation.text };
    let Outcome { text, report, called } =
        route::link(origin, &linking, Author::Naga).map_err(as_refusal)?;
    // A link from SPIR-V also returns SPIR-V, which naga compiles from the linked text.
    let for_naga = text.strip_prefix(ENABLE_SUBGROUPS).unwrap_or(&text);
    let words = Parsed::new(for_naga, origin)
        .and_then(|parsed| parsed.spirv(false, options))
        .map_err(as_refusal)?;
    let linked = Linked { words, ..native::finish(text, origin, options, report)? };
    Ok(LinkedTranslation { linked, called, entry_names: translation.entry_names })
}

/// Lists the module's own sites, each with the strategy that its stub's call was given. Sites that
/// only the translation has, which are polyfills of WGSL's own calls, come last.
fn restore_sites(
    report: &mut Report,
    module: &Module,
    found: &Found,
    stubs: &[Id],
    called: Vec<String>,
) {
    let mut planned: Vec<(String, Site)> =
        called.into_iter().zip(std::mem::take(&mut report.sites)).collect();
    for (site, stub) in found.sites.iter().zip(stubs) {
        // A stub's name ends in its id, and naga adds an underscore after a digit.
        let ending = format!("_{}_", stub.0);
        let index = planned.iter().position(|(name, _)| name.ends_with(&ending));
        let Site { strategy, plan, barriers, .. } =
            index.map(|index| planned.remove(index).1).unwrap_or_default();
        report.sites.push(Site { strategy, plan, barriers, ..report::unlinked(module, site) });
    }
    report.sites.extend(planned.into_iter().map(|(_, polyfilled)| polyfilled));
}

/// Reports an entry point under its `original` name. The translation may have renamed it, and MSL
/// or HLSL may have renamed it again, which is reported as one step.
fn restore_entry_name(report: &mut Report, original: &str, translated: &str, format: Format) {
    for entry in report.entry_points.iter_mut().filter(|entry| entry.name == translated) {
        entry.name = original.to_owned();
    }
    let final_name = match report.renames.iter().position(|rename| rename.from == translated) {
        Some(index) => report.renames.remove(index).to,
        None => translated.to_owned(),
    };
    let outdated = format!("is `{final_name}` in");
    report.notes.retain(|note| !note.contains(&outdated));
    report.notices.retain(|notice| !notice.contains(&outdated));
    report.rename(original, &final_name, &language_name(format));
}
