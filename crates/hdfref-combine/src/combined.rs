//! The outcome of a combination.

use hdfref_model::DataTree;

use crate::run::Run;

/// All the inputs as one dataset, and where each of them went.
#[derive(Clone, Debug)]
pub struct Combined {
    /// The dataset. Its inputs lack the files that overlaps left without any chunk.
    pub dataset: DataTree,
    /// What was joined and in what order, for people to read.
    pub plan: String,
    /// The same as data.
    pub dimensions: Vec<JoinedDimension>,
}

/// A dimension along which inputs were joined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinedDimension {
    /// The path of the highest group that defines it, such as `/`.
    pub group: String,
    /// Its name.
    pub name: String,
    /// Whether its steps are sorted by their labels. If not, whole inputs lie end to end.
    pub is_sorted_by_labels: bool,
    /// Whether a combination made it, as it does `file` for values that are kept for each file.
    pub is_new: bool,
    /// For each input in the order given, the steps that it occupies, rising.
    ///
    /// Inputs that overlap each have those that they share. One that is left out has none.
    pub runs: Vec<Vec<Run>>,
}
