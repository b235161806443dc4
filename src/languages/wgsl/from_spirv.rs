//! WGSL from SPIR-V. naga translates only the user's code, with stubs where the sites were, and the
//! result is linked as any WGSL is.

use super::{
    after_naga, before_naga,
    compile::{Parsed, guarded, with_causes},
    native,
    obstacles::obstacle,
    round_trip,
    route::{self, Author, Outcome},
    syntax::{Origin, TextEdits, tokens},
};
use crate::{
    error::{Error, ErrorKind, Result},
    module::Module,
    options::{Format, Options, Target},
    pipeline::Linked,
    plan::Survey,
    report::{self, Site},
    splice, validate,
};

const NAME: &str = "the translation";

/// Each special constant becomes a call of its function.
fn with_specials(text: &str, specials: &[(String, String)]) -> String {
    let (tokens, mut edits) = (tokens(text), TextEdits::new(text));
    let is_special = |at: &usize| specials.iter().any(|(name, _)| name == tokens[*at].text);
    for at in (1..tokens.len()).filter(is_special) {
        match tokens[at..]
            .iter()
            .find(|token| token.text == ";")
            .filter(|_| tokens[at - 1].text == "const")
        {
            Some(end) => edits.replace(tokens[at - 1].start..end.end(), ""),
            None => edits.insert(tokens[at].end(), "()"),
        }
    }
    edits.finish() + &specials.iter().map(|(_, function)| &**function).collect::<String>()
}

/// The text, and each entry point's name there.
fn translate(words: &[u32]) -> Result<(String, Vec<String>), String> {
    let (words, specials) =
        before_naga::prepare(&Module::read(words).map_err(|error| error.to_string())?);
    // naga writes capabilities that it will not read. It still refuses what it cannot translate.
    let settings = naga::front::spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: false,
        ..Default::default()
    };
    let mut module = naga::front::spv::Frontend::new(words.into_iter(), &settings)
        .parse()
        .map_err(|error| with_causes(&error))?;
    if module
        .entry_points
        .iter()
        .any(|entry| entry.stage.compute_like() && entry.workgroup_size.contains(&0))
    {
        return Err("naga cannot read its workgroup size".to_owned());
    }
    after_naga::repair(&mut module);
    round_trip::write(&module).map(|(text, names)| (with_specials(&text, &specials), names))
}

pub fn link_spirv(module: &Module, options: &Options) -> Result<Linked> {
    let language = format!("{:?}", options.emit).to_uppercase();
    let refuse = |cause: &str| {
        let is_one_of_several = options.emit != Format::Wgsl
            && module.entry_points.len() > 1
            && cfg!(feature = "spirv-cross");
        Error::target(format!("the module cannot be written as {language}: {cause}")).with_help(
            if is_one_of_several {
                "link each entry point with --entry-point NAME"
            } else {
                "change the source to avoid it, or emit SPIR-V"
            },
        )
    };
    // The subgroup instructions that WGSL has become its own calls, and are polyfilled as those.
    let finding = Options {
        emit: Format::Wgsl,
        polyfill: false,
        emulate_width: None,
        keep_native: Default::default(),
        ..options.clone()
    };
    let mut survey = Survey::new(module, &finding)?;
    if let Some(cause) = obstacle(module, &survey.found) {
        return Err(refuse(&cause));
    }
    let mut room_enough = Target::default();
    room_enough.max_scratch_bytes = Some(u32::MAX);
    survey.plan(
        module,
        &Options {
            assume_uniform: options.assume_uniform,
            target: room_enough,
            ..Options::default()
        },
        &Default::default(),
    )?;
    let plain = splice::without_collectives(module, &survey.found, module.words[1]);
    let unjudged = validate::output(
        &plain,
        module.bound,
        || plain.clone(),
        &Options { validation: options.validation.clone(), ..Options::default() },
    )?;
    let (words, stubs) = splice::with_stubs(module, &survey.found, &finding)?;

    let linking =
        Options { specializations: Default::default(), entry_point: None, ..options.clone() };
    let (mut linked, called, names) = guarded(|| {
        let (source, names) = translate(&words).map_err(|cause| refuse(&cause))?;
        let origin = Origin { name: NAME, source: &source };
        let blame = |error: Error| {
            if matches!(error.kind(), ErrorKind::Input | ErrorKind::Tool) {
                refuse(error.message())
            } else {
                error
            }
        };
        let Outcome { text, report, called } =
            route::link(origin, &linking, Author::Naga).map_err(blame)?;
        let for_naga = text.strip_prefix("enable subgroups; ").unwrap_or(&text);
        let parsed = Parsed::new(for_naga, origin).map_err(blame)?;
        let words = parsed.spirv(false, options).map_err(blame)?;
        Ok((Linked { words, ..native::finish(text, origin, options, report)? }, called, names))
    })?;

    // The report speaks of the input, and not of its translation.
    let report = &mut linked.report;
    let mut planned: Vec<(String, Option<Site>)> =
        called.into_iter().zip(std::mem::take(&mut report.sites).into_iter().map(Some)).collect();
    for (site, stub) in survey.found.sites.iter().zip(stubs) {
        let suffix = format!("_{}_", stub.0);
        let own = planned
            .iter_mut()
            .find(|(name, _)| name.ends_with(&suffix))
            .and_then(|(_, own)| own.take());
        let Site { strategy, plan, barriers, .. } = own.unwrap_or_default();
        report.sites.push(Site { strategy, plan, barriers, ..report::unlinked(module, site) });
    }
    report.sites.extend(planned.into_iter().filter_map(|(_, polyfilled)| polyfilled));
    report.notes.extend(unjudged);
    for (entry, written) in module.entry_points.iter().zip(names) {
        report
            .entry_points
            .iter_mut()
            .filter(|own| own.name == written)
            .for_each(|own| own.name.clone_from(&entry.name));
        let last = report
            .renames
            .iter()
            .position(|own| own.from == written)
            .map_or(written, |at| report.renames.remove(at).to);
        report.notes.retain(|note| !note.contains(&format!("is `{last}` in")));
        report.rename(&entry.name, &last, &language);
    }
    Ok(linked)
}
