//! Indexing and combining, as far as kerchunk JSON.

use hdfref::{AsyncReader, CombineOptions, Settings, Spelling};
use wasm_bindgen::prelude::*;

use crate::host::{Host, Reader};
use crate::js::{Record, list, object_of, pair};
use crate::task::Task;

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
    Task::new(async move {
        let mut settings = Settings::from_json(&options, Spelling::JavaScript)?;
        let (index, write) = (settings.take()?, settings.take()?);
        let combine: CombineOptions = settings.take()?;
        settings.finish()?;
        let (client, reader) = (host.serve(host.client()?, readers)?, AsyncReader::new(host));
        let set = match inputs.first().filter(|_| !is_combined) {
            Some(only) => reader.index(&client, only, &index).await?,
            None => reader.combine(&client, &inputs, &index, &combine).await?,
        };
        let mut json = Vec::new();
        let summary = reader.write_json(&set, &mut json, &write).await?;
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
