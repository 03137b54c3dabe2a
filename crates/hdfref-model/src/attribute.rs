//! Named values on a group or an array.

use std::sync::Arc;

use crate::{Scalar, Values};

/// One attribute. An empty dataspace has the shape `[0]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// Its value, in its stored type.
    pub values: Values,
}

/// Attributes in their stored order. Clones share them until one is changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(Arc<Vec<Attribute>>);

impl Attributes {
    /// The value of the attribute called `name`.
    pub fn get(&self, name: &str) -> Option<&Values> {
        self.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.values)
    }

    /// The text of `name`, if it is one string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_text()
    }

    /// The value of `name`, if it is one number.
    pub fn scalar(&self, name: &str) -> Option<Scalar> {
        self.get(name)?.as_scalar()
    }

    /// Replaces the value of `name`, or adds it at the end.
    pub fn set(&mut self, name: &str, values: Values) {
        let all = Arc::make_mut(&mut self.0);
        match all.iter_mut().find(|attribute| attribute.name == name) {
            Some(attribute) => attribute.values = values,
            None => all.push(Attribute { name: name.into(), values }),
        }
    }

    /// Removes `name`, if it is there.
    pub fn remove(&mut self, name: &str) {
        if self.get(name).is_some() {
            Arc::make_mut(&mut self.0).retain(|attribute| attribute.name != name);
        }
    }
}

impl std::ops::Deref for Attributes {
    type Target = [Attribute];

    fn deref(&self) -> &[Attribute] {
        &self.0
    }
}

impl FromIterator<Attribute> for Attributes {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Self {
        Self(Arc::new(attributes.into_iter().collect()))
    }
}
