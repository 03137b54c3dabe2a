//! Names that would mean something else in a Zarr key.

use std::borrow::Cow;

const RESERVED: [&str; 7] = [".", "..", ".zarray", ".zattrs", ".zgroup", ".zmetadata", "zarr.json"];

/// `name` as a key, with what readers would take for a path or for metadata percent-encoded.
///
/// Names that look so encoded already are encoded again, so that no two share a key.
pub(crate) fn escape(name: &str) -> Cow<'_, str> {
    let decoded = || name.replace("%25", "%").replace("%2E", ".");
    let is_reserved = RESERVED.contains(&name);
    let looks_encoded = name.contains('%')
        && (RESERVED.contains(&decoded().as_str())
            || ["%5C", "%25"].iter().any(|code| name.contains(code)));
    if !is_reserved && !looks_encoded && !name.contains('\\') {
        return Cow::Borrowed(name);
    }
    let escaped = name.replace('%', "%25").replace('\\', "%5C");
    Cow::Owned(if is_reserved { escaped.replace('.', "%2E") } else { escaped })
}

/// The key of the node at `path`, with no slash at either end.
pub(crate) fn key(path: &str) -> String {
    path.split('/').filter(|name| !name.is_empty()).map(escape).collect::<Vec<_>>().join("/")
}

/// The key of `name` within the node whose key is `node`.
pub(crate) fn join(node: &str, name: &str) -> String {
    if node.is_empty() { name.into() } else { format!("{node}/{name}") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_dangerous_names_change() {
        for name in ["t", "50% cover", "a.b", "{{x}}", "température de l'air", "..."] {
            assert_eq!(escape(name), name);
        }
        assert_eq!(key(r"/../a\b/.zarray"), "%2E%2E/a%5Cb/%2Ezarray");
    }

    proptest! {
        #[test]
        fn different_names_get_different_keys(name in r"(\.|\\|%|%2E|%5C|%25|2E|a){1,3}") {
            let key = escape(&name).into_owned();
            prop_assert!(!RESERVED.contains(&key.as_str()) && !key.contains('\\'));
            prop_assert!(key == name || escape(&key) != key, "{key} is also the key of itself");
        }
    }
}
