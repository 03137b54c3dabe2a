//! A loopback HTTP server that answers as each test tells it, and remembers what it was asked.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::thread;

/// The size of the object that [`Request::serve`] serves.
pub(crate) const SIZE: u64 = 3_000_000;

pub(crate) fn content(range: Range<u64>) -> Vec<u8> {
    range.map(|at| (at % 251).to_le_bytes()[0]).collect()
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// Counted from 0.
    pub(crate) number: usize,
    pub(crate) target: String,
    pub(crate) client_port: u16,
    headers: HashMap<String, String>,
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub(crate) fn range(&self) -> Range<u64> {
        let (first, last) = self.header("range")["bytes=".len()..].split_once('-').unwrap();
        first.parse().unwrap()..last.parse::<u64>().unwrap() + 1
    }

    pub(crate) fn serve(&self) -> Reply {
        Reply::part(self.range(), SIZE).with("etag", "\"one\"")
    }
}

pub(crate) struct Reply {
    status: u16,
    headers: HashMap<&'static str, String>,
    body: Vec<u8>,
    cut: bool,
}

impl Reply {
    pub(crate) fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: HashMap::new(), body: body.into(), cut: false }
    }

    pub(crate) fn part(range: Range<u64>, size: u64) -> Self {
        let (first, end) = (range.start, range.end.min(size));
        let span = format!("bytes {first}-{}/{size}", end - 1);
        Self::new(206, content(first..end)).with("content-range", &span)
    }

    pub(crate) fn redirect(to: &str) -> Self {
        Self::new(302, "").with("location", to)
    }

    pub(crate) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.into());
        self
    }

    /// Hangs up halfway through the body.
    pub(crate) fn cut(self) -> Self {
        Self { cut: true, ..self }
    }
}

type Log = Arc<Mutex<Vec<Request>>>;

pub(crate) struct Server {
    pub(crate) url: String,
    log: Log,
}

impl Server {
    pub(crate) fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Log::default() };
        let shared = Arc::new((server.log.clone(), answer));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || converse(&stream, &shared.0, &shared.1));
            }
        });
        server
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }
}

fn converse(mut stream: &TcpStream, log: &Log, answer: &impl Fn(&Request) -> Reply) -> Option<()> {
    let client_port = stream.peer_addr().ok()?.port();
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    loop {
        let target = lines.next()?.split(' ').nth(1)?.to_owned();
        let field = |line: String| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()))
        };
        let headers = lines.by_ref().map_while(field).collect();
        let request = {
            let mut log = log.lock().unwrap();
            let request = Request { number: log.len(), target, client_port, headers };
            log.push(request.clone());
            request
        };
        let Reply { status, headers, body, cut } = answer(&request);
        let fields: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n{fields}\r\n", body.len());
        let sent = if cut { &body[..body.len() / 2] } else { &body };
        stream.write_all(&[head.as_bytes(), sent].concat()).ok().filter(|()| !cut)?;
    }
}
