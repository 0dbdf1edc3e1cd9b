"""Choosing and running scikit-learn's estimators."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol, runtime_checkable

from reticent.core.arguments import require_choice, require_number
from reticent.core.errors import InputError


@runtime_checkable
class Estimator(Protocol):
    """Anything that follows scikit-learn's conventions, a `Pipeline` too."""

    def fit(self, *data: Any, **options: Any) -> Any: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...


def chosen(method: object, named: Mapping[str, Callable[[], Any]], seed: int, needs: str) -> Any:
    """A fresh, seeded estimator that has the method `needs`. The user's own is left untouched."""
    from sklearn.base import clone

    require_number("seed", seed, least=0, most=2**32 - 1, whole=True)
    if isinstance(method, type) or not isinstance(method, Estimator):
        if isinstance(method, type):
            raise InputError(f"method must be an estimator, not its class: {method.__name__}().")
        require_choice("method", method, named)
        method = named[str(method)]()
    estimator = clone(method)
    if not hasattr(estimator, needs):
        raise InputError(f"{type(estimator).__name__} cannot do this job: it has no {needs}().")
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, int(seed)))


@contextmanager
def running(estimator: object) -> Iterator[None]:
    """Report what an estimator rejects as an error of ours."""
    try:
        yield
    except ValueError as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{type(estimator).__name__} cannot be used here: {reason}") from error
