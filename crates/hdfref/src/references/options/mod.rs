//! The options of each step. A field's doc comment is its flag's help.

mod combine;
mod index;
mod pack;
mod write;

pub use self::combine::CombineOptions;
pub use self::index::IndexOptions;
pub use self::pack::PackOptions;
pub use self::write::WriteOptions;
