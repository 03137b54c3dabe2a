"""An obstore store, in the plain calls and values that the extension makes an ObjectStore of."""

from collections.abc import Iterable, Mapping
from typing import Any

from hdfref._errors import ArgumentError

# A path, a size, seconds since 1970, an ETag and a version.
Meta = tuple[str, int, float, str | None, str | None]

_SCHEMES = {"S3Store": "s3", "GCSStore": "gs", "AzureStore": "az"}


def _meta(meta: Mapping[str, Any]) -> Meta:
    seconds = meta["last_modified"].timestamp()
    return meta["path"], meta["size"], seconds, meta["e_tag"], meta["version"]


class Store:
    # It holds credentials, so no pickle holds it.
    is_private = True

    def __init__(self, store: Any) -> None:
        self.obstore = store

    def head(self, path: str) -> Meta:
        return _meta(self.obstore.head(path))

    def get(
        self, path: str, start: int | None, end: int | None, etag: str | None
    ) -> tuple[Meta, int, bytes, str | None]:
        """The object, where the bytes start, the bytes, and their encoding."""
        options: dict[str, Any] = {} if etag is None else {"if_match": etag}
        if start is not None:
            options["range"] = {"offset": start} if end is None else (start, end)
        got = self.obstore.get(path, options=options)
        meta, first, encoding = (
            _meta(got.meta),
            got.range[0],
            got.attributes.get("Content-Encoding"),
        )
        return meta, first, bytes(got.bytes()), encoding

    def put(
        self, path: str, data: bytes, mode: str | tuple[str | None, str | None]
    ) -> tuple[str | None, str | None]:
        """`mode` is "create", "overwrite", or the ETag and the version to replace."""
        how: Any = mode
        if not isinstance(mode, str):
            how = {name: it for name, it in zip(("e_tag", "version"), mode, strict=True) if it}
        done = self.obstore.put(path, data, mode=how, use_multipart=False)
        return done["e_tag"], done["version"]

    def writer(self, path: str) -> Any:
        import obstore

        return obstore.open_writer(self.obstore, path)

    def delete(self, path: str) -> None:
        self.obstore.delete(path)

    def below(self, prefix: str) -> list[Meta]:
        return [_meta(meta) for page in self.obstore.list(prefix or None) for meta in page]

    def within(self, prefix: str) -> tuple[list[Meta], list[str]]:
        listed = self.obstore.list_with_delimiter(prefix or None)
        return [_meta(meta) for meta in listed["objects"]], list(listed["common_prefixes"])


def _root(store: Any) -> str:
    scheme, config = _SCHEMES.get(type(store).__name__), getattr(store, "config", {})
    bucket = config.get("bucket") or config.get("container_name")
    if scheme is None or bucket is None:
        raise ArgumentError("stores: say which URLs it serves, as in {'mem://data': store}")
    return f"{scheme}://{bucket}/{store.prefix or ''}"


def by_root(given: Any) -> dict[str, Store]:
    """The `stores` option, which is a store, several, or a mapping from the URLs of their roots."""
    if not isinstance(given, Mapping):
        stores = () if given is None else given if isinstance(given, Iterable) else [given]
        given = {_root(store): store for store in stores}
    for root, store in given.items():
        if "://" not in str(root) or not hasattr(store, "list_with_delimiter"):
            raise ArgumentError("stores: expected obstore stores, by the URLs of their roots")
    return {root: Store(store) for root, store in given.items()}
