# The diffusivity of a ceramic by the flash method, from samples of three thicknesses.
# The data are synthetic: README.md says how they were made.
title: A heat pulse through a slab

parameters:
  - {name: diffusivity, range: [0.8, 1.6], label: "diffusivity [mm²/s]"}
  - {name: loss, range: [0.02, 0.3], label: "loss [mm/s]"}
  - {name: thickness, range: [1.5, 3], control: true}   # each row of the data sets it

design: {points: 60}
simulator: {builtin: heat-pulse}   # the curve `rise`, on each run's own grid of times

data:
  file: data.csv
  discrepancy: {gp: {amplitude: {range: [0, 0.1]}}}   # one model error, shared by the samples

predict: wanted.csv   # a sample that was not measured
