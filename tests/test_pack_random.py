"""netCDF4 writes a random dataset whole and in parts. The packed parts must equal the whole.

Each part has its own chunks, filters and byte order. HDFREF_SEEDS sets how many are tried.
"""

import itertools
import os
from dataclasses import dataclass

import netCDF4
import numpy as np
import pytest
from test_pack import run, through_h5netcdf

NUMBERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
PAIR = np.dtype([("id", "i2"), ("weight", "f8")], align=True)
KINDS = [*NUMBERS, "S1", "string", "enum", "record", "sequence"]
JOINED, OTHERS = ["t", "y"], ["x", "n"]


@dataclass
class Variable:
    path: str
    kind: str
    dimensions: list[str]
    values: np.ndarray
    fill: int | None
    # Nothing is written past this index of the first axis.
    written: int


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_values(rng, kind, shape):
    numbers = rng.integers(1, 100, shape)
    if kind in ("string", "sequence"):
        values = np.empty(numbers.size, object)
        for at, number in enumerate(numbers.flat):
            values[at] = (
                "é" * (number % 4) if kind == "string" else np.arange(number % 4, dtype="i4")
            )
        return values.reshape(shape)
    if kind == "record":
        values = np.zeros(shape, PAIR)
        values["id"], values["weight"] = numbers, numbers / 4
        return values
    return np.asarray(numbers % 3, "u1") if kind == "enum" else np.asarray(numbers).astype(kind)


def random_variable(rng, name, sizes, joined):
    kind = pick(rng, KINDS)
    dimensions = [it for it in OTHERS if rng.random() < 0.5] + joined * (rng.random() < 0.8)
    dimensions = [str(it) for it in rng.permutation(dimensions)]
    shape = [sizes[it] for it in dimensions]
    fill = pick(rng, [None, 0, 111]) if kind in NUMBERS else None
    written = shape[0] if shape else 1
    if kind in NUMBERS and shape and rng.random() < 0.3:
        written = int(rng.integers(written))
    path = pick(rng, ["", "", "a/", "a/b/"]) + name
    return Variable(path, kind, dimensions, random_values(rng, kind, shape), fill, written)


def random_storage(rng, variable, box, unlimited):
    if not variable.dimensions:
        return {}
    chunks = [
        int(rng.integers(1, len(box[it]) + 1 + 3 * (it in unlimited))) for it in variable.dimensions
    ]
    if variable.kind not in NUMBERS:
        return {"chunksizes": chunks}
    if not unlimited & set(variable.dimensions) and rng.random() < 0.25:
        return {"contiguous": True}
    filters = {"compression": pick(rng, [None, "zlib", "zlib"]), "shuffle": rng.random() < 0.5}
    return filters | {"chunksizes": chunks, "fletcher32": rng.random() < 0.2}


def write(path, rng, variables, box, unlimited):
    """The part of `variables` within `box`, which has a range for each dimension."""
    with netCDF4.Dataset(path, "w") as file:
        for name, indexes in box.items():
            file.createDimension(name, None if name in unlimited else len(indexes))
            if name in JOINED:
                file.createVariable(name, "i4", (name,))[:] = np.array(indexes)
        types = {
            "string": str,
            "enum": file.createEnumType("u1", "sky_t", {"clear": 0, "hazy": 1, "grey": 2}),
            "record": file.createCompoundType(PAIR, "pair_t"),
            "sequence": file.createVLType("i4", "row_t"),
        }
        for it in variables:
            options = random_storage(rng, it, box, unlimited) | {"fill_value": it.fill}
            datatype = types.get(it.kind, it.kind)
            if it.kind in NUMBERS[2:] and rng.random() < 0.15:
                datatype, options["endian"] = f">{it.kind}", "big"
            made = file.createVariable(it.path, datatype, it.dimensions, **options)
            made.setncatts({"label": it.path, "range": np.int16([1, 99])})
            ranges = [box[name] for name in it.dimensions]
            ranges[:1] = [range(first.start, min(first.stop, it.written)) for first in ranges[:1]]
            part = it.values[(*(slice(r.start, r.stop) for r in ranges), ...)]
            if it.kind in ("string", "sequence"):
                for index in np.ndindex(part.shape):
                    made[index or ...] = part[index]
            elif part.size:
                made[tuple(slice(len(r)) for r in ranges) or ...] = part


def content(path, variables):
    """What netCDF4 reads, whatever the storage."""

    def listed(values):
        values = np.ma.asarray(values) if not isinstance(values, str) else np.array(values)
        if values.dtype.kind == "O":
            return [np.asarray(item).tolist() for item in values.flat]
        return values.tolist()

    with netCDF4.Dataset(path) as file:
        described = {name: (it.size, it.isunlimited()) for name, it in file.dimensions.items()}
        for it in variables:
            found = file[it.path]
            kind = getattr(found.datatype, "name", None)
            attributes = [(name, repr(found.getncattr(name))) for name in found.ncattrs()]
            described[it.path] = found.dimensions, kind, attributes, listed(found[...])
        return described


def cuts(rng, length):
    edges = sorted({0, length, *rng.integers(1, length, rng.integers(1, 3)).tolist()})
    return list(itertools.starmap(range, itertools.pairwise(edges)))


@pytest.mark.parametrize("seed", range(int(os.environ.get("HDFREF_SEEDS", 12))))
def test_packed_parts_equal_the_whole(hdfref, tmp_path, seed):
    rng = np.random.default_rng(seed)
    sizes = {name: int(rng.integers(3, 9)) for name in JOINED + OTHERS}
    joined = JOINED[: rng.integers(1, 3)]
    # With two, netCDF-C misreads a variable that is shorter than they are.
    unlimited = pick(rng, [set(), {"t"}, {"y"}])
    variables = [random_variable(rng, f"v{number}", sizes, joined) for number in range(6)]
    if not any(set(joined) <= set(it.dimensions) for it in variables):
        joined = joined[:1]
    whole, packed = tmp_path / "whole.nc", tmp_path / "packed.nc"
    everything = {name: range(size) for name, size in sizes.items()}
    write(whole, rng, variables, everything, unlimited)
    inputs = []
    for tile in itertools.product(*(cuts(rng, sizes[name]) for name in joined)):
        inputs.append(tmp_path / f"part_{len(inputs)}.nc")
        box = everything | dict(zip(joined, tile, strict=True))
        write(inputs[-1], rng, variables, box, unlimited)

    arguments = [*rng.permutation(inputs), *(f"--concat={name}" for name in joined)]
    route = pick(rng, [None, None, ("2", "json"), ("3", "json"), ("2", "parquet")])
    if route and all(it.kind != "sequence" for it in variables):
        refs = tmp_path / f"refs.{route[1]}"
        hdfref("combine", *arguments, "--zarr", route[0], "--inline-below", 0, "-o", refs)
        arguments = [refs]
    hdfref("pack", *arguments, "-o", packed)
    assert content(packed, variables) == content(whole, variables)
    assert through_h5netcdf(packed)["dimensions"] == through_h5netcdf(whole)["dimensions"]
    run("h5dump", packed)
    run("ncdump", packed)

    for path in (whole, packed):
        with netCDF4.Dataset(path, "a") as file:
            for it in variables:
                if it.kind in NUMBERS and it.dimensions:
                    last = [sizes[name] - (name not in unlimited) for name in it.dimensions]
                    file[it.path][tuple(last)] = 7
    assert content(packed, variables) == content(whole, variables)
