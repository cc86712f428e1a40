# Three components of a rectifier, from readings of its output. The simulator is
# ngspice (Debian: apt-get install ngspice), unchanged: emucal writes its input
# from a template and picks the results out of what it prints.
seed: 1

parameters:
  - {name: source_ohm, range: [20, 100], scale: log}
  - {name: smoothing_farad, range: [2.0e-6, 1.0e-5], scale: log}
  - {name: load_ohm, range: [500, 2000], scale: log}

design: {points: 60, validation: 20}

simulator:
  command: [ngspice, -b, circuit.cir]
  templates: {circuit.cir: rectifier.cir}
  outputs:
    - patterns:
        v_first: 'v_first += +(\S+)'
        v_mean: 'v_mean += +(\S+)'
        ripple: 'ripple += +(\S+)'
        i_peak: 'i_peak += +(\S+)'
        i_rms: 'i_rms += +(\S+)'

# Pseudo-data: ngspice's results for 47 ohm, 4.7e-6 farad and 1000 ohm, rounded
# to three digits, with errors of 1% on voltages and 2% on currents.
data:
  file: data.csv
