"""The models defined in SymPy that a bank's file may name. SymPy is imported only once it does."""

from typing import TYPE_CHECKING, Protocol

from irtproof.files import formats
from irtproof.files.tables import fold
from irtproof_numeric.data.errors import InputError

if TYPE_CHECKING:
    from irtproof_derivations.item_model import ItemModel


class UsersModel(Protocol):
    """What `custom_model` returns."""

    @property
    def item_model(self) -> "ItemModel": ...


_REGISTERED: "dict[str, ItemModel]" = {}


def register(model: UsersModel) -> None:
    """Let files and options name this model from now on, in place of an earlier one of its name."""
    name = model.item_model.name
    if formats.is_model(name):
        raise InputError(f"{name} is the name of a built-in model; give yours another")
    _REGISTERED[fold(name)] = model.item_model
