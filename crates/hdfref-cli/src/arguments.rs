//! The command line. Its doc comments are the help.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, Args, Parser, Subcommand};
use hdfref::{
    AccessOptions, CombineOptions, DiffOptions, ExportOptions, IndexOptions, PackOptions,
    UpdateOptions, WriteOptions,
};

use crate::slices::Slices;

/// Read HDF5 and NetCDF files, index their chunks, and combine them into one dataset that stock
/// zarr and xarray open.
///
/// FILE is a path, or an http(s):// or s3:// URL. INPUT is a FILE, a reference set, a folder, a
/// quoted glob, or @LIST for a text file with one INPUT on each line. SIZE is a number of bytes, with
/// a unit such as MB or GiB if you like.
#[derive(Debug, Parser)]
#[command(name = "hdfref", bin_name = "hdfref", version, max_term_width = 100)]
#[command(mut_args = for_every_command)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Show no progress and no summary
    #[arg(short, long, help_heading = "Running")]
    pub(crate) quiet: bool,
    #[command(flatten)]
    pub(crate) access: AccessOptions,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show the groups, datasets and attributes of a file or a set
    Ls {
        /// The file or reference set
        file: PathBuf,
        #[command(flatten)]
        listing: Listing,
    },
    /// List where each stored chunk of a dataset lies
    Chunks {
        /// The file or reference set
        file: PathBuf,
        /// The dataset's path in it
        path: OsString,
    },
    /// Print a dataset's values, or write them to a file
    Read {
        /// The file or reference set
        file: PathBuf,
        /// The dataset's path in it
        path: OsString,
        #[command(flatten)]
        reading: Reading,
    },
    /// Compare two files or sets by value. The status is 0 if they agree, 1 if not, 2 on trouble
    Diff {
        /// One file or reference set
        #[arg(value_name = "A")]
        first: PathBuf,
        /// The other
        #[arg(value_name = "B")]
        second: PathBuf,
        #[command(flatten)]
        options: DiffOptions,
    },
    /// Write the references of one file
    Index {
        /// The file
        file: PathBuf,
        #[command(flatten)]
        saving: Saving,
        #[command(flatten)]
        index: IndexAlone,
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
        saving: Saving,
        #[command(flatten)]
        combine: CombineOptions,
        #[command(flatten)]
        index: IndexOptions,
    },
    /// Make a set equal to what combining its inputs would give now. Flags change its recipe
    Update {
        /// The reference set
        set: PathBuf,
        #[command(flatten)]
        update: UpdateOptions,
        #[command(flatten)]
        write: WriteOptions,
        #[command(flatten)]
        combine: CombineOptions,
        #[command(flatten)]
        index: IndexOptions,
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
        saving: Saving,
        #[command(flatten)]
        index: IndexAlone,
    },
    /// Write the data of many files as one NetCDF-4 file, without compressing it again
    Pack {
        /// Files, reference sets, folders, quoted globs and @LISTs
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<PathBuf>,
        /// The NetCDF-4 file to write
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
        #[command(flatten)]
        pack: PackOptions,
        #[command(flatten)]
        combine: CombineOptions,
        #[command(flatten)]
        index: IndexOptions,
    },
}

impl Command {
    /// Whether a signal could leave an unfinished output behind.
    pub(crate) fn writes_a_file(&self) -> bool {
        match self {
            Self::Read { reading, .. } => reading.output.is_some(),
            Self::Ls { .. } | Self::Chunks { .. } | Self::Diff { .. } | Self::Verify { .. } => {
                false
            }
            _ => true,
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct Listing {
    /// The group or dataset to show [default: the root]
    pub(crate) path: Option<OsString>,
    /// Show only this many levels below it
    #[arg(short, long, value_name = "N")]
    pub(crate) depth: Option<u64>,
    /// Print JSON, with every attribute in full
    #[arg(long)]
    pub(crate) json: bool,
    /// Leave the attributes out of the tree
    #[arg(long, conflicts_with = "json")]
    pub(crate) no_attributes: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Reading {
    /// What to read, as in NumPy: 0:10,:,5
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) slice: Option<Slices>,
    #[command(flatten)]
    pub(crate) export: ExportOptions,
    /// OUT.npy for types of fixed size, or OUT.json or OUT.csv for any
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
    /// Print CSV: a row for each element, with its indexes
    #[arg(long, conflicts_with = "output")]
    pub(crate) csv: bool,
    /// Print this attribute of the dataset or group, in place of values
    #[arg(long, value_name = "NAME", conflicts_with_all = ["slice", "decode", "output", "csv"])]
    pub(crate) attribute: Option<OsString>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Saving {
    /// OUT.json, the folder OUT.parquet, or the repository OUT.icechunk
    #[arg(short, long, value_name = "OUT", required_unless_present = "dry_run")]
    pub(crate) output: Option<PathBuf>,
    /// Show the plan, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) write: WriteOptions,
}

/// What is taken from an input that is not combined with others.
#[derive(Debug, Args)]
pub(crate) struct IndexAlone {
    #[command(flatten)]
    index: IndexOptions,
    /// Where the source of a virtual dataset is missing
    #[arg(long, value_parser = ["error", "fill"], default_value = "error")]
    missing: String,
}

impl From<IndexAlone> for IndexOptions {
    fn from(IndexAlone { index, missing }: IndexAlone) -> Self {
        index.fill_missing(missing == "fill")
    }
}

/// Lets every command take `flag`. Only the few that are often used are in the short help.
fn for_every_command(flag: Arg) -> Arg {
    let is_rare = flag.get_help_heading() != Some("Running");
    flag.global(true).hide_short_help(is_rare)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definition_is_consistent() {
        crate::definition().debug_assert();
    }
}
