# A small tune of Pythia 8 to Z decays. It needs Pythia's Python module:
#   micromamba create -n pythia -c conda-forge pythia8 && micromamba activate pythia
seed: 1

parameters:
  - {name: alpha_s, range: [0.11, 0.16]}       # of the final-state shower
  - {name: a_lund, range: [0.2, 1.2]}          # softness of string fragmentation
  - {name: strangeness, range: [0.1, 0.35]}    # s quarks per u quark in string breaks

design: {points: 30, validation: 10}

# Each run has 1000 events, and reports its statistical errors.
simulator:
  command:
    - python3
    - "{workflow}/z_decays.py"
    - "1000"
    - "{seed}"
    - "TimeShower:alphaSvalue={alpha_s}"
    - "StringZ:aLund={a_lund}"
    - "StringFlav:probStoUD={strangeness}"

# Pseudo-data: 10,000 events of Pythia 8.312 from the same script, at the defaults
# alpha_s = 0.1365, a_lund = 0.68 and strangeness = 0.217.
data:
  file: data.csv
