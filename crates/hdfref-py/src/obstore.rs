//! An obstore store as an `ObjectStore`. It lives in another extension, so it is called through Python.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use hdfref::object_store::path::Path;
use hdfref::object_store::{
    Attribute, CopyOptions, Error, GetOptions, GetRange, GetResult, GetResultPayload, ListResult,
    MultipartUpload, ObjectMeta, ObjectStore, PutMode, PutMultipartOptions, PutOptions, PutPayload,
    PutResult, Result, UploadPart,
};
use pyo3::call::PyCallArgs;
use pyo3::conversion::FromPyObjectOwned;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// As `hdfref._obstore` has it.
type Meta = (String, u64, f64, Option<String>, Option<String>);

/// A `Store` of `hdfref._obstore`, or a writer that one has opened.
#[derive(Clone, Debug)]
pub(crate) struct Obstore(Arc<Py<PyAny>>);

impl Obstore {
    pub(crate) fn new(store: Py<PyAny>) -> Self {
        Self(Arc::new(store))
    }

    /// Calls `method` for the object at `path`, while other requests go on.
    fn call<T: for<'py> FromPyObjectOwned<'py>>(
        &self,
        method: &str,
        path: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
    ) -> Result<T> {
        let call = |py: Python<'_>| {
            let result = self.0.bind(py).call_method1(method, arguments);
            result
                .and_then(|it| it.extract().map_err(Into::into))
                .map_err(|it| retold(py, &it, path))
        };
        let ended = || Err(Error::Generic { store: "obstore", source: "Python has ended".into() });
        tokio::task::block_in_place(|| Python::try_attach(call).unwrap_or_else(ended))
    }
}

fn retold(py: Python<'_>, error: &PyErr, path: &str) -> Error {
    // What follows the first line is a dump for debugging.
    let source = error.value(py).to_string().lines().next().unwrap_or_default().into();
    let path = path.into();
    match &*error.get_type(py).name().map(|name| name.to_string()).unwrap_or_default() {
        "FileNotFoundError" | "NotFoundError" => Error::NotFound { path, source },
        "AlreadyExistsError" => Error::AlreadyExists { path, source },
        "PreconditionError" => Error::Precondition { path, source },
        "PermissionDeniedError" | "UnauthenticatedError" => {
            Error::PermissionDenied { path, source }
        }
        "NotImplementedError" | "NotSupportedError" => Error::NotSupported { source },
        _ => Error::Generic { store: "obstore", source },
    }
}

fn meta((path, size, seconds, e_tag, version): Meta) -> Result<ObjectMeta> {
    let time = UNIX_EPOCH + Duration::try_from_secs_f64(seconds).unwrap_or_default();
    Ok(ObjectMeta {
        location: Path::parse(path)?,
        last_modified: time.into(),
        size,
        e_tag,
        version,
    })
}

fn joined(payload: &PutPayload) -> Vec<u8> {
    payload.as_ref().concat()
}

fn unused<T>(what: &str) -> Result<T> {
    Err(Error::NotSupported { source: what.into() })
}

impl fmt::Display for Obstore {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("obstore")
    }
}

#[async_trait]
impl ObjectStore for Obstore {
    async fn put_opts(
        &self,
        path: &Path,
        payload: PutPayload,
        options: PutOptions,
    ) -> Result<PutResult> {
        let (path, bytes) = (path.as_ref(), joined(&payload));
        let (e_tag, version) = match options.mode {
            PutMode::Overwrite => self.call("put", path, (path, bytes, "overwrite")),
            PutMode::Create => self.call("put", path, (path, bytes, "create")),
            PutMode::Update(before) => {
                self.call("put", path, (path, bytes, (before.e_tag, before.version)))
            }
        }?;
        Ok(PutResult { e_tag, version, extensions: Default::default() })
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        _: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        let writer = self.call("writer", path.as_ref(), (path.as_ref(),))?;
        Ok(Box::new(Upload { writer: Self::new(writer), path: path.to_string() }))
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let path = path.as_ref();
        let (start, end) = match options.range {
            None => (None, None),
            Some(GetRange::Bounded(range)) => (Some(range.start), Some(range.end)),
            Some(GetRange::Offset(start)) => (Some(start), None),
            Some(GetRange::Suffix(_)) => return unused("a range from the end"),
        };
        let (object, first, bytes, encoding): (Meta, u64, Option<PyBackedBytes>, Option<String>) =
            match options.head {
                true => (self.call("head", path, (path,))?, 0, None, None),
                false => self.call("get", path, (path, start, end, options.if_match))?,
            };
        let bytes = bytes.as_deref().unwrap_or_default().to_vec();
        Ok(GetResult {
            meta: meta(object)?,
            range: first..first + bytes.len() as u64,
            attributes: encoding.map(|it| (Attribute::ContentEncoding, it)).into_iter().collect(),
            payload: GetResultPayload::Stream(stream::iter([Ok(bytes.into())]).boxed()),
            extensions: Default::default(),
        })
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, Result<Path>>,
    ) -> BoxStream<'static, Result<Path>> {
        let store = self.clone();
        let delete = move |path: Path| {
            let deleted = store.call::<Py<PyAny>>("delete", path.as_ref(), (path.as_ref(),));
            std::future::ready(deleted.map(|_| path))
        };
        paths.and_then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let prefix = prefix.map_or("", Path::as_ref);
        match self.call::<Vec<Meta>>("below", prefix, (prefix,)) {
            Ok(objects) => stream::iter(objects).map(meta).boxed(),
            Err(error) => stream::iter([Err(error)]).boxed(),
        }
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let prefix = prefix.map_or("", Path::as_ref);
        let (objects, folders): (Vec<Meta>, Vec<String>) =
            self.call("within", prefix, (prefix,))?;
        Ok(ListResult {
            objects: objects.into_iter().map(meta).collect::<Result<_>>()?,
            common_prefixes: folders.into_iter().map(Path::parse).collect::<Result<_, _>>()?,
            extensions: Default::default(),
        })
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        unused("copying")
    }
}

/// obstore's writer sends the parts, and shows nothing until it is closed.
#[derive(Debug)]
struct Upload {
    writer: Obstore,
    path: String,
}

#[async_trait]
impl MultipartUpload for Upload {
    fn put_part(&mut self, payload: PutPayload) -> UploadPart {
        let written = self.writer.call::<Py<PyAny>>("write", &self.path, (joined(&payload),));
        std::future::ready(written.map(drop)).boxed()
    }

    async fn complete(&mut self) -> Result<PutResult> {
        self.writer.call::<Py<PyAny>>("close", &self.path, ())?;
        Ok(PutResult { e_tag: None, version: None, extensions: Default::default() })
    }

    async fn abort(&mut self) -> Result<()> {
        unused("aborting an upload")
    }
}
