//! HTTP and buckets. object_store speaks to the clouds, and one transport carries every request.
//!
//! From the bottom up: `failure`, `pace` and `transport` make a request succeed; `web` and `bucket`
//! turn a location into requests; `object` reads one version of what either gives; `client` holds
//! them together; `prefix` writes; and `runtime` lets blocking callers wait for all that.

mod bucket;
mod client;
mod cloud;
mod connections;
mod failure;
mod netrc;
mod object;
mod pace;
mod prefix;
mod reply;
mod runtime;
mod transport;
mod web;

pub(crate) use self::bucket::{Depth, Listing};
pub(crate) use self::client::{Address, Client, Network};
pub(crate) use self::object::Content;
pub(crate) use self::prefix::{Prefix, each, store_error, unique_name};
pub(crate) use self::runtime::{spread, wait_for};
