"""`hdfref.h5py`, with h5py as the oracle."""

import multiprocessing
import pickle
import subprocess
import sys

import h5py
import hdfref
import hdfref.h5py as ours
import numpy as np
import pytest

GRID = np.arange(40 * 30, dtype=">i4").reshape(40, 30)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("h5py")
    with h5py.File(folder / "other.h5", "w") as file:
        file["far/away"] = [1, 2]
    with h5py.File(folder / "all.h5", "w") as file:
        file.create_dataset("chunked", data=GRID, chunks=(7, 4), compression="gzip", fillvalue=3)
        file["contiguous"], file["scalar"], file["empty"] = GRID, 2.5, h5py.Empty("f4")
        file["a/text"], file["a/flags"], file["a/waves"] = ["x", "é"], [True, False], [1j, 2]
        file["a/records"] = np.array([(1, 2.5), (3, 4.5)], [("n", "i2"), ("x", "f8")])
        file["soft"], file["nowhere"] = h5py.SoftLink("/a/text"), h5py.SoftLink("/absent")
        file["outside"] = h5py.ExternalLink("other.h5", "/far")
        file.attrs.update(text="é", fixed=np.bytes_("ab"), flag=True, none=h5py.Empty("i2"))
        file["a"].attrs["target"] = file["scalar"].ref
        file["long"] = np.array([1.5, -2], np.longdouble)
        brief = h5py.h5t.IEEE_F32BE.copy()
        brief.set_fields(15, 7, 8, 0, 7)
        brief.set_precision(16)
        brief.set_size(2)
        h5py.h5d.create(file.id, b"brief", brief, h5py.h5s.create_simple((2,)))
        file["brief"][:] = [0.5, 3]
        file["rows"] = np.arange(40)
        file["rows"].make_scale("row")
        file["chunked"].dims[0].attach_scale(file["rows"])
    return folder / "all.h5"


def answer(module, path, question):
    with module.File(path, "r") as file:
        try:
            return repr(eval(question, {"f": file, "np": np, "h5py": module, "GRID": GRID}))
        except (KeyError, IndexError, TypeError, ValueError) as error:
            return type(error)


KEYS = ["3", "-1, 2", "..., 5", "2:30:9, ::4", "[1, 2, 20, 39]", ":, [0, 29]", "5:5", "[], 1"]
KEYS += ["GRID % 401 == 0", "GRID[:, 0] > 1100, 3", "40", "::-1", "[2, 1]", "1, 2, 3", "None"]
QUESTIONS = [f"f['{name}'][{key}]" for name in ("chunked", "contiguous") for key in KEYS] + [
    "list(f), len(f), 'nowhere' in f, 'a/absent' in f, f.get('nowhere'), 'a/text' in f",
    "f['nowhere']",
    "f['long'][:], f['long'][1], f['brief'][:], f['brief'].dtype",
    "f['scalar'][()], f['scalar'][...], f['empty'][()].dtype.str, f['empty'].shape",
    "f['soft'][0], f['soft'].asstr()[:], f['soft'] == f['a/text'], f['soft'].parent.name",
    "f['a/flags'][:], f['a/waves'][:], f['a/records']['x'], f['a/records'].fields(['x'])[1]",
    "f['chunked'].astype('u1')[8], f['chunked'].fillvalue, f['chunked'].compression_opts",
    "f.attrs['text'], f.attrs['fixed'], f.attrs['flag'], f.attrs['none'].dtype, list(f.attrs)",
    "f[f['a'].attrs['target']].name, f['chunked'].dims[0][0].name, f['chunked'].dims[0].keys()",
    "f['outside/away'].name, f['outside'].file.filename[-8:], f.get('soft', getlink=True).path",
    "(lambda names: (f.visit(names.append), names))([])",
    "f['chunked'].id.get_chunk_info(3), f['chunked'].id.read_direct_chunk((7, 4))",
    "list(f['chunked'].iter_chunks(np.s_[5:9, 3:5])), f['contiguous'].id.get_offset()",
    "(lambda out: (f['chunked'].read_direct(out, np.s_[1, :2], np.s_[1:]), out))(np.zeros(3))",
]


