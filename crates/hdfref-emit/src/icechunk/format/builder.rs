//! Writes FlatBuffers, with fields by their numbers.

use std::cell::Cell;

use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset, field_index_to_field_offset};

use super::id::Id;

/// A finished string, vector or table.
pub(super) type Pointer = WIPOffset<UnionWIPOffset>;

/// The value of one field of a table.
#[derive(Clone, Copy)]
pub(super) enum Field<'a> {
    Absent,
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    /// An id, or any other struct of whole 32-bit words.
    Words(&'a [u8]),
    To(Pointer),
    /// An offset to something that will be appended to the finished buffer.
    Later(&'a Hole),
}

impl From<Option<Pointer>> for Field<'_> {
    fn from(pointer: Option<Pointer>) -> Self {
        pointer.map_or(Self::Absent, Self::To)
    }
}

/// Where an offset lies that is yet to be filled in, counted from the end of the finished buffer.
#[derive(Default)]
pub(super) struct Hole(Cell<usize>);

impl Hole {
    /// Makes it point to `distance` bytes past the end of the finished buffer `head`.
    pub(super) fn fill(&self, head: &mut [u8], distance: usize) {
        let offset = u32::try_from(self.0.get().saturating_add(distance)).unwrap_or(0);
        let at = head.len().saturating_sub(self.0.get());
        if let Some(hole) = head.get_mut(at..).and_then(<[u8]>::first_chunk_mut) {
            *hole = offset.to_le_bytes();
        }
    }
}

#[derive(Default)]
pub(super) struct Builder(FlatBufferBuilder<'static>);

impl Builder {
    pub(super) fn text(&mut self, text: &str) -> Pointer {
        self.0.create_string(text).as_union_value()
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> Pointer {
        self.0.create_vector(bytes).as_union_value()
    }

    pub(super) fn shorts(&mut self, shorts: &[u16]) -> Pointer {
        self.0.create_vector(shorts).as_union_value()
    }

    /// A vector of `count` structs, which together are these `words`.
    pub(super) fn structs(&mut self, count: usize, words: &[u32]) -> Pointer {
        self.0.start_vector::<u32>(words.len());
        for word in words.iter().rev() {
            self.0.push(*word);
        }
        self.0.end_vector::<u32>(count).as_union_value()
    }

    pub(super) fn ids<const N: usize>(&mut self, ids: &[Id<N>]) -> Pointer {
        self.structs(ids.len(), &Vec::from_iter(ids.iter().flat_map(|id| words(&id.0))))
    }

    /// An empty vector of structs that have 64-bit members.
    pub(super) fn no_wide_structs(&mut self) -> Pointer {
        self.0.create_vector::<u64>(&[]).as_union_value()
    }

    /// A vector of the tables or strings that `make` makes of `items`.
    pub(super) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut make: impl FnMut(&mut Self, T) -> Pointer,
    ) -> Pointer {
        let pointers = Vec::from_iter(items.into_iter().map(|item| make(self, item)));
        self.0.create_vector(&pointers).as_union_value()
    }

    /// The table whose field `i` is `fields[i]`.
    pub(super) fn table(&mut self, fields: &[Field<'_>]) -> Pointer {
        let start = self.0.start_table();
        for (slot, field) in (0..).map(field_index_to_field_offset).zip(fields) {
            match *field {
                Field::Absent => {}
                Field::U8(number) => self.0.push_slot_always(slot, number),
                Field::U16(number) => self.0.push_slot_always(slot, number),
                Field::U32(number) => self.0.push_slot_always(slot, number),
                Field::U64(number) => self.0.push_slot_always(slot, number),
                Field::To(pointer) => self.0.push_slot_always(slot, pointer),
                Field::Words(bytes) => {
                    // The buffer grows backwards, so the word that is pushed last is the first.
                    let mut words = words(bytes);
                    let first = words.next().unwrap_or(0);
                    for word in words.rev() {
                        self.0.push(word);
                    }
                    self.0.push_slot_always(slot, first);
                }
                Field::Later(hole) => {
                    self.0.push_slot_always(slot, 0u32);
                    hole.0.set(self.0.unfinished_data().len());
                }
            }
        }
        self.0.end_table(start).as_union_value()
    }

    /// The buffer whose root is the table of these `fields`.
    pub(super) fn finish(mut self, fields: &[Field<'_>]) -> Vec<u8> {
        let root = self.table(fields);
        self.0.finish(root, Some("Ichk"));
        self.0.finished_data().into()
    }
}

fn words(bytes: &[u8]) -> impl DoubleEndedIterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}

/// A count or a position that the format has 32 bits for, and that planning has found to fit.
#[inline]
pub(super) fn narrow(number: impl TryInto<u32>) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}
