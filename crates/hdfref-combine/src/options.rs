//! What the user may decide, in the words that every front end accepts.

use std::str::FromStr;

use hdfref_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// How inputs are combined. By default every difference of meaning is an error.
///
/// A VAR is a variable's name, which matches in every group, or its path. `*` and `?` are wildcards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// `--concat DIM`, repeatable: the dimensions to join along. A name that no input has is a new
    /// dimension. With none, the dimension whose coordinate differs is found.
    pub concat: Vec<String>,
    /// `--order-by VAR|name|given`: put whole inputs end to end in this order, whatever their
    /// coordinates say.
    pub order_by: Option<OrderBy>,
    /// `--label DIM=SOURCE`, repeatable: where the labels of a dimension come from. SOURCE is
    /// `var:PATH`, `attr:PATH`, `name:PATTERN` or `list:A,B,C`. It implies `--concat DIM`.
    pub labels: Vec<Label>,
    /// `--per-file VAR`, repeatable: keep each input's value of a variable that is not joined.
    pub per_file: Vec<String>,
    /// `--tolerance FRACTION`: how far floats that are not joined may differ, relative to their
    /// size. By default, only in their last few digits; 0 demands equality.
    pub tolerance: Option<f64>,
    /// `--assume-same VAR`, repeatable: take this variable's units, calendar and flags, and its
    /// values if it is not joined, from the first input without comparing the others.
    pub assume_same: Vec<String>,
    /// `--overlap error|first|last|keep`: what to do where inputs hold the same label.
    pub overlap: Overlap,
    /// `--missing error|fill|drop`: what to do with a variable that covers only part of the result.
    pub missing: Missing,
    /// `--unlabelled error|drop|keep`: what to do with steps whose coordinate is fill or NaN.
    pub unlabelled: Unlabelled,
}

/// The order of whole inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// The labels of one dimension, parsed from `DIM=SOURCE`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// Where an input's label is found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// What happens where several inputs hold the same label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Overlap {
    /// `error`: refuse.
    #[default]
    Error,
    /// `first`: the input that starts first wins; of two that start together, the one given first.
    First,
    /// `last`: the input that starts last wins, as after a restart; then the one given last.
    Last,
    /// `keep`: keep every step, so that labels repeat.
    Keep,
}

/// What happens to a variable that some inputs lack, or that has a hole where a tile is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Missing {
    /// `error`: refuse.
    #[default]
    Error,
    /// `fill`: the hole reads as missing values.
    Fill,
    /// `drop`: the variable is left out.
    Drop,
}

/// What happens to steps whose joined coordinate is a fill value or NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unlabelled {
    /// `error`: refuse.
    #[default]
    Error,
    /// `drop`: the steps are left out.
    Drop,
    /// `keep`: each stays after the step before it, and its label reads as missing.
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
