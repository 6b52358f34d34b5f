# A patient's left ventricle, refined to about 1.1 mm, with rule-based fibres, paced at the apex.
# Put demos/mesh.msh of https://github.com/finsberg/ldrb (LGPL-3.0) into hearts/lv_patient/ beside
# this file. The conductivities are for 0.6 and 0.2 mm/ms at this resolution, from
#   fulmen tune tentusscher2006-epi --spacing 1.1 --step 0.05 --velocity 0.6 --velocity 0.2
title: A patient's left ventricle
mesh:
  file: hearts/lv_patient/mesh.msh
  refine: 3
  surfaces: {endo: ENDO, epi: EPI, base: BASE}
fibres:
  rule: {helix: [60, -60]}
tissue:
  - cell_model: tentusscher2006-epi
    conductivity: [0.2222, 0.06803]
stimuli:
  - {name: apex, sphere: {centre: [73.8, 10.5, 5.8], radius: 6}, duration: 2, amplitude: 40}
time: {end: 180, step: 0.05}
