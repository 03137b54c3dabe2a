//! An operation that JavaScript drives.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use hdfref::internal::Environment;
use hdfref::internal::io::{Job, Session};
use hdfref::{Error, Result};
use wasm_bindgen::prelude::*;

use crate::Host;
use crate::js::Record;

/// An operation under way.
#[wasm_bindgen]
pub struct Task(Pin<Box<dyn Future<Output = Result<JsValue>>>>);

#[wasm_bindgen]
impl Task {
    /// Works until bytes are wanted, which gives `undefined`, or to the end.
    pub fn poll(&mut self) -> Result<JsValue, JsValue> {
        match self.0.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => outcome.map_err(|error| failure(&error)),
            Poll::Pending => Ok(JsValue::UNDEFINED),
        }
    }
}

impl Task {
    pub(crate) fn new(
        environment: Result<Arc<Environment<'static>>>,
        host: Host,
        work: impl AsyncFnOnce(&Arc<Environment<'static>>, Job<'_>) -> Result<JsValue> + 'static,
    ) -> Self {
        Self(Box::pin(async move {
            let environment = environment?;
            let session = environment.session();
            let job = Job { monitor: &host, ..environment.job(&session) };
            // Boxed, so that the driver's code is in the module only once.
            let work: Pin<Box<dyn Future<Output = _>>> = Box::pin(work(&environment, job));
            drive(&session, &host, work).await
        }))
    }
}

async fn drive(
    session: &Session<'_>,
    host: &Host,
    work: Pin<Box<dyn Future<Output = Result<JsValue>> + '_>>,
) -> Result<JsValue> {
    session.drive(work, |name, ranges| host.fetch(name, ranges)).await
}

/// What `js/src/task.ts` makes an `HdfrefError` of.
fn failure(error: &Error) -> JsValue {
    let failure = Record::new();
    failure.set_kind(&format!("{:?}", error.kind()));
    failure.set_message(&error.message().spelled(hdfref::Spelling::JavaScript));
    failure.set_file(error.file());
    failure.set_object(error.object());
    failure.into()
}
