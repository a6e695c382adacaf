#!/bin/sh
# Runs the models of docs/minds.md, prints how close each comes to its data, and redraws its figure.
#
#   examples/minds.sh [MODEL…]
#
# RUMINATE names the program to use, by default a release build. FIGURES names the folder for the figures.
set -eu
cd "$(dirname "$0")/.."

rows=$(mktemp)
trap 'rm -f "$rows"' EXIT

ruminate() {
  if [ -n "${RUMINATE:-}" ]; then "$RUMINATE" "$@"; else cargo run --quiet --release -- "$@"; fi
}

# sweep MODEL OPTION…: makes the rows that the next two read.
sweep() {
  file=rules/$1.rules
  shift
  ruminate sweep "$file" --same-seeds "$@" >"$rows"
}

# draw FIGURE OPTION…
draw() {
  figure=${FIGURES:-docs/figures}/$1.svg
  shift
  ruminate plot "$rows" --per run --svg "$figure" "$@"
}

# compare FIGURE X-LABEL Y-LABEL OPTION…: prints r and RMSE against the --reference, and draws the figure.
compare() {
  name=$1 x=$2 y=$3
  shift 3
  ruminate fit "$rows" --per run "$@"
  draw "$name" --x-label "$x" --y-label "$y" "$@"
}

# Each function whose name starts with model_ is a model.

model_paired() {
  sweep paired --runs 200
  compare paired-time "Block" "Time to recall (s)" --by block --mean rt --reference rules/human/paired.csv
  compare paired-correct "Block" "Share correct" --by block --mean correct --reference rules/human/paired.csv
}

model_fan() {
  sweep fan --runs 100
  ruminate fit "$rows" --per run --by person-fan,place-fan,target --mean rt --reference rules/human/fan.csv
  for probes in studied=true foils=false; do
    draw "fan-${probes%=*}" --where "target=${probes#*=}" --by person-fan,place-fan --mean rt \
      --reference rules/human/fan.csv --x-label "Sentences about the person" --y-label "Time to respond (s)"
  done
}

model_alphabet() {
  sweep alphabet --runs 50
  compare alphabet "Addend" "Time to respond (s)" --by addend,block --mean rt --reference rules/human/zbrodoff.csv
}

model_seibel() {
  sweep seibel --runs 10 --set block=100
  draw seibel --by trial --mean seconds --log-x --log-y --x-label "trials of practice" --y-label "response time (s)"
}

model_choice() {
  sweep probability-matching --runs 1000
  compare choice "Block of 12 calls" "Share of calls that are heads" \
    --by block --mean heads --reference rules/human/choice.csv
}

model_maze() {
  sweep maze --runs 30 --trials 50
  ruminate summarize "$rows" --per run --by trial --where trial=1 --where trial=50 --mean steps
  draw maze --by trial --mean steps --log-y --x-label Trial --y-label "Steps to the goal"
}

models=$(sed -n 's/^model_\([a-z]*\)() {$/\1/p' examples/minds.sh)
for model in ${*:-$models}; do
  if ! echo "$models" | grep -qxF -- "$model"; then
    echo "error: there is no model $model; the models are" $models >&2
    exit 2
  fi
  echo "$model"
  "model_$model"
done
