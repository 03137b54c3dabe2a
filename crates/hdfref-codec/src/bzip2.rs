//! The bzip2 filter: one bzip2 stream.

use std::io::Read;

use bzip2::bufread::BzEncoder;
use bzip2::{Compression, Decompress, Status};

use crate::input::count;
use crate::output::{Fault, Step};

pub(crate) fn decode(input: &[u8], out: &mut [u8]) -> Step {
    let mut stream = Decompress::new(false);
    let (mut read, mut written) = (0, 0);
    loop {
        let rest = input.get(read..).unwrap_or_default();
        let status = stream.decompress(rest, out.get_mut(written..).unwrap_or_default());
        let before = (read, written);
        (read, written) = (count(stream.total_in()), count(stream.total_out()));
        match status {
            Ok(Status::StreamEnd) => return Ok(written),
            Ok(_) if before != (read, written) => {}
            Ok(_) if written == out.len() => return Err(Fault::TooLong),
            Ok(_) => return Err(Fault::CUT_SHORT),
            Err(_) => return Err(Fault::Corrupt("the stream is invalid")),
        }
    }
}

pub(crate) fn encode(filter: &crate::Filter, plain: &[u8]) -> Step<Vec<u8>> {
    let level = Compression::try_new(filter.param(0)).unwrap_or(Compression::best());
    let mut packed = Vec::new();
    BzEncoder::new(plain, level).read_to_end(&mut packed).map_err(|_| Fault::TooLong)?;
    Ok(packed)
}
