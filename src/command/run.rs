//! What each subcommand does.

use super::arguments::{Check, Cli, Command, Common, Library, Link};
use super::failure::{Failure, is_stream, shown, tell, to_json};
use super::{explain, files};
use crate::{Findings, Format, Linked, Options};
use clap::{CommandFactory, Parser};
use std::{ffi::OsString, path::Path};

/// Runs the command with these arguments, its own name first, and gives its exit code. It takes
/// over the process's panic hook, and exits the process on `--help` or a malformed command line.
pub fn command(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let (command, own_thread) = (Cli::parse_from(arguments).command, std::thread::current().id());
    // The library turns naga's panics, which happen on other threads, into errors.
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == own_thread {
            tell("error", &format!("{panic}\nnote: the fault is in the linker; please report it"));
        }
    }));
    match run(command) {
        Ok(()) => 0,
        Err(Failure(message)) => {
            tell("error", &message);
            1
        }
    }
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Link(arguments) => link(&arguments),
        Command::Check(arguments) => check(&arguments),
        #[cfg(feature = "naga")]
        Command::Plan(arguments) => plan(&arguments),
        Command::Lookup { json, symbols } => explain::lookup(&symbols, json),
        Command::Symbols { json, filter } => explain::symbols(filter.as_deref(), json),
        Command::Header { language } => files::print(crate::header(language.into())),
        Command::Library(arguments) => library(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "spirv-group", &mut script);
            files::print(script)
        }
    }
}

fn is_wgsl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl"))
}

#[cfg(feature = "naga")]
use crate::{inspect_wgsl, link_wgsl};

#[cfg(not(feature = "naga"))]
fn from_wgsl<T>(_: &Path, _: &Options) -> Result<T, Failure> {
    Err(Failure("this build lacks the `naga` feature, which reads WGSL".to_owned()))
}

#[cfg(feature = "naga")]
fn from_wgsl<T>(
    path: &Path,
    options: &Options,
    run: fn(&str, &str, &Options) -> Result<T, crate::Error>,
) -> Result<T, Failure> {
    run(&files::read_text(path)?, &shown(path), options).map_err(Failure::at(path))
}

fn from_spirv<T>(
    path: &Path,
    options: &Options,
    run: fn(&[u32], &Options) -> Result<T, crate::Error>,
) -> Result<T, Failure> {
    let words = crate::read(&files::read(path)?, &options.target);
    words.and_then(|words| run(&words, options)).map_err(Failure::at(path))
}

fn link(Link { input, wgsl, common }: &Link) -> Result<(), Failure> {
    let options = common.options()?;
    let linked = match *wgsl || is_wgsl(input) {
        #[cfg(feature = "naga")]
        true => from_wgsl(input, &options, link_wgsl)?,
        #[cfg(not(feature = "naga"))]
        true => from_wgsl(input, &options)?,
        false => from_spirv(input, &options, crate::link)?,
    };
    deliver(linked, common, Some(input))
}

