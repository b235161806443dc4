//! What a validator found.

pub enum Verdict {
    Valid,
    /// The module is invalid. The text is the validator's complaint.
    Invalid(String),
    /// The validator cannot judge the module. The text is a note for the user that says why.
    #[cfg_attr(not(feature = "spirv-tools"), expect(dead_code))]
    Unjudged(String),
}
