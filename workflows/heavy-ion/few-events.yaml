# emucal.yaml at a sixth of the simulator time. Runs with a tenth of the events
# explore the ranges, and a few full runs correct whatever bias those have.
# Run it with: emucal run few-events.yaml --out few-events
title: Pb-Pb collisions at 2.76 TeV, mostly from few events
seed: 1

parameters:
  - {name: norm, range: [7, 14]}
  - {name: p, range: [-0.5, 0.7]}
  - {name: k, range: [0.4, 4], scale: log}
  - {name: w, range: [0.4, 1.2], label: "w [fm]"}
  - {name: kappa2, range: [0.2, 0.55], label: "κ_2"}
  - {name: kappa3, range: [0.2, 0.7], label: "κ_3"}
  - {name: damping, range: [0.2, 1.6]}

design: {points: 6, adaptive: [4]}

simulator:
  builtin: heavy-ion

related:
  - name: few-events
    simulator: {builtin: heavy-ion-few-events}
    design: {points: 120}
    cost: 0.1

data:
  file: data.csv
  discrepancy: {relative: 0.05}