fn bytes(module: &[u32]) -> Vec<u8> {
    module.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[cfg(feature = "naga")]
fn plan(arguments: &super::arguments::Plan) -> Result<(), Failure> {
    let (mut request, folder) = (arguments.request.clone(), &arguments.output);
    let source = arguments.request.source.as_deref().map(Path::new);
    request.source = source.map(files::read_text).transpose()?;
    let program = crate::plan(&request, &arguments.flags.options()?)?;
    let mut outputs = vec![(folder.join("plan.json"), to_json(&program.plan)?.into_bytes())];
    outputs.extend(program.modules.into_iter().map(|(name, module)| match module {
        crate::Module::Text(text) => (folder.join(name), text.into_bytes()),
        crate::Module::Words(words) => (folder.join(name), bytes(&words)),
    }));
    let mut read = source.into_iter().chain(arguments.flags.value("device-profile").map(Path::new));
    if let Some(path) = read.find(|own| outputs.iter().any(|(path, _)| files::is_same(path, own))) {
        return Err(Failure(format!("--output would overwrite {}", path.display())));
    }
    std::fs::create_dir_all(folder).map_err(Failure::io("write", folder))?;
    files::write_all(&outputs.iter().map(|(path, bytes)| (&**path, &bytes[..])).collect::<Vec<_>>())
}

fn library(Library { kind, symbols, common }: &Library) -> Result<(), Failure> {
    let symbols = symbols.iter().map(|name| crate::lookup(name)).collect::<Result<Vec<_>, _>>()?;
    deliver(crate::library(&symbols, kind.map(Into::into), &common.options()?)?, common, None)
}

/// A module may replace its own input, in its own language. Nothing else may replace anything that
/// was read, or the other output.
fn refuse_clashes(
    common: &Common,
    input: Option<&Path>,
    keeps_language: bool,
) -> Result<(), Failure> {
    let (input, profile) = (
        input.filter(|path| !is_stream(path)),
        common.flags.value("device-profile").map(Path::new),
    );
    let (output, report) = (Some(common.output.as_path()), common.report.as_deref());
    let pairs = [
        ("--report", report, "module", input),
        ("--report", report, "module", output),
        ("--report", report, "device profile", profile.filter(|path| !is_stream(path))),
        ("--output", output, "device profile", profile.filter(|path| !is_stream(path))),
        ("--output", output, "source, in another language,", input.filter(|_| !keeps_language)),
    ];
    match pairs
        .into_iter()
        .find(|(_, written, _, kept)| written.zip(*kept).is_some_and(|(a, b)| files::is_same(a, b)))
    {
        Some((flag, _, what, Some(path))) => {
            Err(Failure(format!("{flag} would overwrite the {what} at {}", path.display())))
        }
        _ => Ok(()),
    }
}

fn deliver(linked: Linked, common: &Common, input: Option<&Path>) -> Result<(), Failure> {
    let is_spirv = matches!(common.format(), Format::Spv | Format::Spvasm);
    refuse_clashes(
        common,
        input,
        input.is_some_and(
            |path| if is_wgsl(path) { common.format() == Format::Wgsl } else { is_spirv },
        ),
    )?;
    let module = linked.text.map_or_else(|| bytes(&linked.words), String::into_bytes);
    let json = to_json(&linked.report)?;
    let report = common.report.as_deref().map(|path| (path, json.as_bytes()));
    files::write_all(
        &report.into_iter().chain([(common.output.as_path(), &module[..])]).collect::<Vec<_>>(),
    )?;
    let notes = if common.verbose { &linked.report.notes } else { &linked.report.notices };
    notes.iter().for_each(|note| tell("note", note));
    linked.report.warnings.iter().for_each(|warning| tell("warning", &warning.to_string()));
    Ok(())
}

fn inspect(path: &Path, options: &Options) -> Result<Findings, Failure> {
    match is_wgsl(path) {
        #[cfg(feature = "naga")]
        true => from_wgsl(path, options, inspect_wgsl),
        #[cfg(not(feature = "naga"))]
        true => from_wgsl(path, options),
        false => from_spirv(path, options, crate::inspect),
    }
}

fn check(Check { files: paths, flags }: &Check) -> Result<(), Failure> {
    let (options, mut unlinked, mut errors) = (flags.options()?, 0, Vec::new());
    for path in paths {
        match inspect(path, &options) {
            Ok(Findings { sites, warnings, .. }) => {
                unlinked += sites.len();
                files::print(
                    sites
                        .iter()
                        .map(|site| format!("{}: {site}\n", shown(path)))
                        .collect::<String>(),
                )?;
                errors.extend(warnings.iter().map(|warning| format!("{}: {warning}", shown(path))));
            }
            Err(Failure(message)) => errors.push(message),
        }
    }
    if unlinked > 0 {
        errors.push(format!(
            "unlinked collectives: {unlinked}; a driver may run them with wrong results\n\
             help: run `spirv-group link IN -o OUT`"
        ));
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure(errors.join("\nerror: "))) }
}
