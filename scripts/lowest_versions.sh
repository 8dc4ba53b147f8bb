#!/usr/bin/env bash
# Install the lowest versions that pyproject.toml allows, and use the main commands with them. Needs uv.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

uv venv --quiet --python 3.11
uv pip install --quiet --resolution lowest-direct -r "$project/pyproject.toml" --extra cluster --extra onnx
uv pip install --quiet --no-deps "$project"
export PATH="$scratch/.venv/bin:$PATH"

python - <<'SIMULATED'
import numpy as np, pandas as pd, distributed
random = np.random.default_rng(0)
y = random.random(400) < 0.1
table = pd.DataFrame({"size": random.normal(2 * y), "kind": random.choice(["a", "b", ""], 400)})
table["day"] = pd.date_range("2024-01-01", periods=400)
table["note"] = np.where(random.random(400) < 0.2 + 0.5 * y, "engines failing", "routine visit")
table["y"] = y
table.to_csv("rows.csv", index=False)
table.to_parquet("rows.parquet")
table.to_excel("rows.xlsx", index=False)
SIMULATED
cat > study.yaml <<'SPEC'
dataset: {path: rows.xlsx, text: note, date: day}
machine: [hsvm1, hsvm2, bsvc]
balancing: [none, smote, adasyn]
scale: standard
splits: {repeats: 2}
SPEC
rebalance init synthetic_s1
rebalance run synthetic_s1.yaml study.yaml
rebalance report results/study
rebalance check rows.csv
rebalance advise rows.parquet --effort quick --text note
rebalance fit results/rows-advice --top 10%
rebalance evaluate model.rbm rows.csv --html page.html
rebalance predict model.rbm rows.csv --reasons 2 --out scores.csv
rebalance advise rows.parquet --effort quick --ignore note --overwrite
rebalance fit results/rows-advice --setting machine=blend
rebalance export model.rbm --out model.onnx
echo "The lowest versions work."
