//! Joins the inputs that could be read, and finds all the bad files among them in one run.

use std::collections::HashSet;

use hdfref_combine::{Combined, Input, Selections};
use hdfref_core::{Error, Result, Setting, message};
use hdfref_io::Job;

use super::fates::{InputReport, LeftOut, is_files_fault};
use super::options::{CombineOptions, IndexOptions};

/// Bad files that a warning names. The rest are only counted.
const MOST_NAMED: usize = 20;

/// An input's location, and why it cannot be used.
pub(super) type Failure = (String, Error);

/// The join of `inputs` to each other and to any set that is `held`, and the fate of each of them and of the `failures` to read others.
pub(super) async fn join(
    job: Job<'_>,
    held: Option<Input>,
    inputs: Vec<Input>,
    failures: Vec<Failure>,
    (index, options): (&IndexOptions, &CombineOptions),
) -> Result<(Combined, InputReport)> {
    let (bad, unreached): (Vec<_>, Vec<_>) =
        failures.into_iter().partition(|it| is_files_fault(&it.1));
    let names = Vec::from_iter(inputs.iter().map(|it| (it.name.clone(), is_file(it))));
    let mut run =
        Run { job, held, selections: index.selections(), options: options.checked()?, bad };
    let outcome = match unreached.is_empty() {
        true => run.combine(inputs).await,
        false => Err(listed(unreached.iter().chain(&run.bad))),
    };
    let report = run.report(names, &unreached, outcome.as_ref().ok());
    let written = run.options.report.as_deref().map_or(Ok(()), |path| report.write(path));
    let combined = outcome?;
    warn_of(job, &report.skipped);
    written.map(|()| (combined, report))
}

fn is_file(input: &Input) -> bool {
    input.dataset.inputs.iter().any(|source| source.location == input.name)
}

struct Run<'a> {
    job: Job<'a>,
    held: Option<Input>,
    selections: Selections<'a>,
    options: &'a hdfref_combine::Options,
    bad: Vec<Failure>,
}

impl Run<'_> {
    async fn combine(&mut self, mut inputs: Vec<Input>) -> Result<Combined> {
        loop {
            if inputs.is_empty() && self.held.is_none() {
                return Err(if self.bad.is_empty() {
                    Error::invalid("there are no inputs")
                } else {
                    listed(&self.bad)
                });
            }
            let names: HashSet<String> = inputs.iter().map(|input| input.name.clone()).collect();
            let tried =
                if self.options.skip_bad { inputs.clone() } else { std::mem::take(&mut inputs) };
            let error = match hdfref_combine::arrange(
                self.job,
                self.held.clone(),
                tried,
                self.options,
                self.selections,
            )
            .await
            {
                Ok(combined) if self.options.skip_bad || self.bad.is_empty() => {
                    return Ok(combined);
                }
                Ok(_) => return Err(with_way_out(listed(&self.bad))),
                Err(error) => error,
            };
            let unreadable = self.bad.len();
            let odd = self.blame(&error, &names);
            if odd.is_empty() || !self.options.skip_bad {
                let can_skip =
                    error.problems().iter().all(|it| it.file().is_some_and(|it| odd.contains(it)));
                let error = beside(
                    error,
                    self.bad
                        .get(..unreadable)
                        .filter(|_| !self.options.skip_bad)
                        .unwrap_or_default(),
                );
                return Err(if can_skip { with_way_out(error) } else { error });
            }
            inputs.retain(|input| !odd.contains(&input.name));
        }
    }

    /// Counts as bad those of `names` that `error` blames, unless that is all of them.
    fn blame(&mut self, error: &Error, names: &HashSet<String>) -> HashSet<String> {
        let (mut odd, mut failures) = (HashSet::new(), Vec::new());
        for problem in error.problems().iter().filter(|problem| is_files_fault(problem)) {
            if let Some(name) =
                problem.file().filter(|it| names.contains(*it) && odd.insert(it.to_string()))
            {
                failures.push((name.into(), problem.clone()));
            }
        }
        if odd.len() == names.len() && self.held.is_none() {
            return HashSet::new();
        }
        self.bad.extend(failures);
        odd
    }

    fn report(
        &self,
        names: Vec<(String, bool)>,
        unreached: &[Failure],
        combined: Option<&Combined>,
    ) -> InputReport {
        let left_out =
            |(file, error): &Failure| LeftOut::new(file, error, self.job.monitor.spelling());
        let bad: HashSet<&str> = self.bad.iter().map(|it| it.0.as_str()).collect();
        let sources: Option<HashSet<&str>> = combined
            .map(|it| it.dataset.inputs.iter().map(|source| source.location.as_str()).collect());
        let mut report = InputReport {
            skipped: self.bad.iter().map(left_out).collect(),
            unreached: unreached.iter().map(left_out).collect(),
            ..InputReport::default()
        };
        for (name, is_file) in names.into_iter().filter(|(name, _)| !bad.contains(name.as_str())) {
            match is_file && sources.as_ref().is_some_and(|it| !it.contains(name.as_str())) {
                true => report.unused.push(name),
                false => report.used.push(name),
            }
        }
        report
    }
}

fn listed<'f>(failures: impl IntoIterator<Item = &'f Failure>) -> Error {
    let problems = failures.into_iter().map(|(_, error)| error.clone()).collect();
    Error::check_all(problems).err().unwrap_or_else(|| Error::invalid("there are no inputs"))
}

/// `error`, after the files that could not be read.
fn beside(error: Error, unreadable: &[Failure]) -> Error {
    if unreadable.is_empty() {
        return error;
    }
    let first = listed(unreadable);
    let problems = [first.problems(), error.problems()].concat();
    Error::new(first.kind(), message![first.message(), "\n\nand ", error.message()])
        .with_problems(problems)
}

fn with_way_out(error: Error) -> Error {
    let (skip, report) = (Setting::on("skip_bad"), Setting::text("report", "FILE"));
    error.followed_by(message![
        "\n",
        skip,
        " makes the dataset of the other files, and ",
        report,
        " lists every file's fate"
    ])
}

fn warn_of(job: Job<'_>, skipped: &[LeftOut]) {
    for LeftOut { file, cause } in skipped.iter().take(MOST_NAMED) {
        job.warn(format!("skipped {file}: {cause}"));
    }
    if let more @ 1.. = skipped.len().saturating_sub(MOST_NAMED) {
        job.warn(message![
            format!("skipped {more} more files, which "),
            Setting::text("report", "FILE"),
            " lists"
        ]);
    }
}
