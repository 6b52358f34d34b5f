# Builds on its own against an installed Fulmen:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
project(fulmen_examples LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  find_package(fulmen REQUIRED OPTIONAL_COMPONENTS petsc)
  enable_testing()
endif()

function(add_examples folder library)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(example.${name} ${source})
    target_include_directories(example.${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(example.${name} PRIVATE ${library} m)
    set_target_properties(example.${name} PROPERTIES OUTPUT_NAME ${name} C_EXTENSIONS ON
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    add_test(NAME example.${name} COMMAND example.${name})
    set_tests_properties(example.${name} PROPERTIES LABELS "examples;kernels" ENVIRONMENT "${ARGN}")
    if(library STREQUAL fulmen::petsc)
      add_test(NAME example.${name}.3 COMMAND ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:example.${name}>)
      set_tests_properties(example.${name}.3 PROPERTIES LABELS examples ENVIRONMENT "${ARGN}")
    endif()
  endforeach()
endfunction()

add_examples(${PROJECT_SOURCE_DIR} fulmen::fulmen)
if(TARGET fulmen::petsc)
  add_examples(${PROJECT_SOURCE_DIR}/petsc fulmen::petsc ${FULMEN_MPI_ENVIRONMENT})
endif()
