//! Reading from sources whose bytes are awaited.

use std::io::{self, Write};
use std::ops::Range;

use hdfref_core::Result;
use hdfref_io::{AsyncSource, Job};
use hdfref_read::Wanted;

use crate::client::Client;
use crate::file::{
    Attribute, Chunk, Dataset, Element, Entry, File, Group, Link, Object, Selection, Values,
};
use crate::open::OpenOptions;
use crate::references::{CombineOptions, IndexOptions, Input, ReferenceSet, Summary, WriteOptions};

/// The bytes of any number of files, awaited. Neither it nor its futures need be `Send`.
pub trait AsyncSources {
    /// Exactly the bytes of each range of the file that [`Client::mount_async`] called `name`.
    fn read_ranges(
        &self,
        name: &str,
        ranges: &[Range<u64>],
    ) -> impl Future<Output = io::Result<Vec<Vec<u8>>>>;
}

/// Does what handles do, but awaits the files that its sources serve. It needs no particular runtime.
///
/// Each round trip asks for all the ranges that are wanted by then. With the feature `threads`, the
/// values of all but small datasets are decoded on other threads, so the executor is not held up.
///
/// # Errors
/// Each method fails as its blocking namesake does, and with the errors of the sources.
#[derive(Debug)]
pub struct AsyncReader<S>(S);

impl<S: AsyncSources> AsyncReader<S> {
    /// A reader that awaits `sources`.
    pub fn new(sources: S) -> Self {
        Self(sources)
    }

