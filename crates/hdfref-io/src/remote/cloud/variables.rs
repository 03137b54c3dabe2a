//! The environment as one bucket sees it.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::RemoteOptions;

const FAMILIES: [&str; 3] = ["AWS_", "AZURE_", "GOOGLE_"];
/// A variable whose name holds one of these says who is asking.
const IDENTIFYING: [&str; 9] = [
    "ACCESS_KEY",
    "ACCOUNT_KEY",
    "CLIENT_",
    "CONNECTION_STRING",
    "CREDENTIALS",
    "PROFILE",
    "SERVICE_ACCOUNT",
    "STORAGE_KEY",
    "TOKEN",
];

pub(super) struct Variables {
    /// Those given for this bucket.
    own: BTreeMap<String, String>,
    ambient: BTreeMap<String, String>,
}

impl Variables {
    /// If `own` says who is asking, the environment has no say in that, so two identities never mix.
    pub(super) fn new(options: &RemoteOptions, own: &[(String, String)]) -> Self {
        let own: BTreeMap<_, _> =
            own.iter().map(|(name, value)| (name.to_ascii_uppercase(), value.clone())).collect();
        let family = |name: &str| {
            let identifies = IDENTIFYING.iter().any(|word| name.contains(word))
                && !name.ends_with("_FILE")
                || name.ends_with("TOKEN_FILE");
            FAMILIES.into_iter().find(|family| identifies && name.starts_with(family))
        };
        let replaced = Vec::from_iter(own.keys().filter_map(|name| family(name)));
        let mut ambient = options.variables();
        ambient.retain(|name, _| family(name).is_none_or(|family| !replaced.contains(&family)));
        Self { own, ambient }
    }

    /// The first of these that is set, a bucket's own before any other.
    pub(super) fn get(&self, names: &[&str]) -> Option<String> {
        let first =
            |set: &BTreeMap<String, String>| names.iter().find_map(|name| set.get(*name)).cloned();
        first(&self.own).or_else(|| first(&self.ambient))
    }

    pub(super) fn is_on(&self, names: &[&str]) -> bool {
        self.get(names).is_some_and(|value| !["false", "0"].contains(&&*value.to_ascii_lowercase()))
    }

    /// All of them, with a bucket's own last.
    pub(super) fn all(&self) -> impl Iterator<Item = (&String, &String)> {
        self.ambient.iter().chain(&self.own)
    }

    /// Those of `family` that are settings of object_store's.
    pub(super) fn settings<K: FromStr>(&self, family: &str) -> impl Iterator<Item = (K, &String)> {
        let of_family = self.all().filter(move |(name, _)| name.starts_with(family));
        of_family.filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, value)))
    }
}
