# One paced beat in an idealised left ventricle of about a rabbit's size: 16 mm wide, 16 mm from
# base to apex, with a wall of 3 mm. The conductivities are those of the Niederer benchmark.
title: A rabbit-sized ventricle, paced from the epicardium
mesh:
  heart: {kind: left-ventricle, radius: 8, length: 16, thickness: 3, spacing: 0.3}
fibres:
  rule: {helix: [60, -60]}
tissue:
  - cell_model: tentusscher2006-epi
    conductivity: [0.1334177, 0.0176062]
stimuli:
  - name: pacing lead
    sphere: {centre: [2.3, -6.3, -8], radius: 1.5}
    duration: 2
    amplitude: 40
time: {end: 45, step: 0.02}
output:
  probes:
    paced wall: [1.9, -5.2, -8]
    apex: [0, 0, -15]
    opposite wall: [-2.2, 6, -2]
  electrodes:
    near the lead: [8, -22, -8]
    opposite: [-8, 22, -8]
