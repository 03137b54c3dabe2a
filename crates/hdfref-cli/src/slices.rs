//! `--slice`, in NumPy's notation.

use std::str::FromStr;

use hdfref::{Error, Result, Slice};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    /// One index, whose axis is dropped.
    Index(i128),
    Range(Option<i128>, Option<i128>, u64),
    /// `...`: as many whole axes as it takes.
    Rest,
}

const WHOLE: Part = Part::Range(None, None, 1);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slices(Vec<Part>);

impl FromStr for Slices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let part = |text: &str| {
            let bound =
                |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
            match Vec::from_iter(text.split(':').map(str::trim)).as_slice() {
                ["..."] => Some(Part::Rest),
                [index] => index.parse().ok().map(Part::Index),
                [start, end] | [start, end, ""] => Some(Part::Range(bound(start)?, bound(end)?, 1)),
                [start, end, step] => Some(Part::Range(
                    bound(start)?,
                    bound(end)?,
                    step.parse().ok().filter(|step| *step > 0)?,
                )),
                _ => None,
            }
        };
        let parts =
            text.trim().trim_start_matches('[').trim_end_matches([']', ',']).split_terminator(',');
        let parts = parts.map(|text| {
            part(text).ok_or_else(|| {
                format!("{text:?} is not INDEX or START:END:STEP, with a step above 0")
            })
        });
        parts.collect::<Result<_, _>>().map(Self)
    }
}

impl Slices {
    /// The slice of each axis of `shape`.
    pub(crate) fn resolve(&self, shape: &[u64]) -> Result<Vec<Slice>> {
        let mut parts = self.0.clone();
        let rest = parts.iter().position(|part| *part == Part::Rest).unwrap_or(parts.len());
        if rest < parts.len() {
            parts.remove(rest);
        }
        let spare = shape.len().checked_sub(parts.len()).filter(|_| !parts.contains(&Part::Rest));
        let spare = spare.ok_or_else(|| {
            Error::invalid(format!("--slice has more axes than the shape {shape:?}"))
        })?;
        parts.splice(rest..rest, vec![WHOLE; spare]);

        let resolve = |(part, length): (Part, &u64)| {
            let from_start =
                |index: i128| if index < 0 { index + i128::from(*length) } else { index };
            let clamped = |index: i128| {
                u64::try_from(from_start(index).clamp(0, (*length).into())).unwrap_or(0)
            };
            match part {
                Part::Index(index) => {
                    let at = u64::try_from(from_start(index)).ok().filter(|at| at < length);
                    at.map(Slice::from).ok_or_else(|| {
                        Error::invalid(format!(
                            "the index {index} lies outside the shape {shape:?}"
                        ))
                    })
                }
                Part::Range(start, end, step) => {
                    let start = start.map_or(0, clamped);
                    Ok(Slice::from(start..end.map_or(*length, clamped).max(start)).step_by(step))
                }
                Part::Rest => Ok(Slice::ALL),
            }
        };
        parts.into_iter().zip(shape).map(resolve).collect()
    }
}
