//! The look-backs of `tile`, as functions that the linker adds to a user's shader.
//!
//! Each is a [`Kernel`] whose `main` is an ordinary function. Its module `user` is [`STAND_INS`], and the
//! linker puts an expression of the shader's in the place of each of those names.

use crate::{
    context::Scalar,
    element::word_functions,
    kernel::Kernel,
    tuning::{self, Family},
};

/// Only the names matter here, since none of these declarations reaches the shader.
///
/// | Name | Stands for |
/// |---|---|
/// | `state`, `state_words` | the user's array of atomics, and its length |
/// | `index` | the invocation's index in its workgroup |
/// | `invocations` | the size of the workgroup, where it is [`Invocations::Open`] |
/// | `Sum`, `combine` | the type of the totals, and the user's operator |
/// | `recompute` | the user's function that gives the total or the counts of a late tile |
pub const STAND_INS: &str =
    "var state: u32; var state_words: u32; var index: u32; var invocations: u32;
    var Sum: u32; var combine: u32; var recompute: u32;";

/// One more word holds the top bit of each of a total's words, and its own flag.
pub const MAX_SCALARS: usize = 31;
/// The five bits of a count's status have two values for each round, and 0 for none.
pub const MAX_ROUNDS: u32 = 15;

/// The size of the workgroup that makes a call.
#[derive(Clone, Copy, Debug)]
pub enum Invocations {
    Fixed(u32),
    /// It depends on overrides.
    Open,
}

/// How a fold combines its totals.
#[derive(Clone, Copy, Debug)]
pub enum Combiner {
    AddIntegers,
    AddFloats,
    User,
}

impl Invocations {
    /// The keyword for constants that depend on the size, and the declaration of `INVOCATIONS`.
    fn declare(self) -> (&'static str, String) {
        match self {
            Self::Fixed(count) => ("const", format!("const INVOCATIONS = {count}u;")),
            Self::Open => {
                let text = "import user::{invocations}; override INVOCATIONS = invocations;";
                ("override", text.to_owned())
            }
        }
    }
}

fn function(text: &'static str) -> Kernel {
    Kernel::new(1).entry("call", text).module("tile::state_buffer", "import user::{state};")
}

/// `main() -> u32` gives the next tile's number.
pub fn take_tile() -> Kernel {
    function(include_str!("take_tile.wgsl"))
}

/// `main(tile, total) -> Sum` gives the fold of the earlier tiles' totals. With the user's operator, `main`
/// also takes the identity.
///
/// It also serves any workgroup that has more than `invocations`.
pub fn fold(invocations: Invocations, scalars: &[Scalar], combiner: Combiner) -> Kernel {
    let words = scalars.len();
    let window = tuning::usual_window(Family::Scan);
    let (keyword, size) = invocations.declare();
    let parameters = format!(
        "{size}
{keyword} WINDOW = clamp(INVOCATIONS - 1u, 1u, {window}u);
{keyword} HAS_ONE_READER = INVOCATIONS == 1u;
const SLOT_WORDS = {words}u + 1u;"
    );

    let entry = match combiner {
        Combiner::AddIntegers | Combiner::AddFloats => include_str!("add.wgsl"),
        Combiner::User => include_str!("custom.wgsl"),
    };
    let adds_integers = matches!(combiner, Combiner::AddIntegers);
    let conversions = word_functions("Sum", "SUM_WORDS", scalars);
    let sum = format!(
        "import main::{{combine, identity}}; import user::{{Sum}};
const SUM_WORDS = {words}u;
const ADDS_INTEGERS = {adds_integers};
{conversions}"
    );
    function(entry)
        .module(Kernel::PARAMETERS, parameters)
        .module("fold", include_str!("fold.wgsl"))
        .module("sum", sum)
}

/// `main(round, tile, count) -> u32` gives the sum of the invocation's counts in the earlier tiles.
///
/// It also serves any workgroup that has fewer than `invocations`.
pub fn counts(invocations: Invocations) -> Kernel {
    let window = tuning::usual_window(Family::RadixSort);
    let (_, size) = invocations.declare();
    let parameters = format!("{size} const WINDOW = {window}u; const HISTOGRAMS = 0u;");
    function(include_str!("counts.wgsl"))
        .module(Kernel::PARAMETERS, parameters)
        .module("late_tile", "import user::{recompute as count_digit_in_tile};")
}
