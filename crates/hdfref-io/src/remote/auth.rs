//! What plain HTTP requests say about who is asking: tokens, logins and cookies.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, OnceLock};

use base64::Engine;

use super::agents::Headers;
use super::failure::Response;
use super::url::Url;
use crate::{RemoteOptions, lock};

#[derive(Default)]
pub(super) struct Logins {
    netrc: OnceLock<Vec<Machine>>,
    /// By origin, then name. Single sign-on sets them on its way back to the data.
    cookies: Mutex<HashMap<String, BTreeMap<String, String>>>,
}

/// An entry of `.netrc`. The default one has no name.
#[derive(Debug, Default, PartialEq, Eq)]
struct Machine {
    name: Option<String>,
    login: String,
    password: String,
}

impl Logins {
    /// The headers for `url`, which is `source` itself or was reached from it by redirects.
    pub(super) fn headers(&self, options: &RemoteOptions, source: &Url, url: &Url) -> Headers {
        let at_source = url.origin() == source.origin();
        let mut headers = if at_source { options.headers.clone() } else { Vec::new() };
        if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization")) {
            let given = || source.login.as_deref().map(basic).or_else(|| bearer(options, url));
            let value =
                at_source.then(given).flatten().or_else(|| self.netrc(options, url, at_source));
            headers.extend(value.map(|value| ("authorization".into(), value)));
        }
        if let Some(jar) = lock(&self.cookies).get(&url.origin()) {
            let pairs: Vec<_> = jar.iter().map(|(name, value)| format!("{name}={value}")).collect();
            headers.push(("cookie".into(), pairs.join("; ")));
        }
        headers
    }

    pub(super) fn take_cookies(&self, url: &Url, response: &Response) {
        for cookie in response.headers().get_all("set-cookie") {
            let pair =
                cookie.to_str().ok().and_then(|text| text.split(';').next()?.split_once('='));
            if let Some((name, value)) = pair {
                let mut jars = lock(&self.cookies);
                jars.entry(url.origin())
                    .or_default()
                    .insert(name.trim().into(), value.trim().into());
            }
        }
    }

    fn netrc(&self, options: &RemoteOptions, url: &Url, or_default: bool) -> Option<String> {
        let machines = self.netrc.get_or_init(|| {
            let text =
                [".netrc", "_netrc"].iter().find_map(|name| options.settings_file("NETRC", name));
            parse_netrc(&text.unwrap_or_default())
        });
        let machine = machines.iter().find(|machine| match &machine.name {
            Some(name) => name.eq_ignore_ascii_case(url.host()) || *name == url.authority,
            None => or_default,
        })?;
        Some(basic(&format!("{}:{}", machine.login, machine.password)))
    }
}

fn bearer(options: &RemoteOptions, url: &Url) -> Option<String> {
    let token = options.bearer_token.clone().or_else(|| options.variable(&["HDFREF_BEARER_TOKEN"]));
    let nasa = url.secure && url.is_within("nasa.gov");
    let token = token.or_else(|| options.variable(&["EARTHDATA_TOKEN"]).filter(|_| nasa))?;
    Some(format!("Bearer {}", token.trim()))
}

pub(super) fn basic(login: &str) -> String {
    let colon = if login.contains(':') { "" } else { ":" };
    format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{login}{colon}")))
}

fn parse_netrc(text: &str) -> Vec<Machine> {
    let mut machines: Vec<Machine> = Vec::new();
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(words);
    while let Some(word) = words.next() {
        match (&*word, machines.last_mut()) {
            ("machine", _) => {
                let name = Some(words.next().unwrap_or_default());
                machines.push(Machine { name, ..Machine::default() });
            }
            ("default", _) => machines.push(Machine::default()),
            ("login", Some(machine)) => machine.login = words.next().unwrap_or_default(),
            ("password", Some(machine)) => machine.password = words.next().unwrap_or_default(),
            _ => {}
        }
    }
    machines
}

/// The words of a line. One that starts with a quote may hold spaces and backslash escapes.
fn words(line: &str) -> impl Iterator<Item = String> {
    let mut rest = line.chars();
    std::iter::from_fn(move || {
        let first = rest.find(|next| !next.is_whitespace())?;
        if first != '"' {
            return Some(
                [first]
                    .into_iter()
                    .chain(rest.by_ref().take_while(|next| !next.is_whitespace()))
                    .collect(),
            );
        }
        let unescaped = || match rest.next()? {
            '"' => None,
            '\\' => rest.next(),
            plain => Some(plain),
        };
        Some(std::iter::from_fn(unescaped).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn netrc_is_read_as_people_write_it() {
        let text = "# machine no\r\nmachine a\r\n\tlogin me\r\n\tpassword \"p \\\"w\"\r\ndefault login x password #y";
        let machine = |name: Option<&str>, login: &str, password: &str| Machine {
            name: name.map(Into::into),
            login: login.into(),
            password: password.into(),
        };
        assert_eq!(
            parse_netrc(text),
            [machine(Some("a"), "me", "p \"w"), machine(None, "x", "#y")]
        );
    }
}
