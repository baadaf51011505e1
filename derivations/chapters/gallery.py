"""Every built-in loss, each on a page of its own, since they use the same letters for different things."""

from collections.abc import Iterator

from derivations.parts import Links, Part, Title, sections
from derive import Loss
from derive.losses import texts

PAGES = {f"gallery/{name}": name for name in texts() if name != "adaline"}


def chapter() -> Iterator[Part]:
    yield Title("A gallery of losses", 1)
    yield """The rules that derived ADALINE know nothing about it. Here they are applied to each of the other
        built-in losses. We leave out the Hessian of the network, which has a block for each pair of parameters."""
    yield Links([(name, path, _summary(name)) for path, name in PAGES.items()])


def page(name: str) -> Iterator[Part]:
    loss = Loss(name)
    shown = ["gradient", "hessian", "convexity"] if len(loss.objective.parameters) == 1 else ["gradient", "convexity"]
    opening, *found = sections(loss.show(*shown))
    yield Title(name)
    yield _summary(name)
    yield from opening
    for title, section in zip(shown, found, strict=True):
        yield Title(title.capitalize(), 3)
        yield from section


def _summary(name: str) -> str:
    return texts()[name].splitlines()[0].removeprefix("% ") + "."
