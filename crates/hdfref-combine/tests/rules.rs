//! One test for each rule that needs no file: what passes, what is mended and what is refused.

#![allow(clippy::unwrap_used, reason = "a failure here fails the test")]

mod common;

use common::*;
use hdfref_combine::{Input, Missing, Options, OrderBy, Overlap, combine};
use hdfref_model::{Array, DataTree, DataType, Number, Piece, Values};

fn time(units: &str, items: &[f64]) -> Array {
    with(vector("time", "time", Number::F64, items), "units", Values::text(units))
}

/// A file of days `first` and `first + 1`, which holds `arrays` too.
fn days(name: &str, first: f64, arrays: impl IntoIterator<Item = Array>) -> Input {
    file(
        name,
        arrays.into_iter().chain([time("days since 2000-01-01", &[first, first + 1.0])]).collect(),
    )
}

fn pair(a: Array, b: Array) -> Vec<Input> {
    vec![days("a.nc", 0.0, [a]), days("b.nc", 2.0, [b])]
}

fn v(number: Number, items: &[f64]) -> Array {
    vector("v", "time", number, items)
}

fn masked(number: Number, items: &[f64], fill: f64) -> Array {
    with(v(number, items), "_FillValue", numbers(number, &[fill]))
}

fn recoded(dataset: &DataTree) -> Vec<bool> {
    dataset.array("/v").unwrap().pieces.iter().map(|p| !p.encoding.recodes.is_empty()).collect()
}

