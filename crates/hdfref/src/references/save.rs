//! Writes a reference set: as JSON or Parquet.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hdfref_emit::{Format, Plan};
use hdfref_io::{Job, Workers, location};
use hdfref_model::Source;
use twox_hash::XxHash3_128;

use crate::output::Destination;
use crate::{Error, ReferenceSet, Result, Summary, WriteOptions};

impl ReferenceSet<'_> {
    /// Saves the set at `path`, which ends in `.json` or, for a folder of Parquet, `.parquet`.
    ///
    /// Large copies go into a sidecar beside a JSON file. A failure leaves `path` as it was.
    pub fn save(&self, path: impl AsRef<Path>, options: &WriteOptions) -> Result<Summary> {
        let options = options.resolved(format_of(path.as_ref())?, self.version)?;
        let destination = self.destination(path.as_ref())?;
        self.environment.run(async |job| {
            let mut plan = Plan::new(job, &self.dataset, &options, true)?;
            let (copied_bytes, sidecar) = match plan.needs_sidecar() {
                true => copy_to_sidecar(job, &mut plan, &destination).await?,
                false => (plan.copy(job, &mut io::sink()).await?, None),
            };
            job.check_cancelled()?;
            let chunks = match options.format {
                Format::Json => destination
                    .write(|file| plan.write_json(job.workers, file, sidecar.as_ref()))?,
                Format::Parquet => write_parquet(job, &plan, &destination)?,
            };
            let sidecar = sidecar.map(|sidecar| PathBuf::from(&sidecar.location));
            Ok(Summary::of(&plan, &self.dataset, job.monitor.spelling()).written(
                chunks,
                copied_bytes,
                sidecar,
            ))
        })
    }

    /// What [`save`](Self::save) would come to, with its copies estimated. Nothing is written.
    pub fn dry_run(&self, path: impl AsRef<Path>, options: &WriteOptions) -> Result<Summary> {
        let options = options.resolved(format_of(path.as_ref())?, self.version)?;
        self.environment.run(async |job| {
            Ok(Summary::of(
                &Plan::new(job, &self.dataset, &options, true)?,
                &self.dataset,
                job.monitor.spelling(),
            ))
        })
    }

    /// Streams the set to `out` as kerchunk JSON, with every copy inline.
    pub fn write_json(
        &self,
        mut out: impl Write + Send,
        options: &WriteOptions,
    ) -> Result<Summary> {
        self.environment.run(async |job| self.write_json_in(job, &mut out, options).await)
    }

    /// The same within a job. For hdfref's own front ends.
    #[doc(hidden)]
    pub async fn write_json_in(
        &self,
        job: Job<'_>,
        out: &mut (dyn Write + Send),
        options: &WriteOptions,
    ) -> Result<Summary> {
        let options = options.resolved(Format::Json, self.version)?;
        let mut plan = Plan::new(job, &self.dataset, &options, false)?;
        let copied_bytes = plan.copy(job, &mut io::sink()).await?;
        // The caller's writer may use the pool itself, so no thread of it may wait for that writer.
        let chunks = plan.write_json(&Workers::Caller, out, None)?;
        out.flush().map_err(|error| hdfref_io::io_error(&error))?;
        Ok(Summary::of(&plan, &self.dataset, job.monitor.spelling()).written(
            chunks,
            copied_bytes,
            None,
        ))
    }

    /// Fails unless a set could be saved at `path`. For hdfref's own front ends.
    #[doc(hidden)]
    pub fn check_output(path: &Path) -> Result<()> {
        Destination::new(path, [])?.check_folder()?;
        format_of(path).map(drop)
    }

    pub(super) fn destination(&self, path: &Path) -> Result<Destination> {
        let pieces = self.dataset.arrays().flat_map(|(_, array)| &array.pieces);
        let referenced =
            pieces.flat_map(|piece| piece.chunks.places()).filter_map(|place| place.source());
        Destination::new(path, self.dataset.inputs.iter().chain(referenced).map(|source| &**source))
    }
}

/// The format of references that the ending of `path` names.
pub(super) fn format_named_by(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "json" => Some(Format::Json),
        "parquet" | "parq" => Some(Format::Parquet),
        _ => None,
    }
}

fn format_of(path: &Path) -> Result<Format> {
    let refuse = |cause: &str, remedy| {
        Err(Error::invalid(cause).in_file(&path.to_string_lossy()).with_remedy(remedy))
    };
    let has_json = |path: PathBuf| path.to_string_lossy().contains(".json");
    match format_named_by(path) {
        Some(Format::Parquet) if std::path::absolute(path).is_ok_and(has_json) => refuse(
            "fsspec takes any path with .json in it for JSON",
            "choose another name or folder",
        ),
        Some(format) => Ok(format),
        None => refuse("its ending names no format of references", "use .json or .parquet"),
    }
}

/// Makes the plan's copies in a file that is named after its content, and is whole before any set
/// names it. So no set ever meets the sidecar of another run.
async fn copy_to_sidecar(
    job: Job<'_>,
    plan: &mut Plan<'_>,
    set: &Destination,
) -> Result<(u64, Option<Arc<Source>>)> {
    let mut file = set.file_aside()?;
    let mut out =
        BufWriter::new(Hashing { out: file.as_file_mut(), hasher: XxHash3_128::new(), length: 0 });
    let copied = plan.copy(job, &mut out).await?;
    let Hashing { out, hasher, length } =
        out.into_inner().map_err(|failure| set.failed(failure.error()))?;
    out.sync_all().map_err(|error| set.failed(&error))?;
    let path = set.path().with_added_extension(format!("{:032x}.bin", hasher.finish_128()));
    file.persist(&path).map_err(|failure| set.failed(&failure.error))?;
    let source =
        Source { location: location::path_text(path)?, size: Some(length), ..Source::default() };
    Ok((copied, Some(Arc::new(source))))
}

struct Hashing<W> {
    out: W,
    hasher: XxHash3_128,
    length: u64,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        self.hasher.write(bytes);
        self.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(feature = "parquet")]
fn write_parquet(job: Job<'_>, plan: &Plan<'_>, destination: &Destination) -> Result<u64> {
    destination
        .write_folder(super::inputs::PARQUET_MARKER, |folder| plan.write_parquet(job, folder))
}

#[cfg(not(feature = "parquet"))]
fn write_parquet(_: Job<'_>, _: &Plan<'_>, _: &Destination) -> Result<u64> {
    Err(super::inputs::no_parquet())
}
