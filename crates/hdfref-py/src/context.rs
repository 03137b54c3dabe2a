//! Every operation on reference sets, with the sources and limits that it reads them under.

use std::collections::HashMap;
use std::path::PathBuf;

use hdfref::{
    AccessOptions, CombineOptions, IndexOptions, Input, Keyring, OpenOptions, PackOptions,
    ReferenceSet, Teamwork, UpdateOptions, WriteOptions,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::assemble::{self, Root, Stored};
use crate::handle::Handle;
use crate::model::{Model, Variable};
use crate::mounts::{self, Mount};
use crate::options::Json;
use crate::output::{Report, Table, Updated};
use crate::picks::Picks;
use crate::run::{Runner, exception};
use crate::values::Encoded;

/// One input of a join.
#[derive(FromPyObject)]
enum Given {
    Location(String),
    Indexed(Py<Model>),
}

fn inputs_of(given: Vec<Given>) -> Vec<Input<'static>> {
    let input = |given| match given {
        Given::Location(text) => Input::Location(text),
        Given::Indexed(model) => Input::Set(model.get().0.clone()),
    };
    given.into_iter().map(input).collect()
}

/// A file's location, its entity tag, and its time in nanoseconds.
type Version = (String, Option<String>, Option<i64>);

#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct Context(Runner);

#[pymethods]
impl Context {
    #[new]
    fn new(access: Json<AccessOptions>, mounts: HashMap<String, Mount>) -> PyResult<Self> {
        let options = OpenOptions::from(access.0).single_threaded();
        let jobs = options.jobs();
        Ok(Self(Runner { client: mounts::client(options, mounts).map_err(exception)?, jobs }))
    }

    /// Its keyring as JSON: whole, and as it may be stored.
    fn keyring(&self) -> PyResult<(String, String)> {
        let keyring = self.0.client.keyring();
        let both = serde_json::to_string(&keyring).and_then(|whole| {
            Ok((whole, serde_json::to_string(&keyring.clone().without_secrets())?))
        });
        both.map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// Takes in another's keyring. If it `renews` that, its own options go to the origins there.
    fn add_keyring(&self, json: &str, renews: bool) -> PyResult<()> {
        let keyring: Keyring =
            serde_json::from_str(json).map_err(|_| PyValueError::new_err("it is no keyring"))?;
        let (client, mut origins) = (&self.0.client, keyring.origins().filter(|_| renews));
        let renewed = origins.try_for_each(|origin| client.locate(origin).map(drop));
        renewed.and_then(|()| client.add_keyring(&keyring)).map_err(exception)
    }

    fn locate(&self, input: &str) -> PyResult<String> {
        self.0.client.locate(input).map_err(exception)
    }

    fn expand(&self, py: Python<'_>, input: &str) -> PyResult<Vec<String>> {
        self.0.run(py, |client| client.expand(input))
    }

    fn open(&self, py: Python<'_>, input: Given) -> PyResult<Handle> {
        let file = self.0.run_briefly(py, |client| match &input {
            Given::Location(text) => client.open(text),
            Given::Indexed(model) => client.open_set(&model.get().0),
        })?;
        Ok(Handle::new((**file.root()).clone(), &self.0))
    }

    fn index(
        &self,
        py: Python<'_>,
        input: &str,
        index: Json<IndexOptions>,
        for_reading: bool,
    ) -> PyResult<Model> {
        self.0.run(py, |client| match for_reading {
            true => client.index_for_reading(input, &index.0).map(Model),
            false => client.index(input, &index.0).map(Model),
        })
    }

    fn index_each(
        &self,
        py: Python<'_>,
        inputs: Vec<Given>,
        index: Json<IndexOptions>,
    ) -> PyResult<Vec<Model>> {
        let sets = self.0.run(py, |client| client.index_each(inputs_of(inputs), &index.0))?;
        Ok(sets.into_iter().map(Model).collect())
    }

    fn combine(
        &self,
        py: Python<'_>,
        inputs: Vec<Given>,
        index: Json<IndexOptions>,
        combine: Json<CombineOptions>,
    ) -> PyResult<Model> {
        self.0.run(py, |client| client.combine(inputs_of(inputs), &index.0, &combine.0)).map(Model)
    }

    fn append(
        &self,
        py: Python<'_>,
        model: &Model,
        locations: Vec<String>,
        index: Json<IndexOptions>,
        combine: Json<CombineOptions>,
    ) -> PyResult<Model> {
        self.on(py, model, |set| set.append(locations, &index.0, &combine.0)).map(Model)
    }

    fn update(
        &self,
        py: Python<'_>,
        path: PathBuf,
        update: Json<UpdateOptions>,
        index: Json<IndexOptions>,
        combine: Json<CombineOptions>,
        write: Json<WriteOptions>,
    ) -> PyResult<Updated> {
        let run = |client: &hdfref::Client<'_>| {
            client.update(&path, &update.0, &index.0, &combine.0, &write.0)
        };
        Ok(Updated::new(self.0.run(py, run)?, &path))
    }

