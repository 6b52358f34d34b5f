# A project that fetches Fulmen from the git repository at URL.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

include(FetchContent)
FetchContent_Declare(fulmen GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(fulmen)

add_executable(heat ${fulmen_SOURCE_DIR}/examples/heat.c)
target_link_libraries(heat PRIVATE fulmen::fulmen m)
if(TARGET fulmen::petsc)
  add_executable(ksp_poisson ${fulmen_SOURCE_DIR}/examples/petsc/ksp_poisson.c)
  target_link_libraries(ksp_poisson PRIVATE fulmen::petsc m)
endif()
