//! The command line. Its doc comments are the help.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use hdfref::internal::combine::Label;

use crate::commands::slices::Slices;

/// Read HDF5 and NetCDF files, index their chunks, and combine them into one dataset that stock
/// zarr and xarray open.
///
/// FILE is a path, or an http(s):// or s3:// URL. INPUT is a FILE, a reference set, a folder, a
/// quoted glob, or @LIST for a text file with one INPUT on each line. SIZE is a number of bytes, with
/// a unit such as MB or GiB if you like.
#[derive(Debug, Parser)]
#[command(name = "hdfref", bin_name = "hdfref", version, max_term_width = 100)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show a file's groups, datasets and attributes
    Ls {
        /// The file
        file: PathBuf,
        /// Print JSON, with every attribute in full
        #[arg(long)]
        json: bool,
        /// Leave the attributes out of the tree
        #[arg(long, conflicts_with = "json")]
        no_attributes: bool,
    },
    /// List where each stored chunk of a dataset lies
    Chunks {
        /// The file
        file: PathBuf,
        /// The dataset's path in the file
        path: OsString,
    },
    /// Print a dataset's stored values, or write them to a file
    Read {
        /// The file
        file: PathBuf,
        /// The dataset's path in the file
        path: OsString,
        /// What to read, as in NumPy: 0:10,:,5
        #[arg(long, allow_hyphen_values = true)]
        slice: Option<Slices>,
        /// OUT.npy for types of fixed size, or OUT.json for any
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Write the references of one file
    Index {
        /// The file
        file: PathBuf,
        #[command(flatten)]
        writing: Writing,
        #[command(flatten)]
        taking: Taking,
    },
    /// Join many files into one reference set
    Combine {
        /// Files, reference sets, folders, quoted globs and @LISTs
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<PathBuf>,
        /// Add to the set at OUT the inputs that it does not hold yet
        #[arg(long)]
        append: bool,
        #[command(flatten)]
        writing: Writing,
        #[command(flatten)]
        joining: Joining,
        #[command(flatten)]
        taking: Taking,
    },
    /// Check that a set's sources are unchanged and that its chunks decode
    Verify {
        /// The reference set
        refs: PathBuf,
        /// Decode every chunk, not a sample
        #[arg(long)]
        deep: bool,
    },
    /// Write a reference set in another format or Zarr version, or with other locations
    Convert {
        /// The reference set
        refs: PathBuf,
        #[command(flatten)]
        writing: Writing,
        #[command(flatten)]
        taking: Taking,
    },
    /// Write the data of many files as one NetCDF-4 file, without compressing it again
    Pack {
        /// Files, reference sets, folders, quoted globs and @LISTs
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<PathBuf>,
        /// The NetCDF-4 file to write
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
        /// Leave out what NetCDF cannot hold, and list it
        #[arg(long)]
        skip_unsupported: bool,
        #[command(flatten)]
        joining: Joining,
        #[command(flatten)]
        taking: Taking,
    },
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Writing {
    /// OUT.json, or the folder OUT.parquet
    #[arg(short, long, value_name = "OUT", required_unless_present = "dry_run")]
    pub(crate) output: Option<PathBuf>,
    /// Show the plan, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// The Zarr version [default: a set's own; else 2, unless 3 copies much less]
    #[arg(long, value_name = "2|3", value_parser = clap::value_parser!(u8).range(2..=3))]
    pub(crate) zarr: Option<u8>,
    /// Inline arrays smaller than this in each of their files [default: 1KiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub(crate) inline_below: Option<u64>,
    /// Refuse to copy more than this [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub(crate) max_copy: Option<u64>,
    /// Leave out what cannot be expressed, and list it
    #[arg(long)]
    pub(crate) skip_unsupported: bool,
    /// Record what lies below the folder or URL OLD as lying below NEW, such as a public URL
    #[arg(long, value_name = "OLD=NEW", value_parser = prefix)]
    pub(crate) replace_prefix: Vec<(String, String)>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "What to take")]
pub(crate) struct Taking {
    /// Make this group the root
    #[arg(long)]
    pub(crate) group: Option<String>,
    /// Keep only these variables, with their coordinates: a name or a path, with * and ?
    #[arg(long, value_name = "VAR")]
    pub(crate) keep: Vec<String>,
    /// Leave these variables out
    #[arg(long, value_name = "VAR")]
    pub(crate) drop: Vec<String>,
    /// Keep each file's index here, so that a later run skips the files that are unchanged
    #[arg(long, value_name = "DIR")]
    pub(crate) cache: Option<PathBuf>,
}

