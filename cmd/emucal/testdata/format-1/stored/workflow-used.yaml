# A first calibration: how fast does a signal decay? Try it with `emucal run`,
# open results/report.html, then put in your own parameters, simulator and data.
seed: 1

# The prior is flat over each range, unless a parameter has a `prior`.
parameters:
  - {name: amplitude, range: [5, 15]}
  - {name: rate, range: [0.2, 0.8]}

# How often the simulator runs: to train the emulator, and to test it.
design: {points: 40, validation: 20}

# One formula for each observable. For a program of your own, write instead
#   command: [python3, "{workflow}/model.py", "{amplitude}", "{rate}", "{seed}"]
# and let it write outputs.txt, with a line `name value` for each observable.
simulator:
  formula:
    signal_0: "amplitude"
    signal_1: "amplitude * exp(-rate * 1)"
    signal_2: "amplitude * exp(-rate * 2)"
    signal_3: "amplitude * exp(-rate * 3)"
    signal_4: "amplitude * exp(-rate * 4)"

# The measurements, made up from amplitude = 10 and rate = 0.5.
data:
  file: data.csv
sampler: {ess: 100}
