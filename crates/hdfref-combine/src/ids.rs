//! Numbers for the things of one combination, and lists that have an item for each.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The number of one of a kind of things. Only a [`ById`] hands them out.
pub(crate) trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(usize);

        impl Id for $name {
            fn new(index: usize) -> Self {
                Self(index)
            }

            fn index(self) -> usize {
                self.0
            }
        }
    )+};
}

ids! {
    /// An input, in the order given.
    InputId,
    /// A group that some input has.
    ScopeId,
    /// A variable that some input has.
    VariableId,
    /// The inputs that hold the same joined variables.
    KindId,
    /// A joined dimension.
    AxisId
}

impl ScopeId {
    pub(crate) const ROOT: Self = Self(0);
}

/// An item for each thing of a kind. Things are never removed, so an id stays good.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ById<I, T>(Vec<T>, PhantomData<I>);

/// An item for each input.
pub(crate) type PerInput<T> = ById<InputId, T>;

impl<I: Id, T> ById<I, T> {
    pub(crate) fn push(&mut self, item: T) -> I {
        let id = I::new(self.0.len());
        self.0.push(item);
        id
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (I, &T)> + Clone {
        self.ids().zip(&self.0)
    }

    /// Another list for the same things.
    pub(crate) fn map<U>(&self, item: impl FnMut(&T) -> U) -> ById<I, U> {
        self.0.iter().map(item).collect()
    }
}

impl<I, T> Default for ById<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for ById<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Self(items.into_iter().collect(), PhantomData)
    }
}

impl<I, T> IntoIterator for ById<I, T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<I, T> ById<I, T> {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub(crate) fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.0.iter_mut()
    }
}

#[expect(clippy::indexing_slicing, reason = "an id comes from a list of the same things")]
impl<I: Id, T> Index<I> for ById<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

#[expect(clippy::indexing_slicing, reason = "an id comes from a list of the same things")]
impl<I: Id, T> IndexMut<I> for ById<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
