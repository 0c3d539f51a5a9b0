use std::process::ExitCode;

use clap::Parser;

/// A turn makes a few thousand small allocations on several threads. With the system's allocator
/// they took a fifth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
