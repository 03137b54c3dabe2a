//! What writing a set came to.

use std::fmt;
use std::path::{Path, PathBuf};

use hdfref_core::{Spelling, format_size};
use hdfref_emit::Plan;
use hdfref_io::{Sources, location};

use super::opening::Opening;

/// What was written. It displays as one line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The data files that it was made from.
    pub inputs: u64,
    /// The arrays in it.
    pub arrays: u64,
    /// Their chunks that hold data. A dry run counts none.
    pub chunks: u64,
    /// The bytes copied or re-encoded, apart from small arrays and joined coordinates.
    /// Of a packed file, all its bytes.
    pub copied_bytes: u64,
    /// The Zarr version of a reference set.
    pub zarr: Option<u8>,
    /// The file beside a reference set that holds its large copies.
    pub sidecar: Option<PathBuf>,
    /// The path of each object that was left out, and why.
    pub skipped: Vec<(String, String)>,
    /// The path of each object that Zarr cannot name so, and the key that it has instead.
    pub renamed: Vec<(String, String)>,
    /// The id of the snapshot that an Icechunk branch is at afterwards.
    pub snapshot: Option<String>,
    /// What a share of an Icechunk commit came to, for [`Teamwork::Commit`](crate::Teamwork::Commit).
    pub share: Option<String>,
    reencoded_chunks: u64,
    opening: Opening,
}

impl Summary {
    pub(crate) fn of(
        plan: &Plan<'_>,
        dataset: &hdfref_model::DataTree,
        spelling: Spelling,
    ) -> Self {
        Self {
            inputs: dataset.inputs.len() as u64,
            arrays: plan.array_count() as u64,
            copied_bytes: plan.copied_bytes(),
            zarr: Some(plan.version().number()),
            renamed: plan.renamed(),
            opening: Opening {
                is_rectilinear: plan.is_rectilinear(),
                needs_imagecodecs: plan.needs_imagecodecs(),
                has_groups: dataset.groups.len() > 1,
                ..Opening::default()
            },
            ..Self::default()
        }
        .naming(plan.schemes(None))
        .leaving_out(plan.skipped(), spelling)
    }

    /// The same for a set whose references have these `schemes`.
    pub(crate) fn naming(mut self, schemes: Vec<String>) -> Self {
        self.opening.remote_scheme = schemes.into_iter().find(|scheme| !scheme.is_empty());
        self
    }

    pub(crate) fn written(self, chunks: u64, copied_bytes: u64, sidecar: Option<PathBuf>) -> Self {
        Self { chunks, copied_bytes, sidecar, ..self }
    }

    /// The same for a commit with these `options`, whose readers must authorise these `containers`.
    #[cfg(feature = "icechunk")]
    pub(crate) fn committed(
        mut self,
        snapshot: String,
        options: hdfref_emit::CommitOptions,
        containers: Vec<(String, hdfref_io::Reach)>,
    ) -> Self {
        let hdfref_emit::CommitOptions { branch, into: group, .. } = options;
        self.opening.repository = Some(super::opening::Repository { branch, group, containers });
        Self { snapshot: Some(snapshot), ..self }
    }

    #[cfg(feature = "icechunk")]
    pub(crate) fn of_share(share: String) -> Self {
        Self { share: Some(share), ..Self::default() }
    }

    pub(super) fn of_packed(
        packed: &hdfref_pack::Packed,
        dataset: &hdfref_model::DataTree,
        spelling: Spelling,
    ) -> Self {
        Self {
            inputs: dataset.inputs.len() as u64,
            arrays: packed.variables as u64,
            chunks: packed.copied_chunks + packed.reencoded_chunks,
            copied_bytes: packed.bytes,
            opening: Opening { has_groups: dataset.groups.len() > 1, ..Opening::default() },
            reencoded_chunks: packed.reencoded_chunks,
            ..Self::default()
        }
        .leaving_out(&packed.skipped, spelling)
    }

    fn leaving_out(self, skipped: &[hdfref_model::Skipped], spelling: Spelling) -> Self {
        Self {
            skipped: skipped
                .iter()
                .map(|it| (it.path.clone(), it.reason.spelled(spelling)))
                .collect(),
            ..self
        }
    }

    /// Notes how `sources` reach the `output`, and those of the `inputs` that it names.
    pub(super) fn reached_by<'i>(
        mut self,
        sources: &Sources<'_>,
        inputs: impl Iterator<Item = &'i str>,
        output: &'i str,
    ) -> Self {
        let opening = &mut self.opening;
        opening.output = sources.reach(output);
        if let Some(scheme) = opening.remote_scheme.as_deref() {
            let named =
                inputs.chain([output]).find(|input| location::scheme(input) == Some(scheme));
            opening.sources = sources.reach(named.unwrap_or(&format!("{scheme}://")));
        }
        self
    }

    /// The lines of Python that open the result with stock xarray, once it is saved at `path`.
    pub fn opening_call(&self, path: impl AsRef<Path>) -> String {
        self.opening.call(&location::recordable(&path.as_ref().to_string_lossy()), self.zarr)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted =
            |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        write!(out, "{} from {}", counted(self.arrays, "array"), counted(self.inputs, "file"))?;
        if self.chunks > 0 {
            write!(out, ", {}", counted(self.chunks, "chunk"))?;
        }
        let copied = format_size(self.copied_bytes);
        match (self.zarr, self.copied_bytes) {
            (Some(version), 0) => write!(out, ", nothing copied, Zarr v{version}"),
            (Some(version), _) => write!(out, ", {copied} copied, Zarr v{version}"),
            (None, _) => write!(out, " ({} re-encoded), {copied}", self.reencoded_chunks),
        }
    }
}
