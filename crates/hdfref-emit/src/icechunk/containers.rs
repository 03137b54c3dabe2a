//! The folders and buckets that a repository's settings let chunks lie in.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hdfref_core::{Error, Limits, Result};
use hdfref_io::{Reach, location};
use serde_json::{Value, json};

use super::format::flex;
use super::format::repo::Repo;
use super::locations::{self, unescaped};

const CONTAINERS: &str = "virtual_chunk_containers";
/// The operations that `repo` lists, unless the settings say otherwise.
const USUAL_OPERATIONS: usize = 1000;

/// A repository's settings.
pub(super) struct Settings(Value);

/// A file that chunks lie in.
pub(super) struct Named {
    /// Icechunk looks for its container by its URL, unescaped.
    url: String,
    location: String,
}

impl Named {
    pub(super) fn new(location: String) -> Result<Self> {
        Ok(Self { url: unescaped(&locations::url(&location)?), location })
    }

    /// The widest folder that may be its container: its host, its bucket, or one below the root.
    fn widest(&self) -> Result<&str> {
        let slashes = if self.url.starts_with("file:") { 3 } else { 2 };
        let end = self.url.match_indices('/').nth(slashes).map(|(at, _)| at);
        end.and_then(|end| self.url.get(..=end)).ok_or_else(|| {
            let error = Error::invalid("Icechunk reads no file that lies right in the root folder");
            error.in_file(&self.location).with_remedy("move it into a folder")
        })
    }
}

impl Settings {
    pub(super) fn of(repo: &Repo, limits: &Limits) -> Result<Self> {
        let stored = repo.config.as_ref().map(|config| flex::decode(config, limits)).transpose()?;
        Ok(Self(stored.filter(Value::is_object).unwrap_or_else(|| json!({}))))
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        flex::encode(&self.0)
    }

    pub(super) fn most_operations(&self) -> usize {
        let given = self.0.get("num_updates_per_repo_info_file").and_then(Value::as_u64);
        given.and_then(|most| most.try_into().ok()).unwrap_or(USUAL_OPERATIONS)
    }

    /// The prefix of each container, and its name if it has one.
    fn containers(&self) -> impl Iterator<Item = (String, Option<&str>)> {
        let all = self.0.get(CONTAINERS).and_then(Value::as_object).into_iter().flatten();
        all.filter_map(|(_, container)| {
            let prefix = container.get("url_prefix")?.as_str()?;
            let slash = if prefix.ends_with('/') { "" } else { "/" };
            Some((format!("{prefix}{slash}"), container.get("name").and_then(Value::as_str)))
        })
    }

    /// The prefix that each `vcc://NAME/` stands for.
    pub(super) fn prefixes_by_name(&self) -> HashMap<String, String> {
        self.containers().filter_map(|(prefix, name)| Some((name?.into(), prefix))).collect()
    }

    /// The containers that serve `files`, and those of the files that none does.
    pub(super) fn serving<'f>(&self, files: &'f [Named]) -> (BTreeSet<String>, Vec<&'f Named>) {
        let all = BTreeSet::from_iter(self.containers().map(|(prefix, _)| prefix));
        let (mut used, mut unserved) = (BTreeSet::new(), Vec::new());
        for file in files {
            let mut folders =
                file.url.rmatch_indices('/').filter_map(|(at, _)| file.url.get(..=at));
            match folders.find_map(|folder| all.get(folder)) {
                Some(prefix) => drop(used.insert(prefix)),
                None => unserved.push(file),
            }
        }
        (used.into_iter().cloned().collect(), unserved)
    }

    /// Adds the containers that `files` lack: on each host, the narrowest folder that has them all.
    /// Gives whether there was one to add.
    pub(super) fn register(
        &mut self,
        files: &[Named],
        reach: &dyn Fn(&str) -> Reach,
    ) -> Result<bool> {
        let mut folders = BTreeMap::new();
        for file in self.serving(files).1 {
            folders.entry(file.widest()?).or_insert((file.url.as_str(), file));
        }
        for file in files {
            if let Some((folder, _)) = file.widest().ok().and_then(|it| folders.get_mut(it)) {
                *folder = common_folder(folder, &file.url);
            }
        }
        let mut all =
            self.0.get(CONTAINERS).and_then(Value::as_object).cloned().unwrap_or_default();
        for (prefix, file) in folders.values() {
            let store = store(prefix, &file.location, reach)?;
            all.insert(
                (*prefix).into(),
                json!({"name": null, "url_prefix": prefix, "store": store}),
            );
        }
        if let Some(settings) = self.0.as_object_mut() {
            settings.insert(CONTAINERS.into(), all.into());
        }
        Ok(!folders.is_empty())
    }
}

fn common_folder<'a>(one: &'a str, other: &str) -> &'a str {
    let mut folders = one.rmatch_indices('/').filter_map(|(at, _)| one.get(..=at));
    folders.find(|folder| other.starts_with(folder)).unwrap_or_default()
}

/// How Icechunk reaches the container at `prefix`, which holds the file at `location`.
fn store(prefix: &str, location: &str, reach: &dyn Fn(&str) -> Reach) -> Result<Value> {
    let reach = reach(location);
    let endpoint = reach.endpoint.as_deref().map(location::recordable);
    Ok(match location::scheme(prefix) {
        Some("file") => json!({"local_file_system": prefix.trim_start_matches("file://")}),
        Some("s3") => json!({"s3": {
            "region": reach.region,
            "allow_http": endpoint.as_ref().is_some_and(|url| url.starts_with("http:")),
            "force_path_style": endpoint.is_some(),
            "endpoint_url": endpoint,
            "anonymous": reach.is_anonymous,
            "requester_pays": reach.requester_pays,
        }}),
        Some("gs") => json!({"gcs": {}}),
        Some("az") => {
            let host = location.split('/').nth(2).and_then(|authority| authority.split_once('@'));
            let named = host.and_then(|(_, host)| host.split('.').next());
            let account = named.or(reach.account.as_deref()).ok_or_else(|| {
                Error::invalid("Icechunk has to be told the Azure account")
                    .in_file(location)
                    .with_remedy("write it as abfs://CONTAINER@ACCOUNT.dfs.core.windows.net/KEY")
            })?;
            json!({"azure": {"account": account}})
        }
        _ => json!({"http": {}}),
    })
}
