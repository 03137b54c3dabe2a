//! Every operation that reads bytes, with the sources and limits that it reads them under.

use std::collections::HashMap;
use std::future::ready;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::task::{self, Poll, Waker};

use hdfref::internal::combine::Input;
use hdfref::internal::core::Limits;
use hdfref::internal::emit::{self, Abilities, Plan, Version};
use hdfref::internal::io::{Job, Scratch, Sources};
use hdfref::internal::model::{Dataset, Source, Span};
use hdfref::internal::{Environment, Gathered, gather, select};
use hdfref::{
    AccessOptions, CombineOptions, Error, IndexOptions, OpenOptions, PackOptions, ReferenceSet,
    Result, WriteOptions,
};
use pyo3::prelude::*;

use crate::model::{Model, Variable};
use crate::mounts::{Mount, Reader};
use crate::options::Json;
use crate::output::{Report, Table};
use crate::run::{exception, watched, workers};
use crate::values::Encoded;

type Shared = Arc<Environment<'static>>;

/// One input of a join.
#[derive(FromPyObject)]
enum Given {
    Location(String),
    Indexed(Py<Model>),
}

#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct Context {
    sources: Sources<'static>,
    batched: HashMap<String, Reader>,
    limits: Limits,
    scratch: Arc<Scratch>,
    jobs: Option<usize>,
    allow_outside: bool,
}

#[pymethods]
impl Context {
    #[new]
    fn new(
        access: Json<AccessOptions>,
        mounts: HashMap<String, Mount>,
        signed: Vec<String>,
    ) -> PyResult<Self> {
        Self::open(access.0, mounts, &signed).map_err(exception)
    }

    fn locate(&self, input: &str) -> PyResult<String> {
        self.sources.locate(input).map_err(exception)
    }

    fn expand(&self, py: Python<'_>, inputs: Vec<String>) -> PyResult<Vec<Vec<String>>> {
        self.run(py, |environment| {
            let expand = |input: &String| {
                let files = self.sources.expand(input, &*environment.monitor)?;
                Ok(files.into_iter().map(|file| file.location).collect())
            };
            inputs.iter().map(expand).collect()
        })
    }

    fn index(
        &self,
        py: Python<'_>,
        inputs: Vec<Given>,
        index: Json<IndexOptions>,
    ) -> PyResult<Vec<Model>> {
        self.run(py, |environment| {
            let Gathered { inputs, version, .. } = self.gather(environment, &inputs, &index.0)?;
            let model =
                |Input { name, dataset, .. }| Model { version, ..Model::new(name, dataset.into()) };
            Ok(inputs.into_iter().map(model).collect())
        })
    }

    fn combine(
        &self,
        py: Python<'_>,
        inputs: Vec<Given>,
        index: Json<IndexOptions>,
        combine: Json<CombineOptions>,
    ) -> PyResult<Model> {
        self.run(py, |environment| {
            let inputs = self.gather(environment, &inputs, &index.0)?.inputs;
            let name = inputs.first().map(|first| first.name.clone()).unwrap_or_default();
            let set = self.drive(environment, async |job| {
                ReferenceSet::combine_in(environment, job, inputs, &combine.0).await
            })?;
            Ok(Model::of_set(name, &set))
        })
    }

    fn append(
        &self,
        py: Python<'_>,
        model: &Model,
        locations: Vec<String>,
        index: Json<IndexOptions>,
        combine: Json<CombineOptions>,
    ) -> PyResult<Model> {
        self.run(py, |environment| {
            let set = model.set(environment).append(locations, &index.0, &combine.0)?;
            Ok(Model { version: model.version, ..Model::of_set(model.name.clone(), &set) })
        })
    }

    fn read(
        &self,
        py: Python<'_>,
        variable: &Variable,
        selection: Vec<(u64, u64, u64)>,
    ) -> PyResult<Encoded> {
        let spans: Vec<Span> =
            selection.into_iter().map(|(start, count, step)| Span { start, count, step }).collect();
        self.run(py, |environment| {
            self.drive(environment, async |job| variable.read(job, &spans).await).map(Encoded::from)
        })
    }

    fn save(
        &self,
        py: Python<'_>,
        model: &Model,
        path: PathBuf,
        write: Json<WriteOptions>,
        dry_run: bool,
    ) -> PyResult<Report> {
        self.run(py, |environment| {
            let (set, options) = (model.set(environment), write.0);
            let summary =
                if dry_run { set.dry_run(&path, &options) } else { set.save(&path, &options) };
            Ok(Report::new(summary?, &path))
        })
    }

    fn check_pack_output(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.run(py, |_| ReferenceSet::check_pack_output(&path))
    }

    fn pack(
        &self,
        py: Python<'_>,
        model: &Model,
        path: PathBuf,
        pack: Json<PackOptions>,
    ) -> PyResult<Report> {
        let Json(options) = pack;
        self.run(py, |environment| {
            Ok(Report::new(model.set(environment).pack(&path, &options)?, &path))
        })
    }

