//! The `spirv-group-conform` command.
#![forbid(unsafe_code)]

mod command;

use clap::{CommandFactory, Parser};
use command::arguments::{Cli, Command};
use spirv_group_conform::{backend::worker, export};
use std::{
    io::{self, Write},
    process::ExitCode,
};

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(arguments) => command::run::run(&arguments),
        Command::Algorithms(arguments) => command::algorithms::algorithms(&arguments),
        Command::Model(arguments) => command::model::model(&arguments),
        Command::Report(arguments) => command::report::report(&arguments),
        Command::Export { folder } => export::write(&folder).map_err(Into::into),
        Command::Replay(arguments) => command::run::replay(&arguments),
        Command::Devices(arguments) => command::devices::devices(&arguments),
        Command::Bench(arguments) => command::bench::bench(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "spirv-group-conform", &mut script);
            _ = io::stdout().write_all(&script);
            Ok(())
        }
        Command::Worker { backend, message_file } => {
            worker::serve(backend, &message_file).map_err(Into::into)
        }
    };
    outcome.map_or_else(
        |error| {
            _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
