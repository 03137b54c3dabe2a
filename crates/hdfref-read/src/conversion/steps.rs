//! The steps from one stored element to a plain one.

use hdfref_model::Number;

use super::numbers::{OddFloat, OddInteger};

/// What becomes of one element, and its sizes before and after.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Conversion {
    pub(super) stored_size: usize,
    pub(super) size: usize,
    pub(super) step: Step,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Copy,
    Integer(OddInteger, Number),
    Float(OddFloat, Number),
    TrimSpaces,
    EndAtNul,
    HeapString,
    Sequence(Box<Conversion>),
    ObjectReference,
    RegionReference,
    RevisedReference,
    /// The items of an array, or the parts of a complex number.
    Each(Box<Conversion>),
    /// Each member's stored offset and its plain one.
    Record(Vec<(usize, usize, Conversion)>),
}

impl Conversion {
    /// Whether stored elements are plain already.
    pub(crate) fn is_plain(&self) -> bool {
        self.step == Step::Copy
    }

    /// Whether some float has more digits or range than the 64 bits that it is rounded to.
    pub(crate) fn rounds(&self) -> bool {
        self.any(&|step| matches!(step, Step::Float(odd, _) if odd.rounds()))
    }

    /// Whether elements hold references.
    pub(crate) fn has_references(&self) -> bool {
        self.any(&|step| {
            matches!(step, Step::ObjectReference | Step::RegionReference | Step::RevisedReference)
        })
    }

    pub(super) fn points_into_file(&self) -> bool {
        self.has_references()
            || self.any(&|step| matches!(step, Step::HeapString | Step::Sequence(_)))
    }

    fn any(&self, test: &dyn Fn(&Step) -> bool) -> bool {
        test(&self.step)
            || match &self.step {
                Step::Sequence(inner) | Step::Each(inner) => inner.any(test),
                Step::Record(members) => members.iter().any(|(.., member)| member.any(test)),
                _ => false,
            }
    }
}
