//! The header and the compression that every file of metadata has.

use std::io;

use hdfref_core::{Error, ErrorKind, Limits, Result, Setting, message};
use hdfref_io::io_error;

const MAGIC: &[u8] = "ICE🧊CHUNK".as_bytes();
const WRITER: &str = concat!("hdfref-", env!("CARGO_PKG_VERSION"));
const WRITER_BYTES: usize = 24;
const VERSION: u8 = 2;
const PLAIN: u8 = 0;
const ZSTD: u8 = 1;
const LEVEL: i32 = 1;
/// No FlatBuffer is larger.
const MOST_BYTES: u64 = 1 << 31;
/// Added to a file's size where that bounds the size of its content.
const ALLOWANCE: u64 = 1 << 20;

/// What a file holds, with the number that its header says so by.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Snapshot = 1,
    Manifest = 2,
    Log = 4,
    Repo = 6,
}

/// What comes before the compressed content.
pub(crate) fn header(kind: Kind) -> Vec<u8> {
    let writer = format!("{WRITER:WRITER_BYTES$.WRITER_BYTES$}");
    [MAGIC, writer.as_bytes(), &[VERSION, kind as u8, ZSTD]].concat()
}

/// `content` as one zstd frame.
pub(crate) fn compress(content: &[u8]) -> Result<Vec<u8>> {
    zrip::compress(content, LEVEL).map_err(|error| io_error(&io::Error::other(error.to_string())))
}

/// The file that holds `content`.
pub(crate) fn seal(kind: Kind, content: &[u8]) -> Result<Vec<u8>> {
    Ok([header(kind), compress(content)?].concat())
}

/// The file that holds what `write` writes, which is never in memory as a whole.
pub(super) fn seal_stream(
    kind: Kind,
    write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
) -> Result<Vec<u8>> {
    let stream = || {
        let mut encoder = zrip::FrameEncoder::new(header(kind), LEVEL)
            .map_err(|error| io::Error::other(error.to_string()))?;
        write(&mut encoder)?;
        encoder.finish()
    };
    stream().map_err(|error| io_error(&error))
}

/// The content of a `file` of this `kind`.
pub(crate) fn open(kind: Kind, file: &[u8], limits: &Limits) -> Result<Vec<u8>> {
    let after_writer = file.strip_prefix(MAGIC).and_then(|rest| rest.get(WRITER_BYTES..));
    let Some([version, found, compression, content @ ..]) = after_writer else {
        return Err(Error::corrupt("it has no Icechunk header"));
    };
    if *version > VERSION {
        let error = Error::unsupported(format!("it is in version {version} of Icechunk's format"));
        return Err(error.with_remedy("upgrade hdfref"));
    }
    match *compression {
        _ if *found != kind as u8 => Err(Error::corrupt("it is another kind of Icechunk file")),
        PLAIN => Ok(content.into()),
        ZSTD => decompress(content, limits),
        _ => Err(Error::corrupt("its header names an unknown compression")),
    }
}

/// The content of zstd `frames`, which may be `max_work` times their size.
pub(crate) fn decompress(frames: &[u8], limits: &Limits) -> Result<Vec<u8>> {
    let most = (frames.len() as u64).saturating_add(ALLOWANCE).saturating_mul(limits.max_work);
    let most = most.min(MOST_BYTES);
    let content = zrip::decompress_with_limit(frames, usize::try_from(most).unwrap_or(usize::MAX));
    content.map_err(|error| match error {
        zrip::DecompressError::OutputTooSmall => {
            Error::new(ErrorKind::Limit, format!("it unpacks to more than {most} bytes"))
                .with_remedy(message!["raise ", Setting::named("max_work")])
        }
        _ => Error::corrupt("its compressed content is damaged or cut short"),
    })
}
