"""How a call wants media analysed, and what that needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from tocai.extractors import pretrained
from tocai.extractors.recipes import (
    LayerNames,
    choose_extractors,
    choose_settings,
    fetch_models,
    genre_of,
    is_installed,
    optional_layer_of,
    optional_layers,
    own_concepts,
    with_stored_methods,
)
from tocai.model import Description
from tocai.model.views import PICTURES


@dataclass(frozen=True, slots=True)
class Recipe:
    genre: str | None = None
    only: LayerNames = None
    with_layers: LayerNames = None
    settings: Mapping[str, str] | None = None

    def checked(self) -> Self:
        """Raises if it cannot be followed.

        An optional layer's setting asks for that layer. A model's folder gets its full path, for workers.
        """
        layers = optional_layers(self.with_layers, self.settings)
        choose_extractors(self.genre, self.only, layers)
        chosen, given = choose_settings(self.settings), {key.strip().lower() for key in self.settings or ()}
        return replace(self, with_layers=layers, settings={k: v for k, v in chosen.items() if k in given})

    def with_instead(self, layers: LayerNames) -> Self:
        """With these optional layers and no others, whose settings must therefore go."""
        kept = optional_layers(layers)
        settings = {k: v for k, v in (self.settings or {}).items() if optional_layer_of(k) in (None, *kept)}
        return replace(self, with_layers=kept, settings=settings)

    def for_stored(self, layers: Sequence[str], stored: Description) -> Self:
        """For running again just these layers or, with none, all that it asks for."""
        if not layers:
            return self._with_own_concepts(stored)
        is_adding = bool(optional_layers(self.with_layers)) and not self.genre
        settings = with_stored_methods(self.settings, stored) if is_adding else self.settings
        return replace(
            self, genre=self.genre or genre_of(layers), only=layers, with_layers=None, settings=settings
        )._with_own_concepts(stored)

    def _with_own_concepts(self, stored: Description) -> Self:
        if PICTURES not in self._optional_layers():
            return self
        return replace(self, settings={**own_concepts(stored), **(self.settings or {})})

    def offered_layers(self) -> dict[str, bool]:
        """The optional layers that are installed, and whether this asks for each."""
        asked = optional_layers(self.with_layers, self.settings)
        return {name: name in asked for name in optional_layers("all") if is_installed(name)}

    def fetch_models(self) -> None:
        fetch_models(self._optional_layers(), choose_settings(self.settings))

    def models_memory_mb(self) -> int:
        chosen = choose_settings(self.settings)
        return sum(pretrained.memory_mb(name, chosen) for name in self._optional_layers())

    def _optional_layers(self) -> list[str]:
        rows = choose_extractors(self.genre, self.only, self.with_layers)
        return [name for name, row in rows.items() if row.optional]


def is_layer_setting(name: str) -> bool:
    """Whether it is a setting of an optional layer, such as which model that uses."""
    return optional_layer_of(name) is not None
