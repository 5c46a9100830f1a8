# Each case checks itself. Its header says how it ends, and how long it spends in hot_spot if not 0.3 s.
file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
foreach(source IN LISTS sources)
  if(source MATCHES "/plugin_[^/]*$")
    strobo_test_plugin("${source}" -D_GNU_SOURCE)
  else()
    strobo_test_program("${source}" -D_GNU_SOURCE)
  endif()
endforeach()