    async fn run<T>(
        &self,
        client: &Client<'_>,
        work: impl AsyncFnOnce(Job<'_>) -> Result<T>,
    ) -> Result<T> {
        client.environment.drive(work, |name, ranges| self.fetch(name, ranges)).await
    }

    async fn fetch(&self, name: String, ranges: Vec<Range<u64>>) -> io::Result<Vec<Vec<u8>>> {
        self.0.read_ranges(&name, &ranges).await
    }

    /// As [`Client::open`].
    pub async fn open<'a>(&self, client: &Client<'a>, name: &str) -> Result<File<'a>> {
        let client = client.clone().for_one_file();
        self.run(&client, async |job| client.open_in(job, name).await).await
    }

    /// The same for files of data alone. A program that opens no set is much smaller.
    pub async fn open_data<'a>(&self, client: &Client<'a>, name: &str) -> Result<File<'a>> {
        let client = client.clone().for_one_file();
        self.run(&client, async |job| File::of_data(&client, job, name).await).await
    }

    /// As [`Group::get`].
    pub async fn get<'a>(&self, group: &Group<'a>, path: impl AsRef<[u8]>) -> Result<Object<'a>> {
        self.run(group.client(), async |job| group.get_in(job, path.as_ref()).await).await
    }

    /// As [`Group::links`].
    pub async fn links(&self, group: &Group<'_>) -> Result<Vec<Link>> {
        self.run(group.client(), async |job| group.links_in(job).await).await
    }

    /// As [`Object::walk`].
    pub async fn walk<'a>(&self, object: &Object<'a>) -> Result<Vec<Entry<'a>>> {
        self.run(object.client(), async |job| object.walk_in(job).await).await
    }

    /// As [`Object::attributes`].
    pub async fn attributes(&self, object: &Object<'_>) -> Result<Vec<Attribute>> {
        self.run(object.client(), async |job| object.attributes_in(job, Wanted::All).await).await
    }

    /// As [`Object::attributes_without_references`], which is all that decoding needs.
    pub async fn attributes_without_references(
        &self,
        object: &Object<'_>,
    ) -> Result<Vec<Attribute>> {
        let wanted = Wanted::WithoutReferences;
        self.run(object.client(), async |job| object.attributes_in(job, wanted).await).await
    }

    /// As [`Dataset::dimensions`].
    pub async fn dimensions(&self, dataset: &Dataset<'_>) -> Result<Vec<Option<String>>> {
        self.run(dataset.client(), async |job| dataset.dimensions_in(job).await).await
    }

    /// As [`Dataset::fill_value`].
    pub async fn fill_value(&self, dataset: &Dataset<'_>) -> Result<Values> {
        self.run(dataset.client(), async |job| dataset.fill_value_in(job).await).await
    }

    /// As [`Dataset::stored_size`].
    pub async fn stored_size(&self, dataset: &Dataset<'_>) -> Result<u64> {
        self.run(dataset.client(), async |job| dataset.stored_size_in(job).await).await
    }

    /// As [`Dataset::read`].
    pub async fn read<T: Element + 'static>(
        &self,
        dataset: &Dataset<'static>,
        selection: impl Into<Selection>,
    ) -> Result<Vec<T>> {
        let (axes, owned) = (dataset.resolve(&selection.into())?, dataset.clone());
        self.decode(dataset, async move |job| owned.read_in(job, &axes).await).await
    }

    /// As [`Dataset::read_values`]. [`Values`] has the conversions that the other reads make.
    pub async fn read_values(
        &self,
        dataset: &Dataset<'static>,
        selection: impl Into<Selection>,
    ) -> Result<Values> {
        let (axes, owned) = (dataset.resolve(&selection.into())?, dataset.clone());
        self.decode(dataset, async move |job| owned.read_values_in(job, &axes).await).await
    }

    /// All that [`Dataset::chunks`] gives.
    pub async fn chunks(&self, dataset: &Dataset<'_>) -> Result<Vec<Chunk>> {
        self.run(dataset.client(), async |job| dataset.chunks_in(job).await).await
    }

    /// As [`Dataset::chunk_at`].
    pub async fn chunk_at(
        &self,
        dataset: &Dataset<'_>,
        coordinates: &[u64],
    ) -> Result<Option<Chunk>> {
        self.run(dataset.client(), async |job| dataset.chunk_at_in(job, coordinates).await).await
    }

    /// As [`Dataset::read_chunk`].
    pub async fn read_chunk(&self, dataset: &Dataset<'_>, chunk: &Chunk) -> Result<Vec<u8>> {
        self.run(dataset.client(), async |job| dataset.read_chunk_in(job, chunk).await).await
    }

    /// As [`Client::index`].
    pub async fn index<'a>(
        &self,
        client: &Client<'a>,
        name: &str,
        options: &IndexOptions,
    ) -> Result<ReferenceSet<'a>> {
        self.run(client, async |job| client.index_in(job, name, options).await).await
    }

    /// As [`Client::combine`], of `names` that are neither folders nor globs, but for those of
    /// an archive's members.
    pub async fn combine<'a>(
        &self,
        client: &Client<'a>,
        names: &[String],
        index: &IndexOptions,
        options: &CombineOptions,
    ) -> Result<ReferenceSet<'a>> {
        let combine = async |job: Job<'_>| {
            #[cfg(feature = "archives")]
            let names = {
                let each = Vec::from_iter(names.iter().map(|name| job.expand_members(name)));
                hdfref_core::try_join_all(each).await?.concat()
            };
            let inputs = Vec::from_iter(names.iter().cloned().map(Input::Location));
            client.combine_in(job, inputs, index, options, None).await
        };
        self.run(client, combine).await
    }

    /// As [`ReferenceSet::write_json`].
    pub async fn write_json(
        &self,
        set: &ReferenceSet<'_>,
        mut out: impl Write + Send,
        options: &WriteOptions,
    ) -> Result<Summary> {
        self.run(&set.client(), async |job| set.write_json_in(job, &mut out, options).await).await
    }

    async fn decode<T: Send + 'static>(
        &self,
        dataset: &Dataset<'static>,
        work: impl AsyncFnOnce(Job<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        #[cfg(feature = "threads")]
        if dataset.unfiltered_size() > SMALL_DATASET {
            return self.run_apart(dataset.client().clone(), work).await;
        }
        self.run(dataset.client(), work).await
    }

    /// Runs `work` on a thread of its own, and fetches here what it wants. Dropping this ends that.
    #[cfg(feature = "threads")]
    async fn run_apart<T: Send + 'static>(
        &self,
        client: Client<'static>,
        work: impl AsyncFnOnce(Job<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (wants, wanted) = async_channel::unbounded();
        let (finish, finished) = async_channel::bounded(1);
        let apart = move || {
            let outcome = client.environment.run_fetching(work, &|name, ranges| {
                let (reply, replied) = std::sync::mpsc::channel();
                wants.try_send((name.into(), ranges.into(), reply)).map_err(io::Error::other)?;
                replied.recv().map_err(io::Error::other)?
            });
            // Nobody may be waiting any more.
            let _ = finish.try_send(outcome);
        };
        std::thread::Builder::new().spawn(apart).map_err(|error| hdfref_io::io_error(&error))?;
        while let Ok((name, ranges, reply)) = wanted.recv().await {
            let _ = reply.send(self.fetch(name, ranges).await);
        }
        finished
            .recv()
            .await
            .map_err(|_| hdfref_core::Error::invalid("the decoding thread failed"))?
    }
}

