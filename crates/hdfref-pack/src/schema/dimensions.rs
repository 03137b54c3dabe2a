//! Gives each axis of each variable a dimension.

use hdfref_io::Job;
use hdfref_model as model;

use super::objects::{Dimension, Schema};

impl Schema<'_> {
    pub(super) fn define_dimension(
        &mut self,
        job: Job<'_>,
        group: usize,
        wanted: &model::Dimension,
    ) -> usize {
        let (id, home) = (self.dimensions.len(), &mut self.groups[group]);
        let (name, length) = (home.claim(&wanted.name), wanted.length);
        if name != wanted.name {
            let path = home.source.path_of(&wanted.name);
            job.monitor
                .note(&format!("{path}: this dimension, of length {length}, is written as {name}"));
        }
        home.dimensions.entry(wanted.name.clone()).or_default().push(id);
        // NetCDF has no other way to say that a dimension is empty.
        let is_unlimited = wanted.unlimited || length == 0;
        self.dimensions.push(Dimension { group, name, length, is_unlimited, variable: None });
        id
    }

    /// The nearest dimension of this name and length that `group` sees.
    pub(super) fn find_dimension(&self, group: usize, name: &str, length: u64) -> Option<usize> {
        let named = self.scope(group).filter_map(|group| self.groups[group].dimensions.get(name));
        named.flatten().copied().find(|id| self.dimensions[*id].length == length)
    }

    /// The same, which is defined in `group` if there is none.
    pub(super) fn require_dimension(
        &mut self,
        job: Job<'_>,
        group: usize,
        name: &str,
        length: u64,
    ) -> usize {
        self.find_dimension(group, name, length).unwrap_or_else(|| {
            let wanted = model::Dimension { name: name.into(), length, unlimited: false };
            self.define_dimension(job, group, &wanted)
        })
    }
}
