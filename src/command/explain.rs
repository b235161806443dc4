//! `lookup` and `symbols`.

use super::{
    failure::{Failure, to_json},
    files,
};
use crate::Symbol;
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
struct Explained {
    #[serde(flatten)]
    symbol: Symbol,
    spellings: Vec<String>,
}

/// Explains the names that it can, and then fails if there were others.
pub fn lookup(arguments: &[String], json: bool) -> Result<(), Failure> {
    let mut names: Vec<String> = arguments.iter().filter(|name| *name != "-").cloned().collect();
    if arguments.is_empty() || names.len() < arguments.len() {
        let text = files::read_text(Path::new("-"))?;
        let lines = text.trim_start_matches('\u{feff}').lines();
        names.extend(lines.filter(|line| !line.trim().is_empty()).map(str::to_owned));
    }
    if names.is_empty() {
        return Err(Failure("no symbol was given, as an argument or on standard input".to_owned()));
    }
    let (mut known, mut errors) = (Vec::new(), Vec::new());
    for name in names {
        match crate::lookup(&name) {
            Ok(symbol) => known.push(Explained { spellings: symbol.other_spellings(), symbol }),
            Err(error) => errors.push(error.to_string()),
        }
    }
    let paragraphs = || known.iter().map(paragraph).collect::<Vec<_>>().join("\n");
    files::print(if json { to_json(&known)? } else { paragraphs() })?;
    if errors.is_empty() { Ok(()) } else { Err(Failure(errors.join("\nerror: "))) }
}

fn paragraph(Explained { symbol, spellings }: &Explained) -> String {
    let decided = |choice: &str| choice.replace("runtime", "given by a parameter");
    let rows = [
        ("signature", Some(symbol.signature.clone())),
        ("instruction", Some(symbol.instruction.clone())),
        ("type", Some(symbol.ty.clone())),
        ("scope", Some(decided(&symbol.scope))),
        ("operation", symbol.operation.as_deref().map(decided)),
        ("meaning", Some(symbol.meaning.clone())),
        ("identity", symbol.identity.clone()),
        ("also spelled", (!spellings.is_empty()).then(|| spellings.join("\n                "))),
    ];
    let rows =
        rows.into_iter().filter_map(|(label, text)| Some(format!("  {label:14}{}\n", text?)));
    format!("{}\n{}", symbol.symbol, rows.collect::<String>())
}

pub fn symbols(filter: Option<&str>, json: bool) -> Result<(), Failure> {
    let line = |symbol: &Symbol| {
        format!("{}\t{}\t{}\n", symbol.symbol, symbol.instruction, symbol.signature)
    };
    let wanted = filter.unwrap_or_default().to_lowercase();
    let mut symbols = crate::symbols();
    symbols.retain(|symbol| line(symbol).to_lowercase().contains(&wanted));
    if symbols.is_empty() {
        return Err(Failure(format!("no symbol contains `{wanted}`")));
    }
    files::print(if json { to_json(&symbols)? } else { symbols.iter().map(line).collect() })
}
