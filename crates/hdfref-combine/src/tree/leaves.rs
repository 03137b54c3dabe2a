//! Sorts inputs into the leaves of a tree.

use std::collections::BTreeMap;

use hdfref_core::{Error, Locate, Result, Setting, message};
use hdfref_io::Job;

use super::encoding;
use crate::input::Input;
use crate::labels::{RawLabel, attribute_in};
use crate::options::{LabelSource, Options, TreeLevel};
use crate::pattern::Pattern;

/// The inputs of each leaf, by the path of its group.
pub(super) type Leaves = BTreeMap<String, Vec<Input>>;

pub(super) async fn sort(job: Job<'_>, inputs: Vec<Input>, options: &Options) -> Result<Leaves> {
    // A list of labels follows the order given, so all labels are found before inputs move.
    let (mut labelled, mut problems) = (Vec::new(), Vec::new());
    for (index, input) in inputs.iter().enumerate() {
        let mut names = Vec::new();
        for level in &options.tree {
            if let TreeLevel::Label(source) = level {
                let label = label(job, input, source, (inputs.len(), index)).await?;
                let name = label.and_then(|it| it.text()).and_then(|it| group_name(&it));
                problems.extend(name.is_none().then(|| unnamed(input, level)));
                names.extend(name);
            }
        }
        labelled.push(names);
    }
    Error::check_all(problems)?;

    let mut by_labels: BTreeMap<Vec<String>, Vec<Input>> = BTreeMap::new();
    labelled
        .into_iter()
        .zip(inputs)
        .for_each(|(names, it)| by_labels.entry(names).or_default().push(it));
    let mut leaves = Leaves::new();
    for (names, inputs) in by_labels {
        let runs = match options.tree.contains(&TreeLevel::Encoding) {
            true => encoding::runs(job, inputs, options.concat.first().map(String::as_str)).await?,
            false => vec![inputs],
        };
        for (run, number) in runs.into_iter().zip(1u64..) {
            let mut names = names.iter();
            let name = |level: &TreeLevel| match level {
                TreeLevel::Encoding => format!("/part{number}"),
                TreeLevel::Label(_) => format!("/{}", names.next().map_or("", String::as_str)),
            };
            leaves.insert(options.tree.iter().map(name).collect(), run);
        }
    }
    Ok(leaves)
}

async fn label(
    job: Job<'_>,
    input: &Input,
    source: &LabelSource,
    place: (usize, usize),
) -> Result<Option<RawLabel>> {
    let datasets: Vec<_> = [&input.dataset].into_iter().chain(input.outside.as_deref()).collect();
    Ok(match source {
        LabelSource::Attribute(paths) => RawLabel::of_attributes(paths, |path, name| {
            datasets.iter().find_map(|dataset| attribute_in(dataset, path, name))
        }),
        LabelSource::Variable(path) => {
            for dataset in datasets {
                if let Some(label) =
                    RawLabel::of_variable_in(job, dataset, path).await.in_file(&input.name)?
                {
                    return Ok(Some(label));
                }
            }
            None
        }
        LabelSource::Name(pattern) => {
            let location = match input.dataset.inputs.as_slice() {
                [only] => &only.location,
                _ => &input.name,
            };
            Pattern::parse(pattern)?.find_in_file(location).map(RawLabel::from)
        }
        LabelSource::List(items) => Some(RawLabel::of_list(items, [place; 2])?),
    })
}

/// `label` as the name of one group. Escapes keep it one step of a path, and labels apart.
fn group_name(label: &str) -> Option<String> {
    let escape = |(at, letter): (usize, char)| match letter {
        '%' | '/' | '\\' => format!("%{:02X}", u32::from(letter)),
        _ if letter.is_control() || (letter == '.' && at == 0) => {
            format!("%{:02X}", u32::from(letter))
        }
        _ => letter.into(),
    };
    Some(label.trim().char_indices().map(escape).collect()).filter(|name: &String| !name.is_empty())
}

fn unnamed(input: &Input, level: &TreeLevel) -> Error {
    let tree = Setting::text("tree", &String::from(level.clone()));
    Error::invalid(message![tree, " finds no single label for it"]).in_file(&input.name)
}
