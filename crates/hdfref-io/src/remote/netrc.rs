//! The logins of `~/.netrc`.

use reqwest::Url;

use crate::RemoteOptions;

pub(super) struct Netrc(Vec<Machine>);

impl Netrc {
    pub(super) fn read(options: &RemoteOptions) -> Self {
        let text =
            [".netrc", "_netrc"].iter().find_map(|name| options.settings_file("NETRC", name));
        Self(parse(&text.unwrap_or_default()))
    }

    /// `login:password` for the host of `url`.
    pub(super) fn login(&self, url: &Url, or_default: bool) -> Option<String> {
        let machine = self.0.iter().find(|machine| match &machine.name {
            Some(name) => [url.host_str(), Some(url.authority())]
                .iter()
                .any(|host| host.is_some_and(|host| name.eq_ignore_ascii_case(host))),
            None => or_default,
        })?;
        Some(format!("{}:{}", machine.login, machine.password))
    }
}

/// An entry of `.netrc`. The default one has no name.
#[derive(Debug, Default, PartialEq, Eq)]
struct Machine {
    name: Option<String>,
    login: String,
    password: String,
}

fn parse(text: &str) -> Vec<Machine> {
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
        assert_eq!(parse(text), [machine(Some("a"), "me", "p \"w"), machine(None, "x", "#y")]);
    }
}
