//! Tells other spellings of a unit, or of a cell method, from other meanings.

use std::collections::BTreeMap;

/// Each row is one unit. The first spelling is case-sensitive, and the rest are in lower case.
#[rustfmt::skip]
const SPELLINGS: [&[&str]; 18] = [
    &["K", "kelvin", "kelvins", "degk", "deg_k", "degree_k", "degrees_k", "degreek"],
    &["degC", "degc", "celsius", "deg_c", "degree_c", "degrees_c", "degree_celsius", "degrees_celsius", "°c"],
    &["degN", "degrees_north", "degree_north", "degree_n", "degrees_n", "degreen", "degreesn"],
    &["degE", "degrees_east", "degree_east", "degree_e", "degrees_e", "degreee", "degreese"],
    &["deg", "degree", "degrees"],
    &["m", "meter", "meters", "metre", "metres"],
    &["km", "kilometer", "kilometers", "kilometre", "kilometres"],
    &["cm", "centimeter", "centimeters", "centimetre", "centimetres"],
    &["mm", "millimeter", "millimeters", "millimetre", "millimetres"],
    &["kg", "kilogram", "kilograms"],
    &["s", "sec", "second", "seconds"],
    &["min", "minute", "minutes"],
    &["h", "hr", "hour", "hours"],
    &["d", "day", "days"],
    &["Pa", "pascal", "pascals"],
    &["hPa", "mbar", "millibar", "millibars", "hectopascal", "hectopascals"],
    &["W", "watt", "watts"],
    &["%", "percent"],
];

/// Whether two `units` attributes name the same unit, as `m/s` and `m s-1` do.
pub fn same_units(a: &str, b: &str) -> bool {
    a.trim() == b.trim() || powers(a).is_some_and(|a| Some(a) == powers(b))
}

/// Whether two `cell_methods` attributes say the same, their spacing and their comments aside.
pub fn same_cell_methods(a: &str, b: &str) -> bool {
    methods(a) == methods(b)
}

/// The words outside brackets, which hold only comments and the spacing of the original data.
fn methods(text: &str) -> Vec<String> {
    let mut depth = 0usize;
    let outside = |letter: char| {
        let before = depth;
        match letter {
            '(' => depth = depth.saturating_add(1),
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if before > 0 || depth > 0 || letter == ':' { ' ' } else { letter.to_ascii_lowercase() }
    };
    let plain: String = text.chars().map(outside).collect();
    plain.split_whitespace().take_while(|word| *word != "comment").map(String::from).collect()
}

/// The power of each unit in a plain product. Nothing for anything more involved.
fn powers(units: &str) -> Option<BTreeMap<String, i32>> {
    let is_decimal = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']);
    if units.as_bytes().windows(3).any(is_decimal) {
        return None;
    }
    let units = units.replace("**", "").replace('^', "");
    let mut powers = BTreeMap::new();
    for (index, side) in units.split('/').enumerate() {
        let factors: Vec<&str> = side.split([' ', '.', '*']).filter(|f| !f.is_empty()).collect();
        // Readers disagree on whether `a/b c` divides by `c`.
        if index > 0 && factors.len() != 1 {
            return None;
        }
        for factor in factors.into_iter().filter(|factor| *factor != "1") {
            let name = factor.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
            if name.is_empty() || !name.chars().all(|c| c.is_alphabetic() || "_%°".contains(c)) {
                return None;
            }
            let power: i8 =
                if name == factor { 1 } else { factor.strip_prefix(name)?.parse().ok()? };
            let lower = name.to_lowercase();
            let known = SPELLINGS
                .iter()
                .filter_map(|row| row.split_first())
                .find(|(_, others)| others.contains(&lower.as_str()));
            let total: &mut i32 =
                powers.entry(known.map_or(name, |(symbol, _)| symbol).into()).or_default();
            *total = if index > 0 {
                total.saturating_sub(power.into())
            } else {
                total.saturating_add(power.into())
            };
        }
    }
    Some(powers)
}

#[cfg(test)]
mod tests {
    use super::{same_cell_methods, same_units as same};

    #[test]
    fn cell_methods_differ_in_more_than_comments() {
        assert!(same_cell_methods("time: mean (interval: 1 hr (about))", "time:Mean"));
        assert!(!same_cell_methods("time: mean (a) area: sum", "time: mean (a)"));
        assert!(!same_cell_methods("time: mean", "time: maximum"));
    }

    #[test]
    fn spellings_of_one_unit_agree() {
        for (a, b) in [("m/s", "m s-1"), ("kg/m^2/s", "kg m**-2 s**-1"), ("Kelvin", "K"), ("1", "")]
        {
            assert!(same(a, b), "{a} and {b}");
        }
    }

    #[test]
    fn other_units_do_not() {
        let pairs = [
            ("K", "degC"),
            ("mm", "Mm"),
            ("m/s", "m s"),
            ("0.1 m", "m"),
            ("1.1 m", "m"),
            ("K", ""),
            ("g/kg", "kg/kg"),
        ];
        for (a, b) in pairs {
            assert!(!same(a, b), "{a} and {b}");
        }
    }
}
