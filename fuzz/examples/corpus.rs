//! Writes the seeds into a corpus, or runs a corpus through its targets without libFuzzer.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::{env, fs, io};

use hdfref_fuzz::{TARGETS, testdata};
// An instrumented build calls into its runtime.
#[cfg(feature = "libfuzzer")]
use libfuzzer_sys as _;

fn main() -> io::Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let usage = || io::Error::other("usage: corpus seed|replay FOLDER [TARGET...]");
    let [action, corpus, names @ ..] = &args[..] else { return Err(usage()) };
    for target in TARGETS.iter().filter(|it| names.is_empty() || names.iter().any(|n| n == it.name))
    {
        let folder = Path::new(corpus).join(target.name);
        match action.as_str() {
            "seed" => write_seeds(&folder, (target.seeds)())?,
            "replay" => {
                for path in testdata::files_below(&folder) {
                    (target.run)(&fs::read(path)?);
                }
            }
            _ => return Err(usage()),
        }
    }
    Ok(())
}

fn write_seeds(folder: &Path, seeds: Vec<Vec<u8>>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    seeds.iter().try_for_each(|seed| {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(seed);
        fs::write(folder.join(format!("seed-{hash:016x}")), seed)
    })
}
