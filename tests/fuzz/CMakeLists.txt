# Each fuzz_NAME.c is the libFuzzer program fuzz.NAME. The preset `fuzz` builds them, with clang:
#   cmake --preset fuzz && cmake --build build/fuzz --target fuzzers
#   build/fuzz/bin/fuzz.NAME -max_total_time=120 CORPUS-FOLDER SEED-FOLDER
# Other builds only compile them.
option(FULMEN_FUZZ "Link the libFuzzer programs" OFF)

file(GLOB programs CONFIGURE_DEPENDS fuzz_*.c)
add_library(fuzz_support STATIC files.c meshes.c)
target_link_libraries(fuzz_support PUBLIC fulmen_cli)
add_custom_target(fuzzers)
foreach(program IN LISTS programs)
  string(REGEX REPLACE ".*/fuzz_(.*)\\.c$" "fuzz.\\1" name ${program})
  if(FULMEN_FUZZ)
    add_executable(${name} ${program})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${program})
  endif()
  target_link_libraries(${name} PRIVATE fuzz_support)
  add_dependencies(fuzzers ${name})
endforeach()
