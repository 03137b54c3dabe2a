//! Tokens, logins and signatures go where they are meant for, and nowhere else.

use hdfref_io::RemoteOptions;

use crate::server::{Reply, Request, Server};
use crate::{options, read};

/// `me:pw`
const BASIC: &str = "Basic bWU6cHc=";

#[test]
fn secrets_reach_the_source_but_no_error() {
    let server = Server::start(|request| Reply::new(403, format!("{request:?}")));
    let url = server.url.replace("//", "//me:pw@") + "/a.nc?X-Amz-Signature=hush";
    let error = read(options(&[]), &url).unwrap_err();
    let request = &server.requests()[0];
    assert_eq!(
        (&*request.target, request.header("authorization")),
        ("/a.nc?X-Amz-Signature=hush", BASIC)
    );
    assert!(["hush", "pw", "bWU6"].iter().all(|secret| !format!("{error:?}").contains(secret)));
}

#[test]
fn a_redirect_to_another_origin_carries_no_secret() {
    let store = Server::start(Request::serve);
    let signed = format!("{}/b?sig=1", store.url);
    let gate = Server::start(move |_| Reply::redirect(&signed).with("set-cookie", "id=hush"));
    let headers = vec![("x-api-key".into(), "hush".into())];
    read(RemoteOptions { headers, ..options(&[("HDFREF_BEARER_TOKEN", "hush")]) }, &gate.url)
        .unwrap();
    let [asked] = &gate.requests()[..] else { panic!("later ranges go straight to the store") };
    assert_eq!((asked.header("authorization"), asked.header("x-api-key")), ("Bearer hush", "hush"));

    let keys = [
        ("AWS_ACCESS_KEY_ID", "hush"),
        ("AWS_SECRET_ACCESS_KEY", "x"),
        ("AWS_SESSION_TOKEN", "hush"),
    ];
    read(RemoteOptions { endpoint: Some(gate.url.clone()), ..options(&keys) }, "s3://b/a").unwrap();
    assert!(!format!("{:?}", store.requests()).contains("hush"));
}

#[test]
fn the_earthdata_token_is_for_nasa_alone() {
    let server = Server::start(Request::serve);
    read(options(&[("EARTHDATA_TOKEN", "hush")]), &server.url).unwrap();
    assert_eq!(server.requests()[0].header("authorization"), "");
}

#[test]
fn an_expired_redirect_is_asked_for_again() {
    let server = Server::start(|request| match (&*request.target, request.number) {
        ("/d/a.nc", number) => Reply::redirect(&format!("signed{number}")),
        ("/d/signed0", 1) | ("/d/signed3", _) => request.serve(),
        _ => Reply::new(403, ""),
    });
    read(options(&[]), &format!("{}/d/a.nc", server.url)).unwrap();
}

#[test]
fn single_sign_on_takes_its_login_from_netrc() {
    let login = Server::start(|request| match request.header("authorization") {
        BASIC => Reply::redirect(&format!("http://{}/callback", &request.target[1..])),
        _ => Reply::new(401, ""),
    });
    let login_url = login.url.clone();
    let data = Server::start(move |request| match (&*request.target, request.header("cookie")) {
        ("/callback", _) => Reply::redirect("/a.nc").with("set-cookie", "in=yes; Path=/"),
        (_, "in=yes") => request.serve(),
        _ => Reply::redirect(&format!("{login_url}/{}", request.header("host"))),
    });
    let (home, url) = (tempfile::tempdir().unwrap(), format!("{}/a.nc", data.url));
    let at_home = || options(&[("HOME", home.path().to_str().unwrap())]);
    assert!(read(at_home(), &url).unwrap_err().to_string().contains("401"));
    let entry =
        format!("\u{feff}machine {} login me password pw\r\n", &login.url["http://".len()..]);
    std::fs::write(home.path().join(".netrc"), entry).unwrap();
    read(at_home(), &url).unwrap();
    assert!(data.requests().iter().all(|request| request.header("authorization").is_empty()));
}

#[test]
fn proxies_are_chosen_by_scheme_and_host() {
    let origin = Server::start(Request::serve);
    let proxy = Server::start(|request| {
        if request.header("range").is_empty() { Reply::new(403, "") } else { request.serve() }
    });
    let (url, address) = (format!("{}/a.nc", origin.url), proxy.url.replace("http://", "me:pw@"));
    read(options(&[("https_proxy", &address)]), &url).unwrap();
    read(options(&[("http_proxy", &address), ("NO_PROXY", "localhost, 127.0.0.1")]), &url).unwrap();
    assert!(proxy.requests().is_empty());

    read(options(&[("http_proxy", &address)]), &url).unwrap();
    let forwarded = &proxy.requests()[1];
    assert_eq!((&forwarded.target, forwarded.header("proxy-authorization")), (&url, BASIC));
    let tunnelled = RemoteOptions { retries: 0, ..options(&[("https_proxy", &address)]) };
    assert!(
        read(tunnelled, &url.replace("http", "https")).unwrap_err().to_string().contains("403")
    );
    assert_eq!(proxy.requests()[2].target, origin.url["http://".len()..]);
    assert_eq!(origin.requests().len(), 4);
}
