set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Designated initializers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong -fPIE -fno-plt)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports these wrongly inside std::string and std::optional (GCC bugs 105329 and 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  # And these, since a precompiled header loses the pragmas with which std::string turns them off.
  add_compile_options(-Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND BELAY_UNITY_BUILD)
  # GCC takes the included source files for headers, and misjudges Asio's coroutine frames once they are inlined.
  add_compile_options(-Wno-subobject-linkage -Wno-free-nonheap-object)
endif()
if(BELAY_WERROR)
  add_compile_options(-Werror)
endif()

if(BELAY_SANITIZE)
  set(BELAY_STATIC_LIBRARIES OFF)
  add_compile_options(-fsanitize=${BELAY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${BELAY_SANITIZE})
endif()
if(BELAY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
