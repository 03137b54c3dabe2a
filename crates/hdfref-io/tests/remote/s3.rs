//! Credentials, regions and listings. The Python tests check the signatures against real servers.

use hdfref_core::ErrorKind;
use hdfref_io::{Listed, RemoteOptions, Stamp};

use crate::server::{Reply, Request, Server};
use crate::{options, read, sources};

const KEYS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "env"), ("AWS_SECRET_ACCESS_KEY", "x")];
const LEASE: &str = r#"{"AccessKeyId": "role", "SecretAccessKey": "x", "Token": "t", "Expiration": "2999-01-01T00:00:00Z"}"#;

/// The first request that S3 gets with these options.
fn first_request(options: RemoteOptions) -> Request {
    let server = Server::start(Request::serve);
    read(RemoteOptions { endpoint: Some(server.url.clone()), ..options }, "s3://b/d/a+b.nc")
        .unwrap();
    server.requests().remove(0)
}

/// The key id and the region that a request is signed with.
fn signer(request: &Request) -> Option<String> {
    let scope: Vec<_> =
        request.header("authorization").split_once("Credential=")?.1.split('/').collect();
    Some(format!("{} {}", scope[0], scope[2]))
}

fn signer_with(options: RemoteOptions) -> Option<String> {
    signer(&first_request(options))
}

#[test]
fn variables_sign_unless_anonymous() {
    let variables = [KEYS[0], KEYS[1], ("AWS_SESSION_TOKEN", "t"), ("AWS_REGION", "eu-west-1")];
    let request = first_request(RemoteOptions { requester_pays: true, ..options(&variables) });
    assert_eq!(
        (&*request.target, signer(&request).unwrap()),
        ("/b/d/a%2Bb.nc", "env eu-west-1".into())
    );
    assert!(request.header("authorization").contains("x-amz-request-payer;x-amz-security-token"));
    assert_eq!(signer_with(RemoteOptions { anonymous: true, ..options(&variables) }), None);
    assert_eq!(signer_with(options(&[])), None);
}

#[test]
fn profiles_come_from_both_files() {
    let home = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(home.path().join(name), text).unwrap();
    std::fs::create_dir(home.path().join(".aws")).unwrap();
    write(
        ".aws/credentials",
        "[default]\r\naws_access_key_id=usual\r\naws_secret_access_key=x\r\n[work]\naws_access_key_id = work\naws_secret_access_key = x\n",
    );
    write(
        ".aws/config",
        &format!(
            "[profile work]\nregion = us-west-2\n[profile run]\ncredential_process = echo '{LEASE}'\n[profile sso]\nsso_session = s\n"
        ),
    );
    let at_home = ("HOME", home.path().to_str().unwrap());
    let named = |name: &str| RemoteOptions {
        profile: Some(name.into()),
        ..options(&[at_home, KEYS[0], KEYS[1], ("PATH", at_home.1)])
    };
    assert_eq!(signer_with(options(&[at_home])).unwrap(), "usual us-east-1");
    assert_eq!(
        signer_with(options(&[at_home, ("AWS_PROFILE", "work")])).unwrap(),
        "work us-west-2"
    );
    assert_eq!(signer_with(options(&[at_home, KEYS[0], KEYS[1]])).unwrap(), "env us-east-1");
    assert_eq!(signer_with(named("work")).unwrap(), "work us-west-2");
    #[cfg(unix)]
    assert_eq!(signer_with(named("run")).unwrap(), "role us-east-1");
    let server = Server::start(Request::serve);
    for (name, kind) in [("typo", ErrorKind::InvalidInput), ("sso", ErrorKind::PermissionDenied)] {
        let options = RemoteOptions { endpoint: Some(server.url.clone()), ..named(name) };
        assert_eq!(read(options, "s3://b/a").unwrap_err().kind(), kind);
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let asked = "configure export-credentials --format=process --profile=sso";
        write("aws", &format!("#!/bin/sh\n[ \"$*\" = '{asked}' ] && echo '{LEASE}'"));
        std::fs::set_permissions(home.path().join("aws"), PermissionsExt::from_mode(0o755))
            .unwrap();
        assert_eq!(signer_with(named("sso")).unwrap(), "role us-east-1");
    }
    let (general, own) = (Server::start(Request::serve), &server.url);
    let services = format!("services = mine\n[services mine]\ns3 =\n  endpoint_url = {own}");
    write(".aws/config", &format!("[default]\nendpoint_url = {}\n{services}", general.url));
    read(options(&[at_home]), "s3://b/a").unwrap();
    assert_eq!((general.requests().len(), server.requests().len()), (0, 2));
}

