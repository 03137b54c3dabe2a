//! The Object Description Language in which HDF-EOS describes a file: lines of `KEY=VALUE`.

/// The text called `name`, which is stored in parts as the attributes `name.0`, `name.1` and so on.
#[cfg(feature = "hdf4")]
pub(crate) fn metadata(attributes: &hdfref_model::Attributes, name: &str) -> String {
    let named = attributes.iter().filter_map(|it| {
        let (start, part) = it.name.rsplit_once('.').unwrap_or((&it.name, "0"));
        Some((
            part.parse::<u32>().ok().filter(|_| start.eq_ignore_ascii_case(name))?,
            it.values.elements().next()?.text()?,
        ))
    });
    let parts: std::collections::BTreeMap<u32, &[u8]> = named.collect();
    String::from_utf8_lossy(&Vec::from_iter(parts.into_values()).concat()).into_owned()
}

/// Each key and its value.
pub(super) fn statements(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines()
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| (key.trim(), value.trim()))
}

pub(super) fn unquoted(value: &str) -> &str {
    value.trim().trim_matches('"')
}

/// The items of a value such as `("a","b")`.
pub(super) fn items(value: &str) -> impl Iterator<Item = &str> {
    value.trim_start_matches('(').trim_end_matches(')').split(',').map(unquoted)
}

/// The numbers of a value such as `(1.5,2)`, if all are finite ones.
pub(super) fn numbers(value: &str) -> Option<Vec<f64>> {
    items(value).map(|item| item.parse().ok().filter(|it: &f64| it.is_finite())).collect()
}
