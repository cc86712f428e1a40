# The initial state of Pb-Pb collisions at 2.76 TeV, from ALICE's multiplicity
# (arXiv:1012.1657) and flow (arXiv:1105.3865). README.md describes the model.
title: Pb-Pb collisions at 2.76 TeV
seed: 1

parameters:
  - {name: norm, range: [7, 14]}                 # charged particles per unit of entropy
  - {name: p, range: [-0.5, 0.7]}                # -1 harmonic, 0 geometric, 1 arithmetic mean
  - {name: k, range: [0.4, 4], scale: log}       # gamma shape: small k, large fluctuations
  - {name: w, range: [0.4, 1.2], label: "w [fm]"}   # nucleon width
  - {name: kappa2, range: [0.2, 0.55], label: "κ_2"}  # v2 / eccentricity, without damping
  - {name: kappa3, range: [0.2, 0.7], label: "κ_3"}   # v3 / triangularity, without damping
  - {name: damping, range: [0.2, 1.6]}           # grows with the shear viscosity

design: {points: 130, validation: 20}

simulator:
  builtin: heavy-ion

data:
  file: data.csv
  # The data are good to 2-5%. A model without hydrodynamics is not, and to
  # ignore that would give narrow intervals that mean nothing. So the model is
  # declared uncertain by 5% of each value, on top of ALICE's errors.
  discrepancy: {relative: 0.05}
