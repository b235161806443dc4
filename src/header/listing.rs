//! What each function does, for the headers' comments and the manual's reference.

use super::functions::{self, Function};
use spirv_group_builtins::{Choice, Extension, Kind, Operation, Operator, Order, Scope, Verb};

/// Whether a family has only the user's function, and no built-in operator that could stand for it.
fn is_custom_only(extension: Extension) -> bool {
    extension.family.extensions().all(|other| matches!(other.choice, Choice::Custom(_)))
}

/// Whether a function is described. `Add` stands for the other operators, `ArgMax` for `ArgMin`, and
/// ascending order for descending.
fn is_listed(function: &Function) -> bool {
    let Some(extension) = function.kind.extension() else {
        return !matches!(function.kind, Kind::Fold(operator) if operator != Operator::IAdd);
    };
    match extension.choice {
        Choice::None => true,
        // `TopK` is not named after `BottomK`, so both are listed.
        Choice::Keys(keys) => keys.order == Order::Ascending || function.name().contains("TopK"),
        Choice::Custom(_) => {
            is_custom_only(extension) && function.marker.scope() == Some(Scope::Workgroup)
        }
        Choice::Operator(operator) => {
            let is_argmax = operator.row().verb == Verb::Max && function.name().contains("Arg");
            operator == Operator::IAdd || is_argmax
        }
    }
}

/// The functions that are described: one for each row of the catalogue and each of its spellings.
pub fn listed() -> Vec<Function> {
    let all = [functions::basics(), functions::singles(), functions::items(), functions::customs()];
    all.concat().into_iter().filter(is_listed).collect()
}

/// What a function computes, in whole sentences.
pub fn meaning(function: &Function) -> String {
    let mut text = format!("Computes {}.", function.kind.meaning());
    text += match function.operation() {
        Operation::Reduce => "",
        Operation::InclusiveScan => " Each result covers the values up to and including its own.",
        Operation::ExclusiveScan => " Each result covers the values before its own.",
    };
    if function.kind.extension().is_some_and(|extension| extension.is_partial) {
        text += " Only the first `validItems` items count.";
    }
    text
}

/// A comment with a line for each function that `name` has a name for.
pub fn comments(name: impl Fn(&Function) -> Option<String>) -> String {
    let line = |function: &Function| {
        Some(format!("// {}: {}\n", name(function)?.replace("##", ""), meaning(function)))
    };
    let mut lines: Vec<String> = listed().iter().filter_map(line).collect();
    lines.dedup();
    format!(
        "//\n\
         // In this list, Add stands for every operator, and Name for the name of an operator of your own.\n\
         // A fold is a reduction or a scan.\n\
         {}\n",
        lines.concat()
    )
}
