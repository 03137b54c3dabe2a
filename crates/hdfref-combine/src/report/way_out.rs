//! How a conflict is resolved, in words that fit any number of variables.

use hdfref_core::{Message, Setting};

use crate::words::MOST_NAMES;

/// Repeats of an option that is only a second choice.
const FEW: usize = 3;

/// The option of this name, given for each subject of the conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Each(pub(crate) &'static str);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phrase {
    Words(Message),
    Each(Each),
}

/// A [`Message`] that may hold [`Each`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WayOut(Vec<Phrase>);

/// Texts, settings, [`Each`]es and other ways out, one after another.
macro_rules! way_out {
    ($($part:expr),+ $(,)?) => {
        $crate::report::WayOut::default()$(.and($part))+
    };
}
pub(crate) use way_out;

impl WayOut {
    pub(crate) fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// Spells out the first [`Each`] for all `subjects`, and later ones too if those are few.
    pub(super) fn message(&self, subjects: &[&str]) -> Message {
        let (mut text, mut most) = (Message::default(), MOST_NAMES);
        for phrase in &self.0 {
            match phrase {
                Phrase::Words(words) => text.push(words),
                Phrase::Each(Each(name)) if subjects.len() <= std::mem::replace(&mut most, FEW) => {
                    text.push(Setting::each(name, subjects));
                }
                Phrase::Each(Each(name)) => {
                    text.push(Setting::named(name));
                    text.push(" with each name or a wildcard");
                }
            }
        }
        text
    }
}

impl From<Each> for WayOut {
    fn from(each: Each) -> Self {
        Self(vec![Phrase::Each(each)])
    }
}

impl<T: Into<Message>> From<T> for WayOut {
    fn from(words: T) -> Self {
        Self(vec![Phrase::Words(words.into())])
    }
}

pub(crate) fn drop_it() -> WayOut {
    way_out![Each("drop"), " leaves it out"]
}

pub(crate) fn assume_or_drop() -> WayOut {
    way_out![Each("assume_same"), " takes the first input's word for all, and ", drop_it()]
}

pub(crate) fn fill_or_drop() -> WayOut {
    let [fill, drop] = ["fill", "drop"].map(|choice| Setting::text("missing", choice));
    way_out![fill, " keeps it, with missing values in any gap, and ", drop, " leaves it out"]
}

pub(crate) fn first_or_last() -> Message {
    let [first, last] = ["first", "last"].map(|choice| Setting::text("overlap", choice));
    Message::from(first).and(", ").and(last).and(" or ").and(Setting::text("prefer", "PATTERN"))
}

pub(crate) fn keep_one_or_both() -> WayOut {
    way_out![first_or_last(), " keeps one, and ", Setting::text("overlap", "keep"), " both"]
}

pub(crate) fn end_to_end() -> Message {
    Message::from(Setting::text("order_by", "name"))
        .and(", given or VAR puts whole inputs end to end")
}
