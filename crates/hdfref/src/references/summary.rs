//! What writing a set came to.

use std::fmt;
use std::path::{Path, PathBuf};

use hdfref_core::{Spelling, format_size};
use hdfref_emit::{Plan, Version};
use serde_json::Value;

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
    reencoded_chunks: u64,
    is_rectilinear: bool,
    needs_imagecodecs: bool,
    has_groups: bool,
    remote_scheme: Option<String>,
}

impl Summary {
    pub(crate) fn of(plan: &Plan<'_>, dataset: &hdfref_model::Dataset, spelling: Spelling) -> Self {
        Self {
            inputs: dataset.inputs.len() as u64,
            arrays: plan.array_count() as u64,
            copied_bytes: plan.copied_bytes(),
            zarr: Some(plan.version().number()),
            renamed: plan.renamed(),
            is_rectilinear: plan.is_rectilinear(),
            needs_imagecodecs: plan.needs_imagecodecs(),
            has_groups: dataset.groups.len() > 1,
            remote_scheme: plan.schemes(None).into_iter().find(|scheme| !scheme.is_empty()),
            ..Self::default()
        }
        .leaving_out(plan.skipped(), spelling)
    }

    pub(crate) fn written(self, chunks: u64, copied_bytes: u64, sidecar: Option<PathBuf>) -> Self {
        Self { chunks, copied_bytes, sidecar, ..self }
    }

    pub(super) fn of_packed(
        packed: &hdfref_pack::Packed,
        dataset: &hdfref_model::Dataset,
        spelling: Spelling,
    ) -> Self {
        Self {
            inputs: dataset.inputs.len() as u64,
            arrays: packed.variables as u64,
            chunks: packed.copied_chunks + packed.reencoded_chunks,
            copied_bytes: packed.bytes,
            has_groups: dataset.groups.len() > 1,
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

    /// The lines of Python that open the result with stock xarray, once it is saved at `path`.
    pub fn opening_call(&self, path: impl AsRef<Path>) -> String {
        // A JSON string is a Python string too.
        let is_parquet =
            path.as_ref().extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("json"));
        let path = Value::from(path.as_ref().to_string_lossy());
        let function = if self.has_groups { "open_datatree" } else { "open_dataset" };
        let Some(version) = self.zarr else { return format!("xarray.{function}({path})") };
        let mut lines = Vec::new();
        if self.is_rectilinear {
            lines.push(r#"zarr.config.set({"array.rectilinear_chunks": True})"#.into());
        }
        if self.needs_imagecodecs {
            let module = if version == Version::V2.number() { "numcodecs" } else { "zarr" };
            lines.push(format!(
                "import imagecodecs.{module}; imagecodecs.{module}.register_codecs()"
            ));
        }
        if version == Version::V2.number() && !self.has_groups {
            lines.push(format!(r#"xarray.open_dataset({path}, engine="kerchunk")"#));
        } else {
            let scheme = self.remote_scheme.as_deref();
            let protocol = if is_parquet {
                format!(r#", "remote_protocol": "{}""#, scheme.unwrap_or("file"))
            } else {
                String::new()
            };
            let remote =
                if scheme.is_some() { r#", "remote_options": {"asynchronous": True}"# } else { "" };
            let options = format!(r#"storage_options={{"fo": {path}{protocol}{remote}}}"#);
            lines.push(format!(
                r#"xarray.{function}("reference://", engine="zarr", consolidated=False, {options})"#
            ));
        }
        lines.join("\n")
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
