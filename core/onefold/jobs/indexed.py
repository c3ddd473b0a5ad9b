"""The jobs on an entity index: add, remove and export."""

from abc import abstractmethod
from dataclasses import replace
from functools import partial

from onefold.errors import SpecError
from onefold.files.write import write_table
from onefold.index.entities import Index, Update
from onefold.pipeline.job import Job
from onefold.pipeline.result import Result
from onefold.pipeline.steps import Value, apply


class _OnIndex(Job):
    def result(self) -> Value[Result]:
        if self.spec.index is None:
            raise SpecError(f"{self.spec.job} needs an index")
        return apply(partial(self._run, Index(self.spec.index)))

    @abstractmethod
    def _run(self, index: Index) -> Result: ...

    def _reported(self, update: Update) -> Result:
        files = {"changes": partial(write_table, update.changes)} if self.spec.changes else {}
        return replace(update.result, files=dict(files))


class Add(_OnIndex):
    def _run(self, index: Index) -> Result:
        path = self.spec.inputs[0]
        return self._reported(index.add(self.attached.get(path, path), self.spec.encoding))


class Remove(_OnIndex):
    def _run(self, index: Index) -> Result:
        return self._reported(index.remove(*self.spec.ids))


class Export(_OnIndex):
    def _run(self, index: Index) -> Result:
        return index.export()
