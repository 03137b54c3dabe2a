//! Applies a [`Conversion`] to elements, with as much of their file as has been fetched.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hdfref_core::{Error, Result};
use hdfref_model::{DataType, Number, Scalar, Values, does_not_fit, grid, zeroed_bytes};
use hdfref_parse::internal::{Address, Collection, HeapId, Input, Reader, until_nul};

use super::steps::{Conversion, Step};

/// One path of each object.
pub(super) type Paths = BTreeMap<Address, Vec<u8>>;

const REVISED_OBJECT: u8 = 2;
const REVISED_ATTRIBUTE: u8 = 4;
const IN_OTHER_FILE: u8 = 0x01;

/// What elements point at. A pass that lacks a collection notes it, and is run again with it.
pub(super) struct Targets<'t> {
    pub(super) reader: &'t Reader<'t>,
    pub(super) paths: Option<&'t Paths>,
    pub(super) collections: BTreeMap<Address, Arc<Collection<'static>>>,
}

pub(super) struct Pass<'p> {
    targets: Option<&'p Targets<'p>>,
    pub(super) lacking: BTreeSet<Address>,
    heap: Vec<u8>,
}

/// Converts elements that point at nothing.
pub(super) fn in_place(
    conversion: &Conversion,
    dtype: &DataType,
    shape: Vec<u64>,
    stored: &[u8],
) -> Result<Values> {
    Pass::new(None).run(conversion, dtype, shape, stored)
}

impl<'p> Pass<'p> {
    pub(super) fn new(targets: Option<&'p Targets<'p>>) -> Self {
        Self { targets, lacking: BTreeSet::new(), heap: Vec::new() }
    }

    pub(super) fn run(
        &mut self,
        conversion: &Conversion,
        dtype: &DataType,
        shape: Vec<u64>,
        stored: &[u8],
    ) -> Result<Values> {
        if conversion.is_plain() {
            return Ok(Values::new(dtype.clone(), shape, stored.to_vec()));
        }
        let mut values = Values::zeroed(dtype.clone(), shape)?;
        self.each(conversion, stored, &mut values.bytes)?;
        Ok(Values { heap: std::mem::take(&mut self.heap), ..values })
    }

    fn each(&mut self, conversion: &Conversion, stored: &[u8], out: &mut [u8]) -> Result<()> {
        let stored = stored.chunks_exact(conversion.stored_size.max(1));
        let out = out.chunks_exact_mut(conversion.size.max(1));
        stored.zip(out).try_for_each(|(stored, out)| self.one(conversion, stored, out))
    }

    fn one(&mut self, conversion: &Conversion, stored: &[u8], out: &mut [u8]) -> Result<()> {
        match &conversion.step {
            Step::Copy => copy(stored, out),
            Step::Integer(odd, number) => write(*number, odd.read(stored)?, out)?,
            Step::Float(odd, number) => write(*number, Scalar::Float(odd.read(stored)), out)?,
            Step::EndAtNul => copy(until_nul(stored), out),
            Step::TrimSpaces => {
                let length = stored
                    .iter()
                    .rposition(|byte| *byte != b' ')
                    .map_or(0, |last| last.saturating_add(1));
                copy(stored.get(..length).unwrap_or_default(), out);
            }
            Step::Each(item) => self.each(item, stored, out)?,
            Step::Record(members) => {
                for (from, to, member) in members {
                    let stored = stored.get(*from..from.saturating_add(member.stored_size));
                    let out = out.get_mut(*to..to.saturating_add(member.size));
                    self.one(member, stored.unwrap_or_default(), out.unwrap_or_default())?;
                }
            }
            Step::HeapString => {
                let text = until_nul(self.variable(stored, 1)?);
                self.store(text, out);
            }
            Step::Sequence(item) => {
                let items = self.variable(stored, item.stored_size)?;
                if item.is_plain() {
                    self.store(items, out);
                } else {
                    let count = items.len().checked_div(item.stored_size).unwrap_or_default();
                    let mut plain = zeroed_bytes(grid::byte_count(&[count as u64], item.size)?)?;
                    self.each(item, items, &mut plain)?;
                    self.store(&plain, out);
                }
            }
            Step::ObjectReference => self.path(stored).map(|path| self.store(&path, out))?,
            Step::RegionReference => {
                let region = self.object(&mut self.input(stored)?)?;
                region
                    .map_or(Ok(Vec::new()), |region| self.path(region))
                    .map(|path| self.store(&path, out))?;
            }
            Step::RevisedReference => self.revised(stored).map(|path| self.store(&path, out))?,
        }
        Ok(())
    }

