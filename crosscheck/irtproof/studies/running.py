"""Running a study's cells on this machine's cores or on a Dask cluster."""

import pickle
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

import irtproof
from irtproof.studies.checkpoint import cell_key, open_checkpoint
from irtproof.studies.code_hash import code_hash
from irtproof.studies.measures import Measures, measure_together
from irtproof.studies.plan import Cell, Sampling
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.simulation import paths_key

CONNECT_SECONDS = 5


def run_cells(
    cells: Sequence[Cell],
    sampling: Sampling,
    *,
    checkpoint: Path | None = None,
    scheduler: str | None = None,
) -> tuple[list[Measures], int]:
    """Each cell's measures, and how many cells were finished already."""
    keys = [cell_key(cell, sampling) for cell in cells]
    with open_checkpoint(checkpoint) as kept:
        finished = {key: measures for key in keys if (measures := kept.find(key))}
        resumed = sum(key in finished for key in keys)
        jobs: dict[Hashable, dict[str, Cell]] = {}
        for key, cell in zip(keys, cells, strict=True):
            if key not in finished:
                jobs.setdefault(_shared_work(cell), {})[key] = cell
        with step("Simulating cells", len(cells)) as advance, _backend(scheduler):
            advance(resumed)
            work = [_with_code(job) if scheduler else job for job in jobs.values()]
            calls = (delayed(_job)(job, sampling, irtproof.__version__) for job in work)
            for done in Parallel(batch_size=1, return_as="generator_unordered")(calls):
                kept.keep(done)
                finished |= done
                advance(len(done))
    return [finished[key] for key in keys], resumed


def _shared_work(cell: Cell) -> Hashable:
    # Exposure control and a leak follow from when the test stops, so they give each design its own.
    own = repr(cell.design) if cell.design.max_exposure or cell.departures.leaked else None
    answering = repr(cell.departures.key), cell.attempts
    return cell.levels["bank"], cell.population, paths_key(cell.design), own, answering


def _with_code(cells: Mapping[str, Cell]) -> Mapping[str, Cell] | bytes:
    """The cells with any code of the user's in them, as a worker cannot import it."""
    import cloudpickle

    cell = next(iter(cells.values()))  # the others have the same code
    _, modules = code_hash((cell.design, cell.population))
    if not (modules or cell.design.has_user_code):
        return cells
    with ExitStack() as stack:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps(cells))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"the rule {cell.design.rule.name} with the selection {cell.design.selection}"
                f" cannot be sent to the workers: {error}"
            ) from None


def _job(job: Mapping[str, Cell] | bytes, sampling: Sampling, version: str) -> dict[str, Measures]:
    if version != irtproof.__version__:
        raise InputError(f"a worker has irtproof {irtproof.__version__}; install {version} there")
    try:
        cells = pickle.loads(job) if isinstance(job, bytes) else job
    except ImportError as error:
        raise InputError(f"a worker lacks a package that your code uses: {error}") from None
    return dict(zip(cells, measure_together(list(cells.values()), sampling), strict=True))


@contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with parallel_config(backend="threading", n_jobs=-1):  # kernels release the GIL
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install irtproof's extra `cluster`") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield
