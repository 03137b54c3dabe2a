//! The global heap, which holds the contents of strings and sequences.

use hdfref_core::{Error, Result, Setting, message};
use hdfref_model::{DataType, Element, Values};

use super::Fields;

/// The bytes before a collection's objects, and before each object's data.
const HEADER_SIZE: usize = 16;
const SMALLEST_COLLECTION: usize = 4096;
/// Readers fetch a whole collection for one object. This also keeps indexes within 16 bits.
const FULL_COLLECTION: usize = 64 << 10;

/// Collections that lie end to end. Objects are never shared, as libhdf5 frees what it overwrites.
pub(crate) struct GlobalHeap {
    address: u64,
    closed: Fields,
    open: Fields,
    open_count: u64,
}

impl GlobalHeap {
    pub(crate) fn at(address: u64) -> Self {
        Self { address, closed: Fields::default(), open: Fields::default(), open_count: 0 }
    }

    /// Stores `count` items, and gives the element that points at them.
    pub(crate) fn insert(&mut self, count: usize, items: &[u8]) -> Result<Vec<u8>> {
        let count = u32::try_from(count)
            .map_err(|_| Error::unsupported("a string or sequence has 2^32 items or more"))?;
        if self.open.0.len() >= FULL_COLLECTION {
            self.close();
        }
        self.open_count += 1;
        let object = object_header(std::mem::take(&mut self.open), self.open_count, items.len());
        let end = object.0.len() + items.len().next_multiple_of(8);
        self.open = object.bytes(items).padded_to(end);
        let collection = self.address + self.closed.0.len() as u64;
        Ok(Fields::default().u32(count.into()).u64(collection).u32(self.open_count).finish())
    }

    /// The elements of `values` as the file holds them.
    pub(crate) fn store(&mut self, values: &Values) -> Result<Vec<u8>> {
        let mut stored = values.bytes.clone();
        if values.dtype.uses_heap() {
            self.repoint_each(values.elements(), &mut stored)?;
        }
        Ok(stored)
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        if self.open_count > 0 {
            self.close();
        }
        self.closed.finish()
    }

    fn repoint_each<'a>(
        &mut self,
        elements: impl Iterator<Item = Element<'a>>,
        stored: &mut [u8],
    ) -> Result<()> {
        elements.enumerate().try_for_each(|(place, element)| {
            let size = element.bytes.len();
            self.repoint(element, &mut stored[place * size..][..size])
        })
    }

    /// Turns the slots in `stored`, a copy of `element`, into pointers to this heap.
    fn repoint(&mut self, element: Element<'_>, stored: &mut [u8]) -> Result<()> {
        match (element.dtype, element.items()) {
            (dtype, _) if !dtype.uses_heap() => {}
            (DataType::Compound { fields, .. }, _) => {
                for field in fields {
                    let member = stored.get_mut(field.offset..field.offset + field.dtype.size());
                    let member =
                        member.ok_or_else(|| Error::corrupt("a member lies outside its record"))?;
                    self.repoint(element.member(field), member)?;
                }
            }
            (DataType::Array { .. }, Some(items)) => self.repoint_each(items, stored)?,
            (_, Some(items)) if items.len() == 0 => stored.fill(0),
            (_, Some(items)) => {
                let (count, mut bytes) = (items.len(), Vec::new());
                for item in items {
                    let start = bytes.len();
                    bytes.extend_from_slice(item.bytes);
                    self.repoint(item, &mut bytes[start..])?;
                }
                stored.copy_from_slice(&self.insert(count, &bytes)?);
            }
            (_, None) => {
                let text = element.text().unwrap_or_default();
                if text.contains(&0) {
                    let error =
                        Error::unsupported("a string holds a NUL, at which NetCDF would end it");
                    return Err(error.with_remedy(message![
                        "leave the variable out with ",
                        Setting::named("drop")
                    ]));
                }
                stored.copy_from_slice(&self.insert(text.len(), text)?);
            }
        }
        Ok(())
    }

    fn close(&mut self) {
        let mut objects = std::mem::take(&mut self.open);
        let used = HEADER_SIZE + objects.0.len();
        let size = used.max(SMALLEST_COLLECTION);
        if size - used >= HEADER_SIZE {
            objects = object_header(objects, 0, size - used);
        }
        let collection = Fields::new(b"GCOL\x01\0\0\0").u64(size as u64).bytes(&objects.finish());
        self.closed.0.extend(collection.padded_to(size).finish());
        self.open_count = 0;
    }
}

/// Index 0 is the free space, whose size counts this header too.
fn object_header(out: Fields, index: u64, size: usize) -> Fields {
    out.u16(index).uint(0, 6).u64(size as u64)
}
