//! The files that a DMR++ points into. It is a stranger's word, like a reference set's.

use std::collections::HashMap;
use std::sync::Arc;

use hdfref_core::{Error, Result, Setting, message};
use hdfref_io::{Job, location};
use hdfref_model::{Place, Source};

use crate::named::OpenOptions;

pub(super) struct Places<'a> {
    job: Job<'a>,
    sidecar: &'a str,
    options: OpenOptions,
    granule: Place,
    /// The others, by `href`.
    known: HashMap<String, Place>,
}

impl<'a> Places<'a> {
    /// The granule is where its `href` says if that is a URL, and else beside the `sidecar`.
    pub(super) fn new(
        job: Job<'a>,
        sidecar: &'a str,
        href: Option<&str>,
        options: OpenOptions,
    ) -> Result<Self> {
        let places =
            Self { job, sidecar, options, granule: place(String::new()), known: HashMap::new() };
        let (path, query) = sidecar
            .split_once('?')
            .filter(|_| location::is_remote(sidecar))
            .unwrap_or((sidecar, ""));
        let beside = path
            .strip_suffix(".dmrpp")
            .map(|it| if query.is_empty() { it.into() } else { format!("{it}?{query}") });
        let granule = match (href, beside) {
            (Some(url), _) if location::scheme(url).is_some() => places.locate(url)?,
            (_, Some(beside)) => beside,
            (href, None) => places
                .locate(href.ok_or_else(|| Error::corrupt("it does not name its granule"))?)?,
        };
        Ok(Self { granule: place(granule), ..places })
    }

    /// The place of a chunk that has this `href`, or none.
    pub(super) fn of(&mut self, href: Option<&str>) -> Result<&Place> {
        let Some(href) = href.filter(|it| !it.is_empty()) else { return Ok(&self.granule) };
        if !self.known.contains_key(href) {
            self.known.insert(href.into(), place(self.locate(href)?));
        }
        self.known.get(href).ok_or_else(|| Error::corrupt("a chunk lies nowhere"))
    }

    fn locate(&self, href: &str) -> Result<String> {
        if location::scheme(href).is_none() {
            return self.options.resolve(self.sidecar, location::file_name(href));
        }
        if location::is_remote(self.sidecar)
            && !location::is_remote(href)
            && !self.options.allow_outside
        {
            let remedy = message!["if you trust it, pass ", Setting::on("allow_outside")];
            return Err(
                Error::invalid("it is not local, but names a local file").with_remedy(remedy)
            );
        }
        self.job.store.locate_named(self.sidecar, href)
    }
}

fn place(location: String) -> Place {
    Place::File(Arc::new(Source { location, ..Source::default() }))
}
