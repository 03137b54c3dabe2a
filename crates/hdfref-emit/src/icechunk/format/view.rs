//! Reads FlatBuffers that nobody vouches for.
//!
//! The crate's own accessors are `unsafe`, and rely on a verifier that is generated from a schema.
//! These check each step, so they need no pass beforehand. A field is asked for by its number.

use hdfref_core::{Budget, Error, Result};

use super::id::Id;

#[cold]
pub(super) fn malformed() -> Error {
    Error::corrupt("its tables are malformed")
}

pub(super) fn required<T>(field: Result<Option<T>>) -> Result<T> {
    field?.ok_or_else(malformed)
}

#[inline]
fn bytes_at<const N: usize>(buffer: &[u8], at: usize) -> Result<[u8; N]> {
    buffer.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or_else(malformed)
}

#[inline]
fn length_at(buffer: &[u8], at: usize) -> Result<usize> {
    usize::try_from(u32::from_le_bytes(bytes_at(buffer, at)?)).map_err(|_| malformed())
}

/// Where the offset at `at` points.
#[inline]
fn follow(buffer: &[u8], at: usize) -> Result<usize> {
    at.checked_add(length_at(buffer, at)?).ok_or_else(malformed)
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    buffer: &'a [u8],
    at: usize,
    /// Where each field lies, counted from `at`.
    fields: &'a [[u8; 2]],
}

impl<'a> Table<'a> {
    pub(super) fn root(buffer: &'a [u8]) -> Result<Self> {
        Self::behind(buffer, 0)
    }

    /// The table that the offset at `pointer` points to.
    #[inline]
    fn behind(buffer: &'a [u8], pointer: usize) -> Result<Self> {
        let at = follow(buffer, pointer)?;
        let back = isize::try_from(i32::from_le_bytes(bytes_at(buffer, at)?)).ok();
        let vtable = back.and_then(|back| at.checked_sub_signed(back)).ok_or_else(malformed)?;
        let size = usize::from(u16::from_le_bytes(bytes_at(buffer, vtable)?));
        let fields = buffer.get(vtable..).and_then(|rest| rest.get(4..size));
        Ok(Self { buffer, at, fields: fields.ok_or_else(malformed)?.as_chunks().0 })
    }

    #[inline]
    fn place(&self, field: u16) -> Option<usize> {
        let offset = u16::from_le_bytes(*self.fields.get(usize::from(field))?);
        (offset != 0).then(|| self.at.saturating_add(offset.into()))
    }

    /// Whether it has a field with this number or a higher one.
    pub(super) fn has_from(&self, field: u16) -> bool {
        self.fields.iter().skip(field.into()).any(|offset| *offset != [0; 2])
    }

    /// The bytes of a number or a struct.
    #[inline]
    pub(super) fn fixed<const N: usize>(&self, field: u16) -> Result<Option<[u8; N]>> {
        self.place(field).map(|at| bytes_at(self.buffer, at)).transpose()
    }

    pub(super) fn u8(&self, field: u16) -> Result<u8> {
        Ok(self.fixed(field)?.map_or(0, u8::from_le_bytes))
    }

    #[inline]
    pub(super) fn u32(&self, field: u16) -> Result<u32> {
        Ok(self.fixed(field)?.map_or(0, u32::from_le_bytes))
    }

    #[inline]
    pub(super) fn u64(&self, field: u16) -> Result<u64> {
        Ok(self.fixed(field)?.map_or(0, u64::from_le_bytes))
    }

    pub(super) fn id<const N: usize>(&self, field: u16) -> Result<Id<N>> {
        required(self.fixed(field)).map(Id)
    }

    pub(super) fn table(&self, field: u16) -> Result<Option<Self>> {
        self.place(field).map(|at| Self::behind(self.buffer, at)).transpose()
    }

    /// The items of a vector of numbers or structs.
    #[inline]
    pub(super) fn items<const N: usize>(&self, field: u16) -> Result<Option<&'a [[u8; N]]>> {
        self.place(field).map(|at| Ok(vector_behind(self.buffer, at)?.1)).transpose()
    }

    #[inline]
    pub(super) fn bytes(&self, field: u16) -> Result<Option<&'a [u8]>> {
        Ok(self.items::<1>(field)?.map(<[_]>::as_flattened))
    }

    /// A copy of a vector of bytes. Many tables may share one, so it counts against `budget`.
    pub(super) fn owned(&self, field: u16, budget: &Budget) -> Result<Option<Vec<u8>>> {
        let copy = |bytes: &[u8]| budget.charge(bytes.len() as u64).map(|()| bytes.into());
        self.bytes(field)?.map(copy).transpose()
    }

    pub(super) fn text(&self, field: u16, budget: &Budget) -> Result<Option<String>> {
        self.owned(field, budget)?.map(text_of).transpose()
    }

    /// Where each offset of a vector lies. An absent vector is empty.
    fn pointers(&self, field: u16) -> Result<impl ExactSizeIterator<Item = usize> + use<>> {
        let vector = self.place(field).map(|at| vector_behind::<4>(self.buffer, at)).transpose()?;
        let (start, count) = vector.map_or((0, 0), |(start, items)| (start, items.len()));
        Ok((0..count).map(move |item| start.wrapping_add(item.wrapping_mul(4))))
    }

    pub(super) fn tables(
        &self,
        field: u16,
    ) -> Result<impl ExactSizeIterator<Item = Result<Self>> + use<'a>> {
        let buffer = self.buffer;
        Ok(self.pointers(field)?.map(move |at| Self::behind(buffer, at)))
    }

    /// What `read` makes of each table of a vector.
    pub(super) fn list<T>(
        &self,
        field: u16,
        budget: &Budget,
        read: impl Fn(Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let tables = self.tables(field)?;
        budget.charge(tables.len().saturating_mul(size_of::<T>()) as u64)?;
        tables.map(|table| read(table?)).collect()
    }

    pub(super) fn texts(&self, field: u16, budget: &Budget) -> Result<Vec<String>> {
        let text = |at| {
            let bytes = vector_behind::<1>(self.buffer, at)?.1.as_flattened();
            budget.charge(bytes.len().max(1) as u64).and_then(|()| text_of(bytes.into()))
        };
        self.pointers(field)?.map(text).collect()
    }
}

fn text_of(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|_| malformed())
}

/// Where the items of the vector start that the offset at `pointer` points to, and those items.
#[inline]
fn vector_behind<const N: usize>(buffer: &[u8], pointer: usize) -> Result<(usize, &[[u8; N]])> {
    let at = follow(buffer, pointer)?;
    let (count, start) = (length_at(buffer, at)?, at.saturating_add(4));
    let items = buffer.get(start..).and_then(|rest| rest.as_chunks().0.get(..count));
    Ok((start, items.ok_or_else(malformed)?))
}
