"""Hadronic Z decays at LEP, as a simulator for emucal.

Usage: z_decays.py EVENTS SEED [SETTING=VALUE ...]

Writes outputs.txt, with the mean of each observable and its statistical error.
"""

import math
import statistics
import sys

import pythia8

SETUP = [
    "Beams:idA = 11",
    "Beams:idB = -11",
    "Beams:eCM = 91.1876",
    "PDF:lepton = off",
    "WeakSingleBoson:ffbar2gmZ = on",
    "23:onMode = off",
    "23:onIfAny = 1 2 3 4 5",
    "Print:quiet = on",
    "Random:setSeed = on",
]
LARGEST_SEED = 900_000_000
CHARGED_KAON = 321
BEAM_ENERGY = 45.5938  # GeV


def c_parameter(particles: list[pythia8.Particle]) -> float:
    """Return the event shape C: 0 for two thin jets, and 1 for a sphere."""
    momenta = [(p.px(), p.py(), p.pz(), p.pAbs()) for p in particles]
    total = sum(p[3] for p in momenta)
    tensor = [
        sum(p[i] * p[j] / p[3] for p in momenta) for i in range(3) for j in range(3)
    ]
    return 1.5 * (1 - sum(t * t for t in tensor) / total**2) if momenta else 0.0


def observe(event: pythia8.Event) -> dict[str, float]:
    """Return the observables of one event."""
    particles = (event[i] for i in range(event.size()))
    charged = [p for p in particles if p.isFinal() and p.isCharged()]
    fractions = [p.pAbs() / BEAM_ENERGY for p in charged]
    return {
        "charged": len(charged),
        "charged_soft": sum(x < 0.02 for x in fractions),
        "charged_hard": sum(x > 0.2 for x in fractions),
        "kaons": sum(p.idAbs() == CHARGED_KAON for p in charged),
        "c_parameter": c_parameter(charged),
    }


def main(events: int, seed: int, settings: list[str]) -> None:
    pythia = pythia8.Pythia("", False)
    for line in [*SETUP, f"Random:seed = {1 + seed % LARGEST_SEED}", *settings]:
        if not pythia.readString(line):
            sys.exit(f"Pythia does not understand: {line}")
    # Pythia itself would go on after a failed start, and exit with status 0.
    if not pythia.init():
        sys.exit("Pythia did not initialise")

    rows = [observe(pythia.event) for _ in range(events) if pythia.next()]
    with open("outputs.txt", "w") as outputs:
        for name in rows[0]:
            values = [row[name] for row in rows]
            error = statistics.stdev(values) / math.sqrt(len(values))
            print(name, statistics.fmean(values), error, file=outputs)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
