//! AWS Signature Version 4, for S3 requests with no body.

use std::time::SystemTime;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::agents::Headers;
use super::url::Url;
use crate::AwsKeys;

/// Signs `headers`, whose names are in lower case. The query of `url` is already sorted and escaped.
pub(super) fn sign(
    url: &Url,
    headers: &mut Headers,
    keys: &AwsKeys,
    region: &str,
    now: SystemTime,
) {
    let time = humantime::format_rfc3339_seconds(now).to_string().replace(['-', ':'], "");
    let date = time.split('T').next().unwrap_or_default();
    let no_body = hex(&Sha256::digest([]));
    headers.push(("host".into(), url.authority.clone()));
    headers.push(("x-amz-content-sha256".into(), no_body.clone()));
    headers.push(("x-amz-date".into(), time.clone()));
    headers.extend(keys.token.clone().map(|token| ("x-amz-security-token".into(), token)));
    headers.sort();
    let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let names = headers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(";");
    let (path, query) = url.path_and_query();
    let request =
        hex(&Sha256::digest(format!("GET\n{path}\n{query}\n{lines}\n{names}\n{no_body}")));
    let scope = [date, region, "s3", "aws4_request"];
    let key =
        scope.iter().fold(format!("AWS4{}", keys.secret).into_bytes(), |key, part| mac(&key, part));
    let (id, scope) = (&keys.id, scope.join("/"));
    let signature = hex(&mac(&key, &format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{request}")));
    let value = format!(
        "AWS4-HMAC-SHA256 Credential={id}/{scope}, SignedHeaders={names}, Signature={signature}"
    );
    // The connection names the host itself.
    headers.retain(|(name, _)| name != "host");
    headers.push(("authorization".into(), value));
}

fn mac(key: &[u8], text: &str) -> Vec<u8> {
    // HMAC takes a key of any length, so this cannot fail.
    let mac = Hmac::<Sha256>::new_from_slice(key);
    mac.map(|mac| mac.chain_update(text).finalize().into_bytes().to_vec()).unwrap_or_default()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worked example of a ranged GET in the S3 API reference.
    #[test]
    fn the_signature_is_amazons() {
        let url = Url::parse("https://examplebucket.s3.amazonaws.com/test.txt").unwrap();
        let secret = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".into();
        let keys = AwsKeys { id: "id".into(), secret, token: None };
        let mut headers = vec![("range".into(), "bytes=0-9".into())];
        let now = humantime::parse_rfc3339("2013-05-24T00:00:00Z").unwrap();
        sign(&url, &mut headers, &keys, "us-east-1", now);
        let expected = "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41";
        assert!(headers.last().unwrap().1.ends_with(expected));
    }
}
