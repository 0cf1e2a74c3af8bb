"""Serves a Python game as JSON lines, so that it can crash, hang and be stopped like any other program."""

import json
import os
import sys

from robots.tuning.calibrate.games import NamedGame, describe


def serve(game: NamedGame) -> None:
    # What the game prints, from Python or from C, must not land among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin:
        request = json.loads(line)
        try:
            context = {"context": request["context"]} if "context" in request else {}
            answer = {"result": game(request["value"], request["player"], request["seed"], **context)}
        except Exception as error:
            answer = {"error": describe(error)}
        print(json.dumps({"id": request["id"], **answer}, default=repr), file=answers)


if __name__ == "__main__":
    serve(NamedGame(sys.argv[1]))
