//! The mappings of a virtual dataset, encodings 0 and 1.
//!
//! HDF5 format specification, III.F.

use alloc::sync::Arc;
use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Locate, Result};

use crate::field::version;
use crate::heap::{Collection, HeapId};
use crate::input::Input;
use crate::reader::Reader;
use crate::selection::Selection;

const NAME: &str = "virtual dataset mapping";
const FILE_AS_EARLIER: u8 = 0x01;
const DATASET_AS_EARLIER: u8 = 0x02;
const SAME_FILE: u8 = 0x04;

/// Elements of another dataset, and where a virtual dataset shows them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// The source's file; `.` for this one. Here and in `dataset`, `%b` stands for a block's number.
    pub file: Arc<[u8]>,
    /// The source's path.
    pub dataset: Arc<[u8]>,
    /// The elements taken.
    pub source: Selection,
    /// Where they go.
    pub target: Selection,
}

impl Mapping {
    /// Reads the mappings that lie in the heap object `id`.
    pub async fn read_all(reader: &Reader<'_>, id: HeapId) -> Result<Vec<Self>> {
        let collection = Collection::read(reader, id.collection).await?;
        Self::parse_all(&mut reader.input(collection.object(id.index)?), reader.limits)
            .in_structure(NAME, id.collection.0)
    }

    fn parse_all(input: &mut Input<'_>, limits: &Limits) -> Result<Vec<Self>> {
        let version = input.parse(version(0..=1))?;
        let mut mappings: Vec<Self> = Vec::new();
        for _ in 0..input.length()? {
            let flags = if version > 0 { input.u8()? } else { 0 };
            let file = match flags {
                _ if flags & SAME_FILE != 0 => Arc::from(*b"."),
                _ if flags & FILE_AS_EARLIER != 0 => earlier(input, &mappings)?.file.clone(),
                _ => input.c_string()?.into(),
            };
            let dataset = match flags & DATASET_AS_EARLIER {
                0 => input.c_string()?.into(),
                _ => earlier(input, &mappings)?.dataset.clone(),
            };
            let source = Selection::parse(input, limits)?;
            mappings.push(Self { file, dataset, source, target: Selection::parse(input, limits)? });
        }
        input.checksum().map(|()| mappings)
    }
}

fn earlier<'m>(input: &mut Input<'_>, mappings: &'m [Mapping]) -> Result<&'m Mapping> {
    let found = usize::try_from(input.length()?).ok().and_then(|index| mappings.get(index));
    found.ok_or_else(|| {
        Error::corrupt("a mapping takes its name from one that does not come before it")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, sealed, whole};

    #[test]
    fn a_mapping_may_take_its_names_from_an_earlier_one() {
        let all = [3, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let bytes =
            |from| sealed(&[&[1, 2, 0], b"\0f\0d\0", &all, &all, &[6, from, 0], &all, &all]);
        let parse = |it: &mut Input<'_>| Mapping::parse_all(it, &Limits::default());
        let found = whole(&bytes(0), parse);
        assert!(
            found
                .iter()
                .map(|it| (&*it.file, &*it.dataset))
                .eq([(&b"f"[..], &b"d"[..]), (b".", b"d")])
        );
        assert!(refusal(&bytes(1), parse).contains("does not come before"));
    }
}
