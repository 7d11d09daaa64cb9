"""SQLite's one writer. Jobs that wait together share one commit, and so one sync to disk."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine

_LARGEST_BATCH = 64


class _Job(NamedTuple):
    work: Callable[[Connection], Any]
    future: Future[Any]


class BatchingWriter:
    def __init__(self, engine: Engine) -> None:
        self._connection = engine.connect()
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="sql-writer", daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[Connection], Any]) -> Future[Any]:
        job = _Job(work, Future())
        self._jobs.put(job)
        return job.future

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()
        self._connection.close()

    def _serve(self) -> None:
        while True:
            batch = [self._jobs.get()]
            while len(batch) < _LARGEST_BATCH and not self._jobs.empty():
                batch.append(self._jobs.get())
            if jobs := [job for job in batch if job and job.future.set_running_or_notify_cancel()]:
                self._commit(jobs)
            if None in batch:
                return

    def _commit(self, jobs: list[_Job]) -> None:
        connection, finished = self._connection, []
        try:
            with connection.begin():
                # Taking the write lock first makes a read and the write that follows it one step.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                for job in jobs:
                    connection.exec_driver_sql("SAVEPOINT job")
                    try:
                        finished.append((job, job.work(connection)))
                    except Exception as error:
                        job.future.set_exception(error)
                        connection.exec_driver_sql("ROLLBACK TO job")
                    connection.exec_driver_sql("RELEASE job")
        except Exception as error:
            for job in jobs:
                if not job.future.done():
                    job.future.set_exception(error)
        else:
            for job, result in finished:
                job.future.set_result(result)
