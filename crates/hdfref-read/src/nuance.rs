//! What a stored type says that its plain type does not.

use hdfref_parse::internal::{Class, Datatype, Endian, ReferenceKind};

use crate::conversion::Conversion;

/// More about a plain type, or about its parts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Nuance {
    /// There is nothing more to say.
    #[default]
    None,
    /// The text is declared to be ASCII.
    Ascii,
    /// The text is the path of an object that a reference points at.
    ObjectReference,
    /// The text is the path of a dataset, of which a reference points at a part.
    RegionReference,
    /// The float is converted from a layout that is not IEEE's.
    OddFloat {
        /// Its bytes in the file.
        size: u32,
        /// Whether the most significant of those comes first.
        is_big_endian: bool,
    },
    /// The opaque bytes have this tag.
    Tag(Vec<u8>),
    /// That of each member of a record, or of the item of an array or a sequence.
    Parts(Vec<Nuance>),
}

impl Nuance {
    pub(crate) fn of(stored: &Datatype) -> Self {
        let parts: Vec<Self> = match &stored.class {
            Class::String(_) | Class::HeapString if !stored.is_utf8 => return Self::Ascii,
            Class::Reference(ReferenceKind::Region) => return Self::RegionReference,
            Class::Reference(_) => return Self::ObjectReference,
            Class::Float(float) if Conversion::plan(stored).is_ok_and(|it| !it.1.is_plain()) => {
                let is_big_endian = float.bits.endian == Endian::Big;
                return Self::OddFloat { size: stored.size, is_big_endian };
            }
            Class::Opaque(tag) if !tag.is_empty() => return Self::Tag(tag.clone()),
            Class::Sequence(base) | Class::Array { base, .. } => Vec::from([Self::of(base)]),
            Class::Compound(members) => members.iter().map(|it| Self::of(&it.datatype)).collect(),
            _ => Vec::new(),
        };
        if parts.iter().all(|part| *part == Self::None) { Self::None } else { Self::Parts(parts) }
    }

    /// That of the member with this `number`, or of the item.
    pub fn part(&self, number: usize) -> &Self {
        const NONE: &Nuance = &Nuance::None;
        if let Self::Parts(parts) = self { parts.get(number).unwrap_or(NONE) } else { NONE }
    }

    pub(crate) fn has_references(&self) -> bool {
        match self {
            Self::Parts(parts) => parts.iter().any(Self::has_references),
            other => matches!(other, Self::ObjectReference | Self::RegionReference),
        }
    }
}
