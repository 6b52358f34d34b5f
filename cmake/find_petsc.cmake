# Defines fulmen::petsc_dependencies, which is PETSc with its MPI, if both are found. The build and
# the installed package both use this file.
find_package(PkgConfig QUIET)
set(fulmen_callers_prefixes "${CMAKE_PREFIX_PATH}")
if(DEFINED ENV{PETSC_DIR})
  list(PREPEND CMAKE_PREFIX_PATH "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}" "$ENV{PETSC_DIR}")
endif()
list(PREPEND CMAKE_PREFIX_PATH ${FULMEN_PETSC_HINT})
if(PKG_CONFIG_FOUND)
  pkg_check_modules(FLM_PETSC QUIET PETSc>=3.18)
endif()
if(FLM_PETSC_FOUND)
  get_property(fulmen_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(fulmen_language C)
  if(NOT "C" IN_LIST fulmen_languages)
    set(fulmen_language CXX)
  endif()
  find_package(MPI QUIET COMPONENTS ${fulmen_language})
  if(MPI_FOUND AND NOT TARGET fulmen::petsc_dependencies)
    add_library(fulmen::petsc_dependencies INTERFACE IMPORTED GLOBAL)
    set_target_properties(fulmen::petsc_dependencies PROPERTIES
      INTERFACE_INCLUDE_DIRECTORIES "${FLM_PETSC_INCLUDE_DIRS};${MPI_${fulmen_language}_INCLUDE_DIRS}"
      INTERFACE_COMPILE_DEFINITIONS "OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX"
      INTERFACE_LINK_LIBRARIES "${FLM_PETSC_LINK_LIBRARIES};${MPI_${fulmen_language}_LIBRARIES}")
  endif()
endif()
set(CMAKE_PREFIX_PATH "${fulmen_callers_prefixes}")
