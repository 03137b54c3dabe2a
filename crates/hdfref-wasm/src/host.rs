//! What JavaScript provides: bytes, and somebody to tell of progress.

use std::future::poll_fn;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;

use hdfref::{AsyncSources, Client, Monitor, OpenOptions, ReadAt, Stage};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// One file. See `js/src/reader.ts`.
    pub type Reader;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Reader) -> String;
    #[wasm_bindgen(method, getter)]
    fn length(this: &Reader) -> u64;
    #[wasm_bindgen(method, getter, js_name = isBlocking)]
    fn is_blocking(this: &Reader) -> bool;
    #[wasm_bindgen(method, js_name = readInto)]
    fn read_into(this: &Reader, buffer: &mut [u8], offset: f64) -> bool;

    /// The surroundings of one operation. See `js/src/task.ts`.
    #[derive(Clone)]
    pub type Host;
    #[wasm_bindgen(method)]
    fn request(this: &Host, name: &str, start: f64, end: f64) -> Reply;
    #[wasm_bindgen(method, js_name = progress)]
    fn report_progress(this: &Host, stage: &str, done: f64, total: f64);
    #[wasm_bindgen(method, js_name = note)]
    fn report_note(this: &Host, message: &str);
    #[wasm_bindgen(method, js_name = warn)]
    fn report_warning(this: &Host, message: &str);
    #[wasm_bindgen(method, getter, js_name = isStopped)]
    fn is_stopped(this: &Host) -> bool;

    #[wasm_bindgen(method, getter, js_name = allowsOutside)]
    fn allows_outside(this: &Host) -> bool;
    #[wasm_bindgen(method)]
    fn limit(this: &Host, name: &str) -> Option<u64>;

    type Reply;
    #[wasm_bindgen(method, getter)]
    fn bytes(this: &Reply) -> Option<Vec<u8>>;
}

impl ReadAt for Reader {
    fn size(&self) -> io::Result<u64> {
        Ok(self.length())
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        // JavaScript keeps the real error, and throws it once the poll is over.
        let is_read = self.read_into(buffer, offset as f64);
        if is_read { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
    }
}

type Limit = fn(OpenOptions<'static>, u64) -> OpenOptions<'static>;

/// Asked for one by one, as a JSON parser would make the smaller module much larger.
const LIMITS: [(&str, Limit); 6] = [
    ("maxAttributeSize", OpenOptions::max_attribute_size),
    ("maxChunkSize", OpenOptions::max_chunk_size),
    ("maxDepth", OpenOptions::max_depth),
    ("maxObjects", OpenOptions::max_objects),
    ("maxRank", OpenOptions::max_rank),
    ("maxWork", OpenOptions::max_work),
];

impl Host {
    /// A client with the limits that the operation was given.
    pub(crate) fn client(&self) -> hdfref::Result<Client<'static>> {
        let mut options = OpenOptions::new().allow_outside(self.allows_outside());
        for (name, set) in LIMITS {
            if let Some(limit) = self.limit(name) {
                options = set(options, limit);
            }
        }
        options.client()
    }

    /// `client`, which this host watches and which reaches `readers` too.
    pub(crate) fn serve(
        &self,
        client: Client<'static>,
        readers: Vec<Reader>,
    ) -> hdfref::Result<Client<'static>> {
        let mount = |client: Client<'static>, reader: Reader| match reader.is_blocking() {
            true => client.mount(&reader.name(), reader),
            false => Ok(client.mount_async(&reader.name(), reader.length())),
        };
        readers.into_iter().try_fold(client.monitor(Arc::new(self.clone())), mount)
    }
}

impl AsyncSources for Host {
    /// If they cannot be had, JavaScript drops the task.
    async fn read_ranges(&self, name: &str, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        let request = |range: &Range<u64>| self.request(name, range.start as f64, range.end as f64);
        let replies: Vec<Reply> = ranges.iter().map(request).collect();
        let arrived = || replies.iter().map(Reply::bytes).collect::<Option<_>>();
        Ok(poll_fn(|_| arrived().map_or(Poll::Pending, Poll::Ready)).await)
    }
}

impl Monitor for Host {
    fn progress(&self, stage: Stage, done: u64, total: u64) {
        let stage = match stage {
            Stage::Index => "index",
            Stage::Copy => "copy",
            _ => "read",
        };
        self.report_progress(stage, done as f64, total as f64);
    }

    fn note(&self, message: &str) {
        self.report_note(message);
    }

    fn warn(&self, message: &str) {
        self.report_warning(message);
    }

    fn spelling(&self) -> hdfref::Spelling {
        hdfref::Spelling::JavaScript
    }

    fn is_cancelled(&self) -> bool {
        self.is_stopped()
    }
}
