//! The pieces of an HDF5 dataset that has bytes of its own, for each layout.

use std::sync::Arc;

use hdfref_core::Result;
use hdfref_model::{Encoding, Manifest, Piece, Place, Span};
use hdfref_parse::internal::DataLayout;

use crate::file::Context;
use crate::holes::Holes;
use crate::storage::Stored;
use crate::{columns, external};

/// Given a `selection`, they hold only the chunks that this touches.
pub(crate) async fn pieces(
    context: &Context<'_>,
    stored: &Stored,
    path: &str,
    encoding: Encoding,
    selection: Option<&[Span]>,
    holes: Holes,
) -> Result<Vec<Piece>> {
    let header = &stored.header;
    let file = || Place::File(Arc::clone(&context.file.shared.source));
    let chunks = match &header.layout {
        _ if stored.shape.contains(&0) => Manifest::default(),
        _ if !header.external.is_empty() => {
            return Box::pin(external::pieces(context, stored, path, encoding, holes)).await;
        }
        DataLayout::Compact(data) => {
            Manifest::single(Place::Memory(Arc::new(data.clone())), 0, header.size()?)
        }
        DataLayout::Contiguous { address: Some(address), .. } => {
            Manifest::single(file(), address.0, header.size()?)
        }
        DataLayout::Chunked(_) => columns::list(context, stored, &file(), selection).await?,
        DataLayout::Contiguous { address: None, .. } | DataLayout::Virtual(_) => {
            Manifest::default()
        }
    };
    Ok(vec![Piece::new(&*stored.shape, Arc::new(encoding), chunks)])
}
