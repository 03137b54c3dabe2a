//! Contiguous data that lies in runs of other files.

use std::sync::Arc;

use hdfref_core::{Error, Locate, Result, fetch};
use hdfref_model::{Encoding, Manifest, Piece, Place, Source, grid};

use crate::file::Context;
use crate::holes::Holes;
use crate::resolve::WORK_FOR_A_FILE;
use crate::storage::{Stored, check_in_memory};

/// The part of an external file that a dataset uses.
struct Run {
    source: Arc<Source>,
    offset: u64,
    length: u64,
    /// How much of `length` the file holds. libhdf5 reads zeros past its end.
    present: u64,
}

/// A piece for each run where all hold whole rows, and otherwise one piece in memory.
pub(crate) async fn pieces(
    context: &Context<'_>,
    stored: &Stored,
    path: &str,
    encoding: Encoding,
    holes: Holes,
) -> Result<Vec<Piece>> {
    let size = stored.header.size()?;
    let runs = runs(context, stored, size).await?;
    let row_size = size.checked_div(stored.shape.first().copied().unwrap_or(1)).unwrap_or(size);
    if let Some(run) = runs.iter().find(|run| run.present < run.length) {
        holes.meet(context, path, &format!("{} ends early", run.source.location), "zeros")?;
    } else if runs.iter().all(|run| run.length.is_multiple_of(row_size)) {
        return Ok(by_rows(runs, &stored.shape, row_size, &encoding));
    }
    check_in_memory("the size of external data that has to be copied", size, context.job.limits)?;
    let mut bytes = Vec::new();
    for run in runs {
        let (file, end) = (
            run.source.open(context.job).await?,
            bytes.len().saturating_add(grid::to_usize(run.length)?),
        );
        if run.present > 0 {
            bytes.extend_from_slice(
                &fetch(&*file, run.offset, run.present).await.in_file(&run.source.location)?,
            );
        }
        bytes.resize(end, 0);
    }
    let chunks = Manifest::single(Place::Memory(Arc::new(bytes)), 0, size);
    Ok(vec![Piece::new(stored.shape.clone(), Arc::new(encoding), chunks)])
}

async fn runs(context: &Context<'_>, stored: &Stored, size: u64) -> Result<Vec<Run>> {
    let (mut runs, mut left) = (Vec::new(), size);
    for segment in &stored.header.external {
        let length = segment.length.map_or(left, |length| length.min(left));
        if length > 0 {
            context.reader.charge(WORK_FOR_A_FILE)?;
            let (location, file) = context
                .file
                .options
                .open_named(context.job, context.file.location(), &segment.file)
                .await?;
            let present = file.size().saturating_sub(segment.offset).min(length);
            runs.push(Run {
                source: Arc::new(Source::new(&location, file.stamp())),
                offset: segment.offset,
                length,
                present,
            });
            left = left.saturating_sub(length);
        }
    }
    if left > 0 {
        return Err(Error::corrupt("its external files have less room than its elements need"));
    }
    Ok(runs)
}

fn by_rows(runs: Vec<Run>, whole: &[u64], row_size: u64, encoding: &Encoding) -> Vec<Piece> {
    let mut first_row = 0u64;
    let piece = |run: Run| {
        let (mut origin, mut shape) = (vec![0; whole.len()], whole.to_vec());
        if let Some((start, rows)) = origin.first_mut().zip(shape.first_mut()) {
            (*start, *rows) = (first_row, run.length.checked_div(row_size).unwrap_or_default());
            first_row = first_row.saturating_add(*rows);
        }
        let encoding = Arc::new(Encoding { chunk_shape: shape.clone(), ..encoding.clone() });
        Piece::new(
            shape,
            encoding,
            Manifest::single(Place::File(run.source), run.offset, run.length),
        )
        .at(origin)
    };
    runs.into_iter().map(piece).collect()
}
