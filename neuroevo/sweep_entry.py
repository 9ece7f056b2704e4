"""One run of a sweep. A file beside its folder notes its budget and its result once it is over."""

import json
import math
import shutil
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from neuroevo.runs.archive import PathLike, writing
from neuroevo.runs.folder import Run
from neuroevo.search.loop import Budget
from neuroevo.settings import BUDGETS, Settings, dotted
from neuroevo.trainer import Result
from neuroevo.training import plan, resume, train
from neuroevo_envs.errors import InputError

_FREE_TO_DIFFER = {
    *BUDGETS,
    "keep_going",
    "workers",
    "backend",
    "checkpoint_seconds",
    "tensorboard",
}


class Entry(NamedTuple):
    run: Path
    env: Any
    config: PathLike | None
    options: dict[str, Any]
    settings: Settings  # that these options come to

    def with_seed(self, offset: int) -> "Entry":
        change = {"seed": self.settings.seed + offset}
        return self._replace(
            run=self.run / f"seed-{change['seed']}",
            options=self.options | change,
            settings=self.settings.model_copy(update=change),
        )

    def finished_result(self) -> Result | None:
        """Refuses a folder that holds a run with other settings."""
        if not self.run.exists():
            return None
        stored = dict(dotted(Run.open(self.run).read_settings().model_dump()))
        for name, value in dotted(self.settings.model_dump()):
            if name not in _FREE_TO_DIFFER and stored.get(name) != value:
                raise InputError(
                    f"{self.run} was trained with {name} = {stored.get(name)!r:.60}, not "
                    f"{value!r:.60}. Choose another --out, or give the same settings."
                )
        with suppress(OSError, ValueError, LookupError, TypeError):  # it is then simply resumed
            noted = json.loads(self._note.read_text("utf-8"))
            if noted["budget"] == self._budget:
                return Result(**noted["result"] | {"run": self.run})
        return None

    def finish(self, **extra: Any) -> Result:
        if self.run.exists() and not plan(self.env, self.config, self.options)[1].can_resume:
            shutil.rmtree(self.run)  # its seed gives the same run again
        if self.run.exists():
            result = self._resume(extra)
        else:
            result = train(self.env, out=self.run, config=self.config, **self.options, **extra)
        noted = {"budget": self._budget, "result": asdict(replace(result, run=Path()))}
        with writing(self._note) as file:
            file.write(json.dumps(noted, default=str).encode())
        return result

    def _resume(self, extra: dict[str, Any]) -> Result:
        """The time that the run has had counts against its budget."""
        run, budget = Run.open(self.run), self._budget
        (seconds,), saved = run.history.numbers("seconds"), run.checkpoints.generations()[-1:]
        limit = Budget(budget["generations"], budget["time"], steps=budget["steps"]).time_limit
        left = (limit or math.inf) - (seconds[saved[0] - 1] if saved else 0)
        if limit:
            budget |= {"time": left} if left > 0.001 else {"generations": saved[0], "time": None}
        algorithm = self.options.get("algorithm", self.settings.algorithm)
        extra |= {
            name: self.options.get(name, getattr(self.settings, name))
            for name in ("wrappers", "shaping")
        }
        result = resume(
            self.run, self.env or self.settings.env, algorithm=algorithm, **budget, **extra
        )
        run.write_settings(run.read_settings().model_copy(update=self._budget))
        return result

    @property
    def _budget(self) -> dict[str, Any]:
        return {name: getattr(self.settings, name) for name in (*BUDGETS, "keep_going")}

    @property
    def _note(self) -> Path:
        return self.run.with_name(f"{self.run.name}.result.json")
