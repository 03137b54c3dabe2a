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
