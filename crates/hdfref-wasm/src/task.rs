//! An operation that JavaScript drives.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use hdfref::{Error, Result, Spelling};
use wasm_bindgen::prelude::*;

use crate::js::{Record, list};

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
    pub(crate) fn new(work: impl Future<Output = Result<JsValue>> + 'static) -> Self {
        Self(Box::pin(work))
    }
}

/// What `js/src/task.ts` makes an `HdfrefError` of.
fn failure(error: &Error) -> JsValue {
    let problem = |error: &Error| {
        let problem = Record::new();
        problem.set_kind(&format!("{:?}", error.kind()));
        problem.set_file(error.file());
        problem.set_object(error.object());
        problem.set_cause(&error.cause().spelled(Spelling::JavaScript));
        problem.set_remedy(error.remedy().map(|remedy| remedy.spelled(Spelling::JavaScript)));
        problem
    };
    let failure = problem(error);
    let message = error.message();
    failure.set_message(&message.spelled(Spelling::JavaScript));
    failure.set_options(list(message.settings().map(|it| it.spelled(Spelling::JavaScript))));
    failure.set_problems(list(error.problems().iter().map(problem)));
    failure.into()
}
