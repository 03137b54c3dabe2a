//! Decoded elements in memory.

use hdfref_core::{Error, ErrorKind, Result};

use crate::copy::{Stride, copy_box};
use crate::{DataType, Field, Number, Scalar, Span, grid};

/// An array of decoded elements, in C order. `==` compares bytes; see [`Values::same_as`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Values {
    /// The type of each element.
    pub dtype: DataType,
    /// The lengths; none for a scalar.
    pub shape: Vec<u64>,
    /// The elements.
    pub bytes: Vec<u8>,
    /// What the slots of strings and sequences point into.
    pub heap: Vec<u8>,
}

impl Values {
    /// Elements that do not use the heap.
    pub fn new(dtype: DataType, shape: Vec<u64>, bytes: Vec<u8>) -> Self {
        Self { dtype, shape, bytes, heap: Vec::new() }
    }

    /// Zeros and empty strings, or an error if there is no memory for them.
    pub fn zeroed(dtype: DataType, shape: Vec<u64>) -> Result<Self> {
        let bytes = zeroed_bytes(grid::byte_count(&shape, dtype.size())?)?;
        Ok(Self::new(dtype, shape, bytes))
    }

    /// One string of fixed length, as NetCDF keeps text attributes.
    pub fn text(text: &str) -> Self {
        let bytes = if text.is_empty() { vec![0] } else { text.into() };
        Self::new(DataType::FixedString(bytes.len()), Vec::new(), bytes)
    }

    /// A one-dimensional array of strings.
    pub fn strings(items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let (mut bytes, mut heap) = (Vec::new(), Vec::new());
        for item in items {
            bytes.extend(Self::store(&mut heap, item.as_ref()));
        }
        let shape = vec![(bytes.len() / DataType::SLOT_SIZE) as u64];
        Self { dtype: DataType::String, shape, bytes, heap }
    }

    /// A one-dimensional array of numbers, or an error if `number` cannot hold one exactly.
    pub fn numbers(number: Number, items: impl IntoIterator<Item = Scalar>) -> Result<Self> {
        let (mut bytes, mut count) = (Vec::new(), 0u64);
        for item in items {
            let mut word = [0; 8];
            number.write(item, &mut word).ok_or_else(|| does_not_fit(item, number))?;
            bytes.extend(word.iter().take(number.size()));
            count = count.saturating_add(1);
        }
        Ok(Self::new(number.into(), vec![count], bytes))
    }

