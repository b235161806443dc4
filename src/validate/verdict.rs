//! What a validator found.

pub enum Verdict {
    Valid,
    Invalid(String),
    /// The validator cannot judge the module. The text is a note for the user.
    #[cfg_attr(not(feature = "spirv-tools"), expect(dead_code))]
    Unjudged(String),
}