#[derive(Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "Joining")]
pub(crate) struct Joining {
    /// Join along this dimension, or make it a new one [default: the one that differs]
    #[arg(long, value_name = "DIM")]
    pub(crate) concat: Vec<String>,
    /// Put whole inputs end to end in this order, whatever their coordinates say
    #[arg(long, value_name = "VAR|name|given")]
    pub(crate) order_by: Option<String>,
    /// Label a dimension from var:PATH, attr:PATH, name:PATTERN or list:A,B,C
    #[arg(long, value_name = "DIM=SOURCE", value_parser = label)]
    pub(crate) label: Vec<(String, String)>,
    /// Keep each input's value of a variable that is not joined
    #[arg(long, value_name = "VAR")]
    pub(crate) per_file: Vec<String>,
    /// How far floats that are not joined may differ [default: in their last digits]
    #[arg(long, value_name = "FRACTION")]
    pub(crate) tolerance: Option<f64>,
    /// Take this variable's units, calendar, flags and unjoined values from the first input
    #[arg(long, value_name = "VAR")]
    pub(crate) assume_same: Vec<String>,
    /// Where inputs hold the same label [default: error]
    #[arg(long, value_name = "CHOICE", value_parser = ["error", "first", "last", "keep"])]
    pub(crate) overlap: Option<String>,
    /// Where a variable or a tile is missing from some inputs [default: error]
    #[arg(long, value_name = "CHOICE", value_parser = ["error", "fill", "drop"])]
    pub(crate) missing: Option<String>,
    /// Where a joined coordinate is a fill value or NaN [default: error]
    #[arg(long, value_name = "CHOICE", value_parser = ["error", "drop", "keep"])]
    pub(crate) unlabelled: Option<String>,
}

#[derive(Debug, Args)]
pub(crate) struct Reading {
    /// Threads to work on [default: one for each core]
    #[arg(short, long, global = true, value_name = "N", help_heading = "Running")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Show no progress and no summary
    #[arg(short, long, global = true, help_heading = "Running")]
    pub(crate) quiet: bool,
    /// Let links, external storage and virtual datasets leave their file's folder
    #[arg(long, global = true, help_heading = "Running")]
    pub(crate) allow_outside: bool,
    #[command(flatten)]
    pub(crate) remote: Remote,
    #[command(flatten)]
    pub(crate) limits: Limits,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "HTTP and S3")]
pub(crate) struct Remote {
    /// Reach S3 at this URL
    #[arg(long, global = true, value_name = "URL", hide_short_help = true)]
    pub(crate) endpoint_url: Option<String>,
    /// Sign S3 requests for this region
    #[arg(long, global = true, hide_short_help = true)]
    pub(crate) region: Option<String>,
    /// Take credentials from this AWS profile
    #[arg(long, global = true, hide_short_help = true)]
    pub(crate) profile: Option<String>,
    /// Send no credentials
    #[arg(long, global = true, hide_short_help = true)]
    pub(crate) anonymous: bool,
    /// Accept the charges of requester-pays buckets
    #[arg(long, global = true, hide_short_help = true)]
    pub(crate) requester_pays: bool,
    /// Requests in flight at once
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub(crate) connections: Option<NonZeroUsize>,
    /// Times to repeat a request after a passing fault
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub(crate) retries: Option<u32>,
    /// How long a request may stall
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds, hide_short_help = true)]
    pub(crate) timeout: Option<Duration>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Limits on what a file may ask")]
pub(crate) struct Limits {
    /// Nesting of groups, types, links and virtual datasets
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub(crate) max_depth: Option<u64>,
    /// Dimensions of one array
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub(crate) max_rank: Option<u64>,
    /// Objects and links in one file
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub(crate) max_objects: Option<u64>,
    /// One attribute's value
    #[arg(long, global = true, value_name = "SIZE", value_parser = size, hide_short_help = true)]
    pub(crate) max_attribute_size: Option<u64>,
    /// One decoded chunk
    #[arg(long, global = true, value_name = "SIZE", value_parser = size, hide_short_help = true)]
    pub(crate) max_chunk_size: Option<u64>,
    /// Bytes of structure visited, for each byte of the file
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub(crate) max_work: Option<u64>,
}

fn size(text: &str) -> Result<u64, String> {
    text.parse::<bytesize::ByteSize>()
        .map(|size| size.as_u64())
        .map_err(|_| "expected a size, such as 4096, 500MB or 2GiB".into())
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected seconds, more than 0")
}

fn pair(text: &str) -> Option<(String, String)> {
    text.split_once('=')
        .filter(|(first, _)| !first.is_empty())
        .map(|(first, second)| (first.into(), second.into()))
}

/// Folders are often named `year=2004`, so the `=` that counts is the one before a location.
fn prefix(text: &str) -> Result<(String, String), &'static str> {
    use hdfref::internal::io::location::{is_absolute, scheme};
    let mut splits =
        text.match_indices('=').filter_map(|(at, _)| Some((text.get(..at)?, text.get(at + 1..)?)));
    let before_location =
        splits.find(|(old, new)| !old.is_empty() && (scheme(new).is_some() || is_absolute(new)));
    before_location
        .map(|(old, new)| (old.into(), new.into()))
        .or_else(|| pair(text))
        .ok_or("expected OLD=NEW")
}

fn label(text: &str) -> Result<(String, String), String> {
    text.parse::<Label>().map_err(|error| error.to_string())?;
    pair(text).ok_or_else(|| "expected DIM=SOURCE".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent() {
        crate::definition().debug_assert();
    }

    #[test]
    fn a_prefix_may_hold_equals_signs() {
        assert_eq!(
            prefix("/d/year=2004=s3://b/year=2004"),
            Ok(("/d/year=2004".into(), "s3://b/year=2004".into()))
        );
        assert_eq!(prefix(r"C:\data=D:\data"), Ok((r"C:\data".into(), r"D:\data".into())));
        assert_eq!(prefix("/data/="), Ok(("/data/".into(), String::new())));
    }
}
