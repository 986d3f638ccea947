//! The `cyclotome-worker` command.

fn main() -> std::process::ExitCode {
    cyclotome_worker::command::main()
}