    /// Packs what `assemble` made, and removes each part as soon as it is copied. So the parts need
    /// little room beside the result, and most never reach the disk.
    fn pack_parts(&self, py: Python<'_>, model: &Model, path: PathBuf) -> PyResult<Report> {
        // What stays is removed with its folder.
        let remove = |part: &Source| drop(std::fs::remove_file(&part.location));
        let options = PackOptions::new().spending(remove);
        self.run(py, |environment| {
            Ok(Report::new(model.set(environment).pack(&path, &options)?, &path))
        })
    }

    fn json(
        &self,
        py: Python<'_>,
        model: &Model,
        write: Json<WriteOptions>,
    ) -> PyResult<(Vec<u8>, Report)> {
        self.run(py, |environment| {
            let mut text = Vec::new();
            let summary = model.set(environment).write_json(&mut text, &write.0)?;
            Ok((text, Report::new(summary, "refs.json".as_ref())))
        })
    }

    fn table(
        &self,
        py: Python<'_>,
        model: &Model,
        write: Json<WriteOptions>,
        regular: bool,
    ) -> PyResult<Table> {
        self.run(py, |environment| {
            let options = emit::Options { zarr: Some(Version::V3), ..write.0.resolved(None)? };
            let abilities = Abilities { only_version: None, rectilinear: !regular, sidecar: false };
            self.drive(environment, async |job| {
                let mut dataset = Dataset::clone(&model.dataset);
                dataset.settle(job).await?;
                let mut plan = Plan::new(job, &dataset, &options, abilities).await?;
                plan.copy(job, &mut io::sink()).await?;
                Table::new(&plan, plan.columns(job).await?)
            })
        })
    }

    fn verify(&self, py: Python<'_>, model: &Model, deep: bool) -> PyResult<()> {
        self.run(py, |environment| model.set(environment).verify(deep).map(drop))
    }
}

impl Context {
    fn open(
        access: AccessOptions,
        mounts: HashMap<String, Mount>,
        signed: &[String],
    ) -> Result<Self> {
        let options = OpenOptions::from(access).single_threaded();
        let Environment { mut sources, limits, scratch, allow_outside, .. } =
            options.environment()?;
        let (jobs, mut batched) = (options.jobs().map(usize::from), HashMap::new());
        for (location, mount) in mounts {
            match mount {
                Mount::Bytes(bytes) => sources.mount_bytes(&location, bytes),
                Mount::Reader(reader) if reader.is_batched => {
                    sources.mount_async(&location, reader.size);
                    batched.insert(location, reader);
                }
                Mount::Reader(reader) => sources.mount_reader(&location, reader)?,
            }
        }
        // Locating a URL is what makes its secrets known.
        signed.iter().try_for_each(|url| sources.locate(url).map(drop))?;
        Ok(Self { sources, batched, limits, scratch, jobs, allow_outside })
    }

    fn run<T: Send>(
        &self,
        py: Python<'_>,
        operation: impl FnOnce(&Shared) -> Result<T> + Send,
    ) -> PyResult<T> {
        let workers = workers(py, self.jobs)?;
        watched(py, |monitor| {
            let (sources, limits) = (self.sources.clone(), self.limits);
            let (scratch, allow_outside) = (Arc::clone(&self.scratch), self.allow_outside);
            operation(&Arc::new(Environment {
                sources,
                workers,
                limits,
                scratch,
                monitor,
                allow_outside,
            }))
        })
    }

    /// Runs `walk` to its end, and serves the batched readers between its rounds.
    fn drive<T>(
        &self,
        environment: &Shared,
        walk: impl AsyncFnOnce(Job<'_>) -> Result<T>,
    ) -> Result<T> {
        let fetch = |location: String, ranges: Vec<Range<u64>>| {
            let reader = self.batched.get(&location).ok_or(io::ErrorKind::NotFound.into());
            ready(reader.and_then(|reader| reader.fetch(&ranges)))
        };
        let session = environment.session();
        let driven =
            pin!(session.drive(walk(environment.for_sets(environment.job(&session))), fetch));
        match driven.poll(&mut task::Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => Err(Error::invalid("a reader that blocks was left waiting")),
        }
    }

    /// All of `given` in its order, with the variables that `index` selects.
    fn gather(
        &self,
        environment: &Shared,
        given: &[Given],
        index: &IndexOptions,
    ) -> Result<Gathered> {
        let locations: Vec<String> = given
            .iter()
            .filter_map(|it| if let Given::Location(at) = it { Some(at.clone()) } else { None })
            .collect();
        // A pattern has to match in some input only, so it is applied to all of them together.
        let is_mixed = locations.len() < given.len();
        let options = if is_mixed { index.unselective() } else { index.clone() };
        let mut gathered = self
            .drive(environment, async |job| gather(environment, job, &locations, &options).await)?;
        let mut indexed = std::mem::take(&mut gathered.inputs).into_iter();
        let next = |it: &Given| match it {
            Given::Location(_) => indexed.next(),
            Given::Indexed(model) => Some(model.get().input()),
        };
        let mut inputs: Vec<Input> = given.iter().filter_map(next).collect();
        if is_mixed {
            select(&mut inputs, index)?;
        }
        inputs.iter_mut().for_each(|input| index.drop_variables_of(&mut input.dataset));
        gathered.inputs = inputs;
        Ok(gathered)
    }
}
