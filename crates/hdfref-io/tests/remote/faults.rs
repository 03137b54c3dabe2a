//! Servers that are slow, busy, broken or changing.

use std::future::poll_fn;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{park, sleep};
use std::time::Duration;

use hdfref_core::ErrorKind;
use hdfref_io::{Monitor, RemoteOptions, Store};

use crate::server::{Reply, Request, SIZE, Server, content};
use crate::{Notes, SPANS, options, read, read_watched, sources};

type Answer = fn(&Request) -> Reply;

#[test]
fn neighbours_share_a_request_and_requests_a_connection() {
    let server = Server::start(Request::serve);
    let spans: Vec<_> = (0..200).map(|step| (step * 5000, 40)).collect();
    read_watched(options(&[]), &format!("{}/a é.nc", server.url), &spans, &()).unwrap();
    let [open, rest] = &server.requests()[..] else { panic!("{:?}", server.requests()) };
    assert_eq!((&*open.target, rest.header("if-match")), ("/a%20%C3%A9.nc", "\"one\""));
    assert_eq!(open.client_port, rest.client_port);
}

#[test]
fn an_indexed_object_opens_without_its_front() {
    let server = Server::start(Request::serve);
    let session = sources(options(&[])).session();
    let file = session.block_on(poll_fn(|_| session.open_indexed(&server.url))).unwrap();
    assert_eq!(file.stamp().size, SIZE);
    assert!(server.requests()[0].range().end < 20_000);
}

#[test]
fn a_hundred_requests_are_in_flight_at_once() {
    let all_here = Barrier::new(100);
    let server = Server::start(move |request| {
        if request.number > 0 {
            all_here.wait();
        }
        Reply::part(request.range(), 1 << 40)
    });
    let spans: Vec<_> = (1..=100).map(|step| (step << 32, 40)).collect();
    read_watched(options(&[]), &server.url, &spans, &()).unwrap();
    assert_eq!(server.requests().len(), 101);
}

#[test]
fn passing_faults_are_retried() {
    let faults: [Answer; 4] = [
        |_| Reply::new(500, ""),
        |_| Reply::new(429, "").with("retry-after", "0"),
        |request| request.serve().cut(),
        |_| loop {
            park();
        },
    ];
    for fault in faults {
        let server = Server::start(move |request| {
            if [0, 2].contains(&request.number) { fault(request) } else { request.serve() }
        });
        read(RemoteOptions { timeout: Duration::from_secs(1), ..options(&[]) }, &server.url)
            .unwrap();
        assert!(server.requests().len() >= 4);
    }
}

#[test]
fn a_server_that_takes_few_requests_at_once_is_given_few() {
    let serving = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        let admitted = serving.fetch_add(1, Ordering::SeqCst) < 4;
        sleep(Duration::from_millis(if admitted { 10 } else { 0 }));
        serving.fetch_sub(1, Ordering::SeqCst);
        if admitted { Reply::part(request.range(), 1 << 40) } else { Reply::new(503, "") }
    });
    let spans: Vec<_> = (1..200).map(|step| (step << 20, 40)).collect();
    read_watched(RemoteOptions { retries: 8, ..options(&[]) }, &server.url, &spans, &()).unwrap();
}

#[test]
fn lasting_faults_say_what_they_are() {
    use ErrorKind::*;
    let faults: [(Answer, ErrorKind, &str); 11] = [
        (|_| Reply::new(401, ""), PermissionDenied, "401"),
        (|_| Reply::new(403, ""), PermissionDenied, "403"),
        (
            |_| Reply::new(400, "<Error><Code>ExpiredToken</Code></Error>"),
            PermissionDenied,
            "have expired",
        ),
        (|_| Reply::new(404, ""), NotFound, "404"),
        (|_| Reply::new(503, ""), Io, "503 Service Unavailable), 3 times"),
        (|_| Reply::new(412, ""), Changed, "412"),
        (|_| Reply::new(416, ""), Changed, "shrank"),
        (|request| request.serve().with("etag", "\"two\""), Changed, "ETag"),
        (|request| Reply::part(request.range(), SIZE + 1), Changed, "3000001"),
        (|_| Reply::part(0..5000, SIZE), Io, "another range"),
        (|_| Reply::redirect("again"), Io, "circle"),
    ];
    for (fault, kind, words) in faults {
        let server =
            Server::start(
                move |request| if request.number == 0 { request.serve() } else { fault(request) },
            );
        let url = format!("{}/a.nc", server.url);
        let error = read(options(&[]), &url).unwrap_err();
        assert_eq!((error.kind(), error.file()), (kind, Some(&*url)), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn without_an_etag_the_modification_time_tells_versions_apart() {
    let server = Server::start(|request| {
        let date = format!("Thu, 01 Jan 2026 00:00:0{} GMT", request.number);
        Reply::part(request.range(), SIZE).with("last-modified", &date)
    });
    assert_eq!(read(options(&[]), &server.url).unwrap_err().kind(), ErrorKind::Changed);
}

#[test]
fn a_server_that_ignores_ranges_works_with_one_warning() {
    for honoured in [0, 1] {
        let whole = move |request: &Request| {
            if request.number < honoured {
                request.serve()
            } else {
                Reply::new(200, content(0..SIZE))
            }
        };
        let (server, notes) = (Server::start(whole), Notes::default());
        read_watched(options(&[]), &server.url, &SPANS, &notes).unwrap();
        assert_eq!(server.requests().len(), honoured + 1);
        assert!(matches!(&notes.0.lock().unwrap()[..], [note] if note.contains("ignores Range")));
    }
}

#[test]
fn short_replies_are_completed_and_an_empty_object_opens() {
    let server = Server::start(|request| {
        Reply::part(request.range().start..request.range().start + 1000, SIZE)
    });
    read(options(&[]), &server.url).unwrap();
    let empty = Server::start(|_| Reply::new(416, ""));
    assert!(read(options(&[]), &empty.url).unwrap_err().to_string().contains("(0 bytes)"));
}

#[test]
fn cancelling_does_not_wait_for_a_stalled_server() {
    struct OnceAsked(Server);
    impl Monitor for OnceAsked {
        fn is_cancelled(&self) -> bool {
            !self.0.requests().is_empty()
        }
    }
    let monitor = OnceAsked(Server::start(|_| {
        loop {
            park()
        }
    }));
    let error = read_watched(options(&[]), &monitor.0.url, &SPANS, &monitor).unwrap_err();
    assert_eq!((error.kind(), monitor.0.requests().len()), (ErrorKind::Cancelled, 1));
}
