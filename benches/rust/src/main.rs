//! Times one job of one Rust reader, in process and from open: `hdfref-bench READER JOB FILE`.
//!
//! It prints the least seconds of a few runs, and a number to compare the readers' results by,
//! or 0 where a reader shows none.
//! `RAYON_NUM_THREADS` sets the threads. The reader `limit` does only what none can avoid.

mod limits;

use std::error::Error;
use std::time::{Duration, Instant};

type Outcome<T> = Result<T, Box<dyn Error>>;

enum Found {
    Chunks(usize),
    Values(Vec<f32>),
}

fn hdfref(job: &str, path: &str) -> Outcome<Found> {
    let dataset = hdfref::OpenOptions::new().memory_map(true).open(path)?.dataset("t")?;
    Ok(match job {
        "list" => Found::Chunks(dataset.chunks()?.try_fold(0, |count, chunk| {
            chunk.map(|chunk| count + usize::from(chunk.length() > 0))
        })?),
        "element" => Found::Values(dataset.read(&[200.into(), 100.into(), 100.into()])?),
        _ => Found::Values(dataset.read(&[])?),
    })
}

fn hdf5_reader(job: &str, path: &str) -> Outcome<Found> {
    let dataset = hdf5_reader::Hdf5File::open(path)?.dataset("t")?;
    Ok(match job {
        // Making the iterator lists the chunks; only its items decode them. It shows no count.
        "list" => dataset.iter_chunks().map(|_| Found::Chunks(0))?,
        _ => Found::Values(dataset.read_array_uncached::<f32>()?.into_raw_vec_and_offset().0),
    })
}

fn hdf5_pure(job: &str, path: &str) -> Outcome<Found> {
    // `open` reads the whole file first, which listing need not pay for.
    Ok(match job {
        "list" => {
            Found::Chunks(hdf5_pure::File::open_streaming(path)?.dataset("t")?.chunks()?.len())
        }
        _ => Found::Values(hdf5_pure::File::open(path)?.dataset("t")?.read_f32()?),
    })
}

fn main() -> Outcome<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [reader, job, path] = args.as_slice() else {
        return Err("usage: hdfref-bench READER JOB FILE".into());
    };
    if reader == "limit" {
        let times: Outcome<Vec<_>> = (0..3).map(|_| limits::time(job, path)).collect();
        println!("{} 0", times?.into_iter().min().unwrap_or_default().as_secs_f64());
        return Ok(());
    }
    let run = match reader.as_str() {
        "hdfref" => hdfref,
        "hdf5-reader" => hdf5_reader,
        "hdf5-pure" => hdf5_pure,
        _ => return Err(format!("there is no reader {reader}").into()),
    };
    let (began, mut least, mut digest) = (Instant::now(), Duration::MAX, 0);
    for _ in (0..10).take_while(|runs| *runs < 2 || began.elapsed() < Duration::from_secs(3)) {
        let start = Instant::now();
        let found = run(job, path)?;
        least = least.min(start.elapsed());
        digest = match found {
            Found::Chunks(count) => count as u64,
            Found::Values(values) => {
                values.iter().step_by(97).zip(1u64..).fold(0u64, |sum, (value, place)| {
                    sum.wrapping_add(place * u64::from(value.to_bits()))
                })
            }
        };
    }
    println!("{} {digest}", least.as_secs_f64());
    Ok(())
}
