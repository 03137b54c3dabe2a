//! The recipe and the ledger that a set remembers, as `update` follows them.
//!
//! An input is the recipe's JSON, a zero byte, and the ledger before it is deflated. They replace
//! those of a set of two sample days, which is then updated to all four.

use std::fs;
use std::io::{Read, Write};
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use hdfref::{CombineOptions, IndexOptions, OpenOptions, UpdateOptions, WriteOptions};
use serde_json::{Value, json};

use crate::{LIMITS, testdata};

fn days(pattern: &str) -> String {
    let folder = fs::canonicalize(testdata::path("samples/days")).unwrap();
    folder.join(pattern).to_str().unwrap().into()
}

/// A set of the first two days, and its `hdfref` block.
fn saved(index: &Value, combine: &Value) -> (Value, Value) {
    let index: IndexOptions = serde_json::from_value(index.clone()).unwrap();
    let combine: CombineOptions = serde_json::from_value(combine.clone()).unwrap();
    let set = OpenOptions::new().combine([days("day_[12].nc")], &index, &combine).unwrap();
    let mut text = Vec::new();
    set.write_json(&mut text, &WriteOptions::new()).unwrap();
    let set: Value = serde_json::from_slice(&text).unwrap();
    let block = serde_json::from_str(set["hdfref"].as_str().unwrap()).unwrap();
    (set, block)
}

/// Updates a set that remembers `input`. The inputs are given, so the recipe's own are not opened.
pub fn recipe(input: &[u8]) {
    static SAVED: LazyLock<(Value, Value)> =
        LazyLock::new(|| saved(&json!({}), &json!({"concat": ["time"]})));
    let Some(end) = input.iter().position(|byte| *byte == 0) else { return };
    let Ok(Value::Object(mut recipe)) = serde_json::from_slice(&input[..end]) else { return };
    let mut ledger = ZlibEncoder::new(Vec::new(), Compression::none());
    ledger.write_all(&input[end + 1..]).unwrap();
    recipe.insert("ledger".into(), BASE64.encode(ledger.finish().unwrap()).into());

    let (mut set, mut block) = SAVED.clone();
    block["recipe"] = recipe.into();
    set["hdfref"] = block.to_string().into();
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    fs::write(&file, set.to_string()).unwrap();

    let reading = OpenOptions::new().max_chunk_size(LIMITS.max_chunk_size);
    let reading = reading.max_objects(LIMITS.max_objects).max_work(LIMITS.max_work);
    let options = UpdateOptions::new().inputs([days("*.nc")]).dry_run(true);
    let (index, combine, write) = Default::default();
    drop(reading.client().unwrap().update(&file, &options, &index, &combine, &write));
}

/// What sets remember after several ways of combining.
pub fn seeds() -> Vec<Vec<u8>> {
    let along_time = json!({"concat": ["time"]});
    let ways = [
        (json!({}), along_time.clone()),
        (
            json!({"keep": ["tas"], "rename": [["tas", "air"]], "isel": [["time", "1:"]]}),
            along_time,
        ),
        (
            json!({"set_attr": [["tas:units", "degC"]]}),
            json!({"concat": ["time"], "missing": "fill"}),
        ),
        (json!({}), json!({"concat": ["time"], "skip_bad": true, "prefer": ["*2*"]})),
    ];
    let seed = |(index, combine): &(Value, Value)| {
        let mut recipe = saved(index, combine).1["recipe"].take();
        let deflated = BASE64.decode(recipe["ledger"].take().as_str().unwrap()).unwrap();
        let mut seed = format!("{recipe}\0").into_bytes();
        ZlibDecoder::new(&deflated[..]).read_to_end(&mut seed).unwrap();
        seed
    };
    ways.iter().map(seed).collect()
}
