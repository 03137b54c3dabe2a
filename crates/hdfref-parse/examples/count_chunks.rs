//! Counts and times the chunks of each dataset: `cargo run --release --example count_chunks FILE`.

use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: count_chunks FILE")?;
    let bytes = std::fs::read(path)?;
    let file = hdfref_parse::File::open(&bytes)?;
    for object in file.objects()? {
        let object = object?;
        let (mut count, mut stored, start) = (0u64, 0u64, Instant::now());
        file.chunks(&object, |chunk| {
            count += 1;
            stored += chunk.length();
        })?;
        if count > 0 {
            let (path, time) = (object.path(), start.elapsed());
            println!(
                "{}: {count} chunks, {stored} bytes, listed in {time:.1?}",
                path.escape_debug()
            );
        }
    }
    Ok(())
}
