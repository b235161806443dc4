//! The `spirv-group` command.
#![forbid(unsafe_code)]

mod arguments;
mod explain;
mod files;

use arguments::{Cli, Command, Common, Library, Link};
use clap::{CommandFactory, Parser};
use spirv_group::{ErrorKind, Linked, Options, Site, Target, Validation};
use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

/// What to tell the user before exiting with 1.
pub struct Failure(String);

fn shown(path: &Path) -> String {
    if files::is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

impl Failure {
    fn at(path: &Path) -> impl Fn(spirv_group::Error) -> Self {
        move |error| Self(format!("{}: {}", shown(path), Self::from(error).0))
    }

    fn io<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| Self(format!("cannot {verb} {}: {error}", shown(path)))
    }
}

impl From<spirv_group::Error> for Failure {
    fn from(error: spirv_group::Error) -> Self {
        let blame = match error.kind() {
            ErrorKind::Input => "\nnote: the fault is in the input",
            ErrorKind::Target => {
                "\nnote: the fault is in the target or flags chosen for this input"
            }
            ErrorKind::Linker => "\nnote: the fault is in the linker, not the input",
            _ => "",
        };
        Self(format!("{error}{blame}"))
    }
}

/// Unlike `eprintln!`, this cannot panic on a closed pipe.
fn tell(kind: &str, text: &str) {
    _ = writeln!(io::stderr(), "{kind}: {text}");
}

fn to_json(value: &impl serde::Serialize) -> Result<String, Failure> {
    serde_json::to_string_pretty(value).map(|json| json + "\n").map_err(|e| Failure(e.to_string()))
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    // The library turns naga's panics, which happen on other threads, into errors.
    std::panic::set_hook(Box::new(|panic| {
        if std::thread::current().name() == Some("main") {
            tell("error", &format!("{panic}\nnote: the fault is in the linker; please report it"));
        }
    }));
    match run(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(message)) => {
            tell("error", &message);
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Link(arguments) => link(&arguments),
        Command::Check { files } => check(&files),
        Command::Lookup { json, symbols } => explain::lookup(&symbols, json),
        Command::Symbols { json, filter } => explain::symbols(filter.as_deref(), json),
        Command::Header { language } => files::print(spirv_group::header(language.into())),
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
fn link_wgsl(path: &Path, options: &Options) -> Result<Linked, Failure> {
    spirv_group::link_wgsl(&files::read_text(path)?, &shown(path), options)
        .map_err(Failure::at(path))
}

#[cfg(not(feature = "naga"))]
fn link_wgsl(_: &Path, _: &Options) -> Result<Linked, Failure> {
    Err(Failure("this build lacks the `naga` feature, which reads WGSL".to_owned()))
}

fn link(Link { input, wgsl, common }: &Link) -> Result<(), Failure> {
    let options = common.options()?;
    let linked = if *wgsl || is_wgsl(input) {
        link_wgsl(input, &options)?
    } else {
        let words = spirv_group::read(&files::read(input)?, &options.target);
        words.and_then(|words| spirv_group::link(&words, &options)).map_err(Failure::at(input))?
    };
    deliver(linked, common, Some(input))
}

fn library(Library { kind, symbols, common }: &Library) -> Result<(), Failure> {
    let symbols =
        symbols.iter().map(|name| spirv_group::lookup(name)).collect::<Result<Vec<_>, _>>()?;
    deliver(spirv_group::library(&symbols, kind.map(Into::into), &common.options()?)?, common, None)
}

fn deliver(linked: Linked, common: &Common, input: Option<&Path>) -> Result<(), Failure> {
    let binary = || linked.words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let module: Vec<u8> = linked.text.map_or_else(binary, String::into_bytes);
    let mut outputs = vec![(common.output.as_path(), &module[..])];
    let json;
    if let Some(report) = &common.report {
        let resolved =
            |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let mut modules =
            input.filter(|path| !files::is_stream(path)).into_iter().chain([&*common.output]);
        if let Some(clash) = modules.find(|path| resolved(path) == resolved(report)) {
            return Err(Failure(format!(
                "--report would overwrite the module at {}",
                clash.display()
            )));
        }
        json = to_json(&linked.report)?;
        outputs.insert(0, (report, json.as_bytes()));
    }
    files::write_all(&outputs)?;
    linked.report.notes.iter().for_each(|note| tell("note", note));
    Ok(())
}

fn unlinked_sites(path: &Path) -> Result<Vec<Site>, Failure> {
    if is_wgsl(path) {
        let mut options = Options::default();
        options.validation = Validation::Skip;
        return Ok(link_wgsl(path, &options)?.report.sites);
    }
    let words = spirv_group::read(&files::read(path)?, &Target::default());
    words.and_then(|words| spirv_group::check(&words)).map_err(Failure::at(path))
}

fn check(paths: &[PathBuf]) -> Result<(), Failure> {
    let (mut unlinked, mut errors) = (0, Vec::new());
    for path in paths {
        match unlinked_sites(path) {
            Ok(sites) => {
                unlinked += sites.len();
                files::print(
                    sites
                        .iter()
                        .map(|site| format!("{}: {site}\n", shown(path)))
                        .collect::<String>(),
                )?;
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
