//! The `spirv-group` command.

fn main() -> std::process::ExitCode {
    spirv_group::command(std::env::args_os()).into()
}
