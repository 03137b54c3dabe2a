//! An option as a message names it, and how each shell's users type it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

/// Whose words a message names options in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Spelling {
    /// `assume_same("time")`
    #[default]
    Rust,
    /// `--assume-same time`
    CommandLine,
    /// `assume_same="time"`
    Python,
    /// `assumeSame: "time"`
    JavaScript,
}

/// An option, perhaps with a value. It has no `Display`, so that no message fixes its spelling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setting {
    name: &'static str,
    value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value {
    Unsaid,
    On,
    Number(u64),
    Mebibytes(u64),
    Texts(Vec<String>),
    Pair(String, String),
}

impl Setting {
    /// The option `name`, in snake case, with no value.
    pub const fn named(name: &'static str) -> Self {
        Self { name, value: Value::Unsaid }
    }

    /// A switch, turned on.
    pub const fn on(name: &'static str) -> Self {
        Self { name, value: Value::On }
    }

    /// An option that is set to a number.
    pub const fn number(name: &'static str, value: u64) -> Self {
        Self { name, value: Value::Number(value) }
    }

    /// An option that is set to a size of at least `bytes`.
    pub const fn size(name: &'static str, bytes: u64) -> Self {
        Self { name, value: Value::Mebibytes(bytes.div_ceil(1 << 20)) }
    }

    /// An option that is set to a word.
    pub fn text(name: &'static str, value: &str) -> Self {
        Self::each(name, [value])
    }

    /// An option that is given once for each of `values`.
    pub fn each(name: &'static str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let values = values.into_iter().map(|value| value.as_ref().into()).collect();
        Self { name, value: Value::Texts(values) }
    }

    /// An option that maps `key` to `value`.
    pub fn pair(name: &'static str, key: &str, value: &str) -> Self {
        Self { name, value: Value::Pair(key.into(), value.into()) }
    }

    /// The option's name, in snake case.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The option as users of `spelling` type it.
    pub fn spelled(&self, spelling: Spelling) -> String {
        match spelling {
            Spelling::CommandLine => self.as_flag(),
            Spelling::Rust => self.as_call(),
            Spelling::Python => self.as_keyword(self.name, "=", "True"),
            // JavaScript takes all the labels as one object.
            Spelling::JavaScript if self.name == "label" => self.as_keyword("labels", ": ", "true"),
            Spelling::JavaScript => self.as_keyword(&camel_case(self.name), ": ", "true"),
        }
    }

    fn as_flag(&self) -> String {
        let flag = format!("--{}", self.name.replace('_', "-"));
        match &self.value {
            Value::Unsaid | Value::On => flag,
            Value::Number(number) => format!("{flag} {number}"),
            Value::Mebibytes(count) => format!("{flag} {count}MiB"),
            Value::Texts(texts) => {
                joined(texts, " ", &|text| format!("{flag} {}", for_shell(text)))
            }
            Value::Pair(key, value) => format!("{flag} {}", for_shell(&format!("{key}={value}"))),
        }
    }

    fn as_call(&self) -> String {
        let name = self.name;
        match &self.value {
            Value::Unsaid => name.into(),
            Value::On => format!("{name}(true)"),
            Value::Number(number) => format!("{name}({number})"),
            Value::Mebibytes(count) => format!("{name}({count} << 20)"),
            Value::Texts(texts) => joined(texts, ".", &|text| format!("{name}({})", literal(text))),
            Value::Pair(key, value) => format!("{name}({}, {})", literal(key), literal(value)),
        }
    }

    fn as_keyword(&self, name: &str, is: &str, on: &str) -> String {
        let value = match &self.value {
            Value::Unsaid => return name.into(),
            Value::On => on.into(),
            Value::Number(number) => number.to_string(),
            Value::Mebibytes(count) => format!("\"{count}MiB\""),
            Value::Texts(texts) if texts.len() == 1 => joined(texts, "", &literal),
            Value::Texts(texts) => format!("[{}]", joined(texts, ", ", &literal)),
            Value::Pair(key, value) => format!("{{{}: {}}}", literal(key), literal(value)),
        };
        [name, is, &value].concat()
    }
}

fn joined(texts: &[String], separator: &str, spell: &dyn Fn(&str) -> String) -> String {
    Vec::from_iter(texts.iter().map(|text| spell(text))).join(separator)
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut text = String::from(words.next().unwrap_or_default());
    for mut letters in words.map(str::chars) {
        text.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        text.push_str(letters.as_str());
    }
    text
}

fn for_shell(word: &str) -> String {
    let is_plain =
        |it: char| !it.is_ascii() || it.is_ascii_alphanumeric() || "_-./:=,+%".contains(it);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// `text` between quotes, as Rust, Python and JavaScript all read it.
fn literal(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spellings(setting: &Setting) -> [String; 4] {
        [Spelling::CommandLine, Spelling::Rust, Spelling::Python, Spelling::JavaScript]
            .map(|spelling| setting.spelled(spelling))
    }

    #[test]
    fn each_shell_has_its_own_words() {
        assert_eq!(
            spellings(&Setting::named("max_chunk_size")),
            ["--max-chunk-size", "max_chunk_size", "max_chunk_size", "maxChunkSize"]
        );
        assert_eq!(
            spellings(&Setting::on("allow_outside")),
            ["--allow-outside", "allow_outside(true)", "allow_outside=True", "allowOutside: true"]
        );
        assert_eq!(
            spellings(&Setting::pair("label", "run", "name:r{}")),
            [
                "--label 'run=name:r{}'",
                r#"label("run", "name:r{}")"#,
                r#"label={"run": "name:r{}"}"#,
                r#"labels: {"run": "name:r{}"}"#
            ]
        );
    }

    #[test]
    fn names_from_files_stay_text() {
        assert_eq!(
            spellings(&Setting::each("drop", ["a", "it's $(x) \"b\""])),
            [
                r#"--drop a --drop 'it'\''s $(x) "b"'"#,
                r#"drop("a").drop("it's $(x) \"b\"")"#,
                r#"drop=["a", "it's $(x) \"b\""]"#,
                r#"drop: ["a", "it's $(x) \"b\""]"#
            ]
        );
    }
}
