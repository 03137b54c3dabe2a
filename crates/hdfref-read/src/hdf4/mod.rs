//! An HDF4 file as a catalog: Vgroups are groups, and scientific datasets and Vdatas are arrays.

mod chunks;
mod dimensions;
mod tree;
mod values;

use std::sync::Arc;

use hdfref_core::{Budget, Result};
use hdfref_io::{Job, Opened};
use hdfref_model::Source;
use hdfref_parse::internal::hdf4::Contents;

use self::chunks::Hdf4File;
use crate::catalog::Listing;
use crate::eos::{self, Structure};
use crate::named::OpenOptions;
use crate::path::{join, text};

pub(crate) async fn list(
    job: Job<'_>,
    opened: &dyn Opened,
    source: &Arc<Source>,
    options: OpenOptions,
) -> Result<Listing> {
    let mut contents = Contents::read(opened, job.limits).await?;
    if let [first, others @ ..] = &contents.images[..] {
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let (file, first) = (&source.location, text(first));
        job.warn(format!(
            "{file}: raster images are not read, which leaves out \"{}\"{more}",
            first.escape_debug()
        ));
    }
    let directory = std::mem::take(&mut contents.directory);
    let file = Arc::new(Hdf4File { source: Arc::clone(source), directory, options });
    let budget = Budget::new(opened.size(), job.limits);
    let tree::Tree { mut listing, scales, unlimited } =
        tree::grow(&contents, &file, &budget, job.limits)?;

    let attributes =
        listing.dataset.groups.first().map(|root| root.attributes.clone()).unwrap_or_default();
    let structures = Structure::parse_all(&eos::metadata(&attributes, "StructMetadata"));
    dimensions::arrange(&mut listing, &structures, scales, &unlimited);
    let product = eos::Product::of(&attributes, &structures);
    for structure in &structures {
        let path = join("/", &values::name(structure.name.as_bytes()));
        if let Some(group) = listing.dataset.groups.iter_mut().find(|group| group.path == path) {
            let problem = structure.locate(group, &budget).err();
            listing.warnings.extend(problem.map(|cause| (path, cause)));
        }
    }
    for group in &mut listing.dataset.groups {
        for array in &mut group.arrays {
            let doubt = product.restate_packing(array);
            listing
                .warnings
                .extend(doubt.map(|doubt| (join(&group.path, &array.name), doubt.into())));
        }
    }
    budget.charge(0).map(|()| listing)
}
