//! Corrections to each input, made before it is compared with any other.
//!
//! Names change first, so that all other edits and options use the new ones.

mod attributes;
mod dimensions;
mod rename;

use hdfref_core::{Error, Locate, Result, Setting, message};
use hdfref_model::{DataTree, Sharing};

use crate::input::Input;
use crate::pair::Pair;

/// What is corrected. A VAR is a name, which matches in every group, or a path, with wildcards.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edits<'a> {
    /// The old and the new name of a variable, dimension or group.
    pub rename: &'a [Pair],
    /// A VAR and the names of its dimensions, with commas between them.
    pub dims: &'a [Pair],
    /// Each `[VAR]:NAME` of an attribute to remove, with wildcards.
    pub drop_attr: &'a [String],
    /// Each `[VAR]:NAME` of an attribute, and its value.
    pub set_attr: &'a [Pair],
    /// Each VAR to make a coordinate.
    pub coord: &'a [String],
}

impl Edits<'_> {
    /// Edits `inputs`. If they are `all` that the result is made of, every edit must match in one.
    ///
    /// # Errors
    /// If an edit matches nothing, or cannot be made in an input that it matches.
    pub fn apply(self, inputs: &mut [Input], all: bool) -> Result<()> {
        let Self { rename, dims, drop_attr, set_attr, coord } = self;
        if [rename, dims, set_attr].iter().all(|it| it.is_empty())
            && drop_attr.is_empty()
            && coord.is_empty()
        {
            return Ok(());
        }
        let mut unmatched = Vec::new();
        let pair = |option, Pair(key, value): &Pair| Setting::pair(option, key, value);
        let mut renaming = rename::Renaming::new(rename)?;
        each(inputs, |dataset| renaming.apply(dataset).map(|()| true))?;
        unmatched.extend(renaming.unmatched().map(|it| pair("rename", it)));
        for edit in dims {
            let matched = each(inputs, |dataset| dimensions::name(dataset, edit))?;
            unmatched.extend((!matched).then(|| pair("dims", edit)));
        }
        for target in drop_attr {
            let matched = each(inputs, |dataset| Ok(attributes::drop(dataset, target)))?;
            unmatched.extend((!matched).then(|| Setting::text("drop_attr", target)));
        }
        for edit in set_attr {
            let setter = attributes::Setter::new(edit, inputs)?;
            let matched = each(inputs, |dataset| setter.apply(dataset))?;
            unmatched.extend((!matched).then(|| pair("set_attr", edit)));
        }
        for wanted in coord {
            let matched = each(inputs, |dataset| Ok(dimensions::make_coordinate(dataset, wanted)))?;
            unmatched.extend((!matched).then(|| Setting::text("coord", wanted)));
        }
        let sharing = Sharing::default();
        inputs.iter_mut().for_each(|input| sharing.apply(&mut input.dataset));
        let problem = |edit: Setting| {
            let error = Error::invalid(message![edit, " matches nothing in any input"]);
            error.with_remedy("check its spelling; what is renamed goes by its new name")
        };
        Error::check_all(unmatched.into_iter().filter(|_| all).map(problem).collect())
    }
}

/// Whether `edit` matched in any of `inputs`.
fn each(inputs: &mut [Input], mut edit: impl FnMut(&mut DataTree) -> Result<bool>) -> Result<bool> {
    let mut matched = false;
    for input in inputs {
        matched |= edit(&mut input.dataset).in_file(&input.name)?;
    }
    Ok(matched)
}
