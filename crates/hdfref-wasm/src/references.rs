//! Indexing and combining, as far as kerchunk JSON.

use std::str::FromStr;

use hdfref::internal::gather;
use hdfref::{CombineOptions, Error, IndexOptions, ReferenceSet, Result, WriteOptions};
use wasm_bindgen::prelude::*;

use crate::js::{Record, list, object_of, pair};
use crate::{Host, Reader, Task, environment};

/// The references of the `readers` called `inputs`: combined, or else of the first alone.
///
/// `words` has an option's name, a key and a value for each setting.
#[wasm_bindgen]
pub fn references(
    host: Host,
    readers: Vec<Reader>,
    inputs: Vec<String>,
    combine: bool,
    words: Vec<String>,
) -> Task {
    Task::new(environment(readers), host, async move |environment, job| {
        let options = words.as_chunks().0.iter().try_fold(Options::default(), Options::with)?;
        options.combine.checked()?;
        let set = match inputs.first().filter(|_| !combine) {
            Some(only) => ReferenceSet::index_in(environment, job, only, &options.index).await?,
            None => {
                let inputs = gather(environment, job, &inputs, &options.index).await?.inputs;
                ReferenceSet::combine_in(environment, job, inputs, &options.combine).await?
            }
        };
        let mut json = Vec::new();
        let summary = set.write_json_in(job, &mut json, &options.write).await?;
        let result = Record::new();
        result.set_json(json);
        result.set_zarr(summary.zarr);
        result.set_summary(&summary.to_string());
        result.set_plan(set.plan());
        result.set_python(&summary.opening_call("references.json"));
        result.set_skipped(by_path(&summary.skipped));
        result.set_renamed(by_path(&summary.renamed));
        Ok(result.into())
    })
}

fn by_path(pairs: &[(String, String)]) -> JsValue {
    object_of(list(pairs.iter().map(|(path, text)| pair(path, text.into()))))
}

#[derive(Default)]
struct Options {
    index: IndexOptions,
    combine: CombineOptions,
    write: WriteOptions,
}

impl Options {
    fn with(mut self, [name, key, value]: &[String; 3]) -> Result<Self> {
        match name.as_str() {
            "group" => self.index = self.index.group(value),
            "keep" => self.index = self.index.keep(value),
            "drop" => self.index = self.index.drop(value),
            "concat" => self.combine = self.combine.concat(value),
            "orderBy" => self.combine = self.combine.order_by(value),
            "labels" => self.combine = self.combine.label(key, value),
            "perFile" => self.combine = self.combine.per_file(value),
            "tolerance" => self.combine = self.combine.tolerance(parsed(name, value)?),
            "assumeSame" => self.combine = self.combine.assume_same(value),
            "overlap" => self.combine = self.combine.overlap(value),
            "missing" => self.combine = self.combine.missing(value),
            "unlabelled" => self.combine = self.combine.unlabelled(value),
            "zarr" => self.write = self.write.zarr(parsed(name, value)?),
            "inlineBelow" => self.write = self.write.inline_below(parsed(name, value)?),
            "maxCopy" => self.write = self.write.max_copy(parsed(name, value)?),
            "skipUnsupported" => self.write = self.write.skip_unsupported(parsed(name, value)?),
            _ => return Err(Error::invalid(format!("there is no option {name}"))),
        }
        Ok(self)
    }
}

fn parsed<T: FromStr>(name: &str, value: &str) -> Result<T> {
    value.parse().map_err(|_| Error::invalid(format!("the option {name} cannot be {value}")))
}
