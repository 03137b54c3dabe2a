//! Options as data.

use hdfref::{AccessOptions, CombineOptions, IndexOptions, Settings, Spelling, WriteOptions};
use serde::de::DeserializeOwned;
use serde_json::{Value, json, to_value};

fn read<T: DeserializeOwned>(given: &Value, spelling: Spelling) -> hdfref::Result<T> {
    let mut settings = Settings::from_json(&given.to_string(), spelling)?;
    let options = settings.take()?;
    settings.finish().map(|()| options)
}

#[test]
fn what_people_give_equals_what_the_builders_make_and_survives_storage() {
    let given =
        json!({"concat": "t", "labels": {"run": "list:a,b"}, "orderBy": "name", "missing": "fill"});
    let built = CombineOptions::new().concat("t").label("run", "list:a,b").order_by("name");
    let stored = to_value(built.missing("fill")).unwrap();
    let typed: CombineOptions = read(&given, Spelling::JavaScript).unwrap();
    let restored: CombineOptions = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!([to_value(typed).unwrap(), to_value(restored).unwrap()], [stored.clone(), stored]);

    let given = json!({"zarr": 3.0, "max_copy": "2GiB", "inline_below": 1e3, "replace_prefix": {"/a": "/b"}});
    let built = WriteOptions::new().zarr(3).max_copy(2 << 30).inline_below(1000);
    let built = built.replace_prefix("/a", "/b");
    assert_eq!(read::<WriteOptions>(&given, Spelling::Python).unwrap(), built);
    assert_eq!(serde_json::from_value::<WriteOptions>(to_value(&built).unwrap()).unwrap(), built);
}

#[test]
fn an_error_names_the_option() {
    let given = json!({"zarr": 2, "maxCopy": -1, "skipUnsupported": true});
    let error = read::<WriteOptions>(&given, Spelling::JavaScript).unwrap_err();
    assert!(error.message().spelled(Spelling::JavaScript).starts_with("maxCopy: expected a size"));
    let error = read::<IndexOptions>(&json!({"kep": "a"}), Spelling::Python).unwrap_err();
    assert_eq!(error.to_string(), "there is no option kep");
}

#[test]
fn secrets_are_neither_stored_nor_shown() {
    let given = json!({"credentials": ["hush", "hush"], "headers": {"X": "hush"}, "bearer_token": "hush", "region": "here"});
    let options: AccessOptions = read(&given, Spelling::Python).unwrap();
    let told = format!("{} {options:?}", to_value(&options).unwrap());
    assert!(told.contains("here") && !told.contains("hush"), "{told}");
}
