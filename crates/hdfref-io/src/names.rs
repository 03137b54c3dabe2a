//! What a name in a folder says about its file. Only what is known to be no data is passed over,
//! so that a file with an odd name is read or refused.

const DATA_ENDINGS: &str = "cdf h4 h5 hdf hdf4 hdf5 he2 he4 he5 mat nc nc3 nc4 netcdf nwb nxs";
/// Descriptions, checksums, pictures, scripts, and sets of references with their sidecars.
const COMPANION_ENDINGS: &str = "asc bat bin cdl cfg cksum conf crc crc32 css csv ctl dmr dmrpp \
    doc docx err gif htm html idx ini ipynb jpeg jpg js json kml kmz lnk log lst manifest md md5 \
    md5sum met ncl ncml nml odt out parq parquet pdf png pptx ps py pyc r rst rtf sfv sh sha sha1 \
    sha1sum sha224 sha256 sha256sum sha384 sha512 sha512sum sig svg tex toml tsv txt url xls xlsx \
    xml yaml yml";
/// What downloads and editors leave while they work.
const UNFINISHED_ENDINGS: &str =
    "!qb aria2 bak crdownload download filepart gstmp lock opdownload part partial swp temp tmp";
const LITTER_FILES: &str = "_success changelog citation copying ehthumbs.db icon\r licence license makefile readme \
    thumbs.db wget-log";
/// The ends of streams and markers that other systems show as files.
const LITTER_SUFFIXES: [&str; 6] =
    ["zone.identifier", "@synoeastream", "@synoresource", "_$folder$", ":com.dropbox.attrs", "~"];
const CHECKSUM_LISTS: [&str; 6] = ["b2", "check", "md5", "sha1", "sha256", "sha512"];
const LITTER_FOLDERS: [&str; 11] = [
    "#recycle",
    "#snapshot",
    "$recycle.bin",
    "@eadir",
    "@recently-snapshot",
    "@recycle",
    "__macosx",
    "__pycache__",
    "_temporary",
    "lost+found",
    "system volume information",
];
const ZARR_MARKERS: [&str; 4] = [".zarray", ".zgroup", ".zmetadata", "zarr.json"];

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn ends_in(list: &str, name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| is_among(list, ending))
}

pub(crate) fn has_data_ending(name: &str) -> bool {
    ends_in(DATA_ENDINGS, name)
}

/// Whether a file that is met in a folder is no input.
pub(crate) fn is_litter(name: &str) -> bool {
    if has_data_ending(name) {
        return name.starts_with('.');
    }
    let name = name.to_ascii_lowercase();
    let sums = name.strip_suffix("sums").or(name.strip_suffix("sum"));
    name.starts_with('.')
        || ends_in(COMPANION_ENDINGS, &name)
        || ends_in(UNFINISHED_ENDINGS, &name)
        || is_among(LITTER_FILES, &name)
        || LITTER_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || sums.is_some_and(|kind| CHECKSUM_LISTS.contains(&kind))
}

/// Whether a folder belongs to the system, and not to the archive.
pub(crate) fn is_litter_folder(name: &str) -> bool {
    name.starts_with('.') || LITTER_FOLDERS.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether the name is that of a set which is a folder.
#[cfg(feature = "remote")]
pub(crate) fn has_store_ending(name: &str) -> bool {
    ends_in("icechunk parq parquet", name)
}

/// Whether a folder is one Parquet set, Icechunk repository or Zarr store, by what it `holds`.
pub(crate) fn is_store(holds: impl Fn(&str) -> bool) -> bool {
    ZARR_MARKERS.iter().any(|marker| holds(marker))
        || holds("snapshots") && (holds("repo") || holds("refs") && holds("manifests"))
}
