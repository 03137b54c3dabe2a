//! What lowering decides for one array.

use hdfref_codec::Filter;
use hdfref_model::{DataType, Elements, Encoding, Piece, Values};

use crate::cost::Cost;
use crate::grid::Grid;

/// How one array is written.
#[derive(Clone, Debug)]
pub struct Chunking {
    /// The type of its elements.
    pub dtype: DataType,
    /// Its chunks.
    pub grid: Grid,
    /// Their filters, in the order of writing.
    pub filters: Vec<Filter>,
    /// What readers give for a chunk that has no bytes.
    pub fill: Values,
    /// What the sources hold where nothing is written, if readers will give another value.
    ///
    /// It pads the copied cells, since that shows once a packed array grows.
    pub unwritten: Option<Values>,
    /// Whether nothing at all is referenced.
    pub is_copied: bool,
    /// Whether it is copied for being small or a joined coordinate, which no cap counts.
    pub is_inlined: bool,
    /// What it takes to copy.
    pub cost: Cost,
}

impl Chunking {
    /// Whether chunks of `encoding` can be referenced, where they line up with the grid.
    pub fn accepts(&self, encoding: &Encoding) -> bool {
        !self.is_copied
            && self.holds_type_of(encoding)
            && same_filters(&self.filters, &encoding.filters)
    }

    pub(crate) fn holds_type_of(&self, encoding: &Encoding) -> bool {
        match encoding.elements {
            Elements::VlenUtf8 => self.dtype == DataType::String && encoding.axis_order.is_none(),
            _ => encoding.is_stored_as(&self.dtype),
        }
    }

    /// Whether a range of a chunk's bytes is a range of its elements.
    pub(crate) fn is_raw(&self) -> bool {
        self.filters.is_empty() && !self.dtype.uses_heap()
    }

    /// Whether readers get the unwritten chunks of `piece` right without any bytes.
    pub(crate) fn gives_fill_of(&self, piece: &Piece) -> bool {
        let encoding = &piece.encoding;
        if encoding.recodes.is_empty() {
            return encoding.fill.same_as(&self.fill);
        }
        encoding
            .present(encoding.fill.clone(), &self.dtype)
            .is_ok_and(|fill| fill.same_as(&self.fill))
    }
}

/// Whether both pipelines decode any chunk to the same bytes.
pub fn same_filters(a: &[Filter], b: &[Filter]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.decodes_like(b))
}