    fn snapshot(
        &self,
        py: Python<'_>,
        model: &Model,
    ) -> PyResult<(Vec<u8>, String, Option<u8>, String)> {
        let snapshot = self.0.run_briefly(py, |client| model.0.through(client).snapshot())?;
        Ok((snapshot.bytes, snapshot.name, snapshot.zarr, snapshot.plan))
    }

    fn read(&self, py: Python<'_>, variable: &Variable, picks: Picks) -> PyResult<Encoded> {
        picks.read(py, &self.0, &variable.dataset).map(Encoded::from)
    }

    fn save(
        &self,
        py: Python<'_>,
        model: &Model,
        path: PathBuf,
        write: Json<WriteOptions>,
        dry_run: bool,
    ) -> PyResult<Report> {
        let save = if dry_run { ReferenceSet::dry_run } else { ReferenceSet::save };
        Ok(Report::new(self.on(py, model, |set| save(&set, &path, &write.0))?, &path))
    }

    /// Writes the share `number` of so `many` of an Icechunk commit's manifests.
    fn save_share(
        &self,
        py: Python<'_>,
        model: &Model,
        path: PathBuf,
        write: Json<WriteOptions>,
        share: (u64, usize, usize),
    ) -> PyResult<Option<String>> {
        let (seed, number, many) = share;
        let write = write.0.teamwork(Teamwork::Share { seed, number, many });
        Ok(self.on(py, model, |set| set.save(&path, &write))?.share)
    }

    fn commit_shares(
        &self,
        py: Python<'_>,
        model: &Model,
        path: PathBuf,
        write: Json<WriteOptions>,
        written: (u64, Vec<String>),
    ) -> PyResult<Report> {
        let (seed, shares) = written;
        self.save(py, model, path, Json(write.0.teamwork(Teamwork::Commit { seed, shares })), false)
    }

    fn check_pack_output(&self, path: PathBuf) -> PyResult<()> {
        self.0.client.check_pack_output(path).map_err(exception)
    }

    fn pack(
        &self,
        py: Python<'_>,
        model: &Model,
        path: PathBuf,
        pack: Json<PackOptions>,
    ) -> PyResult<Report> {
        Ok(Report::new(self.on(py, model, |set| set.pack(&path, &pack.0))?, &path))
    }

    fn pack_parts(
        &self,
        py: Python<'_>,
        root: Root,
        variables: Vec<Stored>,
        path: PathBuf,
    ) -> PyResult<Report> {
        let pack = |client: &hdfref::Client<'_>| {
            client.pack_parts(assemble::assembly(root, variables)?, &path)
        };
        Ok(Report::new(self.0.run(py, pack)?, &path))
    }

    fn json(
        &self,
        py: Python<'_>,
        model: &Model,
        write: Json<WriteOptions>,
    ) -> PyResult<(Vec<u8>, Report)> {
        let mut text = Vec::new();
        let summary = self.on(py, model, |set| set.write_json(&mut text, &write.0))?;
        Ok((text, Report::new(summary, "refs.json".as_ref())))
    }

    fn table(
        &self,
        py: Python<'_>,
        model: &Model,
        write: Json<WriteOptions>,
        regular: bool,
    ) -> PyResult<Table> {
        self.on(py, model, |set| set.table(&write.0, regular)).map(Table::from)
    }

    fn versions(&self, py: Python<'_>, model: &Model) -> PyResult<Vec<Version>> {
        let versions = self.on(py, model, |set| set.versions())?;
        Ok(versions.into_iter().map(|it| (it.location, it.etag, it.modified)).collect())
    }

    fn verify(&self, py: Python<'_>, model: &Model, deep: bool) -> PyResult<()> {
        self.on(py, model, |set| set.verify(deep).map(drop))
    }
}

impl Context {
    /// Runs `operation` on the set of `model`, whose files it reaches as this context does.
    fn on<T: Send>(
        &self,
        py: Python<'_>,
        model: &Model,
        operation: impl FnOnce(ReferenceSet<'static>) -> hdfref::Result<T> + Send,
    ) -> PyResult<T> {
        self.0.run(py, |client| operation(model.0.through(client)))
    }
}
