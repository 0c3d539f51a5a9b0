use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;

use crate::starter::{fresh_secret, write_new, write_sample_catalogue};

#[derive(Args)]
pub struct Options {
    /// Where to write the files
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let folder = &options.folder;
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let config = include_str!("kramik.toml")
        .replace("API_KEY_HERE", &fresh_secret()?)
        .replace("VERIFY_TOKEN_HERE", &fresh_secret()?);
    let path = folder.join("kramik.toml");
    if !write_new(&path, config.as_bytes(), 0o600)? {
        bail!("{} exists already, and was left as it is", path.display());
    }
    println!("Wrote {}, with a fresh API key and verify token.", path.display());
    match write_sample_catalogue(folder)? {
        true => println!("Wrote products.csv and its photos, a sample to replace with your own."),
        false => println!("Kept the products.csv that was there."),
    }
    println!("\nTry it:   echo 'hudi ko price kati ho?' | kramik ask");
    println!(
        "Go live:  put your app secret and Page token in kramik.toml, then run `kramik serve` and `kramik doctor`"
    );
    Ok(())
}
