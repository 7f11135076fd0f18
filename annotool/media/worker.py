"""The program that each process of `annotool.media.pool` runs."""

import faulthandler
import os
import pickle
import sys
import threading
from queue import SimpleQueue
from typing import Any, BinaryIO

_NICENESS = 10


def main() -> None:
    """Answer each pickled (function, job, seconds) with the result or the exception."""
    if sys.platform != "win32":
        os.nice(_NICENESS)
    # Decoders print warnings, which must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, loading a library can block while another thread reads standard input itself.
    questions = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(questions, requests), daemon=True).start()
    answers.write(b"\n")
    while True:
        answers.flush()
        request = requests.get()
        try:
            function, job, seconds = pickle.loads(request)
            # This timer needs no GIL, so it also ends a decoder that hangs in native code.
            faulthandler.dump_traceback_later(seconds, exit=True)
            result = function(job)
        except Exception as error:  # noqa: BLE001  The parent raises it.
            result = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(result, answers)


def _listen(questions: BinaryIO, requests: SimpleQueue[Any]) -> None:
    """Pass requests on, and end the process when the pipe closes, as it does if the parent dies."""
    try:
        while True:
            requests.put(pickle.load(questions))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
