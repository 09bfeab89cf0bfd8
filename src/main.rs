//! The `sessions` command.

fn main() -> std::process::ExitCode {
    sessions::cli::main()
}
