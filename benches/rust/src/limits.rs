//! The least that any reader has to do for a job. hdfref finds the bytes, which is not timed.

use std::fs::{self, File};
use std::hint::black_box;
use std::ops::Range;
use std::time::{Duration, Instant};

use flate2::{Decompress, FlushDecompress, Status};

use crate::Outcome;

/// The time to load a fresh map's index, for `list`, or else to inflate every chunk.
pub fn time(job: &str, path: &str) -> Outcome<Duration> {
    let mut chunks = Vec::new();
    for chunk in hdfref::File::open(path)?.dataset("t")?.chunks()? {
        let chunk = chunk?;
        let start = usize::try_from(chunk.offset())?;
        chunks.push(start..start + usize::try_from(chunk.length())?);
    }
    chunks.sort_unstable_by_key(|chunk| chunk.start);
    if job == "list" { load_between(&chunks, path) } else { inflate(&chunks, &fs::read(path)?) }
}

fn load_between(chunks: &[Range<usize>], path: &str) -> Outcome<Duration> {
    let gaps = chunks.array_windows().map(|[one, next]| one.end..next.start);
    let gaps: Vec<_> = gaps.filter(|gap| !gap.is_empty()).collect();
    let start = Instant::now();
    // SAFETY: nothing changes a workload while it is timed.
    let map = unsafe { memmap2::Mmap::map(&File::open(path)?)? };
    black_box(gaps.into_iter().flat_map(|gap| map[gap].iter().step_by(64)).fold(0, |a, b| a ^ b));
    drop(map);
    Ok(start.elapsed())
}

fn inflate(chunks: &[Range<usize>], file: &[u8]) -> Outcome<Duration> {
    let (mut stream, mut out) = (Decompress::new(true), vec![1; 2 << 20]);
    let start = Instant::now();
    for chunk in chunks {
        stream.reset(true);
        let status = stream.decompress(&file[chunk.clone()], &mut out, FlushDecompress::Finish)?;
        assert_eq!(status, Status::StreamEnd);
    }
    Ok(start.elapsed())
}
