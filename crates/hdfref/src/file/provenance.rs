//! What a reference set is made of.

use hdfref_combine::Extent;
use hdfref_core::Result;
use hdfref_io::Job;
use hdfref_model::DataTree;
use serde::Serialize;

use super::group::File;
use super::node::Node;
use crate::recipe::Recipe;

/// What a reference set is made of, and how.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// How it was made, if it remembers that.
    pub recipe: Option<Recipe>,
    /// The locations of its data files.
    pub sources: Vec<String>,
    /// The dimensions along which its recipe joined those.
    pub axes: Vec<JoinedAxis>,
}

/// A dimension along which files were joined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct JoinedAxis {
    /// Its name, after the path of its group.
    pub path: String,
    /// Its length.
    pub steps: u64,
    /// Its first and last label, if it has a coordinate. Times are dates.
    pub ends: Option<[String; 2]>,
    /// The labels on either side of each gap, if its other steps are even.
    pub gaps: Vec<[String; 2]>,
}

impl File<'_> {
    /// What it is made of, if it is a reference set.
    ///
    /// # Errors
    /// If the coordinate of a joined dimension cannot be read.
    pub fn provenance(&self) -> Result<Option<Provenance>> {
        let Node::SetGroup(root) = &self.root().node else { return Ok(None) };
        let (tree, environment) = (&root.tree, &self.root().client.environment);
        let axes = environment.run(async |job| {
            let mut axes = Vec::new();
            for (group, name) in tree.recipe.iter().flat_map(|recipe| &recipe.joined) {
                axes.extend(
                    axis((tree.checking)(environment, job), &tree.dataset, group, name).await?,
                );
            }
            Ok(axes)
        })?;
        let sources = tree.dataset.inputs.iter().map(|input| input.location.clone()).collect();
        Ok(Some(Provenance { recipe: tree.recipe.clone(), sources, axes }))
    }
}

async fn axis(
    job: Job<'_>,
    dataset: &DataTree,
    group: &str,
    name: &str,
) -> Result<Option<JoinedAxis>> {
    let dimension = |group: &hdfref_model::Group| {
        Some(group.dimensions.iter().find(|it| it.name == name)?.length)
    };
    let Some((group, steps)) = dataset.group(group).and_then(|it| Some((it, dimension(it)?)))
    else {
        return Ok(None);
    };
    let Extent { ends, gaps } = match group.array(name).filter(|array| array.is_coordinate()) {
        Some(coordinate) => Extent::of(job, coordinate).await?,
        None => Extent::default(),
    };
    Ok(Some(JoinedAxis { path: group.path_of(name), steps, ends, gaps }))
}