    /// A one-dimensional array of `elements`, which all have the type `dtype`.
    pub fn collect<'a>(dtype: DataType, elements: impl Iterator<Item = Element<'a>>) -> Self {
        let mut values = Self::new(dtype, Vec::new(), Vec::new());
        for element in elements {
            let start = values.bytes.len();
            values.bytes.extend_from_slice(element.bytes);
            let added = values.bytes.get_mut(start..).unwrap_or_default();
            rehome(&values.dtype, added, element.heap, &mut values.heap);
        }
        Self { shape: vec![values.len() as u64], ..values }
    }

    /// Appends `content` to `heap`, and gives the slot that points at it.
    pub fn store(heap: &mut Vec<u8>, content: &[u8]) -> [u8; DataType::SLOT_SIZE] {
        let offset = if content.is_empty() { 0 } else { heap.len() };
        heap.extend_from_slice(content);
        ((content.len() as u128) << 64 | offset as u128).to_le_bytes()
    }

    /// The same elements under another shape with as many of them.
    pub fn reshaped(self, shape: Vec<u64>) -> Self {
        Self { shape, ..self }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes.len().checked_div(self.dtype.size()).unwrap_or(0)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Each element, in C order.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = Element<'_>> {
        Element::each(&self.dtype, &self.bytes, &self.heap)
    }

    /// Each element's number; nothing unless the type is numeric.
    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.elements().filter_map(Element::scalar)
    }

    /// The text of a single string.
    pub fn as_text(&self) -> Option<&str> {
        str::from_utf8(self.elements().next().filter(|_| self.len() == 1)?.text()?).ok()
    }

    /// The value of a single number.
    pub fn as_scalar(&self) -> Option<Scalar> {
        self.scalars().next().filter(|_| self.len() == 1)
    }

    /// Whether both hold the same values in the same order, whatever their types and shapes.
    pub fn same_as(&self, other: &Self) -> bool {
        self == other || all_same(self.elements(), other.elements())
    }

    /// The elements of `selection`, which lies within the shape.
    pub fn select(&self, selection: &[Span]) -> Result<Self> {
        let strides = grid::byte_strides(&self.shape, self.dtype.size(), None);
        let mut part = Self::gather(self.dtype.clone(), &self.bytes, &strides, selection)?;
        if self.dtype.uses_heap() {
            rehome(&self.dtype, &mut part.bytes, &self.heap, &mut part.heap);
        }
        Ok(part)
    }

    /// Axis `i` of the result is axis `axes[i]` of these values.
    pub fn transposed(&self, axes: &[usize]) -> Result<Self> {
        let strides =
            grid::permuted(&grid::byte_strides(&self.shape, self.dtype.size(), None), axes);
        let whole = Span::all(&grid::permuted(&self.shape, axes));
        let turned = Self::gather(self.dtype.clone(), &self.bytes, &strides, &whole)?;
        Ok(Self { heap: self.heap.clone(), ..turned })
    }

    /// The first element, repeated to fill `shape`.
    pub fn repeated(&self, shape: &[u64]) -> Result<Self> {
        let filled = Self::gather(
            self.dtype.clone(),
            &self.bytes,
            &vec![0; shape.len()],
            &Span::all(shape),
        )?;
        Ok(Self { heap: self.heap.clone(), ..filled })
    }

    /// Overwrites the box at `origin` with `part`, which has the same type and rank.
    pub fn paste(&mut self, origin: &[u64], part: &Self) -> Result<()> {
        let size = self.dtype.size();
        let mut bytes = std::borrow::Cow::from(&part.bytes);
        if self.dtype.uses_heap() {
            rehome(&self.dtype, bytes.to_mut(), &part.heap, &mut self.heap);
        }
        let (from, to) = (
            grid::byte_strides(&part.shape, size, None),
            grid::byte_strides(&self.shape, size, None),
        );
        let start = grid::to_usize(grid::offset(origin.iter().copied(), &to))?;
        let strides = Stride::between(&Span::all(&part.shape), &from, &to);
        copy_box(&bytes, self.bytes.get_mut(start..).unwrap_or_default(), &strides, size)
    }

    /// The elements of `selection`, out of `bytes` that step by `strides`.
    pub(crate) fn gather(
        dtype: DataType,
        bytes: &[u8],
        strides: &[u64],
        selection: &[Span],
    ) -> Result<Self> {
        let size = dtype.size();
        let mut part = Self::zeroed(dtype, Span::shape(selection))?;
        let start = grid::to_usize(grid::offset(selection.iter().map(|span| span.start), strides))?;
        let strides =
            Stride::between(selection, strides, &grid::byte_strides(&part.shape, size, None));
        copy_box(bytes.get(start..).unwrap_or_default(), &mut part.bytes, &strides, size)?;
        Ok(part)
    }
}

/// `count` zeros.
///
/// # Errors
/// If there is no memory for them.
pub fn zeroed_bytes(count: u64) -> Result<Vec<u8>> {
    hdfref_io::zeros(count).ok_or_else(|| {
        Error::new(ErrorKind::Limit, format!("{count} bytes do not fit in memory"))
            .with_remedy("read a smaller slice")
    })
}

/// The error for a `value` that `number` cannot hold.
pub fn does_not_fit(value: Scalar, number: Number) -> Error {
    Error::unsupported(format!("{number} cannot hold the value {value} exactly"))
        .with_remedy("use a wider type")
}

/// Copies what the slots in `bytes` point at from one heap to another, and repoints them.
pub(crate) fn rehome(dtype: &DataType, bytes: &mut [u8], from: &[u8], to: &mut Vec<u8>) {
    for element in bytes.chunks_exact_mut(dtype.size().max(1)) {
        match dtype {
            DataType::String => element.copy_from_slice(&Values::store(to, pointee(element, from))),
            DataType::Sequence(item) => {
                let mut items = pointee(element, from).to_vec();
                if item.uses_heap() {
                    rehome(item, &mut items, from, to);
                }
                element.copy_from_slice(&Values::store(to, &items));
            }
            DataType::Array { item, .. } => rehome(item, element, from, to),
            DataType::Compound { fields, .. } => {
                for field in fields.iter().filter(|field| field.dtype.uses_heap()) {
                    let member = element
                        .get_mut(field.offset..field.offset.saturating_add(field.dtype.size()));
                    rehome(&field.dtype, member.unwrap_or_default(), from, to);
                }
            }
            _ => {}
        }
    }
}

