//! An open file: listing it and reading from it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use hdfref::{AsyncReader, Attribute, Class, Dataset, Entry, Slice, Spelling};
use wasm_bindgen::prelude::*;

use crate::host::{Host, Reader};
use crate::js::{List, Record, list, object_of, pair, text_or_null};
use crate::task::Task;
use crate::values;

/// An open HDF5 or NetCDF file or, in the larger module, a reference set.
#[wasm_bindgen]
pub struct File {
    root: hdfref::Group<'static>,
    /// The stored bytes of each listed path that is not UTF-8, by the text that stands for it.
    escaped: Rc<RefCell<BTreeMap<String, Vec<u8>>>>,
}

#[wasm_bindgen]
impl File {
    /// Opens the one of `readers` that is called `name`.
    pub fn open(host: Host, readers: Vec<Reader>, name: String) -> Task {
        Task::new(async move {
            let client = host.serve(host.client()?, readers)?;
            // An arm that is never taken would still be linked, as a state of this future.
            #[cfg(feature = "references")]
            let file = AsyncReader::new(host).open(&client, &name).await?;
            #[cfg(not(feature = "references"))]
            let file = AsyncReader::new(host).open_data(&client, &name).await?;
            Ok(Self { root: file.root().clone(), escaped: Rc::default() }.into())
        })
    }

    /// Describes every object and link.
    pub fn list(&self, host: Host) -> Task {
        let (root, escaped) = (self.root.clone(), Rc::clone(&self.escaped));
        Task::new(async move {
            let root = root.through(&host.serve(root.client().clone(), Vec::new())?);
            let entries = AsyncReader::new(host).walk(&root).await?;
            for entry in entries.iter().filter(|it| str::from_utf8(it.path_as_bytes()).is_err()) {
                escaped.borrow_mut().insert(entry.path(), entry.path_as_bytes().into());
            }
            Ok(list(entries.iter().map(describe)))
        })
    }

    /// The types of an object's elements and attributes.
    pub fn types(&self, host: Host, path: &str) -> Task {
        let (root, path) = (self.root.clone(), self.stored(path));
        Task::new(async move {
            let root = root.through(&host.serve(root.client().clone(), Vec::new())?);
            let reader = AsyncReader::new(host);
            let (object, result) = (reader.get(&root, path).await?, Record::new());
            if let Ok(dtype) = object.to_dataset().and_then(|dataset| dataset.datatype()) {
                result.set_element(values::type_of(&dtype));
            }
            let typed = |it: &Attribute| {
                Some(pair(&it.name(), values::type_of(&it.values().ok()?.datatype())))
            };
            let attributes = reader.attributes(&object).await?;
            result.set_attributes(object_of(list(attributes.iter().filter_map(typed))));
            Ok(result.into())
        })
    }

    /// Reads a dataset, from `readers` too. `bounds` has a start, a stop and a step for each axis
    /// that is sliced.
    pub fn read(
        &self,
        host: Host,
        readers: Vec<Reader>,
        path: &str,
        bounds: &[u64],
        decode: bool,
        mask: bool,
    ) -> Task {
        let (root, slices) = (self.root.clone(), slices(bounds));
        let path = self.stored(path);
        Task::new(async move {
            let root = root.through(&host.serve(root.client().clone(), readers)?);
            let reader = AsyncReader::new(host);
            let dataset = reader.get(&root, path).await?.to_dataset()?;
            let (mut read, result) = (reader.read_values(&dataset, &slices).await?, Record::new());
            let located =
                |it: hdfref::Error| it.in_file(dataset.id().location()).in_object(dataset.path());
            if decode {
                let attributes = reader.attributes_without_references(&dataset).await?;
                if let Ok(dates) = read.dates(&attributes) {
                    result.set_dates(list(dates.iter().map(text_or_null)));
                }
                read = read.decoded(&attributes).map_err(located)?;
            } else if mask {
                let attributes = reader.attributes_without_references(&dataset).await?;
                let masks;
                (read, masks) = read.masked(&attributes).map_err(located)?;
                if masks.len() == read.len() {
                    result.set_mask(masks.into_iter().map(|mask| mask as u8).collect());
                }
            }
            result.set_shape(values::lengths(read.shape()));
            result.set_data(values::flat(&read).map_err(located)?);
            Ok(result.into())
        })
    }
}

impl File {
    fn stored(&self, path: &str) -> Vec<u8> {
        self.escaped.borrow().get(path).cloned().unwrap_or_else(|| path.into())
    }
}

#[cfg(feature = "references")]
#[wasm_bindgen]
impl File {
    /// The locations of the files that the same `read` of a set may need.
    pub fn locations(&self, host: Host, path: String, bounds: &[u64]) -> Task {
        let (root, slices) = (self.root.clone(), slices(bounds));
        Task::new(async move {
            let dataset = AsyncReader::new(host).get(&root, path).await?.to_dataset()?;
            dataset.locations(&slices).map(list)
        })
    }
}

/// The largest stop stands for the end of the axis.
fn slices(bounds: &[u64]) -> Vec<Slice> {
    let slice = |&[start, stop, step]: &[u64; 3]| {
        if stop == u64::MAX { Slice::from(start..) } else { Slice::from(start..stop) }.step_by(step)
    };
    bounds.as_chunks().0.iter().map(slice).collect()
}

fn describe(entry: &Entry<'_>) -> Record {
    let record = Record::new();
    record.set_path(&entry.path());
    record.set_kind(entry.kind().name());
    let spelled = |error: &hdfref::Error| error.message().spelled(Spelling::JavaScript);
    let mut problems = Vec::from_iter(entry.problem().map(spelled));
    match entry.datatype() {
        Some(Ok(dtype)) => record.set_dtype(&dtype.to_string()),
        Some(Err(error)) => problems.push(spelled(&error)),
        None => {}
    }
    if let Some(dataset) = entry.dataset() {
        describe_dataset(&record, &dataset);
        record.set_dimensions(list(entry.dimensions().iter().map(text_or_null)));
    }
    entry.target_path().inspect(|path| record.set_target(path));
    entry.target_file().inspect(|file| record.set_target_file(file));
    let attributes = List::new();
    for attribute in entry.attributes() {
        match attribute.values().and_then(values::nested) {
            Ok(value) => attributes.push(pair(&attribute.name(), value)),
            Err(error) => {
                problems.push(format!("attribute {}: {}", attribute.name(), spelled(&error)))
            }
        }
    }
    record.set_attributes(object_of(attributes.into()));
    problems.dedup();
    record.set_problems(list(problems));
    record
}

fn describe_dataset(record: &Record, dataset: &Dataset<'_>) {
    record.set_shape(dataset.shape().map_or(JsValue::NULL, values::lengths));
    record.set_chunks(dataset.chunk_shape().map_or(JsValue::NULL, values::lengths));
    record.set_filters(list(dataset.filters().iter().map(ToString::to_string)));
    if let Some(dtype) = dataset.datatype().ok().filter(|dtype| dtype.class() == Class::Enum) {
        let number =
            |value: i128| if dtype.raw_size() == 8 { value.into() } else { (value as f64).into() };
        let members = dtype.members().into_iter().map(|(name, value)| pair(name, number(value)));
        record.set_members(object_of(list(members)));
    }
}
