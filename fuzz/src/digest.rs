//! A hash of all that a target read, to compare two ways of reading.

use std::hash::{DefaultHasher, Hash, Hasher};

use hdfref_core::{ErrorKind, Result};
use hdfref_model::Values;
use hdfref_model::json::{NonFinite, write_values};

/// No input may print more than this for one array or attribute.
const MOST_TEXT: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Digest {
    hasher: DefaultHasher,
    past_a_limit: bool,
    text: usize,
}

impl Digest {
    pub(crate) fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.hasher);
    }

    /// Of a failure only the fact counts: the order in which bytes arrive decides which is met first.
    pub(crate) fn outcome<T>(&mut self, result: Result<T>) -> Option<T> {
        self.add(result.is_ok());
        if let Err(error) = &result
            && error.kind() == ErrorKind::Limit
        {
            self.past_a_limit = true;
            let text = error.message().spelled(hdfref_core::Spelling::CommandLine);
            assert!(text.contains(" --"), "a limit names no flag: {error:?}");
        }
        result.ok()
    }

    pub(crate) fn values(&mut self, values: Result<Values>) {
        if let Some(values) = self.outcome(values) {
            self.text = 0;
            write_values(self, &values, NonFinite::Quoted).unwrap();
        }
    }

    /// The hash, unless a limit cut the reading short.
    pub(crate) fn finish(self) -> Option<u64> {
        (!self.past_a_limit).then(|| self.hasher.finish())
    }
}

impl std::io::Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.text += bytes.len();
        assert!(self.text <= MOST_TEXT, "the output is out of all proportion");
        self.hasher.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
