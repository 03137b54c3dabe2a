//! The profiles of `~/.aws`, read as the AWS CLI reads them.

use std::collections::HashMap;

use hdfref_core::{Error, Result};

use super::setup::Setup;

/// Settings by name. One that is indented below another is called `outer.inner`.
type Section = HashMap<String, String>;

pub(super) struct Profile {
    pub(super) name: String,
    settings: Section,
    /// The `services` section that it names.
    services: Section,
}

impl Profile {
    pub(super) fn read(setup: &Setup<'_>) -> Result<Self> {
        let named = setup.options.profile.clone();
        let named = named.or_else(|| setup.variables.get(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]));
        let name = named.unwrap_or_else(|| "default".into());
        let file = |variable, usual| {
            let options = &setup.transport.options;
            let text = match setup.variables.get(&[variable]) {
                Some(path) => options.text_at(&path),
                None => options.settings_file(variable, usual),
            };
            sections(&text.unwrap_or_default())
        };
        let mut config = file("AWS_CONFIG_FILE", ".aws/config");
        let mut credentials = file("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials");
        let found = [
            config.remove(&name),
            config.remove(&format!("profile {name}")),
            credentials.remove(&name),
        ];
        if name != "default" && found.iter().all(Option::is_none) {
            return Err(Error::invalid(format!(
                "there is no AWS profile \"{}\"",
                name.escape_debug()
            ))
            .with_remedy("check ~/.aws/config and AWS_PROFILE"));
        }
        let settings: Section = found.into_iter().flatten().flatten().collect();
        let services =
            settings.get("services").and_then(|it| config.remove(&format!("services {it}")));
        Ok(Self { name, settings, services: services.unwrap_or_default() })
    }

    pub(super) fn get(&self, key: &str) -> Option<String> {
        self.settings.get(key).cloned()
    }

    /// The endpoint of `service`, such as `s3`.
    pub(super) fn endpoint(&self, service: &str) -> Option<String> {
        let key = format!("{service}.endpoint_url");
        self.services
            .get(&key)
            .cloned()
            .or_else(|| self.get("endpoint_url"))
            .or_else(|| self.get(&key))
    }
}

fn sections(text: &str) -> HashMap<String, Section> {
    let (mut sections, mut heading) = (HashMap::<String, Section>::new(), String::new());
    // The last setting with no value of its own, and its indentation.
    let mut outer: Option<(String, usize)> = None;
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let indent = line.len().saturating_sub(line.trim_start().len());
        if let Some((words, _)) =
            line.trim().strip_prefix('[').and_then(|rest| rest.split_once(']'))
        {
            heading = Vec::from_iter(words.split_whitespace()).join(" ").replace(['"', '\''], "");
            sections.entry(heading.clone()).or_default();
            outer = None;
        } else if let Some((key, value)) = line.split_once('=') {
            outer.take_if(|(_, outer_indent)| indent <= *outer_indent);
            let key = key.trim().to_ascii_lowercase();
            let key = outer.as_ref().map_or(key.clone(), |(outer, _)| format!("{outer}.{key}"));
            match value.trim() {
                "" if outer.is_none() => outer = Some((key, indent)),
                "" => {}
                value => {
                    drop(sections.entry(heading.clone()).or_default().insert(key, value.into()))
                }
            }
        }
    }
    sections
}
