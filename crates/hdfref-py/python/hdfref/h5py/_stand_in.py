"""Makes `import h5py` give this package."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from hdfref import _errors
from hdfref.h5py import _dataset, _low_level


def stand_in() -> None:
    """Make `import h5py` give this package from now on, in this process.

    Call it before importing the libraries that are to read through it.
    """
    ours = sys.modules[__package__]
    if (present := sys.modules.get("h5py")) is not None:
        if getattr(present, "File", None) is ours.File:
            return
        raise _errors.ArgumentError("h5py is imported already; call stand_in() before that")
    # A module of its own, since libraries look at its name.
    h5py = ModuleType("h5py", ours.__doc__)
    vars(h5py).update({name: getattr(ours, name) for name in ours.__all__})
    private = {
        "attrs": {"AttributeManager": ours.AttributeManager},
        "base": {"HLObject": ours.HLObject, "Empty": ours.Empty},
        "dataset": {"Dataset": ours.Dataset, "AsTypeView": _dataset.View},
        "datatype": {"Datatype": ours.Datatype},
        "files": {"File": ours.File},
        "group": {"Group": ours.Group},
    }
    inner = {name: _low_level.module(f"_hl.{name}", **it) for name, it in private.items()}
    vars(h5py)["_hl"] = _low_level.module("_hl", **inner)
    # h5netcdf knows its backend by the modules of these classes.
    for kind, home in [(ours.Dataset, "dataset"), (ours.Datatype, "datatype")]:
        kind.__module__ = inner[home].__name__
    below = [it for it in vars(h5py).values() if isinstance(it, ModuleType)]
    for module in [h5py, *below, *inner.values()]:
        module.__spec__, module.__path__ = ModuleSpec(module.__name__, None, is_package=True), []
        sys.modules[module.__name__] = module
