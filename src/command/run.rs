//! What each subcommand does.

use super::arguments::{Check, Cli, Command, Common, Library, Link};
use super::failure::{Failure, fail_if_any, is_stream, shown, tell, to_json};
use super::{explain, files};
use crate::{Findings, Format, Linked, Options};
use clap::{CommandFactory, Parser};
use std::{ffi::OsString, path::Path};

/// Runs the command, and returns its exit code. The first argument is the program's name.
///
/// It replaces the process's panic hook, and exits the process on `--help` or a usage error.
pub fn command(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = Cli::parse_from(arguments).command;
    // The library runs naga on other threads and turns its panics into errors, so only a panic on
    // this thread is printed.
    let command_thread = std::thread::current().id();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == command_thread {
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

/// Reads a WGSL file, and passes it to `run`.
#[cfg(feature = "naga")]
fn from_wgsl<T>(
    path: &Path,
    options: &Options,
    run: fn(&str, &str, &Options) -> Result<T, crate::Error>,
) -> Result<T, Failure> {
    run(&files::read_text(path)?, &shown(path), options).map_err(Failure::at(path))
}

/// Reads a SPIR-V binary or assembly file, and passes it to `run`.
fn from_spirv<T>(
    path: &Path,
    options: &Options,
    run: fn(&[u32], &Options) -> Result<T, crate::Error>,
) -> Result<T, Failure> {
    let bytes = files::read(path)?;
    let words = crate::read(&bytes, &options.target).map_err(Failure::at(path))?;
    run(&words, options).map_err(Failure::at(path))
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
    write_outputs(linked, common, Some(input))
}

fn little_endian_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[cfg(feature = "naga")]
fn plan(arguments: &super::arguments::Plan) -> Result<(), Failure> {
    // On the command line `source` is a path, and the library takes the file's text.
    let source_path = arguments.request.source.as_deref().map(Path::new);
    let mut request = arguments.request.clone();
    request.source = source_path.map(files::read_text).transpose()?;
    let program = crate::plan(&request, &arguments.flags.options()?)?;

    let folder = &arguments.output;
    let mut outputs = vec![(folder.join("plan.json"), to_json(&program.plan)?.into_bytes())];
    for (name, module) in program.modules {
        let bytes = match module {
            crate::Module::Text(text) => text.into_bytes(),
            crate::Module::Words(words) => little_endian_bytes(&words),
        };
        outputs.push((folder.join(name), bytes));
    }

    let profile_path = arguments.flags.value("device-profile").map(Path::new);
    for input in source_path.into_iter().chain(profile_path) {
        if outputs.iter().any(|(output, _)| files::is_same(output, input)) {
            return Err(Failure(format!("--output would overwrite {}", input.display())));
        }
    }
    std::fs::create_dir_all(folder).map_err(Failure::io("write", folder))?;
    let outputs: Vec<_> =
        outputs.iter().map(|(path, bytes)| (path.as_path(), bytes.as_slice())).collect();
    files::write_all(&outputs)
}

fn library(Library { kind, symbols, common }: &Library) -> Result<(), Failure> {
    let symbols = symbols.iter().map(|name| crate::lookup(name)).collect::<Result<Vec<_>, _>>()?;
    let linked = crate::library(&symbols, kind.map(Into::into), &common.options()?)?;
    write_outputs(linked, common, None)
}

/// Whether the output is in the language that the input's file name implies.
fn keeps_language(input: &Path, format: Format) -> bool {
    if is_wgsl(input) {
        format == Format::Wgsl
    } else {
        matches!(format, Format::Spv | Format::Spvasm)
    }
}

/// Refuses to overwrite a file that was read, or to write both outputs to one file. The exception
/// is that a module may replace its input if the language stays the same.
fn refuse_overwrites(common: &Common, input: Option<&Path>) -> Result<(), Failure> {
    let input = input.filter(|path| !is_stream(path));
    let translated_input = input.filter(|path| !keeps_language(path, common.format()));
    let profile = common.flags.value("device-profile").map(Path::new);
    let profile = profile.filter(|path| !is_stream(path));
    let output = Some(common.output.as_path());
    let report = common.report.as_deref();

    let conflicts = [
        ("--report", report, "module", input),
        ("--report", report, "module", output),
        ("--report", report, "device profile", profile),
        ("--output", output, "device profile", profile),
        ("--output", output, "source, in another language,", translated_input),
    ];
    for (flag, written, description, protected) in conflicts {
        if let Some(written) = written
            && let Some(protected) = protected
            && files::is_same(written, protected)
        {
            let path = protected.display();
            return Err(Failure(format!("{flag} would overwrite the {description} at {path}")));
        }
    }
    Ok(())
}

/// Writes the module and the report, and then prints the report's messages.
fn write_outputs(linked: Linked, common: &Common, input: Option<&Path>) -> Result<(), Failure> {
    refuse_overwrites(common, input)?;
    let module = match linked.text {
        Some(text) => text.into_bytes(),
        None => little_endian_bytes(&linked.words),
    };
    let report_json = to_json(&linked.report)?;
    let mut outputs = Vec::new();
    if let Some(path) = &common.report {
        outputs.push((path.as_path(), report_json.as_bytes()));
    }
    outputs.push((common.output.as_path(), module.as_slice()));
    files::write_all(&outputs)?;

    let notes = if common.verbose { &linked.report.notes } else { &linked.report.notices };
    for note in notes {
        tell("note", note);
    }
    for warning in &linked.report.warnings {
        tell("warning", &warning.to_string());
    }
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

/// Lists the sites in every file. It fails if there are any, or if a file has a warning or an error.
fn check(Check { files: paths, flags }: &Check) -> Result<(), Failure> {
    let options = flags.options()?;
    let mut unlinked = 0;
    let mut errors = Vec::new();
    for path in paths {
        match inspect(path, &options) {
            Ok(Findings { sites, warnings, .. }) => {
                let name = shown(path);
                let lines: String = sites.iter().map(|site| format!("{name}: {site}\n")).collect();
                files::print(lines)?;
                unlinked += sites.len();
                errors.extend(warnings.iter().map(|warning| format!("{name}: {warning}")));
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
    fail_if_any(&errors)
}
