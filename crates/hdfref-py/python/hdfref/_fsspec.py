"""fsspec's storage options, for the classes that stand in for kerchunk's."""

from collections.abc import Mapping
from typing import Any

from hdfref import _native, _options
from hdfref._access import Access, Ranges, Source
from hdfref._errors import ArgumentError
from hdfref._references import ReferenceSet, index_one

OWN_PROTOCOLS = ("file", "local", "http", "https", "s3")
RENAMED = {
    "anon": "anonymous",
    "endpoint_url": "endpoint_url",
    "headers": "headers",
    "profile": "profile",
    "region_name": "region",
    "requester_pays": "requester_pays",
}
CREDENTIALS = ("key", "secret", "token")
# These tune fsspec's own caches and event loop, and change nothing that is read.
WITHOUT_EFFECT = (
    "asynchronous",
    "block_size",
    "cache_type",
    "default_block_size",
    "default_cache_type",
    "default_fill_cache",
    "mode",
    "skip_instance_cache",
    "use_listings_cache",
)


class FilesystemReader:
    is_batched = False

    def __init__(self, url: str, storage_options: Mapping[str, Any] | None) -> None:
        import fsspec

        self._filesystem, self._path = fsspec.url_to_fs(url, **(storage_options or {}))
        self.is_private = bool(storage_options) or _native.recordable(url) != url
        self.size: int = self._filesystem.size(self._path)

    def read_ranges(self, ranges: Ranges) -> list[bytes]:
        return [self._filesystem.cat_file(self._path, start, end) for start, end in ranges]


def is_foreign(source: Any) -> bool:
    """Whether it is a URL that only fsspec can read."""
    return (
        isinstance(source, str) and "://" in source and source.split("://")[0] not in OWN_PROTOCOLS
    )


def read_options(storage_options: Mapping[str, Any] | None) -> dict[str, Any]:
    """Those of s3fs and of fsspec's HTTP as hdfref's own."""
    given = dict(storage_options or {})
    given |= given.pop("client_kwargs", None) or {}
    if unknown := sorted(given.keys() - {*RENAMED, *CREDENTIALS, *WITHOUT_EFFECT}):
        known = ", ".join([*RENAMED, *CREDENTIALS])
        raise ArgumentError(f"the storage option {unknown[0]} is not honoured; these are: {known}")
    options = {ours: given[theirs] for theirs, ours in RENAMED.items() if theirs in given}
    key, secret, token = map(given.get, CREDENTIALS)
    if key and secret:
        options["credentials"] = key, secret, token
    elif key or secret or token:
        raise ArgumentError("the storage options key and secret go together, and token needs both")
    return options


def index(source: Source, url: str | None, options: Mapping[str, Any] | None) -> ReferenceSet:
    """The set of a file that is reached with these storage options."""
    if not (isinstance(source, str) and is_foreign(source)):
        is_ours = url is None or not is_foreign(url)
        return index_one(source, url, read_options(options) if is_ours else {})
    access = Access({})
    location = access.mount(FilesystemReader(source, options), source)
    model = access.context.index(location, _options.of(_options.INDEX, {}), False)
    return ReferenceSet._of(model, access)


def reaching(refs: ReferenceSet, options: Mapping[str, Any] | None) -> ReferenceSet:
    """The same set, whose data files are reached with these storage options."""
    foreign = list(filter(is_foreign, refs.inputs))
    access = Access({} if foreign else read_options(options))
    access.inherit([refs._access])
    # kerchunk's `remote_options` are meant for whatever servers the references name.
    access.signed += [url for url in refs.inputs if options and "://" in url and url not in foreign]
    for url in foreign:
        access.mount(FilesystemReader(url, options), url)
    return ReferenceSet._of(refs._model, access)
