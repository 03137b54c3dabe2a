//! Indexing and combining, as far as kerchunk JSON.

use hdfref::internal::gather;
use hdfref::{CombineOptions, ReferenceSet, Settings, Spelling};
use wasm_bindgen::prelude::*;

use crate::js::{Record, list, object_of, pair};
use crate::{Host, Reader, Task, environment};

/// The references of the `readers` called `inputs`: combined, or else of the first alone.
///
/// `options` is one JSON object.
#[wasm_bindgen]
pub fn references(
    host: Host,
    readers: Vec<Reader>,
    inputs: Vec<String>,
    is_combined: bool,
    options: String,
) -> Task {
    Task::new(environment(readers), host, async move |environment, job| {
        let mut settings = Settings::from_json(&options, Spelling::JavaScript)?;
        let (index, write) = (settings.take()?, settings.take()?);
        let combine: CombineOptions = settings.take()?;
        settings.finish()?;
        let set = match inputs.first().filter(|_| !is_combined) {
            Some(only) => ReferenceSet::index_in(environment, job, only, &index).await?,
            None => {
                let inputs = gather(environment, job, &inputs, &index).await?.inputs;
                ReferenceSet::combine_in(environment, job, inputs, &combine).await?
            }
        };
        let mut json = Vec::new();
        let summary = set.write_json_in(job, &mut json, &write).await?;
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
