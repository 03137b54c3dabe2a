//! Kerchunk's Parquet: a folder of tables.

use super::format::{Format, Sign, Writer};

pub(super) static PARQUET: Format = Format {
    endings: &["parquet", "parq"],
    sign: Sign::Folder(&[".zmetadata"]),
    holds_data: false,
    read: |request| Box::pin(build::read(request)),
    writer: Some(Writer {
        abilities: build::ABILITIES,
        has_commits: false,
        check: |job, output| Box::pin(build::check(job, output)),
        write: |saving| Box::pin(build::write(saving)),
    }),
};

#[cfg(feature = "parquet")]
mod build {
    use std::{fs, io};

    use hdfref_core::fetch;
    pub(super) use hdfref_emit::parquet::ABILITIES;
    use hdfref_emit::parquet::{self, METADATA, Need};
    use hdfref_io::{Job, location};

    use crate::formats::format::{Contents, Request, Saving};
    use crate::output::Output;
    use crate::{Error, ErrorKind, Result, Summary};

    pub(super) async fn read(request: Request<'_>) -> Result<Contents> {
        // Spelled as an output is, so that a run which replaces the set knows it for the same.
        let real =
            fs::canonicalize(request.location).ok().and_then(|it| location::path_text(it).ok());
        let location = real.as_deref().unwrap_or(request.location).trim_end_matches('/');
        let need = if request.is_for_reading { Need::Values } else { Need::Inventory };
        parquet::read(request.job, request.origin(location), need).await.map(Into::into)
    }

    pub(super) async fn check(job: Job<'_>, output: &Output<'_>) -> Result<()> {
        let location = output.location();
        let refuse =
            |cause, remedy| Err(Error::invalid(cause).in_file(&location).with_remedy(remedy));
        if location.contains(".json") {
            return refuse(
                "fsspec takes any path with .json in it for JSON",
                "choose another name or folder",
            );
        }
        let head = format!("{}/{METADATA}", output.name);
        let is_free = match output.sink.revision(&head)? {
            Some(_) => is_set(job, &output.sink.location(&head)).await?,
            None => fs::read_dir(&location).map_or_else(
                |it| it.kind() != io::ErrorKind::NotADirectory,
                |mut it| it.next().is_none(),
            ),
        };
        match is_free {
            true => Ok(()),
            false => refuse(
                "it exists, and is not a reference set",
                "remove it, or choose another output",
            ),
        }
    }

    /// A sink that our sources cannot read holds only what we have put there.
    async fn is_set(job: Job<'_>, metadata: &str) -> Result<bool> {
        match job.open(metadata).await {
            Ok(file) => Ok(parquet::is_metadata(&fetch(&*file, 0, file.size()).await?)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Unsupported) => {
                Ok(true)
            }
            Err(error) => Err(error),
        }
    }

    pub(super) async fn write(
        Saving { job, mut plan, output, condition, .. }: Saving<'_>,
    ) -> Result<Summary> {
        let copied_bytes = plan.copy(job, &mut io::sink()).await?;
        let chunks = plan.write_parquet(job, &*output.sink, &output.name, condition).await?;
        Ok(Summary::of(&plan, plan.dataset(), job.monitor.spelling()).written(
            chunks,
            copied_bytes,
            None,
        ))
    }
}

#[cfg(not(feature = "parquet"))]
mod build {
    pub(super) use hdfref_emit::json::ABILITIES;
    use hdfref_io::Job;

    use crate::formats::format::{Contents, Request, Saving};
    use crate::output::Output;
    use crate::{Error, Result, Summary};

    fn absent<T>() -> Result<T> {
        let error = Error::unsupported("this build has no Parquet");
        Err(error.with_remedy("use JSON, or build hdfref with the feature `parquet`"))
    }

    pub(super) async fn read(_: Request<'_>) -> Result<Contents> {
        absent()
    }

    pub(super) async fn check(_: Job<'_>, _: &Output<'_>) -> Result<()> {
        absent()
    }

    pub(super) async fn write(_: Saving<'_>) -> Result<Summary> {
        absent()
    }
}
