"""sqlmine compile"""

from sqlmine.cli.terminal import say


def compile() -> None:
    """Compile every kernel now, so that no query has to. For images and CI."""
    from sqlmine.kernels.support.ahead import compile_all

    count, folder = compile_all()
    say(f"{count} kernels are ready in {folder}.")
