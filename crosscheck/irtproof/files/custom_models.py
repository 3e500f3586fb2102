"""The models defined in SymPy that a bank's file may name. SymPy is imported only once it does."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from irtproof.files import formats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import CustomItem, Definition
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item

if TYPE_CHECKING:
    from irtproof_derivations.item_model import ItemModel

REVERSED = "reversed "
"""Before a model's name, this stands for the model with its categories backwards."""


class UsersModel(Protocol):
    """What `custom_model` returns."""

    @property
    def item_model(self) -> "ItemModel": ...


@dataclass(frozen=True)
class _Held:
    """Stands in for a model when a bank's own table is read back, since items do not keep it."""

    parameters: tuple[str, ...]
    items: dict[str, CustomItem] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)

    def item(self, id: str, parameters: Mapping[str, Any]) -> CustomItem:
        held = self.items.get(id) or next(iter(self.items.values()))
        return replace(held, id=id, values=tuple(parameters[name] for name in self.parameters))


Model: TypeAlias = "ItemModel | _Held"
Catalogue: TypeAlias = Mapping[str, Model]
"""Users' models, by `formats.model_key` of their names."""

_REGISTERED: "dict[str, ItemModel]" = {}


def register(model: UsersModel) -> None:
    """Let files and options name this model from now on, in place of an earlier one of its name."""
    _REGISTERED.update(_by_key([model]))


def catalogue(models: Iterable[UsersModel] = ()) -> "dict[str, ItemModel]":
    """These models and the registered ones."""
    return _REGISTERED | _by_key(models if isinstance(models, Iterable) else [models])


def _by_key(models: Iterable[UsersModel]) -> "dict[str, ItemModel]":
    found: dict[str, ItemModel] = {}
    for given in models:
        if not hasattr(given, "item_model"):
            raise InputError(f"a model of your own comes from custom_model; got {given!r:.60}")
        model = given.item_model
        if formats.is_model(split_reversed(model.name)[0]):
            raise _taken(model.name)
        if found.setdefault(formats.model_key(model.name), model) != model:
            raise _shared(model.name)
    return found


def held_in(bank: Bank) -> Catalogue:
    """The users' models that the bank's items are of."""
    definitions: dict[str, Definition] = {}
    held: dict[str, _Held] = {}
    for item in bank:
        if isinstance(item, CustomItem) and not is_shipped(item.definition):
            key, definition = formats.model_key(item.model), item.definition
            if formats.is_model(split_reversed(item.model)[0]):
                raise _taken(item.model)
            if definitions.setdefault(key, definition) != definition:
                raise _shared(item.model)
            held.setdefault(key, _Held(definition.parameters)).items[item.id] = item
    return held


def _taken(name: str) -> InputError:
    return InputError(f"{name} is the name of a built-in model; give yours another `name`")


def _shared(name: str) -> InputError:
    return InputError(f"two different models are named {name}; give each a `name` of its own")


def shipped(name: str, categories: int) -> "ItemModel":
    from irtproof_derivations import library

    return library.shipped(name, categories)


def is_shipped(definition: Definition) -> bool:
    name, is_reversed = split_reversed(definition.name)
    if name not in formats.SHIPPED:
        return False
    ours = shipped(name, len(definition.probabilities)).definition.probabilities
    return definition.probabilities == (ours[::-1] if is_reversed else ours)


def model_for(model: "str | UsersModel", categories: int | None = None) -> "ItemModel":
    """A user's model, or the shipped or registered one of this name."""
    if hasattr(model, "item_model"):
        found = model.item_model
    elif (key := formats.model_key(str(model))) in _REGISTERED:
        found = _REGISTERED[key]
    elif name := formats.shipped_named(str(model)):
        if name == "sequential" and categories is None:
            raise InputError("the sequential model needs a number of categories")
        found = shipped(name, categories or 2)
    else:
        known = ", ".join([*formats.SHIPPED, *(other.name for other in _REGISTERED.values())])
        raise InputError(f"the model must be one of {known}; got {model!r:.60}. {formats.PLUGIN}")
    if categories not in (None, len(found.P)):
        raise InputError(f"the model {found.name} has {len(found.P)} categories; got {categories}")
    return found


def split_reversed(name: str) -> tuple[str, bool]:
    """The name without `REVERSED`, and whether it had that."""
    is_reversed = name.lower().startswith(REVERSED)
    return name[is_reversed * len(REVERSED) :], is_reversed


def users_model(models: Catalogue, name: str) -> "tuple[Model | None, bool]":
    """The user's model of this name, if any, and whether the name asks for it reversed."""
    if (key := formats.model_key(name)) in models:
        return models[key], False
    plain, is_reversed = split_reversed(name)
    return models.get(formats.model_key(plain)), is_reversed


def reversed_item(item: Item) -> Item:
    """The item whose P(X = k) is this one's P(X = m − k), exactly."""
    if type(item) is not CustomItem:
        return item.reversed()
    definition = _reversed(item.definition)
    return replace(item, definition=definition, direction=-item.direction, model="")


@lru_cache(maxsize=256)
def _reversed(definition: Definition) -> Definition:
    from irtproof_derivations.definition import define
    from irtproof_derivations.item_model import expressions

    name, was_reversed = split_reversed(definition.name)
    P, theta, parameters = expressions(definition)
    backwards = define(name if was_reversed else REVERSED + name, P[::-1], theta, parameters)
    return replace(backwards, probabilities=definition.probabilities[::-1])


def formula(definition: Definition) -> str:
    """The definition as it is shown to users."""
    from irtproof_derivations import custom, library
    from irtproof_derivations.item_model import expressions

    if is_shipped(definition):
        name, is_reversed = split_reversed(definition.name)
        return is_reversed * "the highest score minus X, where " + library.FORMULAS[name]
    P = list(enumerate(expressions(definition)[0]))
    return "; ".join(f"P(X = {k}) = {custom.readable(P_k)}" for k, P_k in P[len(P) == 2 :])
