//! Icechunk: a repository of snapshots.

use super::format::{Format, Sign, Writer};

pub(super) static ICECHUNK: Format = Format {
    endings: &["icechunk"],
    // Version 1 of the format has only the second.
    sign: Sign::Folder(&["repo", "refs/branch.main/ref.json"]),
    holds_data: false,
    read: |request| Box::pin(build::read(request)),
    writer: Some(Writer {
        abilities: build::ABILITIES,
        has_commits: true,
        check: |job, output| Box::pin(build::check(job, output)),
        write: |saving| Box::pin(build::write(saving)),
    }),
};

#[cfg(feature = "icechunk")]
mod build {
    use std::{fs, io};

    use hdfref_core::{Setting, message};
    pub(super) use hdfref_emit::icechunk::ABILITIES;
    use hdfref_emit::icechunk::{self, Committed, Destination, FOLDERS, Need, Scope, Wanted};
    use hdfref_io::{Job, location};

    use crate::formats::format::{Contents, Request, Saving};
    use crate::output::Output;
    use crate::{Error, IndexOptions, Result, Summary, Teamwork};

    pub(super) async fn read(request: Request<'_>) -> Result<Contents> {
        // Spelled as an output is, so that a commit knows the repository's manifests for its own.
        let real =
            fs::canonicalize(request.location).ok().and_then(|it| location::path_text(it).ok());
        let location = real.as_deref().unwrap_or(request.location).trim_end_matches('/');
        let need = if request.is_for_reading { Need::Values } else { Need::Inventory };
        let IndexOptions { group, replaced_in, .. } = request.options;
        let whole = Scope::Group(group.as_deref().unwrap_or_default());
        let part = (wanted(request.options)?, replaced_in.as_deref().map_or(whole, Scope::Output));
        icechunk::read(request.job, request.origin(location), part, need).await.map(Into::into)
    }

    fn wanted(options: &IndexOptions) -> Result<Wanted<'_>> {
        match (&options.from_branch, &options.tag, &options.snapshot) {
            (branch, None, None) => Ok(Wanted::Branch(branch.as_deref())),
            (None, Some(tag), None) => Ok(Wanted::Tag(tag)),
            (None, None, Some(id)) => Ok(Wanted::Snapshot(id)),
            _ => {
                let [branch, tag, snapshot] =
                    ["from_branch", "tag", "snapshot"].map(Setting::named);
                Err(Error::invalid(message![
                    "give only one of ",
                    branch,
                    ", ",
                    tag,
                    " and ",
                    snapshot
                ]))
            }
        }
    }

    pub(super) async fn check(job: Job<'_>, output: &Output<'_>) -> Result<()> {
        if icechunk::check_destination(&*output.sink, &output.name, job.limits)? {
            return Ok(());
        }
        // A first run that was killed has left some of the folders.
        let is_ours = |entry: io::Result<fs::DirEntry>| {
            entry.is_ok_and(|entry| FOLDERS.iter().any(|name| entry.file_name() == *name))
        };
        let is_free = fs::read_dir(output.location()).map_or_else(
            |error| error.kind() != io::ErrorKind::NotADirectory,
            |mut entries| entries.all(is_ours),
        );
        // Another run may have just made it.
        if is_free || icechunk::check_destination(&*output.sink, &output.name, job.limits)? {
            return Ok(());
        }
        let error = Error::invalid("it exists, and is not an Icechunk repository");
        Err(error.in_file(&output.location()).with_remedy("remove it, or choose another output"))
    }

    pub(super) async fn write(saving: Saving<'_>) -> Result<Summary> {
        let Saving { job, mut plan, output, condition, sources } = saving;
        let reach = &|location: &str| sources.reach(location);
        let destination = Destination { sink: &*output.sink, name: &output.name, condition, reach };
        if let Some(Teamwork::Share { number, many, .. }) = plan.options().commit.teamwork {
            let share = plan.write_icechunk_share(job, destination, (number, many)).await;
            return share.map(Summary::of_share);
        }
        let Committed { chunks, copied_bytes, snapshot, containers } =
            plan.write_icechunk(job, destination).await?;
        let containers = containers.into_iter().map(|prefix| {
            let reach = reach(&prefix);
            (prefix, reach)
        });
        Ok(Summary::of(&plan, plan.dataset(), job.monitor.spelling())
            .written(chunks, copied_bytes, None)
            .committed(snapshot, plan.options().commit.clone(), containers.collect()))
    }
}

#[cfg(not(feature = "icechunk"))]
mod build {
    pub(super) use hdfref_emit::json::ABILITIES;
    use hdfref_io::Job;

    use crate::formats::format::{Contents, Request, Saving};
    use crate::output::Output;
    use crate::{Error, Result, Summary};

    fn absent<T>() -> Result<T> {
        let error = Error::unsupported("this build has no Icechunk");
        Err(error.with_remedy("use JSON, or build hdfref with the feature `icechunk`"))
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
