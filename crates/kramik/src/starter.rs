//! What a new installation and the demo start from: fresh secrets and the sample catalogue.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use kramik_shop::sample;

pub fn fresh_secret() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow::anyhow!("the system gave no randomness: {error}"))?;
    Ok(hex::encode(bytes))
}

/// Returns false if the folder has a catalogue already.
pub fn write_sample_catalogue(folder: &Path) -> Result<bool> {
    let written = write_new(&folder.join("products.csv"), sample::PRODUCTS_CSV.as_bytes(), 0o644)?;
    for (name, bytes) in sample::PHOTOS.iter().filter(|_| written) {
        write_new(&folder.join(name), bytes, 0o644)?;
    }
    Ok(written)
}

/// Never overwrites. Returns whether it wrote.
pub fn write_new(
    path: &Path,
    bytes: &[u8],
    #[cfg_attr(not(unix), allow(unused))] unix_mode: u32,
) -> Result<bool> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, unix_mode);
    match options.write(true).create_new(true).open(path).and_then(|mut file| file.write_all(bytes))
    {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        outcome => {
            outcome.map(|()| true).with_context(|| format!("cannot write {}", path.display()))
        }
    }
}
