//! Text for users that names options without choosing their spelling.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::setting::{Setting, Spelling};

/// Text with options in it. It has no `Display`: whoever shows it says in which [`Spelling`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Message(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Part {
    Text(String),
    Setting(Setting),
}

/// Texts, [`Setting`]s and other messages, one after another, as a [`Message`].
#[macro_export]
macro_rules! message {
    ($($part:expr),+ $(,)?) => {
        $crate::Message::default()$(.and($part))+
    };
}

impl Message {
    /// The text, with its options as users of `spelling` type them.
    pub fn spelled(&self, spelling: Spelling) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Text(words) => text.push_str(words),
                Part::Setting(setting) => text.push_str(&setting.spelled(spelling)),
            }
        }
        text
    }

    /// The options that it names.
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.0.iter().filter_map(|part| if let Part::Setting(it) = part { Some(it) } else { None })
    }

    /// Adds `more` at the end.
    pub fn push(&mut self, more: impl Into<Self>) {
        self.append(more.into());
    }

    /// The same message, followed by `more`.
    #[must_use]
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.push(more);
        self
    }

    /// Neighbouring texts become one, so that messages which read the same are equal.
    fn append(&mut self, more: Self) {
        for part in more.0 {
            match (self.0.last_mut(), part) {
                (Some(Part::Text(text)), Part::Text(more)) => text.push_str(&more),
                (_, part) => self.0.push(part),
            }
        }
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(alloc::vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        String::from(text).into()
    }
}

impl From<&String> for Message {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&Message> for Message {
    fn from(message: &Self) -> Self {
        message.clone()
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        Self(alloc::vec![Part::Setting(setting)])
    }
}

/// `bytes` for people to read, such as `1.5 GiB`.
pub fn format_size(bytes: u64) -> String {
    let units = [("TiB", 1u64 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    match units.into_iter().find(|(_, size)| bytes >= *size) {
        Some((unit, size)) => format!("{:.1} {unit}", bytes as f64 / size as f64),
        None => format!("{bytes} bytes"),
    }
}
