//! Tokens, logins and signatures go where they are meant for, and nowhere else.

use hdfref_io::RemoteOptions;

use crate::server::{Reply, Request, Server};
use crate::{SPANS, options, read, read_located, sources};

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
    assert!(read(tunnelled, &url.replace("http", "https")).is_err());
    assert_eq!(proxy.requests()[2].target, origin.url["http://".len()..]);
    assert_eq!(origin.requests().len(), 4);
}

/// Whether any request to `server` held the word that all secrets of these tests have.
fn was_told(server: &Server) -> bool {
    let told = format!("{:?}", server.requests());
    told.contains("hush") || told.contains(BASIC)
}

#[test]
fn a_host_that_only_a_set_names_gets_no_secret_unless_it_is_trusted() {
    let netrc = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&netrc, "default login me password pw").unwrap();
    let secrets = [
        options(&[("HDFREF_BEARER_TOKEN", "hush")]),
        options(&[("NETRC", netrc.path().to_str().unwrap())]),
        RemoteOptions { bearer_token: Some("hush".into()), ..options(&[]) },
        RemoteOptions { headers: vec![("x-key".into(), "hush".into())], ..options(&[]) },
    ];
    for secret in secrets {
        for is_trusted in [false, true] {
            let (mine, other) = (Server::start(Request::serve), Server::start(Request::serve));
            let trust = is_trusted.then(|| other.url.clone()).into_iter().collect();
            let sources = sources(RemoteOptions { trust, ..secret.clone() });
            let set = sources.locate(&format!("{}/set.json", mine.url)).unwrap();
            let named = sources.locate_in(&set, &format!("{}/a.nc", other.url)).unwrap();
            for location in [set, named] {
                read_located(&sources, &location, &SPANS, &()).unwrap();
            }
            assert_eq!((was_told(&mine), was_told(&other)), (!is_trusted, is_trusted));
        }
    }
}

#[test]
fn joined_keyrings_keep_each_secret_with_its_origin() {
    let (private, public) = (Server::start(Request::serve), Server::start(Request::serve));
    let one = sources(RemoteOptions { bearer_token: Some("hush".into()), ..options(&[]) });
    let (other, joined) = (sources(options(&[])), sources(options(&[])));
    for (part, url) in [(one, &private.url), (other, &public.url)] {
        part.locate(url).unwrap();
        joined.add_keyring(&part.keyring()).unwrap();
    }
    for url in [&private.url, &public.url] {
        read_located(&joined, url, &SPANS, &()).unwrap();
    }
    assert_eq!((was_told(&private), was_told(&public)), (true, false));
    assert!(!format!("{:?}", joined.keyring()).contains("hush"));
}

#[test]
fn a_set_from_the_web_reads_buckets_anonymously() {
    for (set, trust, is_signed) in [
        ("/set.json", "", true),
        ("https://h/set.json", "", false),
        ("https://h/set.json", "s3://b", true),
    ] {
        let s3 = Server::start(Request::serve);
        let keys = [("AWS_ACCESS_KEY_ID", "hush"), ("AWS_SECRET_ACCESS_KEY", "x")];
        let sources = sources(options(&[
            keys[0],
            keys[1],
            ("AWS_ENDPOINT_URL", &s3.url),
            ("HDFREF_TRUST", trust),
        ]));
        read_located(&sources, &sources.locate_in(set, "s3://b/a").unwrap(), &SPANS, &()).unwrap();
        assert_eq!(was_told(&s3), is_signed, "{set} {trust}");
    }
}

#[test]
fn urls_that_differ_only_in_a_likely_secret_are_never_one_file() {
    let sources = sources(options(&[]));
    let locate = |query: &str| sources.locate(&format!("https://h/get?{query}"));
    assert_ne!(locate("key=a.nc").unwrap(), locate("key=b.nc").unwrap());
    assert_eq!(locate("id=1&sig=old").unwrap(), locate("id=1&sig=new").unwrap());
    locate("pass=ascending").unwrap();
    let error = locate("pass=descending").unwrap_err().to_string();
    assert!(error.contains("%70%61%73%73") && !error.contains("scending"), "{error}");
    assert!(locate("%70%61%73%73=descending").unwrap().ends_with("descending"));
}

#[test]
fn a_folders_signature_serves_its_members_alone() {
    let server = Server::start(Request::serve);
    let sources = sources(options(&[]));
    let folder = sources.locate(&format!("{}/set.parquet?sv=1&sig=hush", server.url)).unwrap();
    for rest in ["/v/refs.0.parq", "2/a", "/%2e%2e/a"] {
        read_located(&sources, &format!("{folder}{rest}"), &SPANS[..1], &()).unwrap();
    }
    let targets = Vec::from_iter(server.requests().into_iter().map(|request| request.target));
    assert_eq!(targets, ["/set.parquet/v/refs.0.parq?sv=1&sig=hush", "/set.parquet2/a", "/a"]);
}

#[test]
fn a_cookie_reaches_the_domain_that_it_is_set_for() {
    let proxy = Server::start(|request| match (request.header("host"), request.header("cookie")) {
        ("login.daac.test", _) => Reply::redirect("http://data.daac.test/a")
            .with("set-cookie", "in=yes; Domain=daac.test"),
        (_, "in=yes") => request.serve(),
        _ => Reply::redirect("http://login.daac.test/"),
    });
    read(options(&[("http_proxy", &proxy.url)]), "http://data.daac.test/a").unwrap();
}
