//! Handles and walks can move between threads, which only the compiler can check.

use hdfref_io::Job;
use hdfref_read::{ChunkStream, Dataset, IndexOptions, Object, OpenFile, OpenOptions, index};

fn shareable<T: Send + Sync + 'static>() {}
fn sendable(_: impl Send) {}

const _: fn(Job<'_>, &Object, &Dataset, &mut ChunkStream) = |job, object, dataset, stream| {
    shareable::<(OpenFile, Object, Dataset, ChunkStream)>();
    sendable(OpenFile::open(job, "", OpenOptions::default()));
    sendable(index(job, "", &IndexOptions::default()));
    sendable((
        object.get(job, b""),
        object.walk(job, true),
        object.links(job),
        object.attributes(job),
    ));
    sendable((dataset.array(job, None), dataset.chunks(job), dataset.chunk_at(job, &[])));
    sendable((dataset.stored_size(job), stream.next(job)));
};
