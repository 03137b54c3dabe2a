//! What the user may decide, in the words that every front end accepts.
//!
//! The doc comments of the fields and of the choices are the command's help.

use std::str::FromStr;

use hdfref_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// How inputs are combined. By default every difference of meaning is an error.
///
/// A VAR is a variable's name, which matches in every group, or its path. `*` and `?` are wildcards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "clap",
    derive(clap::Args),
    group(skip),
    command(next_help_heading = "Joining")
)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Join along this dimension, or make it a new one [default: the one that differs]
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIM"))]
    pub concat: Vec<String>,
    /// Put whole inputs end to end in this order, whatever their coordinates say
    #[cfg_attr(feature = "clap", arg(long, value_name = "VAR|name|given"))]
    pub order_by: Option<OrderBy>,
    /// Label a dimension from var:PATH, attr:PATH, name:PATTERN or list:A,B,C
    #[cfg_attr(feature = "clap", arg(long = "label", value_name = "DIM=SOURCE"))]
    #[serde(rename = "label")]
    pub labels: Vec<Label>,
    /// Combine apart the inputs of each label from this source, or each run of one `encoding`, as groups; repeat it for levels
    #[cfg_attr(feature = "clap", arg(long, value_name = "SOURCE"))]
    pub tree: Vec<TreeLevel>,
    /// Keep each input's value of a variable that is not joined
    #[cfg_attr(feature = "clap", arg(long, value_name = "VAR"))]
    pub per_file: Vec<String>,
    /// How far floats that are not joined may differ [default: in their last digits]
    #[cfg_attr(feature = "clap", arg(long, value_name = "FRACTION"))]
    pub tolerance: Option<f64>,
    /// Take this variable's units, calendar, flags and unjoined values from the first input
    #[cfg_attr(feature = "clap", arg(long, value_name = "VAR"))]
    pub assume_same: Vec<String>,
    /// Where inputs hold the same label
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHOICE", value_enum, default_value_t))]
    pub overlap: Overlap,
    /// Where inputs overlap, those whose names match win; repeat it for ranks
    #[cfg_attr(feature = "clap", arg(long, value_name = "PATTERN"))]
    pub prefer: Vec<String>,
    /// Where a variable or a tile is missing from some inputs
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHOICE", value_enum, default_value_t))]
    pub missing: Missing,
    /// Where a joined coordinate is a fill value or NaN
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHOICE", value_enum, default_value_t))]
    pub unlabelled: Unlabelled,
    /// Leave out the inputs that cannot be read, or that disagree with the majority
    #[cfg_attr(feature = "clap", arg(long))]
    pub skip_bad: bool,
    /// Write the fate of every input to this JSON file, on failure too
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub report: Option<std::path::PathBuf>,
}

/// The order of whole inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum OrderBy {
    /// `given`: as they were passed.
    Given,
    /// `name`: by file name, with runs of digits compared as numbers.
    Name,
    /// By the first valid value of this variable. `/name` reaches a variable called `name`.
    Variable(String),
}

impl FromStr for OrderBy {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "" => Err(Error::invalid("expected a variable, name or given")),
            "given" => Ok(Self::Given),
            "name" => Ok(Self::Name),
            variable => Ok(Self::Variable(variable.into())),
        }
    }
}

impl TryFrom<String> for OrderBy {
    type Error = Error;

    fn try_from(word: String) -> Result<Self> {
        word.parse()
    }
}

impl From<OrderBy> for String {
    fn from(order: OrderBy) -> Self {
        match order {
            OrderBy::Given => "given".into(),
            OrderBy::Name => "name".into(),
            OrderBy::Variable(variable) => variable,
        }
    }
}

/// The labels of one dimension, parsed from `DIM=SOURCE`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(String, LabelSource)", into = "(String, LabelSource)")]
pub struct Label {
    /// The dimension.
    pub dimension: String,
    /// Where each input's label is found.
    pub source: LabelSource,
}

impl FromStr for Label {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('=') {
            Some((dimension, source)) if !dimension.is_empty() => {
                Ok(Self { dimension: dimension.into(), source: source.parse()? })
            }
            _ => Err(Error::invalid(format!("expected DIM=SOURCE, not {text:?}"))),
        }
    }
}

