//! The compiled part of the Python package. `spirv_group/__init__.py` is its public face.
#![forbid(unsafe_code)]

use pyo3::{exceptions::PyValueError, prelude::*};
use spirv_group::{Error, Options, Spelling, plan_request};
use std::ffi::OsString;

pyo3::import_exception!(spirv_group, LinkError);
pyo3::import_exception!(spirv_group, ArgumentError);

/// The arguments of `LinkError`: message, help, kind, function, file and line.
type Fields = (String, Option<String>, &'static str, Option<String>, Option<String>, Option<u32>);

fn fields(error: &Error) -> Fields {
    let place = error.place().cloned().unwrap_or_default();
    let message = error.message().to_owned();
    let help = error.help().map(str::to_owned);
    (message, help, error.kind().name(), place.function, place.file, place.line)
}

fn link_error(error: Error) -> PyErr {
    LinkError::new_err(fields(&error))
}

fn argument_error(error: Error) -> PyErr {
    ArgumentError::new_err(fields(&error))
}

fn to_json(written: serde_json::Result<String>) -> PyResult<String> {
    written.map_err(|cause| PyValueError::new_err(cause.to_string()))
}

fn options(settings: &[(String, String)]) -> PyResult<Options> {
    Options::from_pairs(settings.iter().map(|(name, value)| (&**name, &**value)))
        .map_err(link_error)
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
        python.detach(|| spirv_group::inspect_bytes(data, name, &options)).map_err(link_error)?;
    to_json(serde_json::to_string(&findings))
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
    let linked =
        python.detach(|| spirv_group::link_bytes(data, name, &options)).map_err(link_error)?;
    let report = to_json(serde_json::to_string(&linked.report))?;
    let spirv = linked.words.iter().flat_map(|word| word.to_le_bytes()).collect();
    Ok((spirv, linked.text, report))
}

/// The plan and its modules, as JSON.
#[pyfunction]
fn plan(python: Python, request: &str, settings: Vec<(String, String)>) -> PyResult<String> {
    let options = options(&settings)?;
    let program = python.detach(|| plan_request(request, &options, Spelling::SnakeCase));
    to_json(serde_json::to_string(&program.map_err(argument_error)?))
}

#[pyfunction]
fn header(language: &str) -> PyResult<String> {
    language.parse().map(spirv_group::header).map_err(link_error)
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
