//! Turns the table of options into command-line flags.

use super::{failure::Failure, files};
use crate::{Flag, Options, Takes, Topic, flags};
use clap::{
    Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint,
    builder::{PossibleValue, PossibleValuesParser},
};
use std::path::Path;

/// Pairs of flags that contradict each other.
const CONFLICTS: [(&str, &str); 3] = [
    ("subgroup-size", "subgroup-size-id"),
    ("spirv-val", "skip-validation"),
    ("extended-types", "no-extended-types"),
];

/// The options that were given on the command line. `WRITES` says whether the subcommand writes a
/// module, and so takes the options that affect only the output.
pub struct Flags<const WRITES: bool> {
    /// Each option with its value, in the table's order, which is the order in which they apply.
    given: Vec<(&'static Flag<Options>, String)>,
}

/// The clap argument for an option.
fn argument(flag: &'static Flag<Options>) -> Arg {
    let heading = match flag.topic {
        Topic::Output | Topic::Selection => None,
        Topic::Target => Some("Target"),
        Topic::Promise => Some("Promises (a false one gives wrong results)"),
    };
    let conflicts =
        CONFLICTS.into_iter().filter(|(name, _)| *name == flag.name).map(|(_, other)| other);
    let argument = Arg::new(flag.name)
        .long(flag.name)
        .help(flag.help.trim().trim_end_matches('.'))
        .help_heading(heading)
        .conflicts_with_all(conflicts);

    // A value is tried on spare options here, so that clap reports a bad one as a usage error.
    let validate = |text: &str| (flag.set)(&mut Options::default(), text).map(|()| text.to_owned());
    let with_value = argument.clone().value_name(flag.placeholder);
    match flag.takes {
        Takes::Switch => argument.action(ArgAction::SetTrue),
        Takes::Number | Takes::Text | Takes::List => with_value.value_parser(validate),
        Takes::OneOf(names) => {
            let values = names.iter().copied().map(possible_value);
            with_value.value_parser(PossibleValuesParser::new(values))
        }
        Takes::Pairs { .. } => with_value.value_parser(validate).action(ArgAction::Append),
        Takes::Path | Takes::File => with_value.value_hint(ValueHint::FilePath),
    }
}

fn possible_value(name: &'static str) -> PossibleValue {
    let value = PossibleValue::new(name);
    if name == "msl" { value.alias("metal") } else { value }
}

impl<const WRITES: bool> Flags<WRITES> {
    /// The options that the subcommand takes.
    fn offered() -> impl Iterator<Item = &'static Flag<Options>> {
        flags().filter(|flag| WRITES || flag.topic != Topic::Output)
    }

    /// The text that was given for an option.
    pub fn value(&self, name: &str) -> Option<&str> {
        let (_, value) = self.given.iter().find(|(flag, _)| flag.name == name)?;
        Some(value)
    }

    /// Applies the flags to the default options, reading any files that they name.
    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::default();
        for (flag, value) in &self.given {
            if flag.takes == Takes::File {
                let path = Path::new(value);
                let contents = files::read_text(path)?;
                (flag.set)(&mut options, &contents).map_err(Failure::at(path))?;
            } else {
                (flag.set)(&mut options, value)?;
            }
        }
        Ok(options)
    }
}

impl<const WRITES: bool> Args for Flags<WRITES> {
    fn augment_args(command: Command) -> Command {
        command
            .args(Self::offered().map(argument))
            .mut_arg("profile-name", |argument| argument.requires("device-profile"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const WRITES: bool> FromArgMatches for Flags<WRITES> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for flag in Self::offered() {
            if flag.takes == Takes::Switch {
                if matches.get_flag(flag.name) {
                    given.push((flag, "true".to_owned()));
                }
            } else if let Some(values) = matches.get_many::<String>(flag.name) {
                given.extend(values.map(|value| (flag, value.clone())));
            }
        }
        Ok(Self { given })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
