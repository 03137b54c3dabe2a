//! h5py's booleans, which are an enumeration of `FALSE` and `TRUE` to HDF5 and to netCDF.

use std::sync::Arc;

use hdfref_model::{Array, Attribute, Attributes, DataTree, Elements, Values};

/// Makes them booleans in all arrays and attributes of `dataset`. Their bytes stay as they are.
pub(super) fn restore(dataset: &mut DataTree) {
    for group in &mut dataset.groups {
        in_attributes(&mut group.attributes);
        group.arrays.iter_mut().for_each(in_array);
    }
}

fn in_attributes(attributes: &mut Attributes) {
    if attributes.iter().any(|it| it.values.dtype.with_booleans().is_some()) {
        let restored =
            |it: &Attribute| Attribute { name: it.name.clone(), values: in_values(&it.values) };
        *attributes = attributes.iter().map(restored).collect();
    }
}

fn in_values(values: &Values) -> Values {
    let dtype = values.dtype.with_booleans().unwrap_or_else(|| values.dtype.clone());
    Values { dtype, ..values.clone() }
}

fn in_array(array: &mut Array) {
    in_attributes(&mut array.attributes);
    let Some(dtype) = array.dtype.with_booleans() else { return };
    array.dtype = dtype;
    // Converted elements keep their converter's type, and are cast as they are read.
    for piece in
        array.pieces.iter_mut().filter(|it| !matches!(it.encoding.elements, Elements::Converted(_)))
    {
        let encoding = Arc::make_mut(&mut piece.encoding);
        encoding.fill = in_values(&encoding.fill);
        encoding.dtype = encoding.fill.dtype.clone();
        piece.values = piece.values.as_deref().map(in_values).map(Arc::new);
    }
}
