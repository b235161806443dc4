//! Plans a request that a binding wrote as JSON, with errors in that binding's own spelling.

use crate::{
    algorithms::plan,
    error::{Error, Result},
    options::{Options, flags},
};
use serde_json::{Map, Value, json};
use spirv_group_algorithms::{Program, Request};

/// The fields that every request has.
const REQUIRED: [&str; 3] = ["algorithm", "type", "max_count"];

/// How a language writes the option `--max-count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// As `max_count`, in C and Python.
    SnakeCase,
    /// As `maxCount`, in JavaScript.
    CamelCase,
}

impl Spelling {
    /// Spells a name whose words are joined by `_` or `-`.
    fn of(self, name: &str) -> String {
        let mut words = name.split(['_', '-']);
        let mut spelled = words.next().unwrap_or_default().to_owned();
        for word in words {
            let mut letters = word.chars();
            match self {
                Self::SnakeCase => spelled.push('_'),
                Self::CamelCase => spelled.extend(letters.next().map(|it| it.to_ascii_uppercase())),
            }
            spelled.extend(letters);
        }
        spelled
    }

    /// The request's field for a name in this spelling.
    fn field(self, name: &str) -> String {
        let mut field = String::new();
        for letter in name.chars() {
            if self == Self::CamelCase && letter.is_ascii_uppercase() {
                field.extend(['_', letter.to_ascii_lowercase()]);
            } else {
                field.push(letter);
            }
        }
        field
    }

    /// Rewrites each flag in a message, such as `--max-count`, as the name in backticks.
    pub fn respell(self, message: &str) -> String {
        let mut parts = message.split("--");
        let mut respelled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let rest = part.trim_start_matches(|it: char| it.is_ascii_lowercase() || it == '-');
            let name = &part[..part.len() - rest.len()];
            // A user's quoted line may have two dashes too.
            if !is_option(name) {
                respelled.extend(["--", part]);
            } else if respelled.ends_with('`') {
                respelled.extend([&self.of(name), rest]);
            } else {
                respelled.extend(["`", &self.of(name), "`", rest]);
            }
        }
        respelled
    }
}

/// As [`plan`], for a JSON object of the request's fields. A null field is not given.
///
/// # Errors
///
/// If a field is missing, unknown or of the wrong type, and as [`plan`].
pub fn plan_request(json: &str, options: &Options, spelling: Spelling) -> Result<Program> {
    let request = read_request(json, spelling)?;
    plan(&request, options).map_err(|error| {
        let mut respelled = Error::new(error.kind(), spelling.respell(error.message()));
        if let Some(help) = error.help() {
            respelled = respelled.with_help(spelling.respell(help));
        }
        match error.place() {
            Some(place) => respelled.at(place.clone()),
            None => respelled,
        }
    })
}

fn read_request(json: &str, spelling: Spelling) -> Result<Request> {
    let invalid =
        |cause: serde_json::Error| Error::input(format!("the request is invalid: {cause}"));
    let given: Map<String, Value> = serde_json::from_str(json).map_err(invalid)?;

    let mut fields = Map::new();
    for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let field = spelling.field(&name);
        if !is_field(&field) {
            return Err(Error::input(format!("no option is named `{name}`")));
        }
        if let Err(cause) = try_field(&field, value.clone()) {
            return Err(Error::input(format!(
                "`{name}` cannot be {value}: {}",
                expectation(&cause)
            )));
        }
        fields.insert(field, value);
    }
    if let Some(field) = REQUIRED.iter().find(|field| !fields.contains_key(**field)) {
        return Err(Error::input(format!("`{}` is missing", spelling.of(field))));
    }
    serde_json::from_value(Value::Object(fields)).map_err(invalid)
}

/// Reads one field within an otherwise valid request, since serde's errors do not name the field.
fn try_field(field: &str, value: Value) -> std::result::Result<(), String> {
    let mut request = json!({ "algorithm": "sort", "type": "u32", "max_count": 0 });
    request[field] = value;
    serde_json::from_value::<Request>(request).map(drop).map_err(|cause| cause.to_string())
}

fn is_field(field: &str) -> bool {
    !try_field(field, Value::Null).is_err_and(|cause| cause.starts_with("unknown field"))
}

fn is_option(flag: &str) -> bool {
    flags().any(|known| known.name == flag) || is_field(&flag.replace('-', "_"))
}

/// What serde expected, with Rust's types put in words.
fn expectation(cause: &str) -> String {
    let expected = match cause.rsplit_once("expected ").map_or(cause, |(_, expected)| expected) {
        "u32" => "a whole number from 0 to 4294967295",
        "u64" => "a whole number",
        "f64" => "a finite number",
        "string or map" => "a name",
        other => other,
    };
    format!("it must be {expected}")
}
