//! What each function does, for the headers' comments and the manual's reference.

use super::functions::{self, Function};
use spirv_group_builtins::{Choice, Keys, Kind, Operation, Operator, Order, Scope};

/// One function for each row and spelling: with `Add` for any operator, and in ascending order.
pub fn listed() -> Vec<Function> {
    let stands_for_others = |own: &Function| {
        let is_only_way = own.kind.family().is_some_and(|family| {
            family.extensions().all(|other| matches!(other.choice, Choice::Custom(_)))
        });
        let is_plain = match own.kind.extension().map(|own| own.choice) {
            Some(Choice::Keys(Keys { order, .. })) => {
                order == Order::Ascending || own.name().ends_with('K')
            }
            Some(Choice::Custom(_)) => is_only_way && own.marker.scope() == Some(Scope::Workgroup),
            _ => own.kind.operator().is_none_or(|operator| {
                operator == Operator::IAdd || own.name().ends_with("ArgMax")
            }),
        };
        is_plain || matches!(own.kind, Kind::All | Kind::Any)
    };
    [functions::basics(), functions::singles(), functions::items(), functions::customs()]
        .concat()
        .into_iter()
        .filter(stands_for_others)
        .collect()
}

pub fn meaning(function: &Function) -> String {
    let scan = match function.operation() {
        Operation::Reduce => "",
        Operation::InclusiveScan => "; each result includes its own value",
        Operation::ExclusiveScan => "; each result leaves out its own value",
    };
    let valid = if function.kind.extension().is_some_and(|own| own.is_partial) {
        "; only the first `validItems` count"
    } else {
        ""
    };
    format!("{}{scan}{valid}", function.kind.meaning())
}

/// A line for each, with its name in one language.
pub fn comments(name: impl Fn(&Function) -> Option<String>) -> String {
    let line =
        |own: &Function| Some(format!("// {}: {}.\n", name(own)?.replace("##", ""), meaning(own)));
    let mut lines: Vec<String> = listed().iter().filter_map(line).collect();
    lines.dedup();
    format!("//\n// Add stands for every operator, and Name for your own.\n{}\n", lines.concat())
}
