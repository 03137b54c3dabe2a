"""Write testdata/samples: the small archives that the README and the docs combine."""

from pathlib import Path

import netCDF4
import numpy as np

SAMPLES = Path(__file__).resolve().parents[1] / "samples"
LAT = np.linspace(-75, 75, 16, dtype="f4")
LON = np.linspace(0, 345, 24, dtype="f4")


def temperature(days: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """A made-up climate in quarters of a kelvin, which compress well."""
    t, y, x = np.meshgrid(days, np.radians(lat), np.radians(lon), indexing="ij")
    season = 12 * np.sin(y) * -np.cos(2 * np.pi * t / 365.25)
    weather = 5 * np.sin(3 * x + t / 2) * np.cos(2 * y)
    return np.round(4 * (255 + 45 * np.cos(y) + season + weather)) / 4


def write(
    path: Path, time: np.ndarray, epoch: str, days: np.ndarray, step: int, chunk: int
) -> None:
    lat, lon = LAT[::step], LON[::step]
    path.parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w") as nc:
        nc.title = "A made-up climate"
        nc.createDimension("time", None)
        axis = nc.createVariable("time", "f8", ("time",), chunksizes=(512,))
        axis.setncatts({"units": f"days since {epoch}", "calendar": "standard"})
        axis[:] = time
        for name, values, units in (("lat", lat, "degrees_north"), ("lon", lon, "degrees_east")):
            nc.createDimension(name, len(values))
            nc.createVariable(name, "f4", (name,)).units = units
            nc[name][:] = values
        chunks = (chunk, len(lat) // 2, len(lon))
        tas = nc.createVariable(
            "tas", "f4", ("time", "lat", "lon"), zlib=True, chunksizes=chunks, fill_value=-999
        )
        tas.setncatts({"long_name": "air temperature", "units": "K"})
        tas[:] = temperature(days, lat, lon)


def main() -> None:
    for day in range(4):
        time = np.array([float(day)])
        write(SAMPLES / f"days/day_{day + 1}.nc", time, "2000-01-01", time, step=1, chunk=1)
    first = 0
    for year, length in ((2003, 365), (2004, 366), (2005, 365)):
        time = np.arange(length, dtype="f8")
        write(SAMPLES / f"years/year_{year}.nc", time, f"{year}-01-01", first + time, 4, 31)
        first += length
    for part in range(3):
        (SAMPLES / "parts").mkdir(exist_ok=True)
        with netCDF4.Dataset(SAMPLES / f"parts/part_{part}.nc", "w") as nc:
            for name, size in (("x", 6), ("y", 10), ("z", 8)):
                nc.createDimension(name, size)
            nc.createVariable("z", "i4", ("z",))[:] = np.arange(8) + 8 * part
            field = nc.createVariable(
                "field", "f4", ("x", "y", "z"), zlib=True, chunksizes=(6, 10, 4)
            )
            field[:] = np.arange(6 * 10 * 24).reshape(6, 10, 24)[..., 8 * part : 8 * part + 8]


if __name__ == "__main__":
    main()
