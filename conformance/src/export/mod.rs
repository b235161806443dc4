//! Writes the cases that the site's page "Test this GPU" runs.
//!
//! The page has no oracle of its own, so every file carries its expected values. `index.json` names
//! all the cases, which lets the page account for those whose file it never gets to run.

mod algorithms;
mod collectives;

use crate::{backend::Fault, runner::outcome::Case};
use serde::Serialize;
use std::{fs, path::Path};

/// Picks the sample of the matrix, and every input.
const SEED: u64 = 1;

#[derive(Serialize)]
struct Index {
    seed: u64,
    collectives: Vec<Listing>,
    algorithms: Vec<Listing>,
}

/// A file, and the cases that it settles, in order.
#[derive(Serialize)]
struct Listing {
    file: String,
    cases: Vec<CaseName>,
}

/// The fields of a `Case` that are known before it runs.
#[derive(Serialize)]
struct CaseName {
    id: String,
    instruction: String,
    #[serde(rename = "type")]
    ty: String,
}

impl From<Case> for CaseName {
    fn from(case: Case) -> Self {
        Self { id: case.id, instruction: case.instruction, ty: case.ty }
    }
}

fn write_json(folder: &Path, file: &str, contents: &impl Serialize) -> Result<(), Fault> {
    let json = serde_json::to_vec(contents).map_err(|error| Fault(error.to_string()))?;
    Ok(fs::write(folder.join(file), json)?)
}

/// Writes every file into a folder, which it makes if it must.
pub fn write(folder: &Path) -> Result<(), Fault> {
    fs::create_dir_all(folder)?;
    let mut index = Index { seed: SEED, collectives: Vec::new(), algorithms: Vec::new() };
    for (number, (cases, module)) in collectives::modules(SEED)?.into_iter().enumerate() {
        let file = format!("collectives-{number}.json");
        write_json(folder, &file, &module)?;
        let cases = cases.into_iter().map(CaseName::from).collect();
        index.collectives.push(Listing { file, cases });
    }
    for (number, case) in algorithms::cases().iter().enumerate() {
        let exported = algorithms::export(case, SEED)?;
        let file = format!("algorithms-{number}.json");
        write_json(folder, &file, &exported)?;
        let bytes: Vec<u8> = exported.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        fs::write(folder.join(&file).with_extension("bin"), bytes)?;
        index.algorithms.push(Listing { file, cases: vec![algorithms::name(case).into()] });
    }
    write_json(folder, "index.json", &index)
}
