find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(check IN ITEMS Includes Links)
  add_test(NAME Lint.${check} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/checks_test.py" ${check})
endforeach()
