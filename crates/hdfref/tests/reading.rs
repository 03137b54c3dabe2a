//! The ways to read, on files in testdata. Expected values are those that their scripts wrote.

#![cfg(test)]

use std::sync::atomic::{AtomicU64, Ordering};

use hdfref::{CombineOptions, Dataset, File, Slice};
use serde::Deserialize;

fn testdata(name: &str) -> String {
    format!("{}/../../testdata/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Three files side by side, in which each element holds its own number.
fn field() -> Dataset<'static> {
    let set = hdfref::combine([testdata("samples/parts")], &CombineOptions::new().concat("z"));
    set.unwrap().open().unwrap().dataset("field").unwrap()
}

#[test]
fn selections_take_ranges_and_lists_in_any_order() {
    let (field, at) = (field(), |x: u16, y: u16, z: u16| (x * 10 + y) * 24 + z);
    assert_eq!(field.read_scalar::<u16>((5_usize, 9, 23)).unwrap(), at(5, 9, 23));
    assert_eq!(
        field.read::<u16>(([4, 1], 2..=2, vec![23, 0, 9, 0])).unwrap(),
        [4, 1].map(|x| [23, 0, 9, 0].map(|z| at(x, 2, z))).concat()
    );
    assert_eq!(field.read_lossy::<u8>((Slice::ALL.step_by(5), 0, 1)).unwrap(), [1, 255]);
    assert_eq!(field.read::<bool>((0, 0, ..2)).unwrap(), [false, true]);
    assert!(field.read::<u16>(-1).is_err() && field.read::<u16>(([6],)).is_err());
}

#[test]
fn blocks_cover_a_dataset_once() {
    let (field, sum) = (field(), AtomicU64::new(0));
    let mut all = Vec::from_iter(field.blocks::<u64>().flat_map(|block| block.unwrap().values));
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..1440));
    let add = |block: hdfref::Block<u64>| {
        sum.fetch_add(block.values.iter().sum(), Ordering::Relaxed);
        Ok(())
    };
    field.for_each_block(add).unwrap();
    assert_eq!(sum.into_inner(), 1439 * 720);
}

#[test]
fn records_become_structs_and_references_lead_to_objects() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Mixed {
        name: String,
        number: u8,
    }
    let file = File::open(testdata("variety/nested_types.h5")).unwrap();
    let mixed = file.dataset("mixed").unwrap().read_records::<Mixed>(..).unwrap();
    assert_eq!(mixed, [Mixed { name: "one".into(), number: 1 }]);
    let objects = file.dataset("objects").unwrap();
    assert!(objects.datatype().unwrap().is_reference());
    let target = file.root().get(objects.read_scalar::<String>(0).unwrap()).unwrap();
    assert_eq!(target.id(), file.dataset("text").unwrap().id());
}
