//! The files that a set's references point into.

use std::collections::HashMap;
use std::sync::Arc;

use hdfref_core::{Error, Result};
use hdfref_model::{Place, Source};

use crate::block::File;

/// Turns the URLs of one set into locations.
#[derive(Clone, Copy)]
pub struct Locator<'a> {
    /// The location of the set itself, for messages.
    pub set: &'a str,
    /// The absolute path or recordable URL of what a reference spells.
    pub locate: &'a (dyn Fn(&str) -> Result<String> + Sync),
}

pub(super) struct Files<'a> {
    locator: Locator<'a>,
    /// Each file, by the URL that the set spells it with.
    places: HashMap<String, usize>,
    known: Vec<Place>,
    last: Option<(String, usize)>,
    inputs: Vec<Arc<Source>>,
}

impl<'a> Files<'a> {
    pub(super) fn new(locator: Locator<'a>, inputs: Vec<File>, others: Vec<File>) -> Result<Self> {
        let mut files = Self {
            locator,
            places: HashMap::new(),
            known: Vec::new(),
            last: None,
            inputs: Vec::new(),
        };
        for file in inputs {
            let source = files.add(file.into())?;
            files.inputs.push(source);
        }
        others.into_iter().try_for_each(|file| files.add(file.into()).map(drop))?;
        Ok(files)
    }

    pub(super) fn set(&self) -> &str {
        self.locator.set
    }

    /// The file that `url` spells. One that the block does not know counts as an input.
    pub(super) fn place(&mut self, url: &str) -> Result<&Place> {
        if self.last.as_ref().is_none_or(|(last, _)| last != url) {
            if !self.places.contains_key(url) {
                let source = self.add(Source { location: url.into(), ..Source::default() })?;
                self.inputs.push(source);
            }
            self.last = self.places.get(url).map(|index| (url.into(), *index));
        }
        self.last
            .as_ref()
            .and_then(|(_, index)| self.known.get(*index))
            .ok_or_else(|| Error::corrupt("a reference has no file"))
    }

    fn add(&mut self, source: Source) -> Result<Arc<Source>> {
        // fsspec does not percent-decode file URLs.
        let location = (self.locator.locate)(
            source.location.strip_prefix("file://").unwrap_or(&source.location),
        )?;
        self.places.insert(source.location.clone(), self.known.len());
        let source = Arc::new(Source { location, ..source });
        self.known.push(Place::File(Arc::clone(&source)));
        Ok(source)
    }

    pub(super) fn into_inputs(self) -> Vec<Arc<Source>> {
        self.inputs
    }
}
