//! The public API, on files in testdata. Expected values are those that their scripts wrote.

#![cfg(test)]

use std::io;
use std::ops::Range;
use std::pin::pin;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll, Waker};

use hdfref::{
    AsyncSource, Class, CombineOptions, Dataset, EntryKind, ErrorKind, File, IndexOptions, Layout,
    Monitor, OpenOptions, PackOptions, ReadAt, ReferenceSet, Slice, Stage, WriteOptions,
};

fn sample(name: &str) -> String {
    format!("{}/../../testdata/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// What `field` holds in the second part.
fn field(x: u16, y: u16, z: u16) -> u16 {
    (x * 10 + y) * 24 + 8 + z
}

fn part() -> Vec<u8> {
    std::fs::read(sample("parts/part_1.nc")).unwrap()
}

#[test]
fn handles_outlive_their_file_and_cross_threads() {
    fn is_shareable<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let dataset: Dataset<'static> =
        is_shareable(File::from_bytes("part", part()).unwrap().dataset("field").unwrap());
    let _: ReferenceSet<'static> = is_shareable(hdfref::index(sample("parts/part_1.nc")).unwrap());
    let slices = [Slice::from(1..6).step_by(4), 9.into(), (3..5).into()];
    let read = std::thread::spawn(move || dataset.read::<u16>(&slices)).join().unwrap().unwrap();
    assert_eq!(read, [field(1, 9, 3), field(1, 9, 4), field(5, 9, 3), field(5, 9, 4)]);
}

#[test]
fn a_walk_describes_every_object() {
    let bytes = part();
    let entries = File::from_bytes("borrowed", &bytes[..]).unwrap().walk().unwrap();
    assert_eq!(
        Vec::from_iter(entries.iter().map(|entry| entry.path())),
        ["/", "/x", "/y", "/z", "/field"]
    );
    let entry = &entries[4];
    assert_eq!(
        (entry.kind(), entry.datatype().unwrap().unwrap().class()),
        (EntryKind::Dataset, Class::Float)
    );
    assert_eq!(entry.dimensions(), ["x", "y", "z"].map(|name| Some(name.to_owned())));
    let dataset = entry.dataset().unwrap();
    assert_eq!(dataset.chunk_shape(), Some(&[6, 10, 4][..]));
    assert_eq!(
        Vec::from_iter(dataset.filters().iter().map(ToString::to_string)),
        ["shuffle", "deflate"]
    );
    assert_eq!(dataset.chunk_at(&[5, 9, 7]).unwrap().unwrap().origin(), [0, 0, 4]);
}

fn variety(name: &str) -> File<'static> {
    File::open(sample(&format!("../variety/{name}.h5"))).unwrap()
}

#[test]
fn records_strings_and_sequences_come_apart() {
    let file = variety("nested_types");
    let read = |path: &str| file.dataset(path).unwrap().read_values(&[]).unwrap();
    assert_eq!(read("text").to_strings().unwrap(), ["", "é", "three"]);
    assert_eq!(read("text").to_byte_strings().unwrap()[1], [0xc3, 0xa9]);
    assert_eq!(read("objects").to_strings().unwrap(), ["/text", "/"]);
    assert_eq!(read("mixed").to_string(), r#"[{"number":1,"name":"one"}]"#);
    assert_eq!(read("records").field("id").unwrap().to_vec::<i32>().unwrap(), [5, 0]);
    let lists = read("lists").sequences().unwrap();
    assert_eq!(
        Vec::from_iter(lists.iter().map(|it| it.to_vec::<u8>().unwrap())),
        [&[1, 2, 3][..], &[]]
    );
    assert_eq!((read("lists").as_bytes(), read("lists").datatype().size()), (None, None));
    assert_eq!(read("text").field("id").unwrap_err().kind(), ErrorKind::InvalidInput);

    let inner = read("records").field("inner").unwrap().datatype();
    let [("x", x), ("colour", colour)] = &inner.fields()[..] else { panic!("{inner}") };
    assert_eq!((x.class(), x.size()), (Class::Array, Some(16)));
    assert_eq!(x.item().unwrap().class(), Class::Float);
    assert_eq!(colour.members(), [("green", 2), ("red", 1)]);
}

#[test]
fn datasets_tell_how_they_are_stored() {
    let file = variety("layouts");
    let layouts = ["compact", "contiguous", "implicit", "external"]
        .map(|name| file.dataset(name).unwrap().layout());
    assert_eq!(layouts, [Layout::Compact, Layout::Contiguous, Layout::Chunked, Layout::External]);
    let contiguous = file.dataset("contiguous").unwrap();
    assert!(contiguous.datatype().unwrap().is_big_endian());
    assert_eq!(contiguous.stored_size().unwrap(), 24);
    assert_eq!(file.dataset("implicit").unwrap().max_shape(), [Some(7), Some(7)]);
    assert_eq!(file.dataset("null").unwrap().shape(), None);
    assert!(file.dataset("unwritten").unwrap().chunk_at(&[8, 8]).unwrap().is_none());
}

#[test]
fn groups_give_their_members_links_and_attributes() {
    let file = variety("links");
    let group = file.group("soft").unwrap();
    assert_eq!(group.names().unwrap(), ["data", "up"]);
    assert_eq!(group.names_as_bytes().unwrap(), [&b"data"[..], b"up"]);
    let entries = file.walk().unwrap();
    let far = entries.iter().find(|entry| entry.path_as_bytes() == b"/a/far").unwrap();
    assert_eq!(far.kind(), EntryKind::Link);
    assert_eq!(
        (far.target_file(), far.target_path()),
        (Some("layouts.h5".into()), Some("/".into()))
    );

    let attributes = variety("attributes").dataset("ordered").unwrap().attributes().unwrap();
    assert_eq!((attributes[0].name(), attributes[1].name_as_bytes()), ("a10".into(), &b"a9"[..]));
    assert_eq!(attributes[1].values().unwrap().to_vec::<i16>().unwrap(), [0, 1]);
}

#[test]
fn a_set_is_saved_appended_to_verified_and_packed() {
    let folder = tempfile::tempdir().unwrap();
    let (json, packed) = (folder.path().join("set.json"), folder.path().join("set.nc"));
    let along_z = CombineOptions::new().concat("z");
    let first = hdfref::combine([sample("parts/part_[01].nc")], &along_z).unwrap();
    assert_eq!(first.dry_run(&json, &WriteOptions::new().zarr(3)).unwrap().zarr, Some(3));
    assert!(!json.exists());
    first.save(&json, &WriteOptions::new().inline_below(0)).unwrap();

    let saved = hdfref::index(&json).unwrap();
    let all = saved.append([sample("parts")], &IndexOptions::new(), &along_z).unwrap();
    assert_eq!((all.inputs().len(), all.verify(true).unwrap().sources), (3, 3));
    assert_eq!(all.pack(&json, &PackOptions::new()).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(all.pack(&packed, &PackOptions::new()).unwrap().arrays, 2);
    let values = File::open(&packed).unwrap().dataset("field").unwrap().read::<u16>(&[]).unwrap();
    assert_eq!(values, Vec::from_iter(0..6 * 10 * 24));
}

#[test]
fn errors_have_a_kind_and_a_place() {
    let file = File::from_bytes("part", part()).unwrap();
    let dataset = file.dataset("field").unwrap();
    let narrow = dataset.read::<u8>(&[]).unwrap_err();
    assert_eq!((narrow.file(), narrow.object()), (Some("part"), Some("/field")));
    assert_eq!(dataset.read::<f32>(&[6.into()]).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(dataset.read_into(&[], &mut [0f32; 7]).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(file.dataset("absent").unwrap_err().kind(), ErrorKind::NotFound);
    for error in [file.group("field").unwrap_err(), dataset.attribute("absent").unwrap_err()] {
        assert_eq!((error.file(), error.object()), (Some("part"), Some("/field")));
    }
    assert_eq!(File::from_bytes("cut", &part()[..3000]).unwrap_err().kind(), ErrorKind::Truncated);
    let strict = OpenOptions::new().max_chunk_size(100).open(sample("parts/part_1.nc")).unwrap();
    assert_eq!(
        strict.dataset("field").and_then(|it| it.read::<f32>(&[])).unwrap_err().kind(),
        ErrorKind::Limit
    );
    assert_eq!(
        hdfref::combine([sample("days")], &CombineOptions::new().overlap("both"))
            .unwrap_err()
            .object(),
        Some("overlap")
    );
}

/// Serves bytes both ways. Its async half answers `Pending` once, and is not `Send`.
struct Served(Vec<u8>);

impl Served {
    fn range(&self, range: &Range<u64>) -> &[u8] {
        &self.0[range.start.try_into().unwrap()..range.end.try_into().unwrap()]
    }
}

impl ReadAt for Served {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        buffer.copy_from_slice(self.range(&(offset..offset + buffer.len() as u64)));
        Ok(())
    }
}

impl AsyncSource for Served {
    async fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        let has_waited = std::rc::Rc::new(std::cell::Cell::new(false));
        std::future::poll_fn(|_| {
            if has_waited.replace(true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        Ok(ranges.iter().map(|range| self.range(range).to_vec()).collect())
    }
}

#[test]
fn the_callers_own_sources_serve_reads_and_references() {
    let blocking = OpenOptions::new().mount("part", Served(part()));
    assert_eq!(
        File::from_source("part", Served(part()))
            .unwrap()
            .dataset("z")
            .unwrap()
            .read::<i64>(&[])
            .unwrap(),
        Vec::from_iter(8..16)
    );
    let mut expected = Vec::new();
    blocking
        .index("part", &IndexOptions::new())
        .unwrap()
        .write_json(&mut expected, &WriteOptions::new())
        .unwrap();

    let mut work = pin!(async {
        let file =
            OpenOptions::new().open_async("part", part().len() as u64, Served(part())).await?;
        let dataset = file.dataset("field").await?;
        assert_eq!(
            file.read::<u16>(&dataset, &[2.into(), 3.into(), 4.into()]).await?,
            [field(2, 3, 4)]
        );
        let chunks = file.chunks(&dataset).await?;
        assert_eq!(chunks.len(), 2);
        let (stored, mut decoded) = (file.read_chunk(&dataset, &chunks[1]).await?, [0; 960]);
        hdfref::ChunkDecoder::new(dataset.filters()).decode(&stored, 0, &mut decoded)?;
        assert_eq!(decoded[..4], f32::from(field(0, 0, 4)).to_le_bytes());
        let mut json = Vec::new();
        file.write_references(&mut json, &IndexOptions::new(), &WriteOptions::new())
            .await
            .map(|_| json)
    });
    let poll = || Some(work.as_mut().poll(&mut Context::from_waker(Waker::noop())));
    let json = std::iter::from_fn(poll)
        .find_map(|poll| if let Poll::Ready(json) = poll { Some(json) } else { None });
    assert_eq!(json.unwrap().unwrap(), expected);
}

#[derive(Default)]
struct Watcher {
    stop_after: u64,
    indexed: AtomicU64,
    notes: Mutex<Vec<String>>,
}

impl Monitor for &Watcher {
    fn progress(&self, stage: Stage, done: u64, total: u64) {
        if stage == Stage::Index {
            assert_eq!(total, 4);
            self.indexed.fetch_max(done, Ordering::Relaxed);
        }
    }

    fn note(&self, message: &str) {
        self.notes.lock().unwrap().push(message.into());
    }

    fn is_cancelled(&self) -> bool {
        self.indexed.load(Ordering::Relaxed) >= self.stop_after
    }
}

#[test]
fn a_monitor_sees_progress_and_can_cancel() {
    let combine = |watcher: &Watcher| {
        let options = OpenOptions::new().single_threaded().monitor(watcher);
        let set = options.combine([sample("days")], &IndexOptions::new(), &CombineOptions::new());
        set.map(|set| {
            set.arrays().find(|(path, _)| path == "/tas").map(|(_, shape)| shape.to_vec())
        })
    };
    let patient = Watcher { stop_after: u64::MAX, ..Watcher::default() };
    assert_eq!(combine(&patient).unwrap(), Some(vec![4, 16, 24]));
    assert!(patient.notes.lock().unwrap().concat().contains("time"));
    let hasty = Watcher { stop_after: 2, ..Watcher::default() };
    assert_eq!(combine(&hasty).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(hasty.indexed.into_inner(), 2);
}

#[cfg(all(feature = "rayon-1", feature = "ndarray-0_17"))]
#[test]
fn arrays_are_read_on_the_callers_pool() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let file = OpenOptions::new().thread_pool(pool.into()).open(sample("parts/part_1.nc")).unwrap();
    let array = file.dataset("field").unwrap().read_array::<f32>(&[(2..).into()]).unwrap();
    assert_eq!((array.shape(), array[[1, 2, 7]]), (&[4, 10, 8][..], field(3, 2, 7).into()));
}

#[cfg(feature = "parquet")]
#[test]
fn sets_are_written_to_a_sink_in_memory() {
    let set = hdfref::combine([sample("parts")], &CombineOptions::new().concat("z")).unwrap();
    for name in ["all.json", "all.parquet"] {
        let sink = std::sync::Arc::new(hdfref::MemorySink::new("/sets"));
        let output = hdfref::Output::in_sink(sink.clone(), name);
        set.save_to(&output, &WriteOptions::new().inline_below(0)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        for (key, bytes) in sink.objects() {
            let path = folder.path().join(key);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        let saved = File::open(folder.path().join(name)).unwrap().dataset("field").unwrap();
        assert_eq!(saved.read::<u16>((5, 9, 11)).unwrap(), [field(5, 9, 3)]);
    }
}
