"""Write testdata/formats: HDF4, HDF-EOS and DMR++. It needs HDF4's hrepack on the PATH."""

import os
import subprocess
import tarfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pyhdf.V
import pyhdf.VS  # noqa: F401 - HDF's methods need both modules loaded
from pyhdf.HDF import HC, HDF
from pyhdf.SD import SD, SDC

FORMATS = Path(__file__).resolve().parents[1] / "formats"
TILE = 1111950.519667
CELLS = 24


def storage(path: str) -> None:
    """An array in each storage and coding that pyhdf writes, a Vgroup and two Vdatas."""
    file, ramp = SD(path, SDC.WRITE | SDC.CREATE | SDC.TRUNC), np.arange(600).reshape(20, 30) // 7
    file.title = "Made-up values"
    codings = {
        "plain": (),
        "deflate": (SDC.COMP_DEFLATE, 6),
        "runs": (SDC.COMP_RLE,),
        "huffman": (SDC.COMP_SKPHUFF, 2),
        "external": (),
        "a/b": (),
    }
    for name, coding in codings.items():
        array = file.create(name, SDC.INT16, ramp.shape)
        array.dim(0).setname("y")
        array.dim(1).setname("x")
        if coding:
            array.setcompress(*coding)
        if name == "external":
            array.setexternalfile("external.raw", 16)
        array[:] = ramp.astype("i2")
        array.dim(1).setscale(SDC.FLOAT32, [at / 2 for at in range(30)])
    grouped = array.ref()
    file.create("unwritten", SDC.UINT16, (3, 2))
    file.create("filled", SDC.FLOAT32, (3,)).setfillvalue(-1.5)
    # Growing in turns leaves each in linked blocks that lie apart.
    growing = [file.create(f"growing_{it}", SDC.FLOAT64, (SDC.UNLIMITED, 3)) for it in "ab"]
    for row in range(0, 300, 50):
        for array in growing:
            array[row : row + 50] = np.arange(150.0).reshape(50, 3) + row
    file.end()

    whole = HDF(path, HC.WRITE)
    tables, groups = whole.vstart(), whole.vgstart()
    fields = (("id", HC.INT32, 1), ("pair", HC.FLOAT32, 2), ("tag", HC.CHAR8, 3))
    table = tables.create("stations", fields)
    table.write([[7, [0.5, 1.5], "abc"], [8, [2.5, 3.5], "def"]])
    tables.storedata("t", [1.0, 2.0, 4.0], HC.FLOAT64, "times", "")
    outer, inner = groups.create("outer"), groups.create("inner")
    outer.insert(inner)
    inner.insert(table)
    inner.add(HC.DFTAG_NDG, grouped)
    for part in (table, inner, outer):
        part.detach()
    groups.end()
    tables.end()
    whole.close()


def odl(lines: list[str]) -> str:
    """HDF-EOS finds each statement by the tabs before it."""
    depth, text = 0, ""
    for line in lines:
        depth -= line.startswith("END_")
        text += "\t" * depth + line + "\n"
        depth += line.startswith(("GROUP=", "OBJECT="))
    return text + "END\n"


def block(kind: str, name: str, *lines: str) -> list[str]:
    return [f"{kind}={name}", *lines, f"END_{kind}={name}"]


def grid_metadata(name: str, field: str, *settings: str) -> list[str]:
    stated = (f'DataFieldName="{field}"', "DataType=DFNT_INT16", 'DimList=("YDim","XDim")')
    fields = block("GROUP", "DataField", *block("OBJECT", "DataField_1", *stated))
    head = (f'GridName="{name}"', f"XDim={CELLS}", f"YDim={CELLS}", *settings)
    parts = (*block("GROUP", "Dimension"), *fields, *block("GROUP", "MergedFields"))
    return block("GROUP", "GridStructure", *block("GROUP", "GRID_1", *head, *parts))


def tile(path: str, day: int, column: int, row: int) -> None:
    """A sinusoidal tile of a vegetation index, whose scale_factor is a divisor."""
    name, (west, north) = "MODIS_Grid_16DAY_1km_VI", ((column - 18) * TILE, (9 - row) * TILE)
    settings = (
        f"UpperLeftPointMtrs=({west:.6f},{north:.6f})",
        f"LowerRightMtrs=({west + TILE:.6f},{north - TILE:.6f})",
        "Projection=GCTP_SNSOID",
        "ProjParams=(6371007.181000,0,0,0,0,0,0,0,0,0,0,0,0)",
        "SphereCode=-1",
        "GridOrigin=HDFE_GD_UL",
    )
    file = SD(path, SDC.WRITE | SDC.CREATE | SDC.TRUNC)
    file.HDFEOSVersion = "HDFEOS_V2.19"
    empty = [block("GROUP", f"{kind}Structure") for kind in ("Swath", "Point")]
    text = odl([*empty[0], *grid_metadata(name, "NDVI", *settings), *empty[1]])
    file.attr("StructMetadata.0").set(SDC.CHAR8, text)
    array = file.create("NDVI", SDC.INT16, (CELLS, CELLS))
    array.dim(0).setname(f"YDim:{name}")
    array.dim(1).setname(f"XDim:{name}")
    array.setfillvalue(-3000)
    array.setcal(10000.0, 0.0, 0.0, 0.0, SDC.FLOAT32)
    array.setcompress(SDC.COMP_DEFLATE, 6)
    values = np.arange(CELLS**2, dtype="i2").reshape(CELLS, CELLS) + 900 * column - 2000 * row + day
    values[0, 0] = -3000
    array[:], reference = values, array.ref()
    file.end()

    whole = HDF(path, HC.WRITE)
    groups = whole.vgstart()
    grid, fields, attributes = map(groups.create, (name, "Data Fields", "Grid Attributes"))
    grid._class, fields._class, attributes._class = "GRID", "GRID Vgroup", "GRID Vgroup"
    fields.add(HC.DFTAG_NDG, reference)
    for part in (fields, attributes):
        grid.insert(part)
        part.detach()
    grid.detach()
    groups.end()
    whole.close()


