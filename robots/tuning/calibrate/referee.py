"""Gets battles played. Results are taken in order, so that the first failure is the same at any speed."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial

from robots.files import InputError, quote
from robots.system.limits import usable_cores
from robots.tuning.calibrate.games import RESULTS, GameFailure, NamedGame, Play, describe
from robots.tuning.calibrate.programs import Programs
from robots.tuning.plan import Battle


@dataclass(frozen=True)
class Referee:
    play: Play
    # With none, battles are played here, one at a time, where nothing can time them out.
    executor: Executor | None
    timeout_s: float
    advice_on_silence: str = ""

    def results(self, battles: Sequence[Battle]) -> Iterator[tuple[Battle, str]]:
        if self.executor is None:
            yield from ((battle, _result(battle, _bound(self.play, battle))) for battle in battles)
            return
        futures: list[Future[str]] = []
        try:
            for battle in battles:
                futures.append(_submit(self.executor, self.play, battle))
            for battle, future in zip(battles, futures, strict=True):
                # Every earlier battle is over, so this one is being played and not queued.
                if not future.done() and not wait([future], self.timeout_s).done:
                    raise GameFailure(
                        f"The game hung on {battle}: no answer in {self.timeout_s:g} s. "
                        f"If battles take longer, raise --timeout.{self.advice_on_silence}"
                    )
                yield battle, _result(battle, future.result)
        finally:
            for future in futures:
                future.cancel()


def _bound(play: Play, battle: Battle) -> Callable[[], str]:
    context = {"context": battle.context} if battle.context else {}
    # The game may change the settings that it is given.
    return partial(play, copy(battle.value), battle.player, battle.seed, **context)


def _submit(executor: Executor, play: Play, battle: Battle) -> Future[str]:
    try:
        return executor.submit(_bound(play, battle))
    except BrokenExecutor as error:
        # An earlier battle broke it, and that one's failure should be told first.
        refused: Future[str] = Future()
        refused.set_exception(error)
        return refused


def _result(battle: Battle, get: Callable[[], str]) -> str:
    try:
        result = get()
    except InputError:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, GameFailure) else describe(error)
        gap = "\n" if cause.startswith("Traceback") else " "
        raise GameFailure(f"The game failed on {battle}:{gap}{cause}") from error
    if not isinstance(result, str) or result not in RESULTS:
        raise GameFailure(f'The game answered {quote(result)} on {battle}, and not "win", "loss" or "draw".')
    return result


@contextmanager
def open_referee(
    game: Play | Sequence[str], executor: Executor | None, workers: int | None, timeout_s: float
) -> Iterator[Referee]:
    if isinstance(game, NamedGame) and executor is None:
        # -P keeps a `json.py` in the working folder from standing in for the real one.
        command, advice = [sys.executable, "-P", "-m", "robots.tuning.calibrate.worker", game.name], ""
    elif callable(game):
        yield Referee(game, executor, timeout_s)
        return
    elif executor is None:
        command, advice = list(game), " A program must flush its output after each line."
    else:
        raise ValueError("A command is run by processes of our own, so it takes `workers` and no `executor`.")
    # The programs end first, which frees any thread that waits on a hung one.
    with ThreadPoolExecutor(workers or usable_cores()) as threads, Programs(command) as programs:
        yield Referee(programs, threads, timeout_s, advice)
