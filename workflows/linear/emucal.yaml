# The teaching case of the JETSCAPE summer school. The simulator gives
#   y = max(0, 0.12 - 0.25 theta + noise of sd 0.01)
# and reports that noise as its statistical error. With a perfect emulator the
# posterior would be normal, theta = 0.12 +- 0.04; twenty noisy runs widen it.
seed: 1

parameters:
  - {name: theta, range: [0, 0.3183098861837907], label: "θ"}   # 0 to 1/pi

design: {points: 20}

simulator:
  builtin: linear

data:
  file: data.csv
