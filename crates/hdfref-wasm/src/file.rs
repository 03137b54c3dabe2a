//! An open file: listing it and reading from it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use hdfref::internal::Environment;
use hdfref::internal::model::{DataType, Scalar};
use hdfref::{Dataset, Entry, EntryKind, Slice};
use wasm_bindgen::prelude::*;

use crate::js::{List, Record, list, object_of, pair};
use crate::{Host, Reader, Task, environment, values};

/// An open HDF5 or NetCDF file.
#[wasm_bindgen]
pub struct File {
    environment: Arc<Environment<'static>>,
    file: hdfref::File<'static>,
    /// The stored bytes of each listed path that is not UTF-8, by the text that stands for it.
    escaped: Rc<RefCell<BTreeMap<String, Vec<u8>>>>,
}

#[wasm_bindgen]
impl File {
    /// Opens the one of `readers` that is called `name`.
    pub fn open(host: Host, readers: Vec<Reader>, name: String) -> Task {
        Task::new(environment(readers), host, async move |environment, job| {
            let file = hdfref::File::open_in(environment, job, &name).await?;
            Ok(Self { environment: Arc::clone(environment), file, escaped: Rc::default() }.into())
        })
    }

    /// Describes every object and link.
    pub fn list(&self, host: Host) -> Task {
        let (file, escaped) = (self.file.clone(), Rc::clone(&self.escaped));
        Task::new(Ok(Arc::clone(&self.environment)), host, async move |_, job| {
            let entries = file.root().walk_in(job).await?;
            for entry in entries.iter().filter(|it| str::from_utf8(it.path_as_bytes()).is_err()) {
                escaped.borrow_mut().insert(entry.path(), entry.path_as_bytes().into());
            }
            Ok(list(entries.iter().map(describe)))
        })
    }

    /// Reads a dataset. `bounds` has a start, a stop and a step for each axis that is sliced.
    pub fn read(&self, host: Host, path: &str, bounds: &[u64]) -> Task {
        let file = self.file.clone();
        let path = self.escaped.borrow().get(path).cloned().unwrap_or_else(|| path.into());
        let slices: Vec<Slice> = bounds.as_chunks().0.iter().map(slice).collect();
        Task::new(Ok(Arc::clone(&self.environment)), host, async move |_, job| {
            let dataset = file.root().dataset_in(job, &path).await?;
            let read = dataset.read_values_in(job, &slices).await?;
            let result = Record::new();
            result.set_shape(lengths(read.shape()));
            result.set_data(dataset.located(values::flat(read.model()))?);
            Ok(result.into())
        })
    }
}

/// The largest stop stands for the end of the axis.
fn slice(&[start, stop, step]: &[u64; 3]) -> Slice {
    if stop == u64::MAX { Slice::from(start..) } else { Slice::from(start..stop) }.step_by(step)
}

fn describe(entry: &Entry<'_>) -> Record {
    let record = Record::new();
    record.set_path(&entry.path());
    record.set_kind(match entry.kind() {
        EntryKind::Group => "group",
        EntryKind::Dataset => "dataset",
        EntryKind::Datatype => "datatype",
        EntryKind::Link => "link",
        _ => "unreadable",
    });
    let mut problems: Vec<String> = entry.problem().iter().map(ToString::to_string).collect();
    match entry.datatype() {
        Some(Ok(dtype)) => record.set_dtype(&dtype.to_string()),
        Some(Err(error)) => problems.push(error.to_string()),
        None => {}
    }
    if let Some(dataset) = entry.dataset() {
        describe_dataset(&record, &dataset);
        let names = entry.dimensions().iter();
        record.set_dimensions(list(names.map(|it| it.as_ref().map_or(JsValue::NULL, Into::into))));
    }
    entry.target_path().inspect(|path| record.set_target(path));
    entry.target_file().inspect(|file| record.set_target_file(file));
    let attributes = List::new();
    for attribute in entry.attributes() {
        match attribute.values().and_then(|it| values::nested(it.model())) {
            Ok(value) => attributes.push(pair(&attribute.name(), value)),
            Err(error) => problems.push(format!("attribute {}: {error}", attribute.name())),
        }
    }
    record.set_attributes(object_of(attributes.into()));
    problems.dedup();
    record.set_problems(list(problems));
    record
}

fn describe_dataset(record: &Record, dataset: &Dataset<'_>) {
    record.set_shape(dataset.shape().map_or(JsValue::NULL, lengths));
    record.set_chunks(dataset.chunk_shape().map_or(JsValue::NULL, lengths));
    record.set_filters(list(dataset.filters().iter().map(ToString::to_string)));
    if let Ok(DataType::Enum { base, members }) = dataset.stored().dtype() {
        let members =
            members.iter().map(|it| pair(&it.0, values::scalar(Scalar::Int(it.1), *base)));
        record.set_members(object_of(list(members)));
    }
}

/// Lengths as an array of numbers.
fn lengths(shape: &[u64]) -> JsValue {
    list(shape.iter().map(|length| *length as f64))
}