fn assert_says(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn only_the_minority_is_recoded() {
    let mut inputs =
        pair(masked(Number::I32, &[1.0, -1.0], -1.0), masked(Number::I32, &[-9.0, 4.0], -9.0));
    inputs.push(days("c.nc", 4.0, [masked(Number::I32, &[5.0, 6.0], -9.0)]));
    let dataset = join(inputs, &along(&["time"]));
    assert_eq!(floats(&dataset, "v"), [1.0, -9.0, -9.0, 4.0, 5.0, 6.0]);
    assert_eq!(recoded(&dataset), [true, false, false]);
}

#[test]
fn one_files_fill_value_stays_data_in_another() {
    let inputs =
        pair(masked(Number::U8, &[0.0, 7.0], 0.0), masked(Number::U8, &[0.0, 255.0], 255.0));
    let dataset = join(inputs, &along(&["time"]));
    assert_eq!(format!("{:?}", floats(&dataset, "v")), "[NaN, 7.0, 0.0, NaN]");
    assert!(dataset.array("/v").unwrap().mask().unwrap().as_scalar().unwrap().is_nan());
}

#[test]
fn so_it_is_never_masked_in_a_file_too_big_to_look_into() {
    let big = |value: f64, fill: f64| {
        let piece =
            Piece::filled(vec![2, 1 << 26], numbers(Number::U8, &[value]).reshaped(Vec::new()));
        let array = Array::new("v".into(), vec!["time".into(), "x".into()], piece);
        with(array, "_FillValue", numbers(Number::U8, &[fill]))
    };
    let dataset = join(pair(big(1.0, 0.0), big(0.0, 255.0)), &along(&["time"]));
    let array = dataset.array("/v").unwrap();
    let encoding = &array.pieces[1].encoding;
    assert!(encoding.present(encoding.fill.clone(), &array.dtype).is_err());
}

#[test]
fn unsigned_bytes_are_not_recoded() {
    let signed = with(v(Number::I32, &[-1.0, 2.0]), "_Unsigned", Values::text("true"));
    let dataset = join(pair(signed, v(Number::I32.unsigned(), &[3.0, 4.0])), &along(&["time"]));
    assert_eq!(floats(&dataset, "v"), [u32::MAX.into(), 2.0, 3.0, 4.0]);
    assert_eq!(recoded(&dataset), [false, false]);
}

#[test]
fn the_last_digits_of_a_grid_may_differ_but_not_its_cells() {
    let grid = |number, first: f64, step: f64| vector("x", "x", number, &[first, first + step]);
    let options = along(&["time"]);
    join(pair(grid(Number::F64, 0.1, 0.1), grid(Number::F32, 0.1, 0.1)), &options);
    join(pair(grid(Number::F64, 0.0, 1.0), grid(Number::F64, 1e-15, 1.0)), &options);
    // One metre is the last digit of a northing.
    let shifted = pair(grid(Number::F32, 5e6, 1.0), grid(Number::F32, 5e6 + 1.0, 1.0));
    assert_says(
        &refusal(shifted, &options),
        &["The grid differs", "5000001.0 in b.nc", "--concat x"],
    );
}

#[test]
fn a_step_is_a_duplicate_in_whatever_units() {
    let a = file("a.nc", vec![time("days since 2000-01-01", &[9000.0, 9000.0 + 1.0 / 24.0])]);
    let b = file("b.nc", vec![time("hours since 2024-08-22", &[1.0, 2.0])]);
    assert_says(&refusal(vec![a, b], &along(&["time"])), &["overlap", "a.nc and b.nc"]);
}

#[test]
fn the_two_gregorian_calendars_agree_only_after_the_reform() {
    let inputs = |year: u32| {
        let of = |name, first: f64, calendar| {
            let time = time(&format!("days since {year}-01-01"), &[first]);
            file(name, vec![with(time, "calendar", Values::text(calendar))])
        };
        vec![of("a.nc", 0.0, "gregorian"), of("b.nc", 40.0, "proleptic_gregorian")]
    };
    assert_eq!(floats(&join(inputs(1900), &along(&["time"])), "time"), [0.0, 40.0]);
    assert_says(
        &refusal(inputs(1500), &along(&["time"])),
        &["Calendars differ", "--assume-same time"],
    );
}

#[test]
fn times_too_many_to_read_are_shifted_as_they_are_read() {
    let scans = |units| {
        let piece =
            Piece::filled(vec![2, 1 << 22], numbers(Number::I32, &[5.0]).reshaped(Vec::new()));
        with(
            Array::new("v".into(), vec!["time".into(), "x".into()], piece),
            "units",
            Values::text(units),
        )
    };
    let inputs = pair(scans("seconds since 1950-01-01"), scans("minutes since 2050-01-01"));
    let dataset = join(inputs, &along(&["time"]));
    let array = dataset.array("/v").unwrap();
    let read =
        |piece: &Piece| piece.encoding.present(piece.encoding.fill.clone(), &array.dtype).unwrap();
    assert_eq!(array.attributes.text("units"), Some("seconds since 1950-01-01 00:00:00"));
    assert!(read(&array.pieces[0]).same_as(&numbers(Number::I64, &[5.0])));
    assert!(read(&array.pieces[1]).same_as(&numbers(Number::I64, &[36_525.0 * 86_400.0 + 300.0])));
}

#[test]
fn enums_and_projections_must_mean_the_same() {
    let options = along(&["time"]);
    let kinds = |members: [(&str, i128); 2]| {
        let members = members.map(|(name, value)| (name.into(), value)).into();
        Array { dtype: DataType::Enum { base: Number::U8, members }, ..v(Number::U8, &[0.0, 1.0]) }
    };
    join(pair(kinds([("land", 0), ("sea", 1)]), kinds([("sea", 1), ("land", 0)])), &options);
    let swapped = pair(kinds([("land", 0), ("sea", 1)]), kinds([("land", 1), ("sea", 0)]));
    assert_says(&refusal(swapped, &options), &["land=0", "sea=0"]);

    let crs = |zone| with(scalar("crs", 0.0), "crs_wkt", Values::text(zone));
    assert_says(
        &refusal(pair(crs("UTM 32N"), crs("UTM 33N")), &options),
        &["The grid differs", "UTM 33N"],
    );
}

#[test]
fn a_static_field_may_have_a_file_of_its_own_but_not_be_in_only_some() {
    let height = || vector("height", "x", Number::F32, &[1.0, 2.0]);
    let mut inputs = pair(v(Number::F32, &[1.0, 2.0]), v(Number::F32, &[3.0, 4.0]));
    let merged =
        join([inputs.clone(), vec![file("fx.nc", vec![height()])]].concat(), &along(&["time"]));
    assert_eq!(floats(&merged, "height"), [1.0, 2.0]);

    inputs[0].dataset.groups[0].arrays.push(height());
    assert_says(&refusal(inputs.clone(), &along(&["time"])), &["height", "not in b.nc"]);
    let dropped = join(inputs, &Options { missing: Missing::Drop, ..along(&["time"]) });
    assert!(dropped.array("/height").is_none());
}

#[test]
fn a_file_given_twice_is_a_duplicate_even_without_a_coordinate() {
    let inputs = vec![file("a.nc", vec![v(Number::F32, &[1.0, 2.0])]); 2];
    assert_says(&refusal(inputs.clone(), &along(&["time"])), &["the same file"]);
    for (overlap, length) in [(Overlap::First, 2), (Overlap::Last, 2), (Overlap::Keep, 4)] {
        let dataset = join(inputs.clone(), &Options { overlap, ..along(&["time"]) });
        assert_eq!(floats(&dataset, "v").len(), length);
    }
}

#[test]
fn made_up_dimensions_are_matched_by_position() {
    let table = |name, dimensions: &[&str], rows: u64, items: &[f64]| {
        file(
            name,
            vec![chunked(
                "v",
                dimensions,
                &numbers(Number::I32, items).reshaped(vec![rows, 2]),
                &[2, 2],
            )],
        )
    };
    let a = table("a.h5", &["phony_dim_0", "phony_dim_1"], 1, &[1.0, 2.0]);
    let b = table("b.h5", &["phony_dim_1", "phony_dim_0"], 2, &[3.0, 4.0, 5.0, 6.0]);
    let options = Options { order_by: Some(OrderBy::Name), ..along(&["phony_dim_0"]) };
    assert_eq!(floats(&join(vec![a, b], &options), "v"), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
}

#[test]
fn gaps_in_even_steps_are_noted() {
    let notes = |starts: &[f64]| {
        let inputs = starts.iter().map(|first| days(&format!("{first}.nc"), *first, [])).collect();
        try_join(inputs, &along(&["time"])).unwrap().1
    };
    assert_eq!(notes(&[0.0, 2.0, 4.0]), "");
    assert_says(&notes(&[0.0, 2.0, 6.0]), &["1 gap", "between 2000-01-04 and 2000-01-07"]);
}

#[test]
fn the_report_stays_short_and_holds_every_cause() {
    let input = |index: u32| {
        let data = (0..30).map(|n| {
            let array = vector(&format!("v{n}"), "time", Number::F32, &[0.0, 0.0]);
            with(
                array,
                "units",
                Values::text(&format!("unit{}", char::from(b'a' + u8::from(index > n)))),
            )
        });
        days(&format!("{index}.nc"), index.into(), data.chain([scalar("orbit", index.into())]))
    };
    let report = refusal((0..500).map(input).collect(), &along(&["time"]));
    assert_says(&report, &["Units differ", "overlap", "--per-file orbit", "498 more inputs"]);
    assert!(report.lines().count() < 20 && report.len() < 2000, "{report}");
}

#[test]
fn durations_get_one_unit() {
    let step = |units, value| {
        let array =
            with(vector("step", "step", Number::I64, &[value]), "units", Values::text(units));
        file(units, vec![with(array, "dtype", Values::text("timedelta64[ns]"))])
    };
    let dataset = join(vec![step("days", 2.0), step("hours", 6.0)], &along(&["step"]));
    assert_eq!(floats(&dataset, "step"), [6.0, 48.0]);
    assert_eq!(dataset.array("/step").unwrap().attributes.text("units"), Some("hours"));
}

#[test]
fn no_tolerance_lets_the_bounds_of_a_time_differ() {
    let scan = |name, first: f64| {
        let start = with(scalar("start", 0.0), "units", Values::text("seconds since 2000-01-01"));
        let bounds = vector("span", "ends", Number::F64, &[6e8, 6e8 + first]);
        days(name, first, [with(start, "bounds", Values::text("span")), bounds])
    };
    let options = Options { tolerance: Some(1e-3), ..along(&["time"]) };
    let report = refusal(vec![scan("a.nc", 0.0), scan("b.nc", 20.0)], &options);
    assert!(report.contains("--per-file span") && !report.contains("--tolerance"), "{report}");
}

#[test]
fn floats_too_many_to_read_keep_their_nanoseconds() {
    let scans = |units| {
        let fill = numbers(Number::F64, &[1.25e-7]).reshaped(Vec::new());
        let piece = Piece::filled(vec![2, 1 << 22], fill);
        let array = Array::new("v".into(), vec!["time".into(), "x".into()], piece);
        with(array, "units", Values::text(units))
    };
    let inputs = pair(scans("seconds since 1970-01-01"), scans("seconds since 2020-01-01"));
    let dataset = join(inputs, &along(&["time"]));
    let array = dataset.array("/v").unwrap();
    let encoding = &array.pieces[1].encoding;
    let read = encoding.present(encoding.fill.clone(), &array.dtype).unwrap();
    assert_eq!(array.attributes.text("units"), Some("nanoseconds since 1970-01-01 00:00:00"));
    assert_eq!(read.as_scalar().unwrap().as_integer(), Some(1_577_836_800_000_000_125));
}

/// The files that the problems of a conflict name.
fn blamed(inputs: Vec<Input>) -> Vec<Option<String>> {
    let error = try_join(inputs, &along(&["time"])).unwrap_err();
    let mut files: Vec<_> = error.problems().iter().map(|it| it.file().map(String::from)).collect();
    files.sort();
    files.dedup();
    files
}

#[test]
fn one_run_blames_every_odd_input_and_no_other() {
    let input = |index: u8| {
        let grid: &[f64] = match index {
            0 => &[1.0, 3.0],
            3 => &[1.0, 2.0, 3.0],
            _ => &[1.0, 2.0],
        };
        let units = Values::text(if index == 1 { "degC" } else { "K" });
        let data = with(v(Number::F32, &[0.0, 0.0]), "units", units);
        let other = (index != 5).then(|| vector("w", "time", Number::F32, &[0.0, 0.0]));
        let arrays = [vector("x", "x", Number::F64, grid), data].into_iter().chain(other);
        let mut input = days(&format!("{index}.nc"), f64::from(index) * 2.0, arrays);
        if index == 7 {
            let time = input.dataset.groups[0].arrays.last_mut().unwrap();
            time.attributes.set("calendar", Values::text("noleap"));
        }
        input
    };
    let wanted = [0, 1, 3, 5, 7].map(|index| Some(format!("/data/{index}.nc")));
    assert_eq!(blamed((0..12).map(input).collect()), wanted);
    assert_eq!(blamed([2, 3].map(input).into()), [None]);
    assert_eq!(blamed([0, 2].map(input).into()), [None]);
}

#[test]
fn preferred_inputs_win_and_those_they_replace_are_no_sources() {
    let day = |name, first: f64, value| days(name, first, [v(Number::F32, &[value, value])]);
    let inputs = vec![
        day("early_0.nc", 0.0, 1.0),
        day("early_2.nc", 2.0, 2.0),
        day("final_0.nc", 0.0, 3.0),
        day("final_3.nc", 3.0, 4.0),
    ];
    let options = Options { prefer: vec!["final*".into()], ..along(&["time"]) };
    let combined = with_job(async |job| combine(job, inputs.clone(), &options).await).unwrap();
    assert_eq!(floats(&combined.dataset, "v"), [3.0, 3.0, 2.0, 4.0, 4.0]);
    let sources: Vec<_> = combined.dataset.inputs.iter().map(|it| it.location.as_str()).collect();
    assert_eq!(sources, ["/data/final_0.nc", "/data/early_2.nc", "/data/final_3.nc"]);
    let time = &combined.dimensions[0];
    let steps: Vec<_> = time.runs.iter().map(|runs| Some(runs.first()?.target())).collect();
    assert_eq!(steps, [None, Some(2..4), Some(0..2), Some(3..5)]);
    assert!(time.is_sorted_by_labels && !time.is_new);

    let equals = [inputs, vec![day("final_1.nc", 1.0, 5.0)]].concat();
    assert_says(&refusal(equals, &options), &["final_0.nc and final_1.nc"]);
}
