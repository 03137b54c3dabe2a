//! Recasts a dataset in NetCDF's terms, and lists what those cannot express.

mod attributes;
mod dimensions;
mod names;
mod objects;
mod types;

use std::collections::{HashMap, HashSet};

use hdfref_core::{Error, Locate, Result};
use hdfref_io::Job;
use hdfref_lower::{as_skipped, locate, with_meant_sign};
use hdfref_model::with_type_as_axes;
use hdfref_model::{self as model, Array, DataTree, DataType};

use self::attributes::Owner;
use self::names::{NOT_A_COORDINATE, check_link_name};
pub(crate) use self::objects::{Dimension, Group, Schema, Variable};
use crate::chunks::ChunkLengths;
use crate::hdf5::MOST_AXES;
use crate::storage::Storage;

impl<'a> Schema<'a> {
    pub(crate) async fn new(
        job: Job<'_>,
        dataset: &'a DataTree,
        chunks: &ChunkLengths,
    ) -> Result<Self> {
        let mut schema =
            Self { skipped: dataset.skipped.clone(), chunks: chunks.clone(), ..Self::default() };
        let file = dataset.inputs.first().map_or("", |source| &source.location);
        schema.add_groups(dataset, file)?;
        let sources: Vec<&model::Group> = schema.groups.iter().map(|group| group.source).collect();
        for (index, group) in sources.iter().enumerate() {
            let owner =
                Owner { file, path: &group.path, name: "attribute", group: index, is_scale: false };
            schema.groups[index].attributes = schema.attributes(job, &owner, &group.attributes);
            for dimension in &group.dimensions {
                schema.define_dimension(job, index, dimension);
            }
        }
        let subgroups: HashSet<&str> = sources[1..].iter().map(|it| it.path.as_str()).collect();
        for (index, group) in sources.iter().enumerate() {
            for array in &group.arrays {
                job.check_cancelled()?;
                let added = match subgroups.contains(group.path_of(&array.name).as_str()) {
                    true => Err(Error::unsupported("a group has the same name")),
                    false => schema.add_variable(job, file, index, array).await,
                };
                if let Err(error) = added {
                    schema.skipped.push(as_skipped(locate(error, dataset, group, array))?);
                }
            }
        }
        schema.name_links();
        Ok(schema)
    }

    pub(crate) fn path_of(&self, variable: &Variable<'_>) -> String {
        self.groups[variable.group].source.path_of(&variable.array.name)
    }

    /// A group that is skipped takes all below it along.
    fn add_groups(&mut self, dataset: &'a DataTree, file: &str) -> Result<()> {
        let mut by_path: HashMap<&str, usize> = HashMap::new();
        for source in &dataset.groups {
            let name = source.path.rsplit('/').next().unwrap_or_default();
            let parent = source.parent_path().and_then(|path| by_path.get(path).copied());
            if !self.groups.is_empty() {
                let above = parent.ok_or_else(|| Error::unsupported("its group is left out"));
                match check_link_name(name).and(above).in_object(&source.path).in_file(file) {
                    Ok(parent) => self.groups[parent].names.insert(name.into()),
                    Err(error) => {
                        self.skipped.push(as_skipped(error)?);
                        continue;
                    }
                };
            }
            by_path.insert(&source.path, self.groups.len());
            let (attributes, dimensions, names) = Default::default();
            self.groups.push(Group { source, name, parent, attributes, dimensions, names });
        }
        if self.groups.is_empty() {
            Err(Error::invalid("the dataset has no root group"))
        } else {
            Ok(())
        }
    }

    async fn add_variable(
        &mut self,
        job: Job<'_>,
        file: &str,
        group: usize,
        array: &'a Array,
    ) -> Result<()> {
        let array = with_meant_sign(with_type_as_axes(array)?);
        array.validate()?;
        check_link_name(&array.name)?;
        if array.shape.len() > MOST_AXES {
            return Err(Error::unsupported(format!("NetCDF-4 has at most {MOST_AXES} dimensions")));
        }
        let dtype = types::of_variable(&array.dtype)?;
        let axes = || array.dimensions.iter().zip(array.shape.iter().copied());
        let may_grow = axes().any(|(name, length)| {
            let known = self.find_dimension(group, name, length);
            known.map_or(length == 0, |dimension| self.dimensions[dimension].is_unlimited)
        });
        let storage = Storage::choose(job, &array, &dtype, may_grow, &self.chunks).await?;

        let path = self.groups[group].source.path_of(&array.name);
        if dtype != array.dtype {
            job.monitor.note(&format!(
                "{path}: NetCDF has no {}, so it is written as {dtype}",
                array.dtype
            ));
        }
        let dimensions: Vec<usize> =
            axes().map(|(name, length)| self.require_dimension(job, group, name, length)).collect();
        let first = dimensions.first().map(|first| &mut self.dimensions[*first]);
        let labelled = first.filter(|first| first.group == group && first.name == array.name);
        let is_scale = labelled.map(|first| first.variable = Some(self.variables.len())).is_some();
        self.require_type(group, &dtype, array.type_name.as_deref(), &array.name);
        let owner = Owner { file, path: &path, name: &array.name, group, is_scale };
        let attributes = self.attributes(job, &owner, &with_matching_mask(&array, &dtype));
        let link = array.name.clone();
        self.variables.push(Variable {
            group,
            array,
            link,
            dimensions,
            is_scale,
            attributes,
            storage,
        });
        Ok(())
    }

    /// Settles the names of variables, and then those of types, which give way.
    fn name_links(&mut self) {
        for variable in &mut self.variables {
            let names = &mut self.groups[variable.group].names;
            if !names.insert(variable.link.clone()) && !variable.is_scale {
                variable.link.insert_str(0, NOT_A_COORDINATE);
            }
        }
        for named in &mut self.types {
            named.name = self.groups[named.group].claim(&named.name);
        }
    }
}

/// The attributes of `array`, with `_FillValue` following its elements into their new type.
fn with_matching_mask(array: &Array, dtype: &DataType) -> model::Attributes {
    let mut attributes = array.attributes.clone();
    let mask = array.mask().filter(|_| *dtype != array.dtype || *dtype == DataType::String);
    if let Some(mask) = mask.and_then(|mask| mask.cast(dtype).ok()) {
        attributes.set("_FillValue", mask.reshaped(vec![1]));
    }
    attributes
}
