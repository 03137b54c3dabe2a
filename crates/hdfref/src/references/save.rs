//! Writes a reference set, in the format that its name asks for.

use std::io::{self, Write};
use std::path::Path;

use hdfref_emit::{Abilities, Plan, json};
use hdfref_io::{Job, Workers, location};

use super::set::ReferenceSet;
use crate::formats::{self, Saving};
use crate::output::Output;
use crate::recipe::Recipe;
use crate::{Error, ErrorKind, OpenOptions, Result, Summary, WriteOptions};

impl ReferenceSet<'_> {
    /// Saves the set at `path`, a local one or the URL of an object in a bucket, which
    /// ends in `.json`, in `.parquet` for a folder of Parquet, or in `.icechunk` for a repository.
    ///
    /// Large copies go into a sidecar beside a JSON file. A failure leaves `path` as it was.
    ///
    /// # Errors
    /// Lists what cannot be expressed or would copy too much. If this set was made from the one at
    /// `path`, and another run has written that since, the kind is `Changed`.
    pub fn save(&self, path: impl AsRef<Path>, options: &WriteOptions) -> Result<Summary> {
        self.save_to(&Output::within(&self.environment, path.as_ref())?, options)
    }

    /// The same in any sink.
    ///
    /// ```
    /// # std::env::set_current_dir("../../testdata/samples")?;
    /// use hdfref::{MemorySink, Output, WriteOptions};
    ///
    /// let sink = std::sync::Arc::new(MemorySink::new("https://example.org/sets"));
    /// let output = Output::in_sink(sink.clone(), "day.json");
    /// hdfref::index("days/day_1.nc")?.save_to(&output, &WriteOptions::new())?;
    /// assert!(sink.objects()["day.json"].starts_with(b"{"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`save`](Self::save).
    pub fn save_to(&self, output: &Output, options: &WriteOptions) -> Result<Summary> {
        let (format, writer) = formats::for_writing(output)?;
        options.check_for(writer)?;
        let (options, condition) =
            (self.writing_to(output, options, writer.abilities)?, &self.basis.condition(output));
        let summary = self.environment.run_on_set(async |job| {
            (writer.check)(job, output).await?;
            let dataset = self.settled(job).await?;
            let plan = Plan::new(job, &dataset, &options, writer.abilities).await?;
            output.check_apart_from(plan.sources())?;
            let sources = &self.environment.sources;
            (writer.write)(Saving { job, plan, output, condition, sources }).await
        })?;
        self.basis.follow(format, output).map(|()| self.with_reach(summary, output))
    }

    /// What [`save`](Self::save) would come to. Its copies are made, and nothing is written.
    ///
    /// # Errors
    /// Those of `save` that do not concern the output.
    pub fn dry_run(&self, path: impl AsRef<Path>, options: &WriteOptions) -> Result<Summary> {
        let output = Output::within(&self.environment, path.as_ref())?;
        let (_, writer) = formats::for_writing(&output)?;
        options.check_for(writer)?;
        let options = self.writing_to(&output, options, writer.abilities)?;
        self.environment.run_on_set(async |job| {
            let dataset = self.settled(job).await?;
            let mut plan = Plan::new(job, &dataset, &options, writer.abilities).await?;
            let copied_bytes = plan.copy(job, &mut io::sink()).await?;
            let summary = Summary::of(&plan, &dataset, job.monitor.spelling());
            Ok(self.with_reach(summary.written(0, copied_bytes, None), &output))
        })
    }

    /// Streams the set to `out` as kerchunk JSON, with every copy inline.
    ///
    /// # Errors
    /// As [`save`](Self::save), or those of `out`.
    pub fn write_json(
        &self,
        mut out: impl Write + Send,
        options: &WriteOptions,
    ) -> Result<Summary> {
        self.environment.run(async |job| self.write_json_in(job, &mut out, options).await)
    }

    pub(crate) async fn write_json_in(
        &self,
        job: Job<'_>,
        out: &mut (dyn Write + Send),
        options: &WriteOptions,
    ) -> Result<Summary> {
        let (job, abilities) =
            (self.environment.for_sets(job), Abilities { sidecar: false, ..json::ABILITIES });
        let (dataset, options) = (self.settled(job).await?, self.writing(options, abilities)?);
        let mut plan = Plan::new(job, &dataset, &options, abilities).await?;
        let copied_bytes = plan.copy(job, &mut io::sink()).await?;
        // The caller's writer may use the pool itself, so no thread of it may wait for that writer.
        let chunks = plan.write_json(Job { workers: &Workers::Caller, ..job }, out, None).await?;
        out.flush().map_err(|error| hdfref_io::io_error(&error))?;
        Ok(Summary::of(&plan, &dataset, job.monitor.spelling()).written(chunks, copied_bytes, None))
    }

    /// `summary`, with what a reader needs to reach `output` and the files that it names.
    pub(super) fn with_reach(&self, summary: Summary, output: &Output) -> Summary {
        let inputs = self.dataset.inputs.iter().map(|input| input.location.as_str());
        summary.reached_by(&self.environment.sources, inputs, &output.location())
    }

    fn writing_to(
        &self,
        output: &Output,
        options: &WriteOptions,
        abilities: Abilities,
    ) -> Result<hdfref_emit::Options> {
        let (location, mut options) = (output.location(), self.writing(options, abilities)?);
        // A set that is among its own inputs cannot be made again.
        let is_input =
            |recipe: &Recipe| recipe.inputs.iter().any(|it| is_same_place(it, &location));
        options.recipe.take_if(|_| self.recipe().is_some_and(is_input));
        Ok(hdfref_emit::Options {
            sidecar_beside: abilities.sidecar.then_some(location),
            ..options
        })
    }

    /// A set that was loaded keeps its version of Zarr, where the format has a choice.
    fn writing(
        &self,
        options: &WriteOptions,
        abilities: Abilities,
    ) -> Result<hdfref_emit::Options> {
        let version = self.version.filter(|_| abilities.only_version.is_none());
        let Some(memory) = &self.memory else { return options.resolved(version) };
        let (options, recipe) = memory.for_writing(options)?;
        Ok(hdfref_emit::Options { recipe, ..options.resolved(version)? })
    }
}

impl OpenOptions<'_> {
    /// Fails unless a set could be saved at `path`, which is good to know before a long run.
    ///
    /// # Errors
    /// If its ending names no format, its folder or bucket is out of reach, or what is there is not a set.
    pub fn check_output(&self, path: impl AsRef<Path>) -> Result<()> {
        let environment = self.environment()?;
        let output = Output::within(&environment, path.as_ref())?;
        let (format, writer) = formats::for_writing(&output)?;
        // Whoever has signed in may have the right to write, and not that to look.
        let may_be_blind = |error: &Error| {
            error.kind() == ErrorKind::PermissionDenied
                && !environment.sources.reach(&output.location()).is_anonymous
        };
        format.revision(&output).err().filter(|error| !may_be_blind(error)).map_or(Ok(()), Err)?;
        environment.run(async |job| (writer.check)(job, &output).await)
    }
}

/// Whether both are one file or folder, which is asked of the disk only if they have one name.
pub(super) fn is_same_place(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|it| it.trim_end_matches('/'));
    location::file_name(a) == location::file_name(b) && location::real(a) == location::real(b)
}
