//! What the decoders of filters keep from one chunk to the next.

#[derive(Default)]
pub(crate) struct Stages {
    #[cfg(feature = "deflate")]
    pub(crate) inflater: crate::deflate::Inflater,
    #[cfg(feature = "zstd")]
    pub(crate) zstd: crate::zstd::Context,
    /// Scratch for filters that work in two or three passes.
    pub(crate) block: Vec<u8>,
    pub(crate) planes: Vec<u8>,
    #[cfg(feature = "blosc2")]
    pub(crate) tiles: Vec<u8>,
}