def eos5(path: str) -> None:
    corners = ("UpperLeftPointMtrs=(-12030000.0,60000000.0)", "LowerRightMtrs=(11030000.0,0.0)")
    grid = grid_metadata("Maps", "Ozone", *corners, "Projection=HE5_GCTP_GEO")
    swath = ['SwathName="Orbit"']
    for kind, name in (("Geo", "Latitude"), ("Geo", "Longitude"), ("Data", "Ozone")):
        swath += block("OBJECT", name, f'{kind}FieldName="{name}"', 'DimList=("nTimes","nXtrack")')
    with h5py.File(path, "w") as file:
        text = odl([*block("GROUP", "SwathStructure", *swath), *grid])
        file["HDFEOS INFORMATION/StructMetadata.0"] = np.bytes_(text)
        file["HDFEOS/GRIDS/Maps/Data Fields/Ozone"] = np.ones((CELLS, CELLS), "i2")
        places = (
            "Geolocation Fields/Latitude",
            "Geolocation Fields/Longitude",
            "Data Fields/Ozone",
        )
        for number, place in enumerate(places):
            file[f"HDFEOS/SWATHS/Orbit/{place}"] = np.arange(9, dtype="f4").reshape(3, 3) + number


def granule(path: str, day: int) -> None:
    """An HDF5 file, and the DMR++ of the chunks that libhdf5 says it has."""
    with h5py.File(path, "w") as file:
        time = file.create_dataset("time", data=[float(day)])
        options = {"chunks": (1, 20, 20), "shuffle": True, "compression": "gzip", "fillvalue": -9}
        rain = file.create_dataset("rain", (1, 30, 40), ">i4", **options)
        rain[0, :25, :20] = np.arange(500).reshape(25, 20) + day
        chunks = "".join(
            f'<dmrpp:chunk offset="{it.byte_offset}" nBytes="{it.size}"'
            f' chunkPositionInArray="{list(it.chunk_offset)}"/>\n'
            for it in map(rain.id.get_chunk_info, range(rain.id.get_num_chunks()))
        )
        Path(f"{path}.dmrpp").write_text(f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<Dataset xmlns="http://xml.opendap.org/ns/DAP/4.0#" name="{path}" dmrpp:version="3.21.0"
  xmlns:dmrpp="http://xml.opendap.org/dap/dmrpp/1.0.0#" dmrpp:href="DATA_ACCESS_URL">
<Dimension name="time" size="1"/><Dimension name="y" size="30"/>
<Float64 name="time"><Dim name="/time"/>
<dmrpp:chunks byteOrder="LE">
<dmrpp:chunk offset="{time.id.get_offset()}" nBytes="8"/></dmrpp:chunks>
</Float64>
<Int32 name="rain"><Dim name="/time"/><Dim name="/y"/><Dim size="40"/>
<Attribute name="comment" type="String"><Value>a &lt; b</Value></Attribute>
<dmrpp:chunks compressionType="shuffle deflate" deflateLevel="4" fillValue="-9" byteOrder="BE">
<dmrpp:chunkDimensionSizes>1 20 20</dmrpp:chunkDimensionSizes>
{chunks}</dmrpp:chunks></Int32>
<Group name="extra"><Int16 name="pair"><Dim size="2"/>
<dmrpp:compact>AQACAA==</dmrpp:compact></Int16>
</Group></Dataset>
""")


def archives(member: str) -> None:
    with tarfile.open("one.tar", "w", format=tarfile.PAX_FORMAT) as archive:
        entry = tarfile.TarInfo("a.nc")
        entry.size, entry.pax_headers = os.path.getsize(member), {"path": "a.nc"}
        with open(member, "rb") as content:
            archive.addfile(entry, content)
    with zipfile.ZipFile("one.zip", "w") as zipped:
        for name, method in (("a.nc", zipfile.ZIP_STORED), ("b.nc", zipfile.ZIP_DEFLATED)):
            zipped.writestr(zipfile.ZipInfo(name), Path(member).read_bytes(), method)


if __name__ == "__main__":
    # HDF4 stores the path that a file is made under.
    (FORMATS / "tiles").mkdir(parents=True, exist_ok=True)
    os.chdir(FORMATS)
    storage("storage.hdf")
    repack = ["hrepack", "-i", "storage.hdf", "-o", "chunked.hdf", "-m", "1", "-c", "*:8x16", "-t"]
    subprocess.run([*repack, "deflate:GZIP 6"], check=True)
    for day in (1, 17):
        granule(f"granule_{day}.h5", day)
        for column, row in ((17, 4), (18, 4), (17, 5), (18, 5)):
            tile(f"tiles/A2020{day:03}.h{column}v{row:02}.hdf", day, column, row)
    eos5("eos5.he5")
    archives("tiles/A2020001.h17v04.hdf")
