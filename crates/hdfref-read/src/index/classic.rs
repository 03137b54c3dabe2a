//! The virtual dataset of a NetCDF-3 file.

use std::collections::HashSet;
use std::sync::Arc;

use hdfref_core::{Budget, Error, Locate, Result, try_join_all};
use hdfref_io::Job;
use hdfref_model::{
    Array, Attribute, Attributes, DataTree, Dimension, Group, Piece, Span, read_all,
};
use hdfref_parse::internal::netcdf3::{self, Variable};

use super::attributes;
use super::choice::{narrow, rooted_at};
use super::options::IndexOptions;
use crate::file::Classic;
use crate::{classic, text};

/// A reference takes at least this much, so smaller records are cheaper to copy, and far quicker to
/// read in one chunk.
const REFERENCE_BYTES: u64 = 32;
/// The most of one variable that is copied for that reason.
const MOST_KEPT_BYTES: u64 = 1 << 20;

pub(super) async fn index(
    job: Job<'_>,
    file: &Classic,
    root: &str,
    options: &IndexOptions<'_>,
) -> Result<DataTree> {
    let header = &file.header;
    check_names(header.variables.iter().map(|variable| &variable.name))?;
    check_names(header.dimensions.iter().map(|dimension| &dimension.name))?;
    let dimension = |it: &netcdf3::Dimension| Dimension {
        name: text(&it.name),
        length: it.length,
        unlimited: it.unlimited,
    };
    // With no records, an array is enough to choose by.
    let outline = |variable: &Variable| {
        let outline = file.array(variable, Some(&[Span::new(0, 0)]))?;
        Ok(Array { attributes: shown(&variable.attributes), ..outline })
    };
    let top = Group {
        path: "/".into(),
        attributes: shown(&header.attributes),
        dimensions: header.dimensions.iter().map(dimension).collect(),
        arrays: Vec::new(),
    };
    let mut dataset =
        rooted_at(DataTree { groups: vec![top.clone()], ..DataTree::default() }, root)?;
    let mut wanted: Vec<&Variable> = header.variables.iter().collect();
    if let Some(choice) = options.choice {
        let arrays = header.variables.iter().map(outline).collect::<Result<_>>()?;
        dataset.groups = vec![Group { arrays, ..top.clone() }];
        narrow(&mut dataset, choice);
        let names: HashSet<&str> = dataset.arrays().map(|(_, array)| array.name.as_str()).collect();
        wanted.retain(|variable| names.contains(text(&variable.name).as_str()));
    }
    let budget = Budget::new(file.source.size.unwrap_or_default(), job.limits);
    let arrays =
        Vec::from_iter(wanted.into_iter().map(|it| array(job, &budget, file, it, options)));
    Ok(DataTree { groups: vec![Group { arrays: try_join_all(arrays).await?, ..top }], ..dataset })
}

fn check_names<'n>(names: impl Iterator<Item = &'n Vec<u8>>) -> Result<()> {
    let mut names = Vec::from_iter(names.map(|name| text(name)));
    names.sort_unstable();
    if names.iter().any(|name| name.is_empty()) || names.array_windows().any(|[a, b]| a == b) {
        return Err(Error::corrupt("a variable or dimension has no name, or that of another"));
    }
    Ok(())
}

async fn array(
    job: Job<'_>,
    budget: &Budget,
    file: &Classic,
    variable: &Variable,
    options: &IndexOptions<'_>,
) -> Result<Array> {
    job.check_cancelled()?;
    let mut array =
        Array { attributes: shown(&variable.attributes), ..file.array(variable, None)? };
    let tiny_records = file.is_interleaved(variable) && variable.slab_size < REFERENCE_BYTES;
    if tiny_records && options.keep_below > 0 && array.logical_size() <= MOST_KEPT_BYTES {
        budget.charge(array.logical_size())?;
        let values = Box::pin(read_all(Job { monitor: &(), ..job }, &array)).await;
        array.pieces = vec![Piece::computed(values.in_object(&array.name)?)];
    }
    // Every element is stored, but the same variable of a NetCDF-4 file would have this fill value.
    let fill = array.netcdf_fill()?;
    array
        .pieces
        .iter_mut()
        .for_each(|piece| Arc::make_mut(&mut piece.encoding).fill = fill.clone());
    // Each reference repeats the name.
    budget.charge(file.records(variable).saturating_mul(array.name.len() as u64 / 8))?;
    let is_coordinate = array.is_coordinate();
    options.keep_values(job, budget, &mut array, is_coordinate).await.in_object(&array.name)?;
    Ok(array)
}

fn shown(stored: &[netcdf3::Attribute]) -> Attributes {
    let attribute = |stored: &netcdf3::Attribute| {
        let name = text(&stored.name);
        Attribute { values: attributes::as_netcdf(&name, classic::values(stored)), name }
    };
    stored.iter().map(attribute).collect()
}
