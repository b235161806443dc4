//! Likely faults in the input, and calls that are needlessly slow.

use crate::error::{Error, Place};
use serde::{Deserialize, Serialize};

/// A likely fault in the input, or a call that is needlessly slow. It displays as its cause, then its remedy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// The places and the cause.
    pub message: String,
    /// The remedy.
    pub help: String,
    /// Where it is, if it has one place.
    pub place: Place,
    /// For a divergent call, the branch that decides whether it is made.
    pub branch: Place,
    /// For a divergent call, what makes the branch's condition differ between invocations.
    pub value: String,
}

impl Warning {
    /// What `check` says about a module that linking refuses with this error.
    pub(crate) fn of_refusal(error: &Error) -> Self {
        Self {
            message: error.message().to_owned(),
            help: error.help().unwrap_or_default().to_owned(),
            place: error.place().cloned().unwrap_or_default(),
            ..Self::default()
        }
    }
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}\nhelp: {}", self.message, self.help)
    }
}