/// The bytes that decode in about the time that it takes to start a thread.
#[cfg(feature = "threads")]
const SMALL_DATASET: u64 = 16 << 10;

/// The source of an [`AsyncFile`], as the only one of its reader.
#[derive(Debug)]
struct OneSource<S>(S);

impl<S: AsyncSource> AsyncSources for OneSource<S> {
    async fn read_ranges(&self, _: &str, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        self.0.read_ranges(ranges).await
    }
}

/// One file that an [`AsyncSource`] of your own serves, with an [`AsyncReader`] for it.
///
/// The datasets and entries that it gives describe themselves at once, and are read through it.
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
///     file.read(&file.dataset("lat").await?, ..2).await
/// }
/// # let bytes = std::fs::read("../../testdata/samples/days/day_1.nc").unwrap();
/// # let read = hdfref_core::poll_once(latitudes(bytes));
/// # assert!(matches!(read, std::task::Poll::Ready(Ok(lat)) if lat == [-75.0, -65.0]));
/// ```
///
/// # Errors
/// Each method fails as its blocking namesake does, and with the errors of the source.
#[derive(Debug)]
pub struct AsyncFile<'a, S> {
    file: File<'a>,
    reader: AsyncReader<OneSource<S>>,
}

impl<'a> OpenOptions<'a> {
    /// Opens the `size` bytes that `source` serves. Errors and references call them `name`.
    ///
    /// # Errors
    /// As [`Client::open`].
    pub async fn open_async<S: AsyncSource>(
        &self,
        name: &str,
        size: u64,
        source: S,
    ) -> Result<AsyncFile<'a, S>> {
        let reader = AsyncReader(OneSource(source));
        let file = reader.open(&self.client()?.mount_async(name, size), name).await?;
        Ok(AsyncFile { file, reader })
    }
}

impl<'a, S: AsyncSource> AsyncFile<'a, S> {
    /// Its root group.
    pub fn root(&self) -> &Group<'a> {
        self.file.root()
    }

    /// The reader that does all else with its objects.
    pub fn reader(&self) -> &AsyncReader<impl AsyncSources> {
        &self.reader
    }

    /// As [`File::walk`].
    pub async fn walk(&self) -> Result<Vec<Entry<'a>>> {
        self.reader.walk(self.root()).await
    }

    /// As [`File::dataset`].
    pub async fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset<'a>> {
        self.reader.get(self.root(), path).await?.to_dataset()
    }

    /// The attributes of the object at `path`.
    pub async fn attributes(&self, path: impl AsRef<[u8]>) -> Result<Vec<Attribute>> {
        self.reader.attributes(&self.reader.get(self.root(), path).await?).await
    }

    /// As [`Dataset::read`].
    pub async fn read<T: Element + 'static>(
        &self,
        dataset: &Dataset<'static>,
        selection: impl Into<Selection>,
    ) -> Result<Vec<T>> {
        self.reader.read(dataset, selection).await
    }

    /// As [`Dataset::read_values`].
    pub async fn read_values(
        &self,
        dataset: &Dataset<'static>,
        selection: impl Into<Selection>,
    ) -> Result<Values> {
        self.reader.read_values(dataset, selection).await
    }

    /// All that [`Dataset::chunks`] gives.
    pub async fn chunks(&self, dataset: &Dataset<'_>) -> Result<Vec<Chunk>> {
        self.reader.chunks(dataset).await
    }

    /// As [`Dataset::read_chunk`].
    pub async fn read_chunk(&self, dataset: &Dataset<'_>, chunk: &Chunk) -> Result<Vec<u8>> {
        self.reader.read_chunk(dataset, chunk).await
    }

    /// Indexes the file, and writes its references as [`ReferenceSet::write_json`] does.
    pub async fn write_references(
        &self,
        out: impl Write + Send,
        index: &IndexOptions,
        write: &WriteOptions,
    ) -> Result<Summary> {
        let set = self.reader.index(self.root().client(), self.file.location(), index).await?;
        self.reader.write_json(&set, out, write).await
    }
}
