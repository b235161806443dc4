//! The `lookup` and `symbols` subcommands.

use super::{
    failure::{Failure, fail_if_any, to_json},
    files,
};
use crate::Symbol;
use serde::Serialize;
use std::path::Path;

/// The width of the column of labels in `lookup`'s text output.
const LABEL_WIDTH: usize = 14;

#[derive(Serialize)]
struct Explanation {
    #[serde(flatten)]
    symbol: Symbol,
    /// The other mangled names with the same meaning.
    spellings: Vec<String>,
}

/// Explains every name that is a collective, and then fails if any name was not.
pub fn lookup(arguments: &[String], json: bool) -> Result<(), Failure> {
    let mut explanations = Vec::new();
    let mut errors = Vec::new();
    for name in names_to_look_up(arguments)? {
        match crate::lookup(&name) {
            Ok(symbol) => {
                let spellings = symbol.other_spellings();
                explanations.push(Explanation { symbol, spellings });
            }
            Err(error) => errors.push(error.to_string()),
        }
    }
    if json {
        files::print(to_json(&explanations)?)?;
    } else {
        let paragraphs: Vec<String> = explanations.iter().map(paragraph).collect();
        files::print(paragraphs.join("\n"))?;
    }
    fail_if_any(&errors)
}

/// The arguments, followed by the lines of standard input if there are no arguments or one is `-`.
fn names_to_look_up(arguments: &[String]) -> Result<Vec<String>, Failure> {
    let mut names: Vec<String> = arguments.iter().filter(|name| *name != "-").cloned().collect();
    let reads_stdin = arguments.is_empty() || arguments.iter().any(|name| name == "-");
    if reads_stdin {
        let text = files::read_text(Path::new("-"))?;
        let lines = text.trim_start_matches('\u{feff}').lines();
        names.extend(lines.filter(|line| !line.trim().is_empty()).map(str::to_owned));
    }
    if names.is_empty() {
        return Err(Failure("no symbol was given, as an argument or on standard input".to_owned()));
    }
    Ok(names)
}

/// The symbol's name, and then one indented row for each fact about it.
fn paragraph(Explanation { symbol, spellings }: &Explanation) -> String {
    let in_words = |choice: &str| choice.replace("runtime", "given by a parameter");
    let continuation = format!("\n  {:LABEL_WIDTH$}", "");
    let rows = [
        ("signature", Some(symbol.signature.clone())),
        ("instruction", Some(symbol.instruction.clone())),
        ("type", Some(symbol.ty.clone())),
        ("scope", Some(in_words(&symbol.scope))),
        ("operation", symbol.operation.as_deref().map(in_words)),
        ("meaning", Some(symbol.meaning.clone())),
        ("identity", symbol.identity.clone()),
        ("also spelled", (!spellings.is_empty()).then(|| spellings.join(&continuation))),
    ];
    let mut paragraph = format!("{}\n", symbol.symbol);
    for (label, text) in rows {
        if let Some(text) = text {
            paragraph += &format!("  {label:LABEL_WIDTH$}{text}\n");
        }
    }
    paragraph
}

/// Lists the symbols whose line of output contains `filter`, ignoring case.
pub fn symbols(filter: Option<&str>, json: bool) -> Result<(), Failure> {
    let line = |symbol: &Symbol| {
        format!("{}\t{}\t{}\n", symbol.symbol, symbol.instruction, symbol.signature)
    };
    let filter = filter.unwrap_or_default().to_lowercase();
    let mut symbols = crate::symbols();
    symbols.retain(|symbol| line(symbol).to_lowercase().contains(&filter));
    if symbols.is_empty() {
        return Err(Failure(format!("no symbol contains `{filter}`")));
    }
    files::print(if json { to_json(&symbols)? } else { symbols.iter().map(line).collect() })
}
