//! Tells the secrets in a URL's query from the parameters that say which file is meant.

use crate::names::has_data_ending;

/// A name that holds one of these is a signature, which changes while the file stays the same.
const SIGNATURES: [&str; 4] = ["hmac", "signature", "x-amz-", "x-goog-"];
/// A name that holds one of these is a secret whatever its value.
const SECRETS: [&str; 6] = ["authoriz", "credential", "jwt", "passw", "pwd", "secret"];
/// A name that holds one of these is a secret, unless its value is plainly none.
const LIKELY_SECRETS: [&str; 7] = ["auth", "key", "pass", "session", "sig", "ticket", "token"];
/// Words that only seem to hold one of those.
const HARMLESS: [&str; 9] = [
    "assign", "author", "bandpass", "design", "keyword", "overpass", "passband", "sigma", "signal",
];
/// What travels with a signature on S3, CloudFront, Google Cloud, Azure and Earthdata.
const SIGNED_WITH: &str = "a-userid awsaccesskeyid expires googleaccessid key-pair-id policy rscc \
    rscd rsce rscl rsct sdd se si sip ske skoid sks skt sktid skv sp spr sr srt ss st sv";

/// The `name=value` pairs of `query` that may be shown and saved.
pub(crate) fn public(query: &str) -> Vec<&str> {
    let is_signed = pairs(query).any(is_signature);
    pairs(query)
        .filter(|pair| !(is_secret(pair) || is_signed && goes_with_signature(pair)))
        .collect()
}

/// The parameter by which two URLs with one recordable form may be two files.
pub(crate) fn telling_apart<'u>(one: &'u str, other: &'u str) -> Option<&'u str> {
    let doubtful = |url: &'u str| {
        let query = url.split('#').next().and_then(|url| url.split_once('?')).unwrap_or_default().1;
        let may_name_a_file =
            |pair: &&str| is_secret(pair) && !is_signature(pair) && !goes_with_signature(pair);
        Vec::from_iter(pairs(query).filter(may_name_a_file))
    };
    let (one, other) = (doubtful(one), doubtful(other));
    let odd =
        one.iter().chain(&other).find(|pair| !(one.contains(pair) && other.contains(pair)))?;
    odd.split('=').next()
}

/// `name` as servers read it all the same, and as no secret is spelled.
pub(crate) fn escaped(name: &str) -> String {
    name.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

fn pairs(query: &str) -> impl Iterator<Item = &str> {
    query.split('&').filter(|pair| !pair.is_empty())
}

fn name(pair: &str) -> String {
    pair.split('=').next().unwrap_or(pair).to_ascii_lowercase()
}

fn is_signature(pair: &str) -> bool {
    let name = name(pair);
    name == "sig" || SIGNATURES.iter().any(|word| name.contains(word))
}

fn goes_with_signature(pair: &str) -> bool {
    let name = name(pair);
    name.starts_with("response-") || SIGNED_WITH.split(' ').any(|known| known == name)
}

fn is_secret(pair: &str) -> bool {
    let (name, value) = (name(pair), pair.split_once('=').unwrap_or_default().1);
    let suspect = HARMLESS.iter().fold(name.clone(), |rest, word| rest.replace(word, ""));
    let is_small_number = value.len() <= 3 && value.bytes().all(|byte| byte.is_ascii_digit());
    is_signature(pair)
        || SECRETS.iter().any(|word| name.contains(word))
        || LIKELY_SECRETS.iter().any(|word| suspect.contains(word))
            && !(is_small_number || has_data_ending(value))
}
