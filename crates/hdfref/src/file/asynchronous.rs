//! A file whose bytes are awaited.

use std::io::Write;
use std::sync::Arc;

use hdfref_io::{AsyncSource, Job};

use crate::environment::Environment;
use crate::{
    Attribute, Chunk, Dataset, Entry, File, IndexOptions, Number, OpenOptions, ReferenceSet,
    Result, Slice, Summary, Values, WriteOptions,
};

/// A file that an [`AsyncSource`] of your own serves. It needs no particular runtime.
///
/// Each round trip asks the source for all the ranges that are wanted by then. The datasets and
/// entries that it gives describe themselves at once, and are read through its methods.
///
/// ```
/// use std::{io, ops::Range};
///
/// struct Download(Vec<u8>);
///
/// impl hdfref::AsyncSource for Download {
///     async fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
///         Ok(ranges.iter().map(|it| self.0[it.start as usize..it.end as usize].into()).collect())
///     }
/// }
///
/// async fn latitudes(bytes: Vec<u8>) -> hdfref::Result<Vec<f32>> {
///     let (size, options) = (bytes.len() as u64, hdfref::OpenOptions::new());
///     let file = options.open_async("day_1.nc", size, Download(bytes)).await?;
///     file.read(&file.dataset("lat").await?, &[(..2).into()]).await
/// }
/// # let bytes = std::fs::read("../../testdata/samples/days/day_1.nc").unwrap();
/// # let read = hdfref_core::poll_once(latitudes(bytes));
/// # assert!(matches!(read, std::task::Poll::Ready(Ok(lat)) if lat == [-75.0, -65.0]));
/// ```
#[derive(Debug)]
pub struct AsyncFile<'a, S> {
    file: File<'a>,
    source: S,
}

impl<'a> OpenOptions<'a> {
    /// Opens the `size` bytes that `source` serves. Errors and references call them `name`.
    pub async fn open_async<S: AsyncSource>(
        &self,
        name: &str,
        size: u64,
        source: S,
    ) -> Result<AsyncFile<'a, S>> {
        let mut environment = self.environment()?;
        environment.sources.mount_async(name, size);
        let environment = Arc::new(environment);
        let file =
            drive(&environment, &source, async |job| File::open_in(&environment, job, name).await)
                .await?;
        Ok(AsyncFile { file, source })
    }
}

async fn drive<T>(
    environment: &Environment<'_>,
    source: &impl AsyncSource,
    operation: impl AsyncFnOnce(Job<'_>) -> Result<T>,
) -> Result<T> {
    let session = environment.session();
    let fetch = |_, ranges: Vec<_>| async move { source.read_ranges(&ranges).await };
    session.drive(operation(environment.job(&session)), fetch).await
}

impl<'a, S: AsyncSource> AsyncFile<'a, S> {
    fn environment(&self) -> &Arc<Environment<'a>> {
        &self.file.root.0.environment
    }

    async fn run<T>(&self, operation: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> Result<T> {
        drive(self.environment(), &self.source, operation).await
    }

    /// As [`File::walk`].
    pub async fn walk(&self) -> Result<Vec<Entry<'a>>> {
        self.run(async |job| self.file.root.walk_in(job).await).await
    }

    /// As [`File::dataset`].
    pub async fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset<'a>> {
        self.run(async |job| self.file.root.dataset_in(job, path.as_ref()).await).await
    }

    /// The attributes of the object at `path`.
    pub async fn attributes(&self, path: impl AsRef<[u8]>) -> Result<Vec<Attribute>> {
        let stored = self.run(async |job| {
            self.file.root.0.get(job, path.as_ref()).await?.object.attributes(job).await
        });
        Ok(stored.await?.into_iter().map(Attribute::new).collect())
    }

    /// As [`Dataset::read`].
    pub async fn read<T: Number>(&self, dataset: &Dataset<'_>, slices: &[Slice]) -> Result<Vec<T>> {
        self.run(async |job| dataset.read_in(job, slices).await).await
    }

    /// As [`Dataset::read_values`].
    pub async fn read_values(&self, dataset: &Dataset<'_>, slices: &[Slice]) -> Result<Values> {
        self.run(async |job| dataset.read_values_in(job, slices).await).await
    }

    /// All that [`Dataset::chunks`] gives.
    pub async fn chunks(&self, dataset: &Dataset<'_>) -> Result<Vec<Chunk>> {
        let list = async |job: Job<'_>| {
            let (mut stream, mut chunks) = (dataset.stored.chunks(job).await?, Vec::new());
            while let Some(batch) = stream.next(job).await? {
                chunks.extend(Chunk::all(batch));
            }
            Ok(chunks)
        };
        self.run(list).await
    }

    /// As [`Dataset::read_chunk`].
    pub async fn read_chunk(&self, dataset: &Dataset<'_>, chunk: &Chunk) -> Result<Vec<u8>> {
        self.run(async |job| dataset.read_chunk_in(job, chunk).await).await
    }

    /// Indexes the file, and writes its references as [`ReferenceSet::write_json`] does.
    pub async fn write_references(
        &self,
        mut out: impl Write + Send,
        index: &IndexOptions,
        write: &WriteOptions,
    ) -> Result<Summary> {
        let write = async |job: Job<'_>| {
            let set = ReferenceSet::index_in(self.environment(), job, self.file.location(), index)
                .await?;
            set.write_json_in(job, &mut out, write).await
        };
        self.run(write).await
    }
}
