"""Compile the functions that kernels call, for inlining only.

Numba's own way optimises each such function, and generates machine code for it, before doing so again in every caller.
For steps five deep that was half of the time to compile a kernel. Here a step stays LLVM IR until the kernel has it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import compiler, config
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


class _LinkOnlyLibrary(JITCodeLibrary):
    """Should Numba rename these two hooks, steps are compiled in full again, and nothing else changes."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _compiled(function: Callable[..., Any], arguments: tuple[types.Type, ...]) -> Any:
    """Steps allocate nothing, so they go without reference counting, except under bounds checks, where a view is an
    array. Kernels keep it: without it they would never let go of their arguments."""
    flags: Any = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.nrt, flags.error_model = bool(getattr(config, "BOUNDSCHECK", False)), "numpy"
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _LinkOnlyLibrary(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library=library)


def declare_step(function: Callable[..., Any]) -> None:
    class Typing(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return None if keywords else _compiled(function, tuple(map(types.unliteral, arguments))).signature

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = _compiled(function, signature.args)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)
