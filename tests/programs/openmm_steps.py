"""Two atoms on a spring. OpenMM's first kernel probes exp() until it overflows, on purpose."""

import openmm

system, bonds = openmm.System(), openmm.HarmonicBondForce()
bonds.addBond(system.addParticle(40), system.addParticle(40), 0.4, 100)
system.addForce(bonds)
integrator = openmm.VerletIntegrator(0.002)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
context.setPositions([(0, 0, 0), (0.5, 0, 0)])
integrator.step(3)
print(context.getState(getPositions=True).getPositions())
