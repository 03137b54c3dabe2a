//! A reference set.

use std::borrow::Cow;
use std::sync::Arc;

use hdfref_combine::Combined;
use hdfref_core::{Message, Result};
use hdfref_emit::Version;
use hdfref_io::Job;
use hdfref_model::DataTree;

use super::basis::Basis;
use super::fates::InputReport;
use crate::client::Client;
use crate::environment::Environment;
use crate::recipe::{Memory, Recipe};

/// Where every chunk of a dataset lies, in one file or many. Clones share it.
///
/// It holds no file open. Writing it reads whatever has to be copied.
#[derive(Clone, Debug)]
pub struct ReferenceSet<'a> {
    pub(super) environment: Arc<Environment<'a>>,
    pub(super) dataset: Arc<DataTree>,
    /// The Zarr version of the saved set that it comes from.
    pub(super) version: Option<Version>,
    pub(super) name: String,
    pub(super) plan: String,
    pub(super) basis: Basis,
    pub(super) memory: Option<Arc<Memory>>,
    pub(super) report: Arc<InputReport>,
}

impl<'a> ReferenceSet<'a> {
    pub(super) fn new(environment: &Arc<Environment<'a>>, name: String, dataset: DataTree) -> Self {
        let (environment, dataset) = (Arc::clone(environment), Arc::new(dataset));
        Self {
            environment,
            dataset,
            version: None,
            name,
            plan: String::new(),
            basis: Basis::default(),
            memory: None,
            report: Arc::default(),
        }
    }

    /// What it reads its files through.
    pub fn client(&self) -> Client<'a> {
        Client { environment: Arc::clone(&self.environment) }
    }

    /// The same set, whose files are read through `client`.
    pub fn through<'c>(&self, client: &Client<'c>) -> ReferenceSet<'c> {
        let Self { dataset, version, name, plan, basis, memory, report, .. } = self.clone();
        ReferenceSet {
            environment: Arc::clone(&client.environment),
            dataset,
            version,
            name,
            plan,
            basis,
            memory,
            report,
        }
    }

    /// The location of the file or the saved set that it comes from, or of the first of them.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file and the path of each object that indexing had to leave out, and why.
    pub fn skipped(&self) -> impl ExactSizeIterator<Item = (&str, &str, &Message)> {
        self.dataset.skipped.iter().map(|it| (it.file.as_str(), it.path.as_str(), &it.reason))
    }

    /// The locations of the data files that it was made from.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &str> {
        self.dataset.inputs.iter().map(|input| input.location.as_str())
    }

    /// The path and the shape of each array.
    pub fn arrays(&self) -> impl Iterator<Item = (String, &[u64])> {
        self.dataset
            .arrays()
            .map(|(group, array)| (group.path_of(&array.name), array.shape.as_slice()))
    }

    /// What was joined and in what order, for people to read. Empty unless it was just combined.
    pub fn plan(&self) -> &str {
        &self.plan
    }

    /// Whether it holds nothing, and was made of nothing.
    pub(super) fn is_blank(&self) -> bool {
        let DataTree { inputs, skipped, .. } = &*self.dataset;
        self.dataset.arrays().next().is_none() && inputs.is_empty() && skipped.is_empty()
    }

    /// Its dataset, with the true outline of every page.
    pub(super) async fn settled(&self, job: Job<'_>) -> Result<Cow<'_, DataTree>> {
        let mut dataset = Cow::Borrowed(&*self.dataset);
        if !dataset.pieces().all(|piece| piece.chunks.is_settled()) {
            dataset.to_mut().settle(job).await?;
        }
        Ok(dataset)
    }

    /// How it was made, if it was combined from locations and remembers that.
    pub fn recipe(&self) -> Option<&Recipe> {
        self.memory.as_ref().map(|memory| &memory.recipe)
    }

    /// What became of each input. Empty unless it was just combined.
    pub fn report(&self) -> &InputReport {
        &self.report
    }

    pub(super) fn of_join(
        environment: &Arc<Environment<'a>>,
        name: String,
        combined: Combined,
        report: InputReport,
    ) -> Self {
        Self {
            plan: combined.plan,
            report: report.into(),
            ..Self::new(environment, name, combined.dataset)
        }
    }

    pub(super) fn without_ledger(self) -> Self {
        Self { memory: self.recipe().map(|it| Memory::new(it.clone(), None).into()), ..self }
    }
}
