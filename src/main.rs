//! The `ruminate` command.

fn main() -> std::process::ExitCode {
    ruminate::cli::main()
}
