//! Our filters as the codecs of numcodecs and imagecodecs, and back.

use hdfref_codec::{Codec, Filter};
use hdfref_core::{Error, Result};
use serde_json::{Map, Value, json};

use super::Version;

/// Blosc's compressors, by the code in HDF5's parameters.
const BLOSC_COMPRESSORS: [&str; 6] = ["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"];
const CHECKSUM_BYTES: u64 = 4;

/// A codec's id and its configuration.
type ZarrCodec = (&'static str, Value);

/// Whether version 2's readers decode `filters` over elements of `size` bytes.
pub(crate) fn decodes_v2(filters: &[Filter], size: usize) -> bool {
    pipeline(filters, size, Some(0)).is_some()
}

/// Whether version 3's readers do.
pub(crate) fn decodes_v3(filters: &[Filter], size: usize) -> bool {
    pipeline(filters, size, None).is_some()
}

/// Whether readers need imagecodecs for `filters`.
pub(crate) fn needs_imagecodecs(filters: &[Filter]) -> bool {
    filters.iter().any(|filter| matches!(filter.codec, Codec::Lz4 | Codec::Lzf | Codec::Szip))
}

/// The codecs' metadata, in the order of writing, for chunks of `chunk_bytes`.
pub(crate) fn describe(
    version: Version,
    filters: &[Filter],
    size: usize,
    chunk_bytes: u64,
) -> Vec<Value> {
    let codecs = pipeline(filters, size, (version == Version::V2).then_some(chunk_bytes));
    let describe = |(name, configuration): ZarrCodec| match (version, configuration) {
        (Version::V2, Value::Object(settings)) => {
            Map::from_iter([("id".into(), name.into())].into_iter().chain(settings)).into()
        }
        (_, configuration) if name.starts_with("imagecodecs_") => {
            json!({"name": name, "configuration": configuration})
        }
        (_, configuration) => {
            json!({"name": format!("numcodecs.{name}"), "configuration": configuration})
        }
    };
    codecs.into_iter().flatten().map(describe).collect()
}

/// The codecs that undo `filters`. Given `chunk_bytes`, a checksum may be cut off instead.
fn pipeline(filters: &[Filter], size: usize, chunk_bytes: Option<u64>) -> Option<Vec<ZarrCodec>> {
    let mut codecs: Vec<ZarrCodec> = Vec::new();
    // What the length of the bytes is known to be a multiple of. numcodecs' shuffle needs that.
    let mut granule = size as u64;
    for filter in filters {
        let param = |index: usize| filter.params.get(index).copied().unwrap_or(0);
        match filter.codec {
            // At full precision, n-bit leaves the bytes as they are.
            Codec::Nbit if param(1) == 1 => {}
            Codec::Shuffle => {
                let width = u64::from(param(0).max(1));
                codecs.push(("shuffle", json!({"elementsize": width})));
                if !granule.is_multiple_of(width) {
                    // NetCDF checksums first. The checksum is shorter than an element, so it is not
                    // shuffled, and cutting it off leaves whole elements.
                    let is_netcdf_order = matches!(codecs.as_slice(), [("fletcher32", _), _])
                        && width == size as u64
                        && width > CHECKSUM_BYTES;
                    let bytes = chunk_bytes.filter(|_| is_netcdf_order)?;
                    let cut = json!({"encode_dtype": format!("|V{}", bytes.checked_add(CHECKSUM_BYTES)?), "decode_dtype": format!("|V{bytes}")});
                    codecs.remove(0);
                    codecs.push(("astype", cut));
                }
            }
            Codec::Fletcher32 => {
                codecs.push(("fletcher32", json!({})));
                granule = [4, 2, 1].into_iter().find(|factor| granule.is_multiple_of(*factor))?;
            }
            _ => {
                codecs.push(compressor(filter.codec, param)?);
                granule = 1;
            }
        }
    }
    Some(codecs)
}

/// Bitshuffle is absent: imagecodecs' LZ4 framing misreads its last block and stored blocks.
fn compressor(codec: Codec, param: impl Fn(usize) -> u32) -> Option<ZarrCodec> {
    Some(match codec {
        Codec::Deflate => ("zlib", json!({"level": param(0).min(9)})),
        Codec::Zstd => ("zstd", json!({"level": param(0).cast_signed()})),
        Codec::Bzip2 => ("bz2", json!({"level": param(0).clamp(1, 9)})),
        Codec::Blosc => {
            let name = BLOSC_COMPRESSORS
                .get(usize::try_from(param(6)).ok()?)
                .filter(|name| **name != "snappy")?;
            (
                "blosc",
                json!({"cname": name, "clevel": param(4).min(9), "shuffle": param(5).min(2), "blocksize": 0}),
            )
        }
        Codec::Lz4 => ("imagecodecs_lz4h5", json!({})),
        Codec::Lzf => ("imagecodecs_lzf", json!({"header": false})),
        Codec::Szip => (
            "imagecodecs_szip",
            json!({"options_mask": param(0), "pixels_per_block": param(1), "bits_per_pixel": param(2), "pixels_per_scanline": param(3), "header": true}),
        ),
        _ => return None,
    })
}

/// The name and the settings of a codec of either version.
pub(crate) fn split(codec: &Value) -> (&str, &Value) {
    let name = codec.get("id").or(codec.get("name")).unwrap_or(codec).as_str().unwrap_or_default();
    (name.strip_prefix("numcodecs.").unwrap_or(name), codec.get("configuration").unwrap_or(codec))
}

/// The filters that the bytes-to-bytes `codecs` stand for, over elements of `size` bytes.
pub(crate) fn parse(codecs: &[&Value], size: usize) -> Result<Vec<Filter>> {
    let mut filters: Vec<Filter> = Vec::new();
    for (name, settings) in codecs.iter().map(|codec| split(codec)) {
        let number = |key: &str| {
            settings
                .get(key)
                .and_then(Value::as_i64)
                .and_then(|value| i32::try_from(value).ok())
                .map(i32::cast_unsigned)
        };
        let level = || vec![number("level").unwrap_or(1)];
        let header = settings.get("header").and_then(Value::as_bool).unwrap_or(true);
        let filter = match name {
            "zlib" => Filter::new(Codec::Deflate, level()),
            "zstd" => Filter::new(Codec::Zstd, level()),
            "bz2" => Filter::new(Codec::Bzip2, level()),
            "shuffle" => Filter::new(Codec::Shuffle, vec![number("elementsize").unwrap_or(4)]),
            "fletcher32" | "fletcher_null" => Filter::new(Codec::Fletcher32, Vec::new()),
            "blosc" => {
                let named =
                    |name: &&str| Some(*name) == settings.get("cname").and_then(Value::as_str);
                let compressor = (0..)
                    .zip(BLOSC_COMPRESSORS)
                    .find(|(_, name)| named(name))
                    .map_or(0, |(code, _)| code);
                let width = u32::try_from(size).unwrap_or(1);
                Filter::new(
                    Codec::Blosc,
                    vec![
                        2,
                        2,
                        width,
                        0,
                        number("clevel").unwrap_or(5),
                        number("shuffle").unwrap_or(1),
                        compressor,
                    ],
                )
            }
            "imagecodecs_lz4h5" => Filter::new(Codec::Lz4, Vec::new()),
            "imagecodecs_lzf" if !header => Filter::new(Codec::Lzf, Vec::new()),
            "imagecodecs_szip" if header => {
                let keys =
                    ["options_mask", "pixels_per_block", "bits_per_pixel", "pixels_per_scanline"];
                Filter::new(Codec::Szip, keys.map(|key| number(key).unwrap_or(0)).into())
            }
            "astype"
                if cuts_checksum(settings)
                    && matches!(filters.as_slice(), [Filter { codec: Codec::Shuffle, .. }]) =>
            {
                filters.insert(0, Filter::new(Codec::Fletcher32, Vec::new()));
                continue;
            }
            _ => return Err(Error::unsupported(format!("the Zarr codec {name} is not supported"))),
        };
        filters.push(filter);
    }
    Ok(filters)
}

fn cuts_checksum(astype: &Value) -> bool {
    let bytes = |key: &str| astype.get(key)?.as_str()?.strip_prefix("|V")?.parse::<u64>().ok();
    bytes("encode_dtype")
        .zip(bytes("decode_dtype"))
        .is_some_and(|(with, without)| with.checked_sub(without) == Some(CHECKSUM_BYTES))
}