fn pointee<'a>(slot: &[u8], heap: &'a [u8]) -> &'a [u8] {
    let found = || {
        let word = |bytes: &[u8; 8]| usize::try_from(u64::from_le_bytes(*bytes)).ok();
        heap.get(word(slot.first_chunk()?)?..)?.get(..word(slot.last_chunk()?)?)
    };
    found().unwrap_or_default()
}

fn all_same<'a>(
    a: impl ExactSizeIterator<Item = Element<'a>>,
    b: impl ExactSizeIterator<Item = Element<'a>>,
) -> bool {
    a.len() == b.len() && a.zip(b).all(|(a, b)| a.same_as(b))
}

/// One element of [`Values`], or a part of one.
#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    /// Its type.
    pub dtype: &'a DataType,
    /// Its fixed-size bytes.
    pub bytes: &'a [u8],
    heap: &'a [u8],
}

impl<'a> Element<'a> {
    fn each(
        dtype: &'a DataType,
        bytes: &'a [u8],
        heap: &'a [u8],
    ) -> impl ExactSizeIterator<Item = Self> {
        bytes.chunks_exact(dtype.size().max(1)).map(move |bytes| Self { dtype, bytes, heap })
    }

    /// The value of a number, enum or boolean.
    #[inline]
    pub fn scalar(self) -> Option<Scalar> {
        Some(self.dtype.number()?.read(self.bytes))
    }

    /// The real and imaginary parts of a complex number.
    pub fn complex(self) -> Option<[Scalar; 2]> {
        let DataType::Complex(part) = self.dtype else { return None };
        Some([part.read(self.bytes), part.read(self.bytes.get(part.size()..)?)])
    }

    /// The bytes of a string, without its padding.
    pub fn text(self) -> Option<&'a [u8]> {
        match self.dtype {
            DataType::String => Some(pointee(self.bytes, self.heap)),
            DataType::FixedString(_) => {
                let last = self.bytes.iter().rposition(|byte| *byte != 0);
                Some(last.and_then(|last| self.bytes.get(..=last)).unwrap_or_default())
            }
            _ => None,
        }
    }

    /// The items of a sequence, or of an array in C order.
    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Element<'a>>> {
        let (item, bytes) = match self.dtype {
            DataType::Array { item, .. } => (item, self.bytes),
            DataType::Sequence(item) => (item, pointee(self.bytes, self.heap)),
            _ => return None,
        };
        Some(Self::each(item, bytes, self.heap))
    }

    /// One member of a record.
    pub fn member(self, field: &'a Field) -> Self {
        let bytes = self.bytes.get(field.offset..field.offset.saturating_add(field.dtype.size()));
        Self { dtype: &field.dtype, bytes: bytes.unwrap_or_default(), heap: self.heap }
    }

    /// Whether both are the same value, whatever their widths and byte orders.
    pub fn same_as(self, other: Self) -> bool {
        if let (Some(a), Some(b)) = (self.scalar(), other.scalar()) {
            return a.same_as(b);
        }
        if let (Some(a), Some(b)) = (self.text(), other.text()) {
            return a == b;
        }
        if let (Some(a), Some(b)) = (self.complex(), other.complex()) {
            return a.into_iter().zip(b).all(|(a, b)| a.same_as(b));
        }
        if let (Some(a), Some(b)) = (self.items(), other.items()) {
            return all_same(a, b);
        }
        match (self.dtype, other.dtype) {
            (DataType::Compound { fields: a, .. }, DataType::Compound { fields: b, .. }) => {
                let same = |(a, b): (&'a Field, &'a Field)| {
                    a.name == b.name && self.member(a).same_as(other.member(b))
                };
                a.len() == b.len() && a.iter().zip(b).all(same)
            }
            (DataType::Opaque(_), DataType::Opaque(_)) => self.bytes == other.bytes,
            _ => false,
        }
    }
}
