//! Combining, and the CF time that it orders inputs by.

use hdfref_cf::{Calendar, Clock};
use hdfref_combine::{Input, Missing, Options, OrderBy, Overlap, Unlabelled};
use hdfref_core::{Slice, Supply};
use hdfref_emit::Version;
use hdfref_io::Job;
use hdfref_model::Scalar;

use crate::digest::Digest;
use crate::reading::model;
use crate::references::{json_of, read_json, read_values, round_trip};
use crate::store::{Files, job, with_file};
use crate::supply::finish;
use crate::{image, testdata};

/// Stands between the inputs.
const SEPARATOR: &[u8] = b"<next>";
const DIMENSIONS: [&[&str]; 4] = [&["time"], &[], &["member"], &["time", "x"]];

/// Combines up to three inputs, each a squeezed file or JSON, after two bytes of options.
pub fn combine(input: &[u8]) {
    let Some((choices, rest)) = input.split_first_chunk() else { return };
    let is_json = |part: &[u8]| part.starts_with(b"{");
    let expand = |part: &[u8]| if is_json(part) { part.to_vec() } else { image::expand(part) };
    let parts: Vec<_> = split(rest).take(3).map(expand).collect();
    let slices: Vec<_> = parts.iter().map(|part| Slice(part)).collect();
    let files = Files::new(|location| {
        let number: usize = location.strip_prefix("/input/member_")?.parse().ok()?;
        Some(slices.get(number)? as &dyn Supply)
    });
    let job = job(&files);
    let read = |(number, part): (usize, &Vec<u8>)| {
        let name = format!("/input/member_{number}");
        let dataset = match is_json(part) {
            true => finish(read_json(job, part)).ok()?.dataset,
            false => finish(model(job, &name)).ok()?,
        };
        Some(Input::new(name, dataset))
    };
    if let Some(inputs) = parts.iter().enumerate().map(read).collect() {
        finish(check(job, inputs, &options(*choices)));
    }
}

async fn check(job: Job<'_>, inputs: Vec<Input>, options: &Options) {
    let outcome = hdfref_combine::combine(job, inputs, options).await;
    if let Some(combined) = Digest::default().outcome(outcome) {
        read_values(job, &combined.dataset).await;
        round_trip(job, &combined.dataset).await;
    }
}

fn split(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(bytes);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = bytes.windows(SEPARATOR.len()).position(|window| window == SEPARATOR);
        rest = end.map(|end| &bytes[end + SEPARATOR.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}

fn options([first, second]: [u8; 2]) -> Options {
    let pick = |byte: u8, shift: u8| usize::from(byte >> shift & 3);
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let orders = [None, None, Some(OrderBy::Given), Some(OrderBy::Variable("time".into()))];
    Options {
        concat: names(DIMENSIONS[pick(first, 0)]),
        overlap: [Overlap::Error, Overlap::First, Overlap::Last, Overlap::Keep][pick(first, 2)],
        missing: [Missing::Error, Missing::Fill, Missing::Drop][pick(first, 4) % 3],
        unlabelled: [Unlabelled::Error, Unlabelled::Drop, Unlabelled::Keep][pick(first, 6) % 3],
        order_by: orders[pick(second, 0)].clone(),
        per_file: names(if pick(second, 2) == 3 { &["x"] } else { &[] }),
        assume_same: names(if pick(second, 4) == 3 { &["x"] } else { &[] }),
        ..Options::default()
    }
}

/// Neighbouring NetCDF test files, as they are and as references, under several options.
pub fn combine_seeds() -> Vec<Vec<u8>> {
    let has_time = |file: &Vec<u8>| {
        with_file(file, async |job| {
            model(job, "/input/file").await.is_ok_and(|it| it.array("/time").is_some())
        })
    };
    let files: Vec<_> = testdata::files().into_iter().filter(has_time).collect();
    let squeezed: Vec<_> = files.iter().map(|file| image::squeeze(file)).collect();
    let sets: Vec<_> = files.iter().filter_map(|file| json_of(file, Version::V2, 4096)).collect();
    let pairs = squeezed.windows(2).chain(sets.windows(2)).map(|pair| pair.join(SEPARATOR));
    let choices = [[0, 0], [0x11, 0], [0x12, 0], [0x57, 0], [0x98, 0x0e]];
    let small = pairs.filter(|pair| pair.len() < 16 << 10);
    small.flat_map(|pair| choices.map(|choice| [&choice, &pair[..]].concat())).collect()
}

/// Turns a value into a date. An input is eight bytes of value, a calendar, a newline, and units.
pub fn cf_time(input: &[u8]) {
    let Some((value, text)) = input.split_first_chunk() else { return };
    let text = String::from_utf8_lossy(text);
    let Some((calendar, units)) = text.split_once('\n') else { return };
    let Some(clock) = Calendar::parse(calendar).and_then(|it| Clock::parse(units, it)) else {
        return;
    };
    if let Some(canonical) = clock.units() {
        assert_eq!(Clock::parse(&canonical, clock.calendar), Some(clock), "{canonical}");
    }
    let (whole, float) = (i64::from_le_bytes(*value), f64::from_le_bytes(*value));
    for value in [Scalar::Int(whole.into()), Scalar::Float(float)] {
        if let Some(instant) = clock.instant(value)
            && let Some(date) = clock.calendar.format(instant)
            && let Some(again) = Clock::parse(&format!("days since {date}"), clock.calendar)
        {
            assert_eq!(again.epoch, instant, "{date}");
        }
    }
}

/// The units of the test files, in each calendar, with and without a time and a zone.
pub fn time_seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for file in testdata::files() {
        let Ok(dataset) = with_file(&file, async |job| model(job, "/input/file").await) else {
            continue;
        };
        let units = dataset.arrays().filter_map(|(_, it)| it.attributes.get("units")?.as_text());
        for units in units.filter(|units| units.contains("since")) {
            for calendar in
                ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
            {
                let seed = |ending| format!("\x01\0\0\0\0\0\0\0{calendar}\n{units}{ending}");
                seeds.extend(["", "T12:30:15.5Z", " 1:2 -06:00"].map(|it| seed(it).into_bytes()));
            }
        }
    }
    seeds
}
