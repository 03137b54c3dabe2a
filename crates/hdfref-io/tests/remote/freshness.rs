//! Each operation sees a remote file as it is now, unless it is held.

use std::future::poll_fn;
use std::io::Write;
use std::sync::{Arc, Mutex};

use hdfref_core::{ErrorKind, Result, fetch};
use hdfref_io::{Sources, Store};

use crate::server::{Reply, SIZE, Server, content};
use crate::{SPANS, options, read_located, sources};

fn etag_now(sources: &Sources<'_>, url: &str) -> Result<Option<String>> {
    let session = sources.session();
    Ok(session.block_on(poll_fn(|_| session.open_indexed(url)))?.stamp().etag)
}

#[test]
fn blocks_are_reused_only_while_the_etag_stays() {
    let etag = Arc::new(Mutex::new("\"one\""));
    let served = etag.clone();
    let server = Server::start(move |request| match *served.lock().unwrap() {
        "" => Reply::new(404, ""),
        etag => request.serve().with("etag", etag),
    });
    let (shared, url) = (sources(options(&[])), &server.url);
    let mut holding = shared.clone();
    holding.hold(url).unwrap();
    read_located(&holding, url, &SPANS, &()).unwrap();
    read_located(&shared, url, &SPANS, &()).unwrap();
    assert_eq!(server.requests().len(), 3);

    for replaced in ["\"two\"", "W/\"two\"", "W/\"two\""] {
        *etag.lock().unwrap() = replaced;
        let before = server.requests().len();
        read_located(&shared, url, &SPANS, &()).unwrap();
        assert_eq!(server.requests().len(), before + 2);
        assert_eq!(etag_now(&shared, url).unwrap().unwrap(), replaced);
    }
    assert_eq!(etag_now(&holding, url).unwrap().unwrap(), "\"one\"");
    let unread = read_located(&holding, url, &[(1_000_000, 1)], &());
    assert_eq!(unread.unwrap_err().kind(), ErrorKind::Changed);

    *etag.lock().unwrap() = "";
    assert_eq!(etag_now(&shared, url).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn an_object_that_is_kept_gzipped_reads_unpacked() {
    let mut packing = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packing.write_all(&content(0..SIZE)).unwrap();
    let packed = packing.finish().unwrap();
    let server = Server::start(move |request| {
        let reply = match request.header("range") {
            "" => Reply::new(200, packed.clone()),
            _ => {
                let end = packed.len().min(request.range().end.try_into().unwrap());
                let span = format!("bytes 0-{}/{}", end - 1, packed.len());
                Reply::new(206, &packed[..end]).with("content-range", &span)
            }
        };
        reply.with("content-encoding", "gzip")
    });
    let sources = sources(options(&[("AWS_ENDPOINT_URL", &server.url)]));
    for url in [&server.url, "s3://b/a"] {
        read_located(&sources, url, &SPANS, &()).unwrap();
        let session = sources.session();
        let past_the_end = session.block_on(async {
            fetch(&*poll_fn(|_| session.open(url)).await?, SIZE, 1).await.map(drop)
        });
        assert!(past_the_end.is_err());
    }
}