#[test]
fn an_instance_role_is_used_unless_disabled() {
    let mock = Server::start(|request| {
        match (&*request.target, request.header("x-aws-ec2-metadata-token")) {
            ("/latest/api/token", _) => Reply::new(200, "pass"),
            ("/latest/meta-data/iam/security-credentials/", "pass") => Reply::new(200, "reader"),
            ("/latest/meta-data/iam/security-credentials/reader", "pass") => Reply::new(200, LEASE),
            _ => Reply::new(401, ""),
        }
    });
    let endpoint = ("AWS_EC2_METADATA_SERVICE_ENDPOINT", &*mock.url);
    assert_eq!((signer_with(options(&[endpoint])), mock.requests().len()), (None, 0));
    let request = first_request(options(&[endpoint, ("AWS_EC2_METADATA_DISABLED", "false")]));
    assert_eq!(
        (signer(&request).unwrap(), request.header("x-amz-security-token")),
        ("role us-east-1".into(), "t")
    );
    assert_eq!(mock.requests().len(), 3);
}

#[test]
fn container_roles_and_web_identities_are_used() {
    let sts = "<R><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>web</AccessKeyId>\
        <SecretAccessKey>x</SecretAccessKey><SessionToken>t</SessionToken>\
        <Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleWithWebIdentityResult></R>";
    let mock = Server::start(move |request| match request.header("authorization") {
        _ if request.number == 0 => Reply::new(503, ""),
        "pass" => Reply::new(200, LEASE),
        _ if request.target.ends_with("WebIdentityToken=pass") => Reply::new(200, sts),
        _ => Reply::new(403, ""),
    });
    let token = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token, "pass").unwrap();
    let token = token.path().to_str().unwrap();
    let container = [
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &*mock.url),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", token),
    ];
    assert_eq!(signer_with(options(&container)).unwrap(), "role us-east-1");
    let plain = [container[0], ("AWS_CONTAINER_AUTHORIZATION_TOKEN", "pass")];
    assert_eq!(signer_with(options(&plain)).unwrap(), "role us-east-1");
    let web = [
        ("AWS_ENDPOINT_URL_STS", &*mock.url),
        ("AWS_ROLE_ARN", "arn"),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", token),
    ];
    assert_eq!(signer_with(options(&web)).unwrap(), "web us-east-1");
}

#[test]
fn a_bucket_in_another_region_is_found_once() {
    let server = Server::start(|request| match signer(request).as_deref() {
        Some("env ap-south-1") => request.serve(),
        _ => Reply::new(301, "").with("x-amz-bucket-region", "ap-south-1"),
    });
    read(options(&[KEYS[0], KEYS[1], ("AWS_ENDPOINT_URL", &server.url)]), "s3://b/a").unwrap();
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_listing_is_followed_to_its_last_page() {
    let server = Server::start(|request| {
        let (keys, more) = match request.target.contains("continuation-token=a%2Fb") {
            false => (
                ["d/p10.nc", "d/notes.txt"],
                "<IsTruncated>true</IsTruncated><NextContinuationToken>a/b</NextContinuationToken>",
            ),
            true => (["d/p2 +.nc", "d/"], "<IsTruncated>false</IsTruncated>"),
        };
        let fields =
            "<Size>7</Size><LastModified>2026-01-01T00:00:00Z</LastModified><ETag>\"e\"</ETag>";
        let keys =
            keys.map(|key| format!("<Contents><Key>{key}</Key>{fields}</Contents>")).concat();
        Reply::new(200, format!("<ListBucketResult>{more}{keys}</ListBucketResult>"))
    });
    let sources = sources(options(&[("AWS_ENDPOINT_URL", &server.url)]));
    for input in ["s3://b/d", "s3://b/d/", "s3://b/d/*.nc"] {
        let stamp = Some(Stamp { size: 7, modified: None, etag: Some("\"e\"".into()) });
        let listed = |url: &str| Listed { location: url.into(), stamp: stamp.clone() };
        let expected = ["s3://b/d/p2 +.nc", "s3://b/d/p10.nc"].map(listed);
        assert_eq!(sources.expand(input, &()).unwrap(), expected);
    }
    assert_eq!(sources.expand("s3://b/d/*.h5", &()).unwrap_err().kind(), ErrorKind::NotFound);
}