impl From<(String, LabelSource)> for Label {
    fn from((dimension, source): (String, LabelSource)) -> Self {
        Self { dimension, source }
    }
}

impl From<Label> for (String, LabelSource) {
    fn from(label: Label) -> Self {
        (label.dimension, label.source)
    }
}

/// Where an input's label is found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum LabelSource {
    /// `var:PATH`: a variable with one value.
    Variable(String),
    /// `attr:PATH`: an attribute, after the path of its group or variable. `attr:A+B` joins the
    /// texts of two, such as a date and a time.
    Attribute(String),
    /// `name:PATTERN`: a part of the file's name. `{}` is a number, `{text}` is text, `%Y`, `%m`,
    /// `%d`, `%j`, `%H`, `%M` and `%S` make a date, and `*` and `?` are wildcards.
    Name(String),
    /// `list:A,B,C`: one label for each input, in the order given.
    List(Vec<String>),
}

impl FromStr for LabelSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':').filter(|(_, rest)| !rest.is_empty()) {
            Some(("var", path)) => Ok(Self::Variable(path.into())),
            Some(("attr", path)) => Ok(Self::Attribute(path.into())),
            Some(("name", pattern)) => Ok(Self::Name(pattern.into())),
            Some(("list", items)) => {
                Ok(Self::List(items.split(',').map(|item| item.trim().into()).collect()))
            }
            _ => Err(Error::invalid(format!(
                "expected var:PATH, attr:PATH, name:PATTERN or list:A,B,C, not {text:?}"
            ))),
        }
    }
}

impl TryFrom<String> for LabelSource {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<LabelSource> for String {
    fn from(source: LabelSource) -> Self {
        match source {
            LabelSource::Variable(path) => format!("var:{path}"),
            LabelSource::Attribute(path) => format!("attr:{path}"),
            LabelSource::Name(pattern) => format!("name:{pattern}"),
            LabelSource::List(items) => format!("list:{}", items.join(",")),
        }
    }
}

/// What sorts inputs into the groups of one level of a tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum TreeLevel {
    /// `encoding`: a group for each run of inputs that combines without a copy.
    Encoding,
    /// A group for each label.
    Label(LabelSource),
}

impl FromStr for TreeLevel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == "encoding" { Ok(Self::Encoding) } else { text.parse().map(Self::Label) }
    }
}

impl TryFrom<String> for TreeLevel {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<TreeLevel> for String {
    fn from(level: TreeLevel) -> Self {
        match level {
            TreeLevel::Encoding => "encoding".into(),
            TreeLevel::Label(source) => source.into(),
        }
    }
}

/// What happens where several inputs hold the same label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Overlap {
    /// Refuse.
    #[default]
    Error,
    /// The input that starts first wins; of two that start together, the one given first.
    First,
    /// The input that starts last wins, as after a restart; then the one given last.
    Last,
    /// Keep every step, so that labels repeat.
    Keep,
}

/// What happens to a variable that some inputs lack, or that has a hole where a tile is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// Refuse.
    #[default]
    Error,
    /// The hole reads as missing values.
    Fill,
    /// The variable is left out.
    Drop,
}

/// What happens to steps whose joined coordinate is a fill value or NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Unlabelled {
    /// Refuse.
    #[default]
    Error,
    /// The steps are left out.
    Drop,
    /// Each stays after the step before it, and its label reads as missing.
    Keep,
}

macro_rules! words {
    ($choice:ty: $($word:literal => $variant:ident),+) => {
        impl FromStr for $choice {
            type Err = Error;

            fn from_str(word: &str) -> Result<Self> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => {
                        let known = [$($word),+].join(", ");
                        Err(Error::invalid(format!("expected one of {known}, not {word:?}")))
                    }
                }
            }
        }
    };
}

words!(Overlap: "error" => Error, "first" => First, "last" => Last, "keep" => Keep);
words!(Missing: "error" => Error, "fill" => Fill, "drop" => Drop);
words!(Unlabelled: "error" => Error, "drop" => Drop, "keep" => Keep);
