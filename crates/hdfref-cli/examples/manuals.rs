//! Writes the shell completions and the man pages into the folder that it is given.

use std::path::PathBuf;
use std::{fs, io};

use clap::ValueEnum;
use clap_complete::Shell;

fn main() -> io::Result<()> {
    let folder =
        PathBuf::from(std::env::args_os().nth(1).ok_or(io::Error::other("usage: manuals FOLDER"))?);
    let (completions, man) = (folder.join("completions"), folder.join("man"));
    fs::create_dir_all(&completions)?;
    fs::create_dir_all(&man)?;
    for shell in Shell::value_variants() {
        clap_complete::generate_to(*shell, &mut hdfref_cli::definition(), "hdfref", &completions)?;
    }
    clap_mangen::generate_to(hdfref_cli::definition(), man)
}