    fn store(&mut self, content: &[u8], slot: &mut [u8]) {
        copy(&Values::store(&mut self.heap, content), slot);
    }

    fn targets(&self) -> Result<&'p Targets<'p>> {
        self.targets.ok_or_else(|| Error::corrupt("elements point into a file that is not known"))
    }

    fn input<'b>(&self, bytes: &'b [u8]) -> Result<Input<'b>> {
        Ok(self.targets()?.reader.input(bytes))
    }

    /// The heap object whose id comes next, unless the id is null or its collection is lacking.
    fn object(&mut self, input: &mut Input<'_>) -> Result<Option<&'p [u8]>> {
        let (targets, Some(id)) = (self.targets()?, HeapId::parse(input)?) else {
            return Ok(None);
        };
        let Some(collection) = targets.collections.get(&id.collection) else {
            self.lacking.insert(id.collection);
            return Ok(None);
        };
        let object = collection.object(id.index)?;
        // Many elements may point at one object, so what is copied counts as work.
        targets.reader.charge(object.len() as u64).map(|()| Some(object))
    }

    /// The items, of `size` bytes each, of a variable-length element.
    fn variable(&mut self, stored: &[u8], size: usize) -> Result<&'p [u8]> {
        let mut input = self.input(stored)?;
        let length = u64::from(input.u32()?).saturating_mul(size as u64);
        match if length > 0 { self.object(&mut input)? } else { None } {
            Some(object) => self.input(object)?.take(length),
            None => Ok(&[]),
        }
    }

    /// The path of the object whose address `bytes` start with: empty for a null reference, and
    /// `#` with the address for an object that no link names.
    fn path(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut input = self.input(bytes)?;
        let Some(address) = input.optional_address()?.filter(|it| it.0 != input.widths().base)
        else {
            return Ok(Vec::new());
        };
        let targets = self.targets()?;
        let path = targets.paths.and_then(|paths| paths.get(&address)).cloned();
        let path = path.unwrap_or_else(|| format!("#{}", address.0).into_bytes());
        targets.reader.charge(path.len() as u64).map(|()| path)
    }

    /// A path as above, `file#address` for an object in another file, and then `@name` for an attribute.
    fn revised(&mut self, stored: &[u8]) -> Result<Vec<u8>> {
        let mut input = self.input(stored)?;
        let (kind, external) = (input.u8()?, input.u8()? & IN_OTHER_FILE != 0);
        let block = match kind {
            0 => None,
            REVISED_OBJECT if !external => Some(input.rest()),
            _ => input.skip(4).and_then(|()| self.object(&mut input))?,
        };
        let Some(block) = block else {
            return Ok(Vec::new());
        };
        let mut input = self.input(block)?;
        let token = input.u8().and_then(|size| input.take(size))?;
        let mut text = || input.u16().and_then(|length| input.take(length));
        let mut path = if external {
            let mut token = self.input(token)?;
            [text()?, format!("#{}", token.uint(token.widths().offset)?).as_bytes()].concat()
        } else {
            self.path(token)?
        };
        if kind == REVISED_ATTRIBUTE {
            path.extend([b"@", text()?].concat());
        }
        Ok(path)
    }
}

/// Copies as much as both hold.
fn copy(from: &[u8], to: &mut [u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

fn write(number: Number, value: Scalar, out: &mut [u8]) -> Result<()> {
    number.write(value, out).ok_or_else(|| does_not_fit(value, number))
}
