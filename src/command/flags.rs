//! The table of options, as flags of the command.

use super::{failure::Failure, files};
use crate::{Flag, Options, Takes, Topic, flags};
use clap::{
    Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, builder::PossibleValuesParser,
};
use std::path::Path;

/// Pairs of flags that contradict each other.
const CONFLICTS: [(&str, &str); 3] = [
    ("subgroup-size", "subgroup-size-id"),
    ("spirv-val", "skip-validation"),
    ("extended-types", "no-extended-types"),
];

/// The flags that were given, in the table's order. `WRITES` is for a command that has an output.
pub struct Flags<const WRITES: bool>(Vec<(&'static Flag<Options>, String)>);

fn argument(flag: &'static Flag<Options>) -> Arg {
    let heading = match flag.topic {
        Topic::Output | Topic::Selection => None,
        Topic::Target => Some("Target"),
        Topic::Promise => Some("Promises (a false one gives wrong results)"),
    };
    let rivals =
        CONFLICTS.into_iter().filter(|(name, _)| *name == flag.name).map(|(_, rival)| rival);
    let argument = Arg::new(flag.name).long(flag.name).help(flag.help.trim().trim_end_matches('.'));
    let argument = argument.help_heading(heading).conflicts_with_all(rivals);
    let checked = |text: &str| (flag.set)(&mut Options::default(), text).map(|()| text.to_owned());
    let valued = argument.clone().value_name(flag.placeholder);
    match flag.takes {
        Takes::Switch => argument.action(ArgAction::SetTrue),
        Takes::Number | Takes::Text | Takes::List => valued.value_parser(checked),
        Takes::OneOf(names) => {
            let value = |name: &&'static str| {
                clap::builder::PossibleValue::new(name).aliases((*name == "msl").then_some("metal"))
            };
            valued.value_parser(PossibleValuesParser::new(names.iter().map(value)))
        }
        Takes::Pairs { .. } => valued.value_parser(checked).action(ArgAction::Append),
        Takes::Path | Takes::File => valued.value_hint(clap::ValueHint::FilePath),
    }
}

impl<const WRITES: bool> Flags<WRITES> {
    fn offered() -> impl Iterator<Item = &'static Flag<Options>> {
        flags().filter(|flag| WRITES || flag.topic != Topic::Output)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(flag, _)| flag.name == name).map(|(_, value)| &**value)
    }

    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::default();
        for (flag, value) in &self.0 {
            let path = Path::new(value);
            match flag.takes {
                Takes::File => {
                    (flag.set)(&mut options, &files::read_text(path)?).map_err(Failure::at(path))?
                }
                _ => (flag.set)(&mut options, value)?,
            }
        }
        Ok(options)
    }
}

impl<const WRITES: bool> Args for Flags<WRITES> {
    fn augment_args(command: Command) -> Command {
        command
            .args(Self::offered().map(argument))
            .mut_arg("profile-name", |own| own.requires("device-profile"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const WRITES: bool> FromArgMatches for Flags<WRITES> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let values = |flag: &Flag<Options>| match flag.takes {
            Takes::Switch => {
                matches.get_flag(flag.name).then(|| "true".to_owned()).into_iter().collect()
            }
            _ => matches
                .get_many::<String>(flag.name)
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>(),
        };
        Ok(Self(
            Self::offered()
                .flat_map(|flag| values(flag).into_iter().map(move |value| (flag, value)))
                .collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|own| *self = own)
    }
}
