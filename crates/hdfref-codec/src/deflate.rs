//! The deflate filter: one zlib stream.

mod tiny;

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use crate::Filter;
use crate::input::count;
use crate::output::{Fault, Step};

#[derive(Default)]
pub(crate) struct Inflater(Option<Decompress>);

impl Inflater {
    pub(crate) fn decode(&mut self, input: &[u8], out: &mut [u8]) -> Step {
        if input.len() <= tiny::LONGEST
            && let Some(written) = tiny::inflate(input, out)
        {
            return Ok(written);
        }
        let stream = self.0.get_or_insert_with(|| Decompress::new(true));
        stream.reset(true);
        let (mut read, mut written) = (0, 0);
        // One call takes at most 4 GiB.
        loop {
            let rest = input.get(read..).unwrap_or_default();
            let room = out.get_mut(written..).unwrap_or_default();
            let status = stream.decompress(rest, room, FlushDecompress::Finish);
            let before = (read, written);
            (read, written) = (count(stream.total_in()), count(stream.total_out()));
            match status {
                Ok(Status::StreamEnd) => return Ok(written),
                Ok(_) if before != (read, written) => {}
                Ok(_) if read == input.len() => return Err(Fault::CUT_SHORT),
                Ok(_) => return Err(Fault::TooLong),
                Err(_) => return Err(Fault::Corrupt("the stream or its checksum is wrong")),
            }
        }
    }
}

/// A compressor and its level.
#[derive(Default)]
pub(crate) struct Deflater(Option<(u32, Compress)>);

impl Deflater {
    pub(crate) fn encode(&mut self, filter: &Filter, plain: &[u8]) -> Step<Vec<u8>> {
        let level = filter.params.first().map_or(4, |level| *level.min(&9));
        self.0.take_if(|(previous, _)| *previous != level);
        let (_, stream) =
            self.0.get_or_insert_with(|| (level, Compress::new(Compression::new(level), true)));
        stream.reset();
        // At worst, fixed codes take nine bits for a byte.
        let mut packed = vec![0; plain.len().saturating_add(plain.len() / 7).saturating_add(64)];
        loop {
            let rest = plain.get(count(stream.total_in())..).unwrap_or_default();
            let room = packed.get_mut(count(stream.total_out())..).unwrap_or_default();
            let last = u32::try_from(rest.len()).is_ok();
            let flush = if last { FlushCompress::Finish } else { FlushCompress::None };
            match stream.compress(rest, room, flush) {
                Ok(Status::StreamEnd) => break,
                Ok(Status::Ok) => {}
                _ => return Err(Fault::TooLong),
            }
        }
        packed.truncate(count(stream.total_out()));
        packed.shrink_to_fit();
        Ok(packed)
    }
}
