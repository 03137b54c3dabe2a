//! The head of a folder in a bucket while its parts are being put in their places.

use serde::{Deserialize, Serialize};

/// A folder that is published, but whose new head and parts still lie in a hidden folder within it.
///
/// No bucket swaps many objects at once. So this stands in for the head meanwhile, as the one member
/// [`Pending::KEY`] of a JSON object: readers that know it follow it, and others fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pending {
    pub(super) staging: String,
    /// Sorted, as the next is.
    pub(super) parts: Vec<String>,
    /// Parts of the earlier folder that have to go.
    pub(super) obsolete: Vec<String>,
}

impl Pending {
    /// Its name in the object that stands in for the head.
    pub const KEY: &str = "hdfref_pending";

    /// Where the new head called `name` lies within the folder.
    pub fn staged(&self, name: &str) -> String {
        format!("{}/{name}", self.staging)
    }

    /// Where the part `name` lies within the folder. Nothing is there if the new folder lacks it.
    pub fn part(&self, name: &str) -> String {
        let is_among =
            |names: &[String]| names.binary_search_by(|it| it.as_str().cmp(name)).is_ok();
        if is_among(&self.parts) || is_among(&self.obsolete) {
            self.staged(name)
        } else {
            name.into()
        }
    }
}
