//! Object stores of the user's own, by the URLs that they serve.

use std::sync::Arc;

use object_store::ObjectStore;

/// Stores that serve URLs in place of hdfref's own clients.
#[derive(Clone, Debug, Default)]
pub struct Stores(Vec<(String, Arc<dyn ObjectStore>)>);

impl Stores {
    /// Serves all URLs below `root` from `store`, whose paths are what follows `root`.
    pub fn insert(&mut self, root: &str, store: Arc<dyn ObjectStore>) {
        let slash = if root.ends_with('/') { "" } else { "/" };
        self.0.push((format!("{root}{slash}"), store));
    }

    /// The store with the longest root that holds `url`, and that root.
    pub(crate) fn serving(&self, url: &str) -> Option<(&str, &Arc<dyn ObjectStore>)> {
        let holds = |root: &str| url.starts_with(root) || root.strip_suffix('/') == Some(url);
        let (root, store) = self.0.iter().filter(|it| holds(&it.0)).max_by_key(|it| it.0.len())?;
        Some((root, store))
    }
}
