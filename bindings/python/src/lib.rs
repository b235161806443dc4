//! The compiled part of the Python package. `spirv_group/__init__.py` is its public face.
#![forbid(unsafe_code)]

use pyo3::{exceptions::PyValueError, prelude::*};
use spirv_group::{Error, Options};
use std::ffi::OsString;

pyo3::import_exception!(spirv_group, LinkError);

fn raised(error: Error) -> PyErr {
    let place = error.place().cloned().unwrap_or_default();
    let (cause, remedy) = (error.message().to_owned(), error.help().map(str::to_owned));
    LinkError::new_err((cause, remedy, error.kind().name(), place.function, place.file, place.line))
}

fn options(settings: &[(String, String)]) -> PyResult<Options> {
    Options::from_pairs(settings.iter().map(|(name, value)| (&**name, &**value))).map_err(raised)
}

/// The findings, as JSON.
#[pyfunction]
fn check(
    python: Python,
    data: &[u8],
    name: &str,
    settings: Vec<(String, String)>,
) -> PyResult<String> {
    let options = options(&settings)?;
    let findings =
        python.detach(|| spirv_group::inspect_bytes(data, name, &options)).map_err(raised)?;
    serde_json::to_string(&findings).map_err(|why| PyValueError::new_err(why.to_string()))
}

/// The SPIR-V, any text, and the report as JSON.
#[pyfunction]
fn link(
    python: Python,
    data: &[u8],
    name: &str,
    settings: Vec<(String, String)>,
) -> PyResult<(Vec<u8>, Option<String>, String)> {
    let options = options(&settings)?;
    let linked = python.detach(|| spirv_group::link_bytes(data, name, &options)).map_err(raised)?;
    let report = serde_json::to_string(&linked.report);
    let spirv = linked.words.iter().flat_map(|word| word.to_le_bytes()).collect();
    Ok((spirv, linked.text, report.map_err(|why| PyValueError::new_err(why.to_string()))?))
}

/// The plan and its modules, as JSON.
#[pyfunction]
fn plan(python: Python, request: &str, settings: Vec<(String, String)>) -> PyResult<String> {
    let invalid = |why: serde_json::Error| PyValueError::new_err(why.to_string());
    let (request, options) = (serde_json::from_str(request).map_err(invalid)?, options(&settings)?);
    serde_json::to_string(&python.detach(|| spirv_group::plan(&request, &options)).map_err(raised)?)
        .map_err(invalid)
}

#[pyfunction]
fn header(language: &str) -> PyResult<String> {
    language.parse().map(spirv_group::header).map_err(raised)
}

#[pyfunction]
fn command(arguments: Vec<OsString>) -> u8 {
    spirv_group::command(arguments)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{check, command, header, link, plan};
}
