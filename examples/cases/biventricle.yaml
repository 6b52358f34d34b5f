# Two human ventricles, refined to about 1.2 mm, with nodal fibres from a second file.
# Put crtdemo_mesh_oriented.vtk and crtdemo_f0_oriented.vtk into hearts/biv_crtdemo/ beside this
# file. They are in data/crtdemo/ of https://github.com/ricardogr07/purkinje-learning-myocardial-mesh
# (MIT). The conductivities are for 0.6 and 0.2 mm/ms at this resolution, from
#   fulmen tune aliev-panfilov --spacing 1.25 --step 0.25 --velocity 0.6 --velocity 0.2
# This model's front is wide enough for such edges. An ionic model needs a finer mesh.
title: Two ventricles, paced from the septum
mesh:
  file: hearts/biv_crtdemo/crtdemo_mesh_oriented.vtk
  refine: 2
fibres:
  file: hearts/biv_crtdemo/crtdemo_f0_oriented.vtk
tissue:
  - cell_model: aliev-panfilov
    conductivity: [3.4, 0.3594]
stimuli:
  - {name: septum, sphere: {centre: [46, -45, -36], radius: 8}, duration: 2, amplitude: 40}
time: {end: 330, step: 0.25}
