"""Every forming baseline on every task of a release."""

import pandas as pd
from stand_in import MODELS, opened, parser

import isfbench

options = parser(__doc__).parse_args()
models = ("mean", "ridge") if options.quick else MODELS
with opened(options.data) as dataset:
    print(f"{dataset.label}, {dataset.manifest.rows:,} points")
    for task in map(dataset.task, dataset.tasks):
        results = {model: task.evaluate(model, track=False) for model in models}
        table = pd.DataFrame({model: result.metrics for model, result in results.items()}).T
        print(f"\n{task.name}")
        print(table[["rmse_mm", "group_rmse_mm", "fit_seconds"]].astype(float).round(3).to_string())
        if "best" in results:
            paired = isfbench.compare(results["best"], results["boosting"])
            ends = " to ".join(f"{end:.3f}" for end in paired["interval"] or ()) or "none"
            print(f"best − boosting in {paired['metric']}: {paired['difference']:.3f}, 95% interval {ends}")