@pytest.mark.parametrize("question", QUESTIONS)
def test_it_answers_as_h5py_does(path, question):
    assert answer(ours, path, question) == answer(h5py, path, question)


@pytest.mark.parametrize("cache", [0, 600, None])
def test_small_reads_are_right_whatever_the_cache_holds(path, cache):
    dataset, random = ours.File(path, rdcc_nbytes=cache)["chunked"], np.random.default_rng(0)
    for _ in range(100):
        key = tuple(
            slice(*sorted(random.integers(0, n, 2)), random.integers(1, 9)) for n in (40, 30)
        )
        np.testing.assert_array_equal(dataset[key], GRID[key])


def test_writing_closed_files_and_other_formats_are_errors(path):
    with pytest.raises(ours.ReadOnlyError):
        ours.File(path, "r+")
    with pytest.raises(OSError, match="HDF5"):
        ours.File(__file__)
    with ours.File(path) as file, pytest.raises(ours.ReadOnlyError):
        (dataset := file["chunked"])[0] = 1
    with pytest.raises(ValueError, match="closed"):
        dataset[0]


def test_sets_urls_and_file_objects_open(years, oracle, server, tmp_path):
    refs, expected = hdfref.combine(years, concat="time"), oracle(years).tas.values
    refs.save(tmp_path / "years.parquet")
    for source in (refs, tmp_path / "years.parquet"):
        np.testing.assert_array_equal(
            ours.File(source)["tas"][[3, 365, 800]], expected[[3, 365, 800]]
        )
    with open(years[0], "rb") as opened:
        for source in (opened, f"{server}/years/{years[0].name}?token=open"):
            np.testing.assert_array_equal(ours.File(source)["tas"][7], expected[7])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_survives_pickling_and_forking(path):
    dataset = pickle.loads(pickle.dumps(ours.File(path)["chunked"]))
    dataset[:]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(dataset[:], GRID), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


WRITE = """
import anndata, datetime, h5netcdf, hdf5storage, numpy as np, pandas, pynwb, scipy.sparse
cells = pandas.DataFrame({"kind": pandas.Categorical(["a", "b", "a"])}, ["x", "y", "é"])
anndata.AnnData(scipy.sparse.csr_matrix(np.eye(3)), cells, uns={"on": True}).write_h5ad("a.h5ad")
hdf5storage.savemat("a.mat", {"m": np.eye(2), "c": ["text", 2.0]}, store_python_metadata=False)
session = pynwb.NWBFile("about", "id", datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC))
session.add_acquisition(pynwb.TimeSeries(name="t", data=[1.0, 2.0], unit="V", rate=5.0))
session.add_unit(spike_times=[0.5, 0.75])
with pynwb.NWBHDF5IO("a.nwb", "w") as out:
    out.write(session)
with h5netcdf.File("a.nc", "w") as file:
    file.dimensions = {"x": 2}
    file.create_variable("v", ("x",), data=np.array([4, 5])).attrs["units"] = "m"
"""
READ = """
import hdfref.h5py, sys
hdfref.h5py.stand_in()
import anndata, h5netcdf, mat73, pynwb
cells = anndata.read_h5ad("a.h5ad")
assert cells.X.toarray().trace() == 3 and cells.uns["on"] and cells.obs.kind["é"] == "a"
assert anndata.read_h5ad("a.h5ad", backed="r").X[[0, 2]].toarray()[1, 2] == 1
matlab = mat73.loadmat("a.mat")
assert matlab["m"].tolist() == [[1, 0], [0, 1]] and matlab["c"][0] == "text"
with pynwb.NWBHDF5IO("a.nwb", "r") as source:
    session = source.read()
    assert session.acquisition["t"].data[:].tolist() == [1, 2]
    assert session.units["spike_times"][0].tolist() == [0.5, 0.75]
with h5netcdf.File("a.nc", "r") as file:
    v = file["v"]
    assert (v.dimensions, v[:].tolist(), v.attrs["units"]) == (("x",), [4, 5], "m")
assert sys.platform != "linux" or "libhdf5" not in open("/proc/self/maps").read()
"""


def test_libraries_read_their_own_files_without_libhdf5(tmp_path):
    for script in (WRITE, READ):
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
