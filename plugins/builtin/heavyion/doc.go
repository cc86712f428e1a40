// Package heavyion is a small Monte Carlo model of Pb-Pb collisions at 2.76 TeV,
// in the manner of TRENTo (Moreland, Bernhard and Bass, arXiv:1412.4708).
//
// Nucleons are drawn from a Woods-Saxon distribution and are Gaussians of width
// w. Those that collide add to their nucleus's thickness, each with a gamma
// weight of mean 1 and shape k. The entropy density is the generalised mean
//
//	s = ((T_A^p + T_B^p) / 2)^(1/p),
//
// which gives the multiplicity N = dNch/dη = norm ∫s and the eccentricities
// ε_n = |∫s r^n e^(inφ)| / ∫s r^n. In place of hydrodynamics, flow is the damped
// linear response
//
//	v_n = kappa_n ε_n exp(−damping n² / N^(1/3)).
//
// Viscosity damps a sound wave of wavelength R/n, over a time R, by an exponent
// proportional to (η/s) n² / (RT), and RT grows as N^(1/3). So damping is η/s up
// to a factor that the model leaves open. Events are ranked by entropy into
// centrality classes, and v_n{2} is the root mean square over a class.
package heavyion
