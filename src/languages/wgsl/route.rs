//! Links WGSL source, to each output.

use super::{
    adjust::adjust,
    compile::{Parsed, guarded, parse_only, validator, with_causes},
    names, native,
    outline::Outline,
    splice::Source,
    typing::{Typed, with_stubs},
    uses,
};
use crate::{
    error::{Error, ErrorKind, Result},
    module::Module,
    options::{Format, Options, Route, TargetEnv},
    pipeline::{self, Findings, Linked},
    plan::Survey,
    report::{self, Report},
    validate,
    warning::Warning,
};

/// Values for overrides that have no default, so that the module can be read. They decide nothing.
const STAND_INS: [f64; 3] = [64.0, 1.0, 1024.0];

/// A linked source, with the stub behind each site of its report.
pub struct Outcome {
    pub linked: Linked,
    pub stubs: Vec<String>,
}

fn readable(parsed: &Parsed, with_lines: bool, options: &Options) -> Result<Vec<u32>> {
    let attempt = |value: f64| parsed.spirv(Some(value), with_lines, options);
    STAND_INS[1..].iter().fold(attempt(STAND_INS[0]), |words, value| {
        words.or_else(|error| attempt(*value).map_err(|_| error))
    })
}

fn read<'a>(words: &'a [u32], typed: &Typed, name: &str) -> Result<Module<'a>> {
    let mut module = Module::read(words)?;
    module.call_places =
        typed.stubs.iter().map(|stub| (stub.name.clone(), (name.to_owned(), stub.line))).collect();
    Ok(module)
}

/// The source's own subgroup calls were dealt with as text.
fn for_module(options: &Options) -> Options {
    Options {
        polyfill: options.polyfills() && options.emulated_width(None).is_some(),
        ..options.clone()
    }
}

/// Marking lines is slow, so it is done only when there is something to say.
fn with_lines(
    warnings: Vec<Warning>,
    parsed: &Parsed,
    typed: &Typed,
    name: &str,
    options: &Options,
) -> Result<Vec<Warning>> {
    if warnings.is_empty() {
        return Ok(warnings);
    }
    let words = readable(parsed, true, options)?;
    Ok(pipeline::inspect(&read(&words, typed, name)?, options)?.warnings)
}

pub fn inspect(source: &str, name: &str, options: &Options) -> Result<Findings> {
    guarded(|| {
        let adjusted = adjust(source, options)?;
        let outline = Outline::new(&adjusted);
        let typed = with_stubs(&outline, &uses::find(&outline, options).0, name)?;
        let (parsed, options) = (Parsed::new(&typed.text, name)?, &for_module(options));
        let Findings { sites, warnings } =
            pipeline::inspect(&read(&readable(&parsed, false, options)?, &typed, name)?, options)?;
        Ok(Findings { sites, warnings: with_lines(warnings, &parsed, &typed, name, options)? })
    })
}

pub fn link_source(source: &str, name: &str, options: &Options) -> Result<Linked> {
    guarded(|| link(source, name, options).map(|outcome| outcome.linked))
}

pub fn link(source: &str, name: &str, options: &Options) -> Result<Outcome> {
    let adjusted = adjust(source, options)?;
    let outline = Outline::new(&adjusted);
    let (uses, uses_subgroups) = uses::find(&outline, options);
    let typed = with_stubs(&outline, &uses, name)?;
    let parsed = Parsed::new(&typed.text, name)?;
    let has_overrides = !parsed.module.overrides.is_empty();
    let frozen =
        has_overrides.then(|| "`override` constants were fixed at their defaults".to_owned());
    if matches!(options.emit, Format::Spv | Format::Spvasm) {
        let link = |with_lines| {
            pipeline::link(&read(&parsed.spirv(None, with_lines, options)?, &typed, name)?, options)
        };
        let mut linked = link(options.debug_info).or_else(|error| link(true).and(Err(error)))?;
        linked.report.notes.extend(frozen);
        return Ok(Outcome { linked, stubs: vec![] });
    }
    if !uses.is_empty() && parsed.module.entry_points.is_empty() {
        return Err(Error::input(
            "the input has collectives but no entry point, and so no workgroup",
        )
        .with_help("link the whole shader"));
    }

    let (words, planning) = (readable(&parsed, false, options)?, &for_module(options));
    let module = read(&words, &typed, name)?;
    let open =
        parsed.module.entry_points.iter().filter(|entry| entry.workgroup_size_overrides.is_some());
    let route = Route {
        is_wgsl: true,
        uses_subgroups,
        has_overrides,
        open_sizes: open.map(|entry| entry.name.clone()).collect(),
        ..Route::default()
    };
    let mut survey = Survey::new(&module, planning)?;
    let domains = survey.plan(&module, planning, &route)?;
    let mut report = report::describe(&module, &survey, &domains);

    let is_standard = options.target.env.is_some_and(TargetEnv::is_webgpu);
    let (mut text, mut needs_enable) = (adjusted.clone(), uses_subgroups);
    if uses.is_empty() {
        report.notes.push("nothing to link: the source has no collective".to_owned());
    } else {
        let whole = Source {
            outline: &outline,
            uses: &uses,
            typed: &typed,
            parsed: &parsed.module,
            module: &module,
        };
        let spliced = whole.splice(&survey.found, &domains, is_standard)?;
        (text, needs_enable) = (spliced.text, uses_subgroups || spliced.uses_subgroups);
    }
    let words = compile_output(&text, name, options, &mut report)?;
    let is_untouched = uses.is_empty()
        && options.overrides.is_empty()
        && options.entry_point.is_none()
        && !options.polyfills();
    let text = match options.emit {
        Format::Wgsl if is_untouched => source.to_owned(),
        Format::Wgsl if is_standard && needs_enable => format!("enable subgroups; {text}"),
        Format::Wgsl => text,
        native => {
            report.notes.extend(frozen);
            native::translate(&text, name, native, &mut report)?
        }
    };
    let stubs = survey
        .found
        .sites
        .iter()
        .filter_map(|site| module.name(site.at.instruction.id(3)))
        .collect();
    Ok(Outcome { linked: Linked { words, text: Some(text), report }, stubs })
}

/// Checks the linked text, and says in the report what it needs.
fn compile_output(
    text: &str,
    name: &str,
    options: &Options,
    report: &mut Report,
) -> Result<Vec<u32>> {
    let parsed = Parsed::new(text, name).map_err(|error| {
        Error::new(ErrorKind::Linker, error.message().replace("the input", "the linker's output"))
            .with_help("please report this, with the input and the flags")
    })?;
    let words = readable(&parsed, options.debug_info, options)?;
    report::describe_needs(report, &words, false, options)?;
    report.notes.extend(validate::output(&words, words[3], || words.clone(), options)?);
    Ok(if parsed.has_open_override() { Vec::new() } else { words })
}

/// A module as WGSL, with each entry point's name there.
pub fn write(module: &naga::Module) -> Result<(String, Vec<String>), String> {
    let info = validator().validate(module).map_err(|error| with_causes(&error))?;
    let mut text =
        naga::back::wgsl::write_string(module, &info, naga::back::wgsl::WriterFlags::empty())
            .map_err(|error| with_causes(&error))?;
    let outline = Outline::new(&text);
    let written: Vec<String> =
        outline.entry_points().map(|entry| outline.word(entry.name).to_owned()).collect();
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
        let mut options = options.clone();
        options.target.env.take_if(|env| env.is_webgpu());
        let Linked { text, report, .. } = link(&source, "module", &options)?.linked;
        let mut linked = parse_only(&text.unwrap_or_default(), "module")?;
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
