if(SOFTDPU_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()

foreach(tool IN ITEMS tsan valgrind)
    add_test(NAME installed/${tool} COMMAND ${CMAKE_CURRENT_LIST_DIR}/examples ${PROJECT_BINARY_DIR} ${tool})
    set_tests_properties(installed/${tool} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
endforeach()
