//! Kerchunk's JSON, with a sidecar for large copies.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use hdfref_core::fetch;
use hdfref_emit::{Plan, json};
use hdfref_io::sink::{Condition, DraftWriter};
use hdfref_io::{Job, io_error};
use hdfref_model::Source;
use twox_hash::XxHash3_128;

use super::format::{Contents, Format, Request, Saving, Sign, Writer};
use crate::output::Output;
use crate::{Result, Summary};

pub(super) static JSON: Format = Format {
    endings: &["json"],
    sign: Sign::File(|_, front| Box::pin(async { Ok(json::is_json(front)) })),
    holds_data: false,
    read: |request| Box::pin(read(request)),
    writer: Some(Writer {
        abilities: json::ABILITIES,
        has_commits: false,
        check: |_, _| Box::pin(async { Ok(()) }),
        write: |saving| Box::pin(write(saving)),
    }),
};

async fn read(request: Request<'_>) -> Result<Contents> {
    let file = request.job.open(request.location).await?;
    let text = fetch(&*file, 0, file.size()).await?;
    json::read(request.job, &text, request.origin(request.location)).await.map(Into::into)
}

async fn write(Saving { job, mut plan, output, condition, .. }: Saving<'_>) -> Result<Summary> {
    let (copied_bytes, sidecar) = match plan.needs_sidecar() {
        true => copy_to_sidecar(job, &mut plan, output).await?,
        false => (plan.copy(job, &mut io::sink()).await?, None),
    };
    let draft = output.sink.draft_file(&output.name)?;
    let chunks = plan.write_json(job, &mut DraftWriter::at(&*draft, 0), sidecar.as_ref()).await?;
    job.check_cancelled()?;
    draft.publish(&output.name, condition)?;
    let schemes = plan.schemes(sidecar.as_ref());
    let sidecar = sidecar.map(|sidecar| sidecar.location.clone().into());
    Ok(Summary::of(&plan, plan.dataset(), job.monitor.spelling()).naming(schemes).written(
        chunks,
        copied_bytes,
        sidecar,
    ))
}

/// Makes the plan's copies in a file that is named after its content, and is whole before any set
/// names it. So no set ever meets the sidecar of another run.
async fn copy_to_sidecar(
    job: Job<'_>,
    plan: &mut Plan<'_>,
    set: &Output<'_>,
) -> Result<(u64, Option<Arc<Source>>)> {
    let draft = set.sink.draft_file(&set.name)?;
    let mut out = BufWriter::new(Hashing {
        out: DraftWriter::at(&*draft, 0),
        hasher: XxHash3_128::new(),
        length: 0,
    });
    let copied = plan.copy(job, &mut out).await?;
    let Hashing { hasher, length, .. } =
        out.into_inner().map_err(|failure| io_error(failure.error()))?;
    let name = format!("{}.{:032x}.bin", set.name, hasher.finish_128());
    draft.publish(&name, &Condition::Always)?;
    let source =
        Source { location: set.sink.location(&name), size: Some(length), ..Source::default() };
    Ok((copied, Some(Arc::new(source))))
}

struct Hashing<W> {
    out: W,
    hasher: XxHash3_128,
    length: u64,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        self.hasher.write(bytes);
        self.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
