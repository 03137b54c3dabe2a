//! The kinds of conflict.

/// Why inputs do not fit, in the order that is most useful to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    Label,
    Lengths,
    Dimensions,
    Unlabelled,
    Order,
    Overlap,
    Calendar,
    Date,
    Units,
    Quantity,
    Flags,
    Type,
    Grid,
    Static,
    Shared,
    Missing,
    Index,
}

impl Cause {
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Label => "An input has no label",
            Self::Date => "A time is no date",
            Self::Quantity => "The inputs hold different quantities",
            Self::Lengths => "A dimension that is not joined differs in length",
            Self::Dimensions => "The dimensions of a variable differ",
            Self::Unlabelled => "A joined coordinate holds a fill value or NaN",
            Self::Order => "The inputs cannot be put in order",
            Self::Overlap => "Inputs overlap or are duplicates",
            Self::Calendar => "Calendars differ",
            Self::Units => "Units differ",
            Self::Flags => "The same codes mean different things",
            Self::Type => "No type holds the values of all inputs",
            Self::Grid => "The grid differs",
            Self::Static => "A variable that is not joined differs",
            Self::Shared => "Inputs hold different values for the same place",
            Self::Missing => "A variable or a tile is missing",
            Self::Index => "A variable indexes a joined dimension",
        }
    }
}
