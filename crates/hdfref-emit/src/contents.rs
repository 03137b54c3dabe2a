//! What any format stores of a plan: the metadata documents, the block and the chunks' sources.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use hdfref_io::location;
use hdfref_model::Source;

use crate::block::{Block, Node};
use crate::plan::{ChunkFiles, Plan, Planned};
use crate::zarr::{self, names};

/// A document's key and its JSON text.
pub(crate) type Documents = Vec<(String, Vec<u8>)>;

impl Plan<'_> {
    pub(crate) fn group_documents(&self) -> io::Result<Documents> {
        let mut documents = Vec::new();
        for group in &self.dataset.groups {
            documents
                .extend(keyed(&group.path, zarr::write::group(&group.attributes, self.version)?));
        }
        Ok(documents)
    }

    pub(crate) fn array_documents(&self, planned: &Planned<'_>) -> io::Result<Documents> {
        Ok(keyed(
            &planned.path(),
            zarr::write::array(&planned.array, &planned.chunking, self.version)?,
        ))
    }

    /// Every file that a reference may point into, once each, but for the sidecar.
    pub(crate) fn referenced_files(&self) -> &[Arc<Source>] {
        self.referenced.get_or_init(|| self.find_referenced_files())
    }

    fn find_referenced_files(&self) -> Vec<Arc<Source>> {
        let (mut pointers, mut locations) = (HashSet::new(), HashSet::new());
        let referenced = self.arrays.iter().filter(|planned| !planned.chunking.is_copied);
        ChunkFiles::of_all(referenced)
            .filter(|source| {
                pointers.insert(Arc::as_ptr(source)) && locations.insert(&source.location)
            })
            .cloned()
            .collect()
    }

    /// The files that chunks lie in and that are no inputs. The block lists them after the inputs.
    pub(crate) fn other_files(&self) -> Vec<&Arc<Source>> {
        let inputs: HashSet<&str> =
            self.dataset.inputs.iter().map(|input| input.location.as_str()).collect();
        self.referenced_files().iter().filter(|it| !inputs.contains(it.location.as_str())).collect()
    }

    pub(crate) fn block(&self, sidecar: Option<&Arc<Source>>) -> Block {
        let others = self.other_files().into_iter().chain(sidecar);
        let recorded = |source: &Arc<Source>| self.options.recorded(source).into();
        let arrays = self
            .arrays
            .iter()
            .map(|planned| Node::array(planned.path(), &planned.array, &planned.chunking));
        let nodes = self.dataset.groups.iter().map(Node::group).chain(arrays).collect();
        Block::new(
            self.dataset.inputs.iter().map(recorded).collect(),
            others.map(recorded).collect(),
            nodes,
            self.options.recipe.clone(),
        )
    }

    /// The schemes of the recorded locations, sorted, where a path has the empty one.
    pub fn schemes(&self, sidecar: Option<&Arc<Source>>) -> Vec<String> {
        let scheme = |source: &Arc<Source>| {
            location::scheme(&self.options.recorded_location(source)).unwrap_or_default().to_owned()
        };
        let schemes: std::collections::BTreeSet<String> =
            self.referenced_files().iter().chain(sidecar).map(scheme).collect();
        schemes.into_iter().collect()
    }
}

fn keyed(path: &str, documents: Vec<zarr::write::Document>) -> Documents {
    let node = names::key(path);
    documents.into_iter().map(|(name, text)| (names::join(&node, name), text)).collect()
}
