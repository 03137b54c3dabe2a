//! From where to where an axis runs, and where it lacks steps.

use hdfref_cf::Clock;
use hdfref_core::Result;
use hdfref_io::Job;
use hdfref_model::{Array, Scalar, Span};

use crate::context::{check_size, read};
use crate::values::keys::{self, Key};

/// The labels of an axis, as people read them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// The first and the last, if it has any.
    pub ends: Option<[String; 2]>,
    /// Those on either side of each gap among even steps.
    pub gaps: Vec<[String; 2]>,
}

impl Extent {
    /// That of the axis which `coordinate` labels.
    ///
    /// # Errors
    /// If its values cannot be read.
    pub async fn of(job: Job<'_>, coordinate: &Array) -> Result<Self> {
        check_size(
            &coordinate.name,
            coordinate.shape.iter().copied().fold(1, u64::saturating_mul),
        )?;
        let values = read(job, coordinate, &Span::all(&coordinate.shape)).await?;
        let labels = Vec::from_iter(keys::decoded(coordinate, &values).into_iter().flatten());
        let clock = Clock::of(&coordinate.attributes);
        let shown = |pair: [Option<&Key>; 2]| Some([pair[0]?.show(clock), pair[1]?.show(clock)]);
        let around = |at: usize| shown([labels.get(at), labels.get(at.saturating_add(1))]);
        let gaps = gaps(&labels).into_iter().filter_map(around).collect();
        Ok(Self { ends: shown([labels.first(), labels.last()]), gaps })
    }
}

/// The steps after which some are missing, if the others are evenly spaced, as months are too.
pub(crate) fn gaps(labels: &[Key]) -> Vec<usize> {
    let numbers: Vec<f64> = labels.iter().filter_map(Key::number).map(Scalar::as_f64).collect();
    let steps: Vec<f64> = numbers.array_windows().map(|[a, b]| (b - a).abs()).collect();
    let mut sorted = steps.clone();
    sorted.sort_by(f64::total_cmp);
    let Some(usual) = sorted.get(steps.len().saturating_sub(1) / 2).filter(|usual| **usual > 0.0)
    else {
        return Vec::new();
    };
    let even = steps.iter().filter(|step| (*step / usual - 1.0).abs() < 0.11).count();
    let gaps = Vec::from_iter(
        (0..).zip(&steps).filter(|(_, step)| **step > usual * 1.5).map(|(at, _)| at),
    );
    let is_even = even >= 2
        && even > gaps.len()
        && even as f64 >= 0.9 * steps.len().abs_diff(gaps.len()) as f64;
    if is_even { gaps } else { Vec::new() }
}
