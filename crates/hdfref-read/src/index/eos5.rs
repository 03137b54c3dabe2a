//! HDF-EOS5: plain HDF5 whose dimensions and geolocation only its `StructMetadata` states.

use std::collections::HashSet;

use hdfref_core::{ErrorKind, Result};
use hdfref_model::{Array, DataTree, Dimension, Group, read_all};

use super::choice::Choice;
use super::dimensions::arrange;
use super::options::IndexOptions;
use super::survey::survey;
use crate::eos::Structure;
use crate::file::{Context, OpenFile, is_local};
use crate::path::{join, upwards};

/// Takes only a swath's latitudes and longitudes.
struct Geolocation;

impl Choice for Geolocation {
    fn asks_for(&self, path: &str) -> bool {
        ["/Latitude", "/Longitude"].contains(&path)
    }

    fn drops(&self, _: &str) -> bool {
        false
    }

    fn searches(&self, _: &str) -> bool {
        false
    }
}

/// Describes each grid and swath of which `dataset` has a part.
pub(super) async fn describe_all(
    context: &Context<'_>,
    dataset: &mut DataTree,
    options: &IndexOptions<'_>,
) -> Result<()> {
    for structure in structures(context, dataset).await? {
        context.reader.charge((dataset.groups.len() as u64).saturating_mul(16))?;
        let (path, mut geolocation) = (fields_of(&structure, "Geolocation"), Vec::new());
        if !structure.is_grid && dataset.group(&fields_of(&structure, "Data")).is_some() {
            // They are read again, since what was selected may lack them.
            let only = IndexOptions { choice: Some(&Geolocation), ..*options };
            match survey(context, &path, &only)
                .await
                .and_then(|it| arrange(it, &context.reader.budget))
            {
                Ok(found) => geolocation.extend(
                    found.groups.into_iter().filter(|it| it.path == path).flat_map(|it| it.arrays),
                ),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        describe(context, dataset, &structure, geolocation);
    }
    Ok(())
}

/// The grids and swaths of the file, if `dataset` has any of their groups.
async fn structures(context: &Context<'_>, dataset: &DataTree) -> Result<Vec<Structure>> {
    let (job, root, mut text) =
        (context.job, OpenFile::Hdf5(context.file.clone()).root(), Vec::new());
    for part in (0u32..).take_while(|_| dataset.group("/HDFEOS").is_some()) {
        let read = async {
            let found = root
                .get(job, format!("/HDFEOS INFORMATION/StructMetadata.{part}").as_bytes())
                .await?;
            let array = found.dataset()?.array(job, None).await?;
            context.reader.charge(array.logical_size().saturating_add(1024))?;
            read_all(job, &array).await
        };
        match read.await {
            Ok(values) => text.extend(values.elements().filter_map(|it| it.text()).flatten()),
            Err(error) if error.kind() == ErrorKind::Limit || !is_local(&error) => {
                return Err(error);
            }
            Err(_) => break,
        }
    }
    Ok(Structure::parse_all(&String::from_utf8_lossy(&text)))
}

/// The path of the group that holds the fields of one `kind` of a structure.
fn fields_of(structure: &Structure, kind: &str) -> String {
    let family = if structure.is_grid { "GRIDS" } else { "SWATHS" };
    format!("/HDFEOS/{family}/{}/{kind} Fields", structure.name)
}

/// Names the dimensions of the fields of `structure`, and puts their coordinates beside them.
/// `geolocation` has the latitudes and longitudes of a swath.
fn describe(
    context: &Context<'_>,
    dataset: &mut DataTree,
    structure: &Structure,
    geolocation: Vec<Array>,
) {
    let path = fields_of(structure, "Data");
    let has_coordinates = upwards(&path).any(|above| dataset.array(&join(above, "XDim")).is_some());
    for group in &mut dataset.groups {
        if group.path == fields_of(structure, "Geolocation") {
            name_dimensions(group, structure);
        } else if group.path == path {
            let lacking =
                Vec::from_iter(geolocation.iter().filter(|it| group.array(&it.name).is_none()));
            let count = group.arrays.len();
            group.arrays.extend(lacking.into_iter().cloned());
            name_dimensions(group, structure);
            // A copy that could not be named has dimensions of another group.
            let copies = group.arrays.split_off(count);
            group.arrays.extend(
                copies
                    .into_iter()
                    .filter(|it| structure.dimensions_of(&it.name) == Some(&it.dimensions)),
            );
            let problem =
                (!has_coordinates).then(|| structure.locate(group, &context.reader.budget));
            if let Some(Err(cause)) = problem {
                context.job.warn(format!("{path}: {cause}"));
            }
        }
    }
}

/// Replaces made-up dimensions by the stated ones, where the shapes bear those out.
fn name_dimensions(group: &mut Group, structure: &Structure) {
    let is_made_up = |name: &String| name.starts_with("phony_dim_");
    for array in group.arrays.iter_mut().filter(|it| it.dimensions.iter().all(is_made_up)) {
        let Some(stated) =
            structure.dimensions_of(&array.name).filter(|it| it.len() == array.shape.len())
        else {
            continue;
        };
        let axes = || stated.iter().zip(&array.shape);
        let known =
            |name: &String| group.dimensions.iter().find(|it| it.name == *name).map(|it| it.length);
        let is_sound = |(name, length): (&String, &u64)| {
            !name.is_empty()
                && !name.contains('/')
                && known(name).is_none_or(|known| known == *length)
        };
        if axes().all(is_sound) && HashSet::<&String>::from_iter(stated).len() == stated.len() {
            let new = axes().filter(|(name, _)| known(name).is_none());
            let new = Vec::from_iter(new.map(|(name, length)| Dimension {
                name: name.clone(),
                length: *length,
                unlimited: false,
            }));
            group.dimensions.extend(new);
            array.dimensions = stated.to_vec().into();
        }
    }
    let used: HashSet<&String> = group.arrays.iter().flat_map(|it| &it.dimensions).collect();
    group.dimensions.retain(|it| !is_made_up(&it.name) || used.contains(&it.name));
}
