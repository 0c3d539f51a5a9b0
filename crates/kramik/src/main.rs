use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    kramik::commands::Cli::parse().run().unwrap_or_else(|error| {
        let closed_pipe = error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe);
        if closed_pipe {
            return ExitCode::SUCCESS;
        }
        eprintln!("kramik: {error:#}");
        ExitCode::FAILURE
    })
}
