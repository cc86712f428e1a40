# emucal.yaml with a normal prior, of mean 1/(2 pi) and sd 1/(10 pi). With a
# perfect emulator the posterior would be theta = 0.144 +- 0.025. Both files
# share the folder results/, so whichever is run second reuses the simulator's runs.
seed: 1

parameters:
  - name: theta
    range: [0, 0.3183098861837907]
    label: "θ"
    prior: {normal: {mean: 0.15915494309189535, sd: 0.03183098861837907}}

design: {points: 20}

simulator:
  builtin: linear

data:
  file: data.csv
