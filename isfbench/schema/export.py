"""The models as JSON Schemas. `python -m isfbench.schema.export` writes them to `schemas/`."""

import json
from pathlib import Path

from pydantic import BaseModel

from isfbench.schema.experiment import Experiment, ExperimentRecord
from isfbench.schema.heating import HeatingCase
from isfbench.schema.manifest import Manifest
from isfbench.schema.point import point_model
from isfbench.schema.result import Submission
from isfbench.schema.source import SourceSettings
from isfbench.schema.split import Split


def write_schemas(folder: Path, cells: int = 5) -> None:
    models: dict[str, type[BaseModel]] = {
        "source": SourceSettings,
        "experiment": Experiment,
        "experiment-record": ExperimentRecord,
        "point": point_model(cells),
        "heating-case": HeatingCase,
        "manifest": Manifest,
        "split": Split,
        "result": Submission,
    }
    folder.mkdir(exist_ok=True)
    for name, model in models.items():
        schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
        (folder / f"{name}.schema.json").write_bytes(f"{json.dumps(schema, indent=1)}\n".encode())


if __name__ == "__main__":
    write_schemas(Path("schemas"))
