"""Numba's compiler, less the work that only lengthens the first run.

If Numba renames a method that is overridden here, it simply goes back to doing that work.
"""

# mypy: disable-error-code="misc"

import gc
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class Uninterrupted(Compiler):
    """Compiling makes so many objects that Python would search for garbage again and again."""

    def compile_extra(self, function: Any) -> Any:
        was_on = gc.isenabled()
        try:
            gc.disable()
            return super().compile_extra(function)
        finally:
            if was_on:
                gc.enable()


class ForCallersOnly(Compiler):
    """It neither optimises a function nor makes machine code of it, as each caller does both."""

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Unoptimised(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class _Unoptimised(JITCodeLibrary):
    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Numba looks up the module's variables by address, so load it, but with no function."""
        whole, self._final_module = self._final_module, self._final_module.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = whole
