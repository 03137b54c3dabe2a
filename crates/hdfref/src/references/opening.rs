//! The lines of Python that open an output with stock xarray.

use hdfref_io::Reach;
use hdfref_io::location::{self, Cloud};
use serde_json::Value;

/// What a reader has to be told, beside the output's name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Opening {
    pub(super) is_rectilinear: bool,
    pub(super) needs_imagecodecs: bool,
    pub(super) has_groups: bool,
    /// That of the URLs in the references.
    pub(super) remote_scheme: Option<String>,
    /// How the bucket of those is reached, and how that of the output is.
    pub(super) sources: Reach,
    pub(super) output: Reach,
    pub(super) repository: Option<Repository>,
}

/// What a reader has to be told of an Icechunk commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Repository {
    pub(super) branch: Option<String>,
    pub(super) group: Option<String>,
    /// The prefix of each container that its chunks lie in, and how that is reached.
    pub(super) containers: Vec<(String, Reach)>,
}

impl Repository {
    fn lines(&self, function: &str, path: &str, output: &Reach) -> [String; 2] {
        let grants = self.containers.iter().map(|(prefix, reach)| {
            let login = if reach.is_anonymous { "anonymous" } else { "from_env" };
            let credentials = match location::scheme(prefix) {
                Some("file") => "LocalFileSystemAccess".into(),
                Some("s3") => format!("Credentials.S3(icechunk.s3_{login}_credentials())"),
                Some("gs") => format!("Credentials.Gcs(icechunk.gcs_{login}_credentials())"),
                Some("az") => "Credentials.Azure(icechunk.azure_from_env_credentials())".into(),
                _ => "HttpAccess".to_owned(),
            };
            format!("{}: icechunk.credentials.{credentials}", text(prefix))
        });
        let (grants, storage) = (Vec::from_iter(grants).join(", "), storage(path, output));
        let branch = text(self.branch.as_deref().unwrap_or("main"));
        let group = self.group.as_deref().map(|it| format!(", group={}", text(it)));
        [
            format!(
                "import icechunk; repo = icechunk.Repository.open(icechunk.{storage}, authorize_virtual_chunk_access={{{grants}}})"
            ),
            format!(
                r#"xarray.{function}(repo.readonly_session({branch}).store, engine="zarr", consolidated=False{})"#,
                group.unwrap_or_default()
            ),
        ]
    }
}

/// The call of Icechunk's that reaches the repository at `path`.
fn storage(path: &str, reach: &Reach) -> String {
    let Some((cloud, (_, rest))) = location::cloud(path).zip(path.split_once("://")) else {
        return format!("local_filesystem_storage({})", text(path));
    };
    let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
    let (bucket, prefix) = (text(bucket.split('@').next().unwrap_or(bucket)), text(prefix));
    let given = |name: &str, value: &Option<String>| {
        value.as_deref().map(|it| format!(", {name}={}", text(it))).unwrap_or_default()
    };
    let login = if reach.is_anonymous { "anonymous" } else { "from_env" };
    match cloud {
        Cloud::S3 => {
            let endpoint = reach.endpoint.as_deref().map(location::recordable);
            let style = match &endpoint {
                Some(url) if url.starts_with("http:") => ", force_path_style=True, allow_http=True",
                Some(_) => ", force_path_style=True",
                None => "",
            };
            let (region, endpoint) =
                (given("region", &reach.region), given("endpoint_url", &endpoint));
            format!(
                "s3_storage(bucket={bucket}, prefix={prefix}{region}{endpoint}{style}, {login}=True)"
            )
        }
        Cloud::Google => format!("gcs_storage(bucket={bucket}, prefix={prefix}, {login}=True)"),
        Cloud::Azure => {
            let account = given("account", &reach.account);
            format!("azure_storage(container={bucket}, prefix={prefix}{account}, from_env=True)")
        }
    }
}

impl Opening {
    /// The call for a set of this version of Zarr, or else for a packed file.
    pub(super) fn call(&self, path: &str, zarr: Option<u8>) -> String {
        let function = if self.has_groups { "open_datatree" } else { "open_dataset" };
        let (name, target) = (text(path), fsspec_options(path, &self.output));
        let Some(version) = zarr else {
            return match location::is_bucket(path) {
                true => format!(
                    r#"xarray.{function}({name}, engine="h5netcdf", storage_options={})"#,
                    dict(&target)
                ),
                false => format!("xarray.{function}({name})"),
            };
        };
        let mut lines = Vec::new();
        if self.is_rectilinear {
            lines
                .push(r#"import zarr; zarr.config.set({"array.rectilinear_chunks": True})"#.into());
        }
        if self.needs_imagecodecs {
            let module = if version == 2 { "numcodecs" } else { "zarr" };
            lines.push(format!(
                "import imagecodecs.{module}; imagecodecs.{module}.register_codecs()"
            ));
        }
        if let Some(repository) = &self.repository {
            lines.extend(repository.lines(function, path, &self.output));
            return lines.join("\n");
        }
        let scheme = self.remote_scheme.as_deref();
        let sources = scheme.map(|scheme| format!("{scheme}://")).unwrap_or_default();
        let needs_options = location::is_bucket(path) || location::is_bucket(&sources);
        if version == 2 && !self.has_groups && !needs_options {
            lines.push(format!(r#"xarray.open_dataset({name}, engine="kerchunk")"#));
            return lines.join("\n");
        }
        let mut options = vec![("fo", name)];
        if !target.is_empty() {
            options.push(("target_options", dict(&target)));
        }
        if !path.to_ascii_lowercase().ends_with(".json") {
            options.push(("remote_protocol", text(scheme.unwrap_or("file"))));
        }
        if scheme.is_some() {
            let remote =
                [vec![("asynchronous", "True".into())], fsspec_options(&sources, &self.sources)];
            options.push(("remote_options", dict(&remote.concat())));
        }
        lines.push(format!(
            r#"xarray.{function}("reference://", engine="zarr", consolidated=False, storage_options={})"#,
            dict(&options)
        ));
        lines.join("\n")
    }
}

/// What s3fs, gcsfs or adlfs takes to reach `url`. Each finds credentials as we do.
fn fsspec_options(url: &str, reach: &Reach) -> Vec<(&'static str, String)> {
    let on = |is_on: bool| is_on.then(|| "True".to_owned());
    let given = |value: &Option<String>| value.as_deref().map(text);
    let endpoint = reach.endpoint.as_deref().map(|url| text(&location::recordable(url)));
    let options = match location::cloud(url) {
        None => Vec::new(),
        Some(Cloud::S3) => vec![
            ("anon", on(reach.is_anonymous)),
            ("endpoint_url", endpoint),
            ("profile", given(&reach.profile).filter(|_| !reach.is_anonymous)),
            ("requester_pays", on(reach.requester_pays)),
        ],
        Some(Cloud::Google) => {
            vec![("token", reach.is_anonymous.then(|| text("anon"))), ("endpoint_url", endpoint)]
        }
        Some(Cloud::Azure) => {
            let anon = if reach.is_anonymous { "True" } else { "False" };
            vec![("account_name", given(&reach.account)), ("anon", Some(anon.into()))]
        }
    };
    options.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// A JSON string is a Python string too.
fn text(value: &str) -> String {
    Value::from(value).to_string()
}

fn dict(members: &[(&str, String)]) -> String {
    let members =
        Vec::from_iter(members.iter().map(|(name, value)| format!("\"{name}\": {value}")));
    format!("{{{}}}", members.join(", "))
}
