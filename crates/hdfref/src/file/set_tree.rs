//! The groups and arrays of a reference set, as nodes that can be walked and read.

use std::sync::{Arc, OnceLock};

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_io::Job;
use hdfref_model::{self as model, Array, PieceIndex, Span, Values};

use crate::environment::Environment;
use crate::recipe::Recipe;

/// A virtual dataset that is open for reading.
#[derive(Debug)]
pub(crate) struct SetTree {
    pub(crate) name: String,
    pub(crate) dataset: Arc<model::DataTree>,
    pub(crate) recipe: Option<Recipe>,
    /// Lets a job check the set's sources. It is a pointer so that a program which opens no set
    /// links none of that.
    pub(crate) checking: for<'j> fn(&'j Environment<'j>, Job<'j>) -> Job<'j>,
}

#[derive(Clone, Debug)]
pub(super) struct SetGroup {
    pub(super) tree: Arc<SetTree>,
    pub(super) number: usize,
}

#[derive(Debug)]
pub(super) struct SetArray {
    pub(super) group: SetGroup,
    pub(super) number: usize,
    pub(super) path: String,
    pub(super) max_shape: Vec<Option<u64>>,
    pieces: OnceLock<PieceIndex>,
}

impl SetGroup {
    pub(super) fn root(tree: SetTree) -> Result<Self> {
        let has_root = !tree.dataset.groups.is_empty();
        let root = has_root.then(|| Self { tree: Arc::new(tree), number: 0 });
        root.ok_or_else(|| Error::corrupt("the set has no root group"))
    }

    pub(super) fn get(&self) -> &model::Group {
        &self.tree.dataset.groups[self.number]
    }

    /// The group at the absolute `path`.
    pub(super) fn at(&self, path: &str) -> Option<Self> {
        let number = self.tree.dataset.groups.iter().position(|group| group.path == path)?;
        Some(Self { number, ..self.clone() })
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = Self> {
        let all = self.tree.dataset.groups.iter().enumerate();
        all.filter(|(_, group)| group.parent_path() == Some(&self.get().path))
            .map(|(number, _)| Self { number, ..self.clone() })
    }

    pub(super) fn arrays(&self) -> impl Iterator<Item = SetArray> {
        (0..self.get().arrays.len()).map(|number| self.array(number))
    }

    /// The array at the absolute `path`.
    pub(super) fn array_at(&self, path: &str) -> Result<SetArray> {
        let found = path.rsplit_once('/').and_then(|(parent, name)| {
            let group = self.at(if parent.is_empty() { "/" } else { parent })?;
            Some(group.array(group.get().arrays.iter().position(|array| array.name == name)?))
        });
        found.ok_or_else(|| match self.tree.dataset.skipped.iter().find(|it| it.path == path) {
            Some(skipped) => Error::unsupported(&skipped.reason).in_file(&skipped.file),
            None => Error::new(ErrorKind::NotFound, "there is no such object")
                .with_remedy("`hdfref ls` lists the objects"),
        })
    }

    fn array(&self, number: usize) -> SetArray {
        let (dataset, array) = (&self.tree.dataset, &self.get().arrays[number]);
        let scope =
            || std::iter::successors(Some(self.get()), |it| dataset.group(it.parent_path()?));
        let most = |(name, length): (&String, &u64)| {
            let mut visible = scope().flat_map(|group| &group.dimensions);
            (!visible.find(|it| it.name == *name).is_some_and(|it| it.unlimited)).then_some(*length)
        };
        SetArray {
            group: self.clone(),
            number,
            path: self.get().path_of(&array.name),
            max_shape: array.dimensions.iter().zip(&array.shape).map(most).collect(),
            pieces: OnceLock::new(),
        }
    }
}

impl SetArray {
    pub(super) fn get(&self) -> &Array {
        &self.group.get().arrays[self.number]
    }

    /// How its first piece is stored.
    pub(super) fn encoding(&self) -> Option<&model::Encoding> {
        self.get().pieces.first().map(|piece| &*piece.encoding)
    }

    pub(super) fn checking<'j>(&self, environment: &'j Environment<'j>, job: Job<'j>) -> Job<'j> {
        (self.group.tree.checking)(environment, job)
    }

    pub(super) async fn read(&self, job: Job<'_>, selection: &[Span]) -> Result<Values> {
        let pieces = self.pieces.get_or_init(|| PieceIndex::new(self.get()));
        pieces.read(job, self.get(), selection).await
    }

    /// The lengths of the chunks along `axis` at the start of every other, as runs of equal ones.
    pub(super) fn chunk_runs(&self, axis: usize) -> Vec<(u64, u64)> {
        let is_on_axis = |piece: &&model::Piece| {
            piece.origin.iter().enumerate().all(|(other, at)| other == axis || *at == 0)
        };
        let mut pieces = Vec::from_iter(self.get().pieces.iter().filter(is_on_axis));
        pieces.sort_by_key(|piece| piece.origin[axis]);
        runs(
            pieces
                .into_iter()
                .map(|it| (it.shape[axis], it.encoding.chunk_shape[axis], it.skipped(axis))),
        )
    }
}

/// The runs of chunks that cover `parts`: each a length, its chunks' length, and what the first lacks.
pub(super) fn runs(parts: impl IntoIterator<Item = (u64, u64, u64)>) -> Vec<(u64, u64)> {
    let mut runs: Vec<(u64, u64)> = Vec::new();
    for (length, chunk, skipped) in parts {
        let first = chunk.saturating_sub(skipped).min(length);
        let (rest, chunk) = (length - first, chunk.max(1));
        for (size, count) in [(first, 1), (chunk, rest / chunk), (rest % chunk, 1)] {
            match runs.last_mut() {
                _ if size == 0 || count == 0 => {}
                Some(last) if last.0 == size => last.1 += count,
                _ => runs.push((size, count)),
            }
        }
    }
    runs
}
