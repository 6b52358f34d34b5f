file(GLOB_RECURSE rows CONFIGURE_DEPENDS rows/*.c)
add_executable(fulmen-bench main.c measure.c ${rows})
target_link_libraries(fulmen-bench PRIVATE fulmen_arguments)
