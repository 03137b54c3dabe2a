//! Which secrets go where. A secret belongs to the origin that the user gave it for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use hdfref_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{BucketOptions, location, query};

/// The secrets that one [`Sources`](crate::Sources) has been given, each tied to its origin.
///
/// An origin is `https://host:port` or `s3://bucket`. One gets an entry when the user names it,
/// and never because a set, a link or a sidecar does. To join sets that were opened apart, give
/// the new `Sources` each one's [`keyring`](crate::Sources::keyring) and none of their headers,
/// tokens or keys. It serializes so that it can reach running workers: never store it.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keyring {
    grants: BTreeMap<String, Grant>,
    /// Buckets that a set from the web names, which are read anonymously unless they have a grant.
    distrusted: BTreeSet<String>,
    /// URLs as they were given, secrets and all, by their recordable form.
    signed: BTreeMap<String, String>,
}

/// What one origin is sent, beside the secrets of the environment.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) bucket: BucketOptions,
}

impl Keyring {
    /// The origins that its owner has named.
    pub fn origins(&self) -> impl Iterator<Item = &str> {
        self.grants.keys().map(String::as_str)
    }

    /// What may be stored of it: the origins and how their buckets are reached, with no secret.
    #[must_use]
    pub fn without_secrets(mut self) -> Self {
        for Grant { headers, bucket } in self.grants.values_mut() {
            (*headers, bucket.keys, bucket.variables) = Default::default();
            bucket.endpoint = bucket.endpoint.as_deref().map(location::recordable);
        }
        Self { signed: BTreeMap::new(), ..self }
    }

    /// An origin keeps the first grant that holds anything.
    pub(crate) fn grant(&mut self, origin: String, grant: Grant) {
        let held = self.grants.entry(origin).or_default();
        if *held == Grant::default() {
            *held = grant;
        }
    }

    pub(crate) fn distrust(&mut self, origin: String) {
        self.distrusted.insert(origin);
    }

    #[cfg(feature = "remote")]
    pub(crate) fn distrusts(&self, origin: &str) -> bool {
        self.distrusted.contains(origin)
    }

    #[cfg(feature = "remote")]
    pub(crate) fn granted(&self, origin: &str) -> Option<&Grant> {
        self.grants.get(origin)
    }

    /// Notes that `location` is fetched as `url`.
    pub(crate) fn sign(&mut self, location: &str, url: &str) -> Result<()> {
        let rival = self.signed.get(location).and_then(|held| query::telling_apart(held, url));
        if let Some(name) = rival {
            let cause = format!(
                "two inputs differ only in the parameter \"{}\", which looks like a secret and so \
                 cannot be recorded",
                name.escape_debug()
            );
            let remedy =
                format!("if it only says which file is meant, spell it {}", query::escaped(name));
            return Err(Error::invalid(cause).in_file(location).with_remedy(remedy));
        }
        self.signed.insert(location.into(), url.into());
        Ok(())
    }

    /// The URL to fetch `location` by. What signs a folder signs all that lies in it.
    #[cfg(feature = "remote")]
    pub(crate) fn signed_url(&self, location: &str) -> String {
        let from_folder = |(at, _): (usize, &str)| {
            let (folder, member) = location.split_at_checked(at)?;
            let url = self.signed.get(folder).or_else(|| self.signed.get(&format!("{folder}/")))?;
            let (path, signature) = url.split_once('?').unwrap_or((url, ""));
            let mark = if signature.is_empty() { "" } else { "?" };
            let is_plain = !member.contains(['?', '\\']) && !location::climbs(member);
            is_plain.then(|| [path.trim_end_matches('/'), member, mark, signature].concat())
        };
        let own = self.signed.get(location).cloned();
        own.or_else(|| location.rmatch_indices('/').find_map(from_folder))
            .unwrap_or_else(|| location.into())
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        for (origin, grant) in &other.grants {
            self.grant(origin.clone(), grant.clone());
        }
        self.distrusted.extend(other.distrusted.iter().cloned());
        other.signed.iter().try_for_each(|(location, url)| self.sign(location, url))
    }
}

/// It shows the origins alone.
impl fmt::Debug for Keyring {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_set().entries(self.grants.keys()).finish()
    }
}

/// The origin that an entry of [`trust`](crate::RemoteOptions::trust) names. A bare host means HTTPS.
pub(crate) fn trusted_origin(entry: &str) -> String {
    location::origin(entry)
        .or_else(|| location::origin(&format!("https://{entry}")))
        .unwrap_or_default()
}
